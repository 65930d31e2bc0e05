# For `gelt train`: Leduc poker, by self-play.
game: leduc
algorithm: mmd
steps: 30,000,000
evaluate: {against: [cfr]}
seed: 1
