# For `gelt train`: heads-up dreidel, by self-play.
game: dreidel
rules: {seats: 2}
algorithm: mmd
steps: 45,000,000
evaluate: {against: [optimal], episodes: 10000}
seed: 1
