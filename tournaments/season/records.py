"""What has been played at one table, and how a chunk of it is stored.

Here a member is known by its place at the table, since agents' numbers change from round to round.
"""

import functools
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from envs.core.game import Game
from envs.core.parts import Counts
from envs.native.compiler import Array
from tournaments.config.tournament import Tournament
from tournaments.execution.chunks import ChunkResult
from tournaments.season.replays import BigEpisode, BigEpisodesHook
from tournaments.season.tables import Table
from tournaments.statistics.tally import Tally
from tournaments.store.totals import blank_counts, by_name


@dataclass
class Record:
    samples: int = 0
    tally: Tally = field(default_factory=Tally)
    first_faults: dict[int, str] = field(default_factory=dict)
    warnings: dict[int, str] = field(default_factory=dict)
    episodes: list[BigEpisode] = field(default_factory=list)

    def add(self, note: dict[str, Any], game: Game) -> None:
        sums, counts = (
            {name: _dense(*each) for name, each in note[kind].items()}
            for kind in ("sums", "counts")
        )
        for name in counts.keys() & note["count_columns"].keys() & game.count_columns.keys():
            counts[name] = by_name(
                counts[name], note["count_columns"][name], game.count_columns[name]
            )
        self.samples += note["samples"]
        self.tally.merge(Tally(sums, counts))
        self.first_faults = dict(note["first_faults"]) | self.first_faults
        self.warnings = dict(note["warnings"]) | self.warnings
        self.episodes += [BigEpisode(*each) for each in note["episodes"]]


def note_of(played: ChunkResult, table: Table, tournament: Tournament) -> dict[str, Any]:
    """A chunk as plain data."""
    members, game, span = list(table.members), tournament.game, played.chunk.span
    places = {agent: place for place, agent in enumerate(members)}
    sums = {name: each[np.ix_(*[members] * each.ndim)] for name, each in played.tally.sums.items()}
    counts = {
        name: each[members] if name in counts_by_agent(game) else each
        for name, each in played.tally.counts.items()
    }
    return {
        "table": table.key,
        "samples": span.stop - span.start,
        "sums": _sparse(sums),
        "counts": _sparse(counts),
        "count_columns": dict(game.count_columns),
        "first_faults": [(places[a], fault_of(played, a, tournament)) for a in played.first_faults],
        "warnings": [(places[a], text) for a, text in played.warnings.items() if a in places],
        "episodes": [each.renumbered(places) for each in played.notes[BigEpisodesHook.name]],
    }


def fault_of(played: ChunkResult, agent: int, tournament: Tournament) -> str:
    """Its first fault, fit to publish: without the deal's number, or the organiser's folders."""
    text = played.first_faults[agent].partition(", ")[2].replace(f"{tournament.folder}{os.sep}", "")
    return text.replace(f"{Path.home()}{os.sep}", f"~{os.sep}")


@functools.lru_cache(maxsize=1)
def counts_by_agent(game: Game) -> set[str]:
    """The names of the game's counts that have a row for each agent."""
    fewer, more = (blank_counts(game, agents) for agents in (1, 2))
    return {name for name in fewer if fewer[name].shape != more[name].shape}


def _sparse(arrays: Counts) -> dict[str, Any]:
    """Each array's shape, type, and the places and values of all but its zeros."""
    return {
        name: (each.shape, each.dtype.name, np.flatnonzero(each).tolist(), each[each != 0].tolist())
        for name, each in arrays.items()
    }


def _dense(shape: list[int], kind: str, places: list[int], values: list[float]) -> Array:
    array = np.zeros(shape, kind)
    array.flat[places] = values
    return array
