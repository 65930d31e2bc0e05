"""What a report needs beyond the result: winnings over time, and the episodes worth replaying.

A chunk's notes are dicts with a `kind`. They are stored in run folders, so keys are only added.
"""

from collections import defaultdict
from typing import Any

import numpy as np

from envs.core.tables import Tables
from envs.native.compiler import Array, entry, kernel
from envs.native.intrinsics import bit_length
from tournaments.execution.chunks import Played
from tournaments.execution.run_state import RunState
from tournaments.formats.base import Batch
from tournaments.tournament import Tournament

HIGHLIGHTS = 3
"""Of each agent's wins, and of its losses."""
_STEP_BITS = 5
"""The curves have 2 ** this many steps to each doubling of the run."""
_MOST_ACTIONS = 20_000
_SIZE, _DEAL, _ROTATION, _SEAT = range(4)


class ReportRecorder:
    name = "report"

    def __init__(self, tournament: Tournament) -> None:
        schedule = tournament.format
        self._narration = tournament.game.narration if schedule.has_plain_episodes else None
        self._shape = schedule.agents, schedule.ranked
        self._start_afresh()

    def record(self, tournament: Tournament, batch: Batch) -> None:
        if not self._narration:
            return
        result_sizes = self._narration.result_sizes
        for rotation, tables in enumerate(batch.rotations):
            sizes, seating = result_sizes(tables), batch.seatings[rotation]
            _keep_biggest(sizes, seating, batch.deals, rotation, self._biggest, self._floors)
        if not tournament.is_compiled:
            self._keep_actions(batch)

    def record_scores(self, samples: Array, members: Array, scores: Array, raw: Array) -> None:
        first, last = (_step_at(int(sample)) for sample in (samples[0], samples[-1]))
        sums = np.zeros((last + 1 - first, 3, self._shape[1]))
        _add_to_steps(samples, members, scores, raw, first, sums)
        for step, each in enumerate(sums, first):
            self._steps[step] = self._steps.get(step, 0) + each

    def take_notes(self) -> list[Any]:
        notes: list[Any] = [
            {"kind": "step", "step": step, "sums": np.round(sums, 2).tolist()}
            for step, sums in self._steps.items()
        ]
        kept = [[agent, *row] for agent, rows in enumerate(self._kept().tolist()) for row in rows]
        rows = [[agent, size, *map(int, where)] for agent, size, *where in kept if size]
        wanted = {(0, 0), *((deal, rotation) for _, _, deal, rotation, _ in rows)}
        actions = [[*key, moves] for key, moves in self._actions.items() if key in wanted]
        self._start_afresh()
        return [*notes, {"kind": "highlights", "rows": rows, "actions": actions}]

    def _start_afresh(self) -> None:
        self._biggest = np.zeros((self._shape[0], 2, HIGHLIGHTS, 4))
        self._floors = np.zeros((self._shape[0], 2))
        self._steps: dict[int, Array] = {}
        self._actions: dict[tuple[int, int], list[int] | None] = {}

    def _kept(self) -> Array:
        return self._biggest.reshape(self._shape[0], -1, 4)

    def _keep_actions(self, batch: Batch) -> None:
        """A user's bot may not play the same way twice. Built-in agents are simply asked again."""
        kept = self._biggest.reshape(-1, 4)
        fresh = kept[np.isin(kept[:, _DEAL], batch.deals)][:, [_DEAL, _ROTATION]]
        for deal, rotation in fresh.astype(np.int64).tolist() + [[0, 0]] * (0 in batch.deals):
            if (deal, rotation) not in self._actions:
                row = int(np.searchsorted(batch.deals, deal))
                self._actions[deal, rotation] = _actions(batch.rotations[rotation], row)


class Notebook:
    """The listener that gathers the notes. Its size grows with the logarithm of the run's."""

    def __init__(self) -> None:
        self.steps: dict[int, Array] = {}
        """For each stretch of the run: samples, scores and raw scores, by ranked agent."""
        self.highlights: dict[tuple[int, bool], list[list[Any]]] = defaultdict(list)
        """By agent and whether they are wins: size, deal, rotation and seat, the biggest first."""
        self.actions: dict[tuple[int, int], list[int] | None] = {}
        """By deal and rotation, where an agent is not built in. None if they were too many."""

    def __call__(self, ledger: RunState, played: Played) -> None:
        self.add(played.records)

    def add(self, records: dict[str, list[Any]]) -> None:
        for note in records.get(ReportRecorder.name, ()):
            if note["kind"] == "step":
                self.steps[note["step"]] = self.steps.get(note["step"], 0) + np.array(note["sums"])
            elif note["kind"] == "highlights":
                self._add_highlights(note)

    def _add_highlights(self, note: dict[str, Any]) -> None:
        for agent, *row in note["rows"]:
            self.highlights[agent, row[_SIZE] > 0].append(row)
        wanted = {(0, 0)}
        for rows in self.highlights.values():
            rows[:] = sorted(rows, key=lambda row: -abs(row[_SIZE]))[:HIGHLIGHTS]
            wanted |= {(row[_DEAL], row[_ROTATION]) for row in rows}
        self.actions |= {(deal, rotation): moves for deal, rotation, moves in note["actions"]}
        self.actions = {key: moves for key, moves in self.actions.items() if key in wanted}


def _actions(tables: Tables, row: int) -> list[int] | None:
    if tables.records["turns"][row].sum() > _MOST_ACTIONS:
        return None
    return [event.action for event in tables.events(row)]


@kernel
def _step_of(sample: Any) -> Any:
    doublings = max(bit_length(sample) - 1 - _STEP_BITS, 0)
    return (doublings << _STEP_BITS) + (sample >> doublings)


@entry
def _step_at(sample: int) -> int:
    return int(_step_of(sample))


@entry
def _add_to_steps(
    samples: Array, members: Array, scores: Array, raw: Array, first: int, sums: Array
) -> None:
    for row in range(len(samples)):
        step = _step_of(samples[row]) - first
        for column in range(members.shape[1]):
            agent = members[row, column]
            sums[step, 0, agent] += 1
            sums[step, 1, agent] += scores[row, column]
            sums[step, 2, agent] += raw[row, column]


@entry
def _keep_biggest(
    sizes: Array, seating: Array, deals: Array, rotation: int, biggest: Array, floors: Array
) -> None:
    """`floors` holds the size that a win, and a loss, must beat to be kept."""
    for row in range(len(deals)):
        for seat in range(seating.shape[1]):
            agent, size = seating[row, seat], sizes[row, seat]
            if (size > floors[agent, 0]) | (size < floors[agent, 1]):
                side = int(size < 0)
                kept, place = biggest[agent, side], HIGHLIGHTS - 1
                while place and abs(kept[place - 1, _SIZE]) < abs(size):
                    for field in range(4):
                        kept[place, field] = kept[place - 1, field]
                    place -= 1
                kept[place, _SIZE], kept[place, _DEAL] = size, deals[row]
                kept[place, _ROTATION], kept[place, _SEAT] = rotation, seat
                floors[agent, side] = kept[HIGHLIGHTS - 1, _SIZE]
