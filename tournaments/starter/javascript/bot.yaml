# How a competition starts this bot. Try it with: gelt check .
type: process
command: [node, bot.js]
