# One strategy in two languages, each in its own process. The second needs Node.js.
game: poker
hands: 30000
seed: 1
agents:
  - {name: Python, type: process, command: [python, bot.py], stateless: true}
  - {name: JavaScript, type: process, command: [node, bot.js], stateless: true}
  - tight-aggressive
