"""The result of a run. The terminal, JSON, CSV and HTML are views of it."""

import itertools
import math
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from envs.inputs.errors import import_extra
from tournaments.execution.run_state import RunState
from tournaments.statistics.intervals import CONFIDENCE
from tournaments.version import __version__

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Standing:
    rank: int
    name: str
    episodes: int
    score: float
    low: float | None
    high: float | None
    raw_score: float
    share_won: float
    faults: int
    disqualified: bool
    details: dict[str, Any]


@dataclass(frozen=True)
class Pair:
    """`a` is the one that stands higher, and `difference` is its score less `b`'s."""

    a: str
    b: str
    difference: float
    low: float | None
    high: float | None
    better: str | None


class Result:
    """`standings`, `pairs`, `to_dict()` and `to_pandas()` are public."""

    def __init__(self, ledger: RunState, *, workers: int) -> None:
        """There are no `workers` behind a result that is only read from a run folder."""
        self.ledger = ledger
        self.tournament = ledger.tournament
        self.verdicts = ledger.verdicts()
        self.stopped = ledger.stopped or "interrupted"
        self.seed = self.tournament.seed
        self.episodes = ledger.episodes
        self.deals = ledger.samples * self.tournament.format.match_length
        self.unit = self.tournament.format.unit
        self.timing = {
            "seconds": ledger.seconds,
            "cpu_seconds": ledger.cpu_seconds,
            "episodes_per_second": self.episodes / ledger.seconds if ledger.seconds else None,
            "workers": workers,
        }

    @cached_property
    def standings(self) -> list[Standing]:
        return [self._standing(agent) for agent in self.verdicts.order]

    @cached_property
    def pairs(self) -> list[Pair]:
        return [self.pair(a, b) for a, b in itertools.combinations(self.verdicts.order, 2)]

    @cached_property
    def details(self) -> dict[str, Any]:
        schedule, counts = self.tournament.format, self.ledger.tally.counts
        details = schedule.describe(counts) if counts else {}
        if schedule.is_head_to_head:
            details |= self._head_to_head()
        faults, names = self.ledger.tally.sums["faults"], self.tournament.names
        if self.ledger.first_faults:
            details["faults"] = [
                {"name": names[agent], "count": int(faults[agent]), "first": first}
                for agent, first in sorted(self.ledger.first_faults.items())
            ]
        return details

    def pair(self, a: int, b: int) -> Pair:
        """Of two agents by their numbers in the tournament."""
        verdicts, names = self.verdicts, self.tournament.names
        difference = float(verdicts.rounded_scores[a] - verdicts.rounded_scores[b])
        low, high = _bounds(difference, verdicts.difference_widths[a, b])
        better = a if verdicts.is_better(a, b) else b if verdicts.is_better(b, a) else None
        return Pair(
            names[a], names[b], difference, low, high, None if better is None else names[better]
        )

    def to_dict(self) -> dict[str, Any]:
        tournament = self.tournament
        return {
            "format_version": FORMAT_VERSION,
            "version": __version__,
            "game": tournament.game.name,
            "rules": tournament.game.rules.model_dump(mode="json"),
            "format": tournament.config.format,
            "luck": tournament.config.luck,
            "seed": self.seed,
            "episodes": self.episodes,
            "deals": self.deals,
            "stopped": self.stopped,
            "unit": self.unit,
            "confidence": CONFIDENCE,
            "standings": [asdict(standing) for standing in self.standings],
            "pairs": [dict(vars(pair)) for pair in self.pairs],
            "details": self.details,
            "timing": self.timing,
        }

    def to_pandas(self) -> Any:
        """The standings as a `DataFrame` indexed by name, with a column for each detail."""
        rows = [asdict(standing) for standing in self.standings]
        for row in rows:
            row |= row.pop("details")
        return import_extra("pandas", "pandas").json_normalize(rows).set_index("name")

    def _repr_html_(self) -> str:
        from tournaments.report.page import notebook_table

        return notebook_table(self)

    def __repr__(self) -> str:
        from tournaments.output.standings import as_text

        return as_text(self)

    def _standing(self, agent: int) -> Standing:
        schedule, tally, verdicts = self.tournament.format, self.ledger.tally, self.verdicts
        samples = int(verdicts.scores.samples[agent])
        score = float(verdicts.rounded_scores[agent])
        low, high = _bounds(score, verdicts.score_widths[agent])
        return Standing(
            rank=1 + int((verdicts.rounded_scores > score).sum()),
            name=self.tournament.names[agent],
            episodes=samples * schedule.episodes_per_member,
            score=score,
            low=low,
            high=high,
            raw_score=round(float(tally.sums["raw"][agent]) / max(samples, 1), 9) + 0.0,
            share_won=float(tally.sums["wins"][agent]) / max(samples, 1),
            faults=int(tally.sums["faults"][agent]),
            disqualified=bool(self.ledger.faults_left[agent] <= 0),
            details=schedule.describe_agent(tally.counts, agent) if tally.counts else {},
        )

    def _head_to_head(self) -> dict[str, Any]:
        verdicts, names = self.verdicts, self.tournament.names
        meetings = []
        for a, b in itertools.permutations(verdicts.order, 2):
            if verdicts.head_to_head.samples[a, b]:
                score = float(verdicts.head_to_head.mean[a, b])
                low, high = _bounds(score, verdicts.head_to_head_widths[a, b])
                meetings.append(
                    {"a": names[a], "b": names[b], "score": score, "low": low, "high": high}
                )
        cycles = [[names[agent] for agent in ring] for ring in verdicts.cycles()]
        return {"head_to_head": meetings, "cycles": cycles}


def _bounds(mean: float, half_width: float) -> tuple[float, float] | tuple[None, None]:
    if math.isnan(half_width):
        return None, None
    return mean - float(half_width), mean + float(half_width)
