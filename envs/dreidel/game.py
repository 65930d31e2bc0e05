"""Dreidel behind the game protocol."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from envs.core.game import Game
from envs.core.parts import Counts, lazy
from envs.core.policy import Policy
from envs.core.tables import Tables
from envs.dreidel import statistics
from envs.dreidel.overview import length_in_words
from envs.dreidel.settings import DreidelRules
from envs.dreidel.spinning import CHOICES, ENGINE, FACES, PLAIN, spin_randomly, weigh_spins
from envs.dreidel.views import DreidelView, DreidelViews, Spin
from envs.jit import Array


class Dreidel(Game):
    name = "dreidel"
    rules_type = DreidelRules
    views_type = DreidelViews
    engine = ENGINE
    unit = "win%"
    unit_meaning = "games won in 100"
    episode_word = "game"
    forfeit_action = PLAIN
    move_names = CHOICES
    random_play = Policy(spin_randomly, np.ones(3), weigh=weigh_spins)
    score_per_payoff = 100.0
    swing = 1.0
    payoff_range = 0.0, 1.0
    luck_weights: ClassVar = {"spins": 1.0}
    count_columns: ClassVar = {"choices": CHOICES, "places": ("games", "places")}
    style_columns = statistics.STYLE_COLUMNS
    describe_agent = staticmethod(statistics.describe_agent)

    encoding = lazy("envs.dreidel.encoding:DreidelEncoding")
    drawing = lazy("envs.dreidel.description:scene_of")
    description = lazy("envs.dreidel.description:DESCRIPTION")
    narration = lazy("envs.dreidel.narration:NARRATION")
    history_writers = lazy("envs.dreidel.narration:WRITERS")
    history_as_seen = lazy("envs.dreidel.narration:json_line_as_seen")
    overview = lazy("envs.dreidel.overview:overview")
    turning_points = lazy("envs.dreidel.narration:turning_points")
    charts = lazy("envs.dreidel.overview:CHARTS")
    rules: DreidelRules

    @property
    def cost(self) -> float:
        # A game is a random walk of the banks, so its length grows with their square.
        step = self.rules.ante + self.rules.shin
        spins = 2 * (self.seats * self.rules.bank / step) ** 2
        return max(1.0, min(spins, self.rules.most_spins) / 30)

    @property
    def has_decisions(self) -> bool:
        return self.rules.choices

    @property
    def payoff_type(self) -> type:
        return np.float64 if self.rules.end_after else np.int64

    def set_up(self, records: Array) -> None:
        records["banks"][:, : self.seats] = self.rules.bank
        for setting in ("ante", "shin", "choices", "max_spins", "refill_at", "ante_each_round"):
            records[setting] = self.rules[setting]
        records["half_up"] = self.rules.half == "up"
        records["end_after"] = self.rules.end_after or 0

    def deal_unseen(self, records: Array) -> None:
        """Only the spins to come are hidden, and `chance` decides those."""

    def event(self, seat: int, action: int, detail: int) -> Spin:
        return Spin(seat, action, FACES[detail])

    def why_illegal(self, view: DreidelView, action: int) -> str:
        if self.rules.choices:
            return "an action is PLAIN (0), CAREFUL (1) or BOLD (2)"
        return "with choices: false the only action is PLAIN (0)"

    def add_luck(
        self, rotations: list[Tables], ignores_cards: Array, owners: Array, totals: Array
    ) -> None:
        """A seat's chance to win is close to its share of all coins, so its luck is the coins
        that the faces gave or cost it beyond their average, over all coins."""
        rows = np.arange(len(totals))[:, None]
        for tables, seating in zip(rotations, owners, strict=True):
            records = tables.records
            still_in = records["banks"][:, : self.seats] > 0
            share = records["windfall_share"][:, None] * still_in
            coins = records["windfalls"][:, : self.seats] - share
            totals[rows, seating, 0] += coins / (self.seats * self.rules.bank)

    def count(self, tables: Tables, seating: Array, agents: int) -> Counts:
        return statistics.count(tables.records, seating, agents, self.rules)

    def describe(self, counts: Counts) -> dict[str, Any]:
        return statistics.describe(counts, self.rules)

    def summarise(self, details: Mapping[str, Any]) -> list[str]:
        by_seat = "  ".join(f"{share:.1%}" for share in details["share_won_by_seat"])
        lines = [f"Games won by seat, first to spin first: {by_seat}", length_in_words(details)]
        if details["share_truncated"]:
            lines.append(f"{details['share_truncated']:.2%} of games reached max_spins, unwon.")
        return lines
