"""Texas hold'em behind the game protocol."""

from collections.abc import Mapping
from typing import Any

from envs.game import Counts, Game
from envs.native.compiler import Array
from envs.poker import statistics
from envs.poker.betting import LIMIT_CAP
from envs.poker.cards import NO_CARD
from envs.poker.hand import ENGINE, deal_unseen_cards
from envs.poker.luck import WEIGHTS, add_luck
from envs.poker.random_play import MOVE_NAMES, play_randomly
from envs.poker.rules import PokerRules
from envs.poker.table import BETTING, CALL, FOLD, STREETS
from envs.poker.views import Action, PokerView, PokerViews
from envs.policy import Policy
from envs.tables import Tables


class Poker(Game):
    name = "poker"
    rules_type = PokerRules
    views_type = PokerViews
    engine = ENGINE
    unit = "bb/100"
    episode_word = "hand"
    forfeit_action = FOLD
    move_names = MOVE_NAMES
    margin = 5.0
    luck_weights = WEIGHTS
    style_columns = statistics.STYLE_COLUMNS
    rules: PokerRules

    @property
    def score_per_payoff(self) -> float:
        return 100 / self.rules.blinds[1]

    @property
    def swing(self) -> float:
        stacks, spread = self.rules.stacks_and_spread()
        contested = sorted(stacks)[-2] + spread
        if self.rules.betting == "limit":
            return min(contested, self.rules.ante + 6 * LIMIT_CAP * self.rules.blinds[1])
        return contested

    def set_up(self, records: Array) -> None:
        stacks, spread = self.rules.stacks_and_spread()
        records["betting"] = BETTING.index(self.rules.betting)
        records["small_blind"], records["big_blind"] = self.rules.blinds
        records["entrants_left"] = self.seats
        records["ante"] = self.rules.ante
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

    def random_policy(self, weights: Mapping[str, float] | None = None) -> Policy:
        return Policy(play_randomly, self.move_weights(weights), blind=True)

    def deal_unseen(self, records: Array) -> None:
        deal_unseen_cards(records)

    def warm_up(self) -> Any:
        view = super().warm_up()
        view.equity(), view.raise_pot(1), view.as_batch().raise_pot(1)
        return view

    def add_luck(self, rotations: list[Tables], blind: Array, owners: Array, totals: Array) -> None:
        add_luck(rotations, blind, owners, totals)

    def count(self, tables: Tables, seating: Array, agents: int) -> Counts:
        return statistics.count(tables.records, seating, agents)

    def describe_agent(self, counts: Counts, agent: int) -> dict[str, Any]:
        return statistics.describe_agent(counts, agent)
