# With more agents than seats, every pair meets equally often: a round robin.
game: poker
rules: {seats: 2}
hands: 600000
seed: 1
agents:
  - tight-aggressive
  - loose-aggressive
  - tight-passive
  - loose-passive
  - maniac
