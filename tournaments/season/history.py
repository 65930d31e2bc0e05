"""The rounds of a season: each one's standings, and what changed since the one before."""

import datetime
from collections.abc import Sequence
from dataclasses import replace
from typing import TypedDict

from tournaments.result import Result, SeasonRound


class Placing(TypedDict):
    rank: int
    rank_low: int
    rank_high: int
    score: float
    disqualified: bool
    version: str
    """The fingerprint of the entry that played."""


class Round(TypedDict):
    """As a season's folder stores it."""

    date: str
    played_episodes: int
    reused_episodes: int
    standings: dict[str, Placing]


def round_of(result: Result, versions: Sequence[str], played: int) -> Round:
    by_name = dict(zip(result.names, versions, strict=True))
    return {
        "date": datetime.date.today().isoformat(),
        "played_episodes": played,
        "reused_episodes": result.episodes - played,
        "standings": {
            row.name: Placing(
                rank=row.rank,
                rank_low=row.rank_low,
                rank_high=row.rank_high,
                score=row.score,
                disqualified=row.disqualified,
                version=by_name[row.name],
            )
            for row in result.standings
        },
    }


def as_round(result: Result, rounds: Sequence[Round], played: int, *, is_drawn: bool) -> Result:
    """The result with its `details.season`, as the last of these rounds."""
    now = rounds[-1]["standings"]
    before = rounds[-2]["standings"] if rounds[1:] else now
    stayed = now.keys() & before.keys()
    season = SeasonRound(
        round=len(rounds),
        played_episodes=played,
        reused_episodes=result.episodes - played,
        changed=sorted(name for name in stayed if now[name]["version"] != before[name]["version"]),
        new=sorted(now.keys() - stayed),
        withdrawn=sorted(before.keys() - stayed),
    )
    details = result.details | {"season": season}
    return replace(result, details=details, tables="random" if is_drawn else "all")
