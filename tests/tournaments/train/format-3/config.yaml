game: poker
rules: {seats: 3, stack: 300}
levels: [10/20, 20/40]
payouts: 2/1
raise_sizes: [min, 1]
steps: 20000
seed: 1
evaluate: {against: []}
mmd: {n_envs: 64, n_steps: 8, network: [8], critic: [8], learning_rate: 0.01}
