"""What has been played at one table, with its biggest episodes, and how a chunk of it is stored.

Here a member is known by its place at the table, since agents' numbers change from round to round.
"""

import functools
import os
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import envs
from envs.core.game import Game
from envs.core.parts import Counts
from envs.jit import Array
from tournaments.config.entrants import Entrant
from tournaments.config.tournament import Tournament
from tournaments.play.chunks import ChunkResult
from tournaments.play.hooks import Hook
from tournaments.recording.highlights import Biggest, actions_at
from tournaments.schedule.format import Batch
from tournaments.season.tables import Table
from tournaments.stats.tally import Tally
from tournaments.store.totals import blank_counts, by_name


class BigEpisode(NamedTuple):
    size: float
    deal: int
    rotation: int
    seat: int
    """Of the member whose win or loss it was."""
    seating: list[int]
    actions: list[int]

    def renumbered(self, numbers: Any) -> "BigEpisode":
        """With the `numbers` of those in its seating."""
        return self._replace(seating=[numbers[each] for each in self.seating])


class BigEpisodesHook(Hook):
    name = "big episodes"
    needs_tables = True

    def __init__(self, agents: int) -> None:
        self._agents = agents
        self._kept = Biggest[BigEpisode](agents, 1)

    def on_batch(self, tournament: Tournament, batch: Batch) -> None:
        if narration := tournament.game.narration:
            for rotation, tables in enumerate(batch.rotations):
                sizes = narration.result_sizes(tables)
                episode = functools.partial(_episode_at, batch, rotation, sizes)
                self._kept.offer_all(batch.seatings[rotation], sizes, episode)

    def take_notes(self) -> list[Any]:
        kept, self._kept = self._kept, Biggest(self._agents, 1)
        return [each.episode for each in kept.in_turn() if each.episode.actions]


def _episode_at(batch: Batch, rotation: int, sizes: Array, row: int, seat: int) -> BigEpisode:
    where, seating = (int(batch.deals[row]), rotation, seat), batch.seatings[rotation, row].tolist()
    actions = actions_at(batch.rotations[rotation], row) or []
    return BigEpisode(sizes[row, seat].item(), *where, seating, actions)


@dataclass
class Record:
    samples: int = 0
    tally: Tally = field(default_factory=Tally)
    first_faults: dict[int, str] = field(default_factory=dict)
    warnings: dict[int, str] = field(default_factory=dict)
    episodes: list[BigEpisode] = field(default_factory=list)
    chunks: list[int] = field(default_factory=list)
    """The numbers of those that it was played in."""

    def add(self, number: int, note: dict[str, Any], game: Game) -> None:
        self.chunks.append(number)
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
        "first_faults": [(places[a], text) for a, text in first_faults(played, tournament).items()],
        "warnings": [(places[a], text) for a, text in played.warnings.items() if a in places],
        "episodes": [each.renumbered(places) for each in played.notes[BigEpisodesHook.name]],
    }


def first_faults(played: ChunkResult, tournament: Tournament) -> dict[int, str]:
    """By agent, fit to publish: without the deal's number, or the organiser's folders."""
    return {
        agent: without_folders(text.partition(", ")[2], tournament, tournament.entrants[agent])
        for agent, text in played.first_faults.items()
    }


def without_folders(text: str, tournament: Tournament, entrant: Entrant) -> str:
    """Paths then begin at the bot, the config, or a library, and any other in the home at `~`."""
    own = [entrant.own_folder] if entrant.own_folder else entrant.declared_files()[:1]
    libraries = Path(envs.__file__).parents[1], *map(Path, sys.path)
    folders = tournament.folder, *(each.parent for each in own), *libraries
    starts = {f"{each}{os.sep}": "" for f in folders for each in (f.absolute(), f.resolve())}
    starts[f"{Path.home()}{os.sep}"] = f"~{os.sep}"
    longest_first = "|".join(map(re.escape, sorted(starts, key=len, reverse=True)))
    return re.sub(rf"(?<![\w.:])(?:{longest_first})", lambda found: starts[found[0]], text)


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
