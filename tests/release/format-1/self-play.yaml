game: poker
rules: {seats: 2}
self_play: {snapshots: 2, every: 1024}
steps: 1536
seed: 1
ppo: {network: [8], n_envs: 64, n_steps: 8, batch_size: 256, learning_rate: 0.05}
