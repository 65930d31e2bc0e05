game: poker
format: freezeout
rules: {stack: 1500}
levels:
- blinds: [10, 20]
  hands: 12
- blinds: [15, 30]
  hands: 12
- blinds: [25, 50]
  hands: 12
- blinds: [50, 100]
  ante: 10
  hands: 12
- blinds: [100, 200]
  ante: 20
  hands: 12
- blinds: [200, 400]
  ante: 40
  hands: 12
- blinds: [400, 800]
  ante: 80
payouts: [65, 35]
seed: 1
agents: [push-fold, tight-aggressive, loose-aggressive, tight-passive, loose-passive, random]
episodes: 120
