# How a competition starts this bot. Try it with: python -m tournaments check .
type: process
command: [node, bot.js]
