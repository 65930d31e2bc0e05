# Dreidel with a choice of how to spin, which makes some players better than others.
game: dreidel
rules: {seats: 6, bank: 10, ante: 1, shin: 3}
games: 60000
seed: 1
agents:
  - survivor
  - greedy
  - name: Opportunist
    type: scripted
    script:
      - if: {pot: ">= 6"}
        do: bold
      - do: careful
  - always-bold
  - always-plain
  - random
