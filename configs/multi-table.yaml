# More agents than seats: three tables, which are balanced and broken down to a final one.
game: poker
format: freezeout
rules: {seats: 6, stack: 3000}
levels:
  - {blinds: [15, 30], hands: 15}
  - {blinds: [25, 50], hands: 15}
  - {blinds: [50, 100], ante: 10, hands: 15}
  - {blinds: [100, 200], ante: 20, hands: 15}
  - {blinds: [200, 400], ante: 40, hands: 15}
  - {blinds: [400, 800], ante: 80, hands: 15}
  - {blinds: [1000, 2000], ante: 200}
payouts: [40, 30, 20, 10]
episodes: 8000
seed: 1
agents:
  - {type: push-fold, copies: 3}
  - {type: tight-aggressive, copies: 3}
  - {type: loose-aggressive, copies: 3}
  - {type: tight-passive, copies: 3}
  - {type: loose-passive, copies: 3}
  - {type: maniac, copies: 3}
