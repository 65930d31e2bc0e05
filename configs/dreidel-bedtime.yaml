# Which rules make a fair game that ends before bedtime? One row for each combination.
game: dreidel
rules:
  choices: false
  sweep:
    bank: [10, 20]
    shin: [1, 3, 6]
    end_after: [none, 200]
games: 60000
seed: 1
agents: [Miriam, David, Noa, Avi, Ruth]
