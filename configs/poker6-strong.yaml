# The champion among the sensible styles, with no random player or calling station to feed on.
game: poker
rules: {seats: 6, blinds: [50, 100], stack: 10000}
hands: 240000
seed: 1
agents:
  - champion
  - shark
  - tight-aggressive
  - tight-passive
  - loose-aggressive
  - name: textbook
    type: scripted
    script:                             # the first rule that matches is played
      - if: {street: preflop, hand: "QQ+, AK"}
        do: raise 1pot
      - if: {street: preflop, hand: "22+, ATs+, KJs+, QJs, AJo+, KQo", to_call: "<= 4bb"}
        do: call
      - if: {street: [flop, turn, river], made_hand: ">= two pair"}
        do: raise 0.75pot
      - if: {street: [flop, turn, river], made_hand: pair, pot_odds: "<= 0.3"}
        do: call
      - do: check                       # folds when facing a bet
