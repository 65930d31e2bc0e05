"""A poker bot to start from. See docs/bots.md, and docs/agents.md for what a view holds."""

from agents import Agent
from envs.poker import CALL, FOLD, PokerView


class MyBot(Agent):
    def __init__(self, margin: float = 0.1) -> None:
        self.margin = margin

    def act(self, view: PokerView) -> int:
        equity = view.equity()
        fair_share = 1 / view.folded.count(False)
        if equity > fair_share + 2 * self.margin:
            return view.raise_pot(0.75)
        pot_odds = view.to_call / (view.pot + view.to_call)
        return CALL if equity > pot_odds + self.margin else FOLD
