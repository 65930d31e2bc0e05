"""Texas hold'em behind the game protocol."""

from typing import Any

import numpy as np

from envs.core.game import Game
from envs.core.parts import Counts, lazy
from envs.core.policy import Policy
from envs.core.tables import Tables
from envs.jit import Array
from envs.poker.cards.deck import NO_CARD
from envs.poker.rules.betting import LIMIT_CAP
from envs.poker.rules.hand import ENGINE, deal_unseen_cards
from envs.poker.rules.random_play import MOVE_NAMES, play_randomly, weigh_moves
from envs.poker.rules.table import BETTING, CALL, FOLD, STREETS
from envs.poker.scoring import style
from envs.poker.scoring.luck import WEIGHTS, add_luck
from envs.poker.settings import PokerRules
from envs.poker.views import Action, PokerView, PokerViews


class Poker(Game):
    name = "poker"
    rules_type = PokerRules
    views_type = PokerViews
    engine = ENGINE
    unit = "bb/100"
    unit_meaning = "big blinds won per 100 hands"
    episode_word = "hand"
    forfeit_action = FOLD
    move_names = MOVE_NAMES
    random_play = Policy(play_randomly, np.ones(5), ignores_cards=True, weigh=weigh_moves)
    margin = 5.0
    luck_weights = WEIGHTS
    count_columns = style.COUNT_COLUMNS
    style_columns = style.STYLE_COLUMNS
    deal_unseen = staticmethod(deal_unseen_cards)
    add_luck = staticmethod(add_luck)
    describe_agent = staticmethod(style.describe_agent)

    encoding = lazy("envs.poker.learning.encoding:PokerEncoding")
    drawing = lazy("envs.poker.display.description:scene_of")
    description = lazy("envs.poker.display.description:DESCRIPTION")
    narration = lazy("envs.poker.display.narration:NARRATION")
    history_writers = lazy("envs.poker.histories.writers:WRITERS")
    history_as_seen = lazy("envs.poker.histories.writers:phh_as_seen")
    charts = lazy("envs.poker.display.styles:CHARTS")
    freezeouts = lazy("envs.poker.freezeout:FREEZEOUTS")
    rules: PokerRules

    @property
    def score_per_payoff(self) -> float:
        return 100 / self.rules.blinds[1]

    @property
    def swing(self) -> float:
        stacks, spread = self.rules.stacks_and_spread()
        contested = sorted(stacks)[-2] + spread
        if self.rules.betting == "limit":
            return min(
                contested,
                self.rules.ante + self.rules.big_blind_ante + 6 * LIMIT_CAP * self.rules.blinds[1],
            )
        return contested

    @property
    def payoff_range(self) -> tuple[float, float]:
        """A seat can lose its stake once, and win it from every other seat that has as much."""
        stacks, spread = self.rules.stacks_and_spread()
        return -self.swing, sum(min(stack + spread, self.swing) for stack in sorted(stacks)[:-1])

    def set_up(self, records: Array) -> None:
        stacks, spread = self.rules.stacks_and_spread()
        records["betting"] = BETTING.index(self.rules.betting)
        records["small_blind"], records["big_blind"] = self.rules.blinds
        records["entrants_left"] = self.seats
        records["ante"], records["big_blind_ante"] = self.rules.ante, self.rules.big_blind_ante
        records["stacks"][:, : self.seats] = stacks
        records["stack_spread"] = spread
        records["hole"] = records["board"] = NO_CARD

    def event(self, seat: int, action: int, detail: int) -> Action:
        return Action(STREETS[detail], seat, action)

    def why_illegal(self, view: PokerView, action: int) -> str:
        if action < CALL:
            return "an action is FOLD (-1), CALL (0) or the total to raise to"
        legal = f"raises run from {view.min_raise_to} to {view.max_raise_to} here"
        problem = legal if view.can_raise else "raising is not allowed here"
        return f"{problem}; view.raise_to(n) gives the nearest legal move"

    def warm_up(self) -> Any:
        view = Game.warm_up(type(self)())  # under its own rules, the blinds might end the betting
        view.equity(), view.equity("any"), view.raise_pot(1), view.as_batch().raise_pot(1)
        return view

    def count(self, tables: Tables, seating: Array, agents: int) -> Counts:
        return style.count(tables.records, seating, agents)
