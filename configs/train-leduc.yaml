game: leduc
algorithm: mmd
steps: 28,000,000
evaluate: {against: [cfr]}
seed: 1
