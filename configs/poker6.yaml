# Six different agents at one no-limit table: the three kinds of built-in agent side by side.
game: poker
rules: {seats: 6, blinds: [50, 100], stack: 10000}
hands: 600000
seed: 1
agents:
  - {name: Pro, type: heuristic, style: tight-aggressive}
  - {name: Gambler, type: heuristic, style: loose-aggressive}
  - {name: Rock, type: heuristic, style: tight-passive}
  - name: Textbook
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
  - {name: Caller, type: scripted, actions: [call]}
  - {name: Monkey, type: random}
