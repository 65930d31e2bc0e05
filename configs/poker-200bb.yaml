# The rules of the ACPC and of Slumbot: heads-up no-limit, with 200 big blinds in every hand.
# `gelt solve poker-200bb --out mine.npz` solves these rules, as it does any config's.
game: poker
rules: {seats: 2, blinds: [50, 100], stack: 20000}
hands: 300000
seed: 1
agents: [blueprint, shark, tight-aggressive]
