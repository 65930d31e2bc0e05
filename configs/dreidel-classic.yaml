# The classic game has no decisions, so the players come out even. The seats do not.
game: dreidel
rules: {seats: 6, choices: false}
games: 200000
seed: 1
agents:
  - {name: Player, type: scripted, actions: [plain], copies: 6}
