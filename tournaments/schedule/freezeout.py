"""A freezeout: an episode is a whole tournament, and its places share a prize pool."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import Field

from envs.core.game import Game
from envs.core.parts import Counts, Freezeouts
from envs.core.tables import Tables
from envs.inputs.errors import InputError, under
from envs.jit import Array
from envs.players.dealer import Dealer
from tournaments.schedule.format import Batch, Finished, Format, Options, Plan, Setup, Show
from tournaments.stats.intervals import Stakes

_HANDS_PER_ENTRANT = 15
_COUNT_COLUMNS = {
    "lengths": ("tournaments", "hands", "cut_short"),
    "finishes": ("tournaments", "places", "paid"),
}
_MOST_GAME_COLUMNS = 2
_MOST_PLACES = 12
"""Finishes are counted place by place down to this one, which also stands for all lower ones."""
_GLOSSARY = {
    "in_the_money": "tournaments in which it won a prize",
    "mean_place": "its average finishing place, where 1 is the best",
}


@dataclass(frozen=True)
class Finishes(Batch):
    best: Array
    worst: Array
    """The places that each entrant shares, from 1, by rotation, deal and entrant."""
    counts: list[Counts]


class FreezeoutOptions(Options):
    levels: list[Any] = Field(
        [],
        max_length=1000,
        description="the rising stakes, which replace those of the rules. Each has `blinds`, "
        "and may have `ante`, `big_blind_ante` and `hands` (up to 10,000). Blinds "
        "alone, as in `[10/20, 20/40]`, last 20 hands; by default the rules' stakes "
        "double every 20 hands",
    )
    payouts: Any = Field(
        None,
        description="each place's share of the pool, out of any total; by default the winner "
        "takes all",
    )

    def implied_rules(self, game: type[Game]) -> dict[str, Any]:
        return _part(game).opening_rules(self.levels)


class Freezeout(Format):
    options_type = FreezeoutOptions
    default_episodes = 6000

    def __init__(self, setup: Setup, options: FreezeoutOptions) -> None:
        super().__init__(setup, options)
        game, agents = setup.game, setup.agents
        self.require_agents(agents, game.seats)
        if self.match_length > 1:
            cause = "a freezeout is a match already: each instance plays a whole tournament"
            raise InputError(cause, ("match_length",))
        self._levels = _part(game).level_table(options.levels, game.rules)
        with under("payouts"):
            game.payouts = _part(game).read_payouts(options.payouts, agents)
        self._paid_up_to = np.cumsum([0, *game.payouts, *[0] * (agents - len(game.payouts))])
        self.round = 1
        # Across several tables players are soon moved, and a rotation would meet other cards.
        self.rotations = agents if self.rotates and agents == game.seats else 1
        self.unit, self.episode_word, self.luck_weights = "prize%", "tournament", {}
        self.unit_meaning = "the percentage of all prize money that it wins"
        self.count_columns |= _COUNT_COLUMNS
        own_columns = {"in_the_money": ("in the money", ".1%"), "mean_place": ("mean place", ".2f")}
        self.style_columns = own_columns | dict([*game.style_columns.items()][:_MOST_GAME_COLUMNS])

    @property
    def cost(self) -> float:
        return self.rotations * self.agents * _HANDS_PER_ENTRANT

    @property
    def score_per_payoff(self) -> float:
        return 1.0

    def stakes(self, deals: int = 1) -> Stakes:
        prizes = np.diff(self._paid_up_to)
        least, most = float(prizes.min()), float(prizes.max())
        swing = max(most - least, 1e-9) / self.rotations**0.5
        return Stakes(swing, 2 * swing, least, most)

    def style_glossary(self) -> dict[str, str]:
        return super().style_glossary() | _GLOSSARY

    def plan(self, samples: Array) -> Plan:
        return self.seat(np.tile(np.arange(self.agents), (len(samples), 1)), samples)

    def play(
        self,
        dealers: Iterable[Dealer],
        deals: Array,
        seatings: Array,
        show: Show,
        buffer: Array | None = None,
    ) -> Batch:
        begin, played = _part(self.game).start, []
        for rotation, (dealer, draws) in enumerate(zip(dealers, seatings, strict=True)):
            played.append(batch := begin(self.game, self._levels, self.seed, deals, draws))
            for tables, rows in batch.play(dealer, every_hand=bool(show)):
                if show:
                    hands = Tables(self.game, tables.records.take(rows), logged=False)
                    hands.log, numbers = tables.log, batch.clocks["hands"][rows]
                    show(Finished(hands, batch.seating[rows], deals[rows], rotation, numbers))
        entrants = np.array([batch.entrants for batch in played])
        clocks = np.array([batch.clocks for batch in played])
        lengths = [clocks.size, clocks["hands"].sum(), clocks["is_cut_short"].sum()]
        counts = [*(batch.counts for batch in played), {"lengths": np.array(lengths)}]
        places = entrants["best_place"], entrants["worst_place"]
        return Finishes(deals, seatings, [], *places, counts)

    def join(self, parts: list[list[Any]]) -> Batch:
        joined = super().join(parts)
        best = np.array([np.concatenate([part.best[0] for part in row]) for row in parts])
        worst = np.array([np.concatenate([part.worst[0] for part in row]) for row in parts])
        counts = [each for row in parts for part in row for each in part.counts]
        first = joined.first_rotation
        return Finishes(
            joined.deals, joined.seatings, [], best, worst, counts, first_rotation=first
        )

    def payoffs(self, batch: Any) -> Array:
        """Those who share places split the prizes for them."""
        prizes = self._paid_up_to[batch.worst] - self._paid_up_to[batch.best - 1]
        return np.array(prizes / (batch.worst - batch.best + 1))

    def wins(self, batch: Any, payoffs: Array) -> Array:
        return np.array((batch.best == 1) / batch.worst)

    def count(self, batch: Any) -> list[Counts]:
        places, is_paid = (batch.best + batch.worst) / 2, self.payoffs(batch) > 0
        measures = np.ones(places.shape), places, is_paid
        agents = batch.seatings.ravel()
        sums = [np.bincount(agents, each.ravel(), self.agents) for each in measures]
        by_place = self._count_places(agents, batch.best.ravel(), batch.worst.ravel())
        return [*batch.counts, {"finishes": np.column_stack(sums), "by_place": by_place}]

    def _count_places(self, agents: Array, best: Array, worst: Array) -> Array:
        """By agent and place. Those who share places get an equal part of each."""
        starts = np.arange(1, min(self.agents, _MOST_PLACES) + 1)[:, None]
        this_or_lower = np.clip((worst + 1 - starts) / (worst + 1 - best), 0, 1)
        shares = -np.diff(this_or_lower, axis=0, append=0)
        return np.column_stack([np.bincount(agents, each, self.agents) for each in shares])

    def describe(self, counts: Counts) -> dict[str, Any]:
        tournaments, hands, cut_short = counts["lengths"].tolist()
        payouts = list(self.game.payouts)
        return {"payouts": payouts, "mean_hands": hands / tournaments, "cut_short": cut_short}

    def describe_agent(self, counts: Counts, agent: int) -> dict[str, Any]:
        tournaments, places, paid = counts["finishes"][agent].tolist()
        finishes = {"in_the_money": paid / tournaments, "mean_place": places / tournaments}
        return finishes | super().describe_agent(counts, agent)

    def summarise(self, details: Mapping[str, Any]) -> list[str]:
        lines = [
            f"An even share of the prizes is {100 / self.agents:.3g}%. "
            f"A tournament took {details['mean_hands']:,.0f} hands on average."
        ]
        if details["cut_short"]:
            lines.append(
                f"{details['cut_short']:,} tournaments outlasted the last level, and their places "
                "went by chips. Add higher levels."
            )
        return lines


def _part(game: Game | type[Game]) -> Freezeouts:
    if not game.freezeouts:
        raise InputError(f"{game.name} cannot be played as a freezeout", ("format",))
    return game.freezeouts
