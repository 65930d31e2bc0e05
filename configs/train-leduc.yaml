game: leduc
algorithm: mmd
steps: 32,000,000
evaluate: {against: [cfr]}
seed: 1
