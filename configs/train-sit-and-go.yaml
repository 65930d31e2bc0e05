# For `gelt train`: whole freezeouts with the levels and prizes of sit-and-go, against its field.
game: poker
rules: {stack: 1500}
levels:
  - {blinds: [10, 20], hands: 12}
  - {blinds: [15, 30], hands: 12}
  - {blinds: [25, 50], hands: 12}
  - {blinds: [50, 100], ante: 10, hands: 12}
  - {blinds: [100, 200], ante: 20, hands: 12}
  - {blinds: [200, 400], ante: 40, hands: 12}
  - {blinds: [400, 800], ante: 80}
payouts: [65, 35]
opponents:                              # each tournament draws five
  - push-fold
  - tight-aggressive
  - loose-aggressive
  - tight-passive
  - loose-passive
  - random
  - champion
mmd: {ent_coef: 0.04, final_ent_coef: 0}
steps: 40,000,000
evaluate: {against: [tight-aggressive, champion]}
seed: 1
