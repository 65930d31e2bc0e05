# For `gelt train`: heads-up no-limit, by self-play.
game: poker
rules: {seats: 2}
algorithm: mmd
steps: 60,000,000
evaluate: {against: [tight-aggressive, blueprint]}
seed: 1
