# The champion among the sensible styles, with no random player to feed on.
game: poker
rules: {seats: 6, blinds: [50, 100], stack: 10000}
hands: 600000
seed: 1
agents: [champion, shark, tight-aggressive, tight-passive, loose-aggressive, loose-passive]
