"""A poker bot to start from. Try it with: gelt check tournament.yaml

`act` returns FOLD, CALL, `view.raise_to(chips)` or `view.raise_pot(fraction)`. The view holds:

    hole, board         cards, such as ("Ah", "Kd")
    street, position    such as "flop" and "button"
    pot, to_call, stack, big_blind      in chips
    stacks, bets, folded                by seat; yours is view.seat
    history             the hand's actions so far
    equity()            your expected share of the pot against random hands
    random()            a number from 0 to 1, which follows the run's seed

`gelt agents` lists the opponents that a config can name.
"""

from agents import Agent
from envs.poker import CALL, FOLD, PokerView


class MyBot(Agent):
    stateless = True  # remove this line once the bot keeps notes from one decision to the next

    def __init__(self, margin: float = 0.1) -> None:
        self.margin = margin

    def act(self, view: PokerView) -> int:
        equity = view.equity()
        fair_share = 1 / view.folded.count(False)
        if equity > fair_share + 2 * self.margin:
            return view.raise_pot(0.75)
        pot_odds = view.to_call / (view.pot + view.to_call)
        return CALL if equity > pot_odds + self.margin else FOLD
