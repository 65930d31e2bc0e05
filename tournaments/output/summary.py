"""A run's outcome as plain data: all that the terminal, the files and the report are given."""

from dataclasses import dataclass
from typing import Any

from envs.core.parts import Counts
from envs.display.overview import Overview
from tournaments.statistics.stopping import Stop
from tournaments.statistics.verdicts import Verdicts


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
    rank_low: int
    rank_high: int
    """The best and the worst rank that the data allows, for all agents at once."""


@dataclass(frozen=True)
class Pair:
    """`a` is the one with the higher score, and `difference` is its score less `b`'s."""

    a: str
    b: str
    difference: float
    low: float | None
    high: float | None
    better: str | None


@dataclass(frozen=True)
class Group:
    """`score` is the mean of the members' scores, and `spread` their standard deviation."""

    name: str
    members: list[str]
    score: float
    low: float | None
    high: float | None
    spread: float | None
    disqualified: bool


@dataclass(frozen=True, eq=False)
class Summary:
    game: str
    rules: dict[str, Any]
    format: str
    luck: str
    seed: int
    stop: Stop
    disqualified: list[str]
    """In a gauntlet these may be of the field, and so not in the standings."""
    names: list[str]
    """By agent's number, as `verdicts` and `counts` are."""
    unit: str
    unit_meaning: str
    episode_word: str
    match_length: int
    episodes_per_member: int
    is_luck_adjusted: bool
    style_columns: dict[str, tuple[str, str]]
    style_glossary: dict[str, str]
    has_decisions: bool
    asked_episodes: int
    rounds: str
    episodes: int
    deals: int
    stopped: str
    timing: dict[str, Any]
    verdicts: Verdicts
    counts: Counts
    standings: list[Standing]
    groups: list[Group]
    details: dict[str, Any]
    overview: Overview | None
    """If there are no decisions, what is shown in place of the standings."""
    remarks: list[str]
    """What the game or the format has to say under the standings."""
    advice: list[str]
    """How the run could have been quicker."""

    @property
    def is_duel(self) -> bool:
        """Whether two agents play only each other, so that one's score says it all."""
        return len(self.names) == len(self.standings) == 2

    def pair(self, a: int, b: int) -> Pair:
        """Compare two agents, given by their numbers."""
        verdicts, names = self.verdicts, self.names
        difference = float(verdicts.rounded_scores[a] - verdicts.rounded_scores[b])
        low, high = verdicts.difference_bounds(difference, verdicts.difference_widths[a, b])
        better = names[a] if verdicts.is_better(a, b) else None
        better = names[b] if verdicts.is_better(b, a) else better
        return Pair(names[a], names[b], difference, low, high, better)

    def group_pair(self, a: Group, b: Group) -> Pair:
        """Compare a group with one that stands lower."""
        gap = self.verdicts.groups.difference(a.name, b.name)
        difference = round(gap.mean, 9) + 0.0
        low, high = self.verdicts.difference_bounds(difference, gap.width)
        return Pair(a.name, b.name, difference, low, high, a.name if gap.mean > gap.width else None)
