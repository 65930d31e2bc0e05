# Play this with: gelt run tournament.yaml
game: poker
hands: 60000
seed: 1
agents:
  - {name: Mine, type: python, class: "my_bot.py:MyBot", params: {margin: 0.1}}
  - champion
  - tight-aggressive
  - loose-aggressive
  - tight-passive
  - loose-passive
