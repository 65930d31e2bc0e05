"""Stream a run's episodes to a file, in one of the game's history formats."""

import contextlib
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from envs.core.engine import NOBODY
from envs.core.parts import Heading
from envs.inputs.errors import InputError
from envs.inputs.files import file_errors
from tournaments.config.tournament import Tournament
from tournaments.execution.chunks import ChunkResult
from tournaments.execution.executors import RunError
from tournaments.execution.hooks import Hook
from tournaments.execution.run_state import RunState
from tournaments.formats.base import Batch, Finished

_NUMBERS_PER_EPISODE = 10**10
"""More than the hands of any freezeout, so that a hand's number starts with its tournament's."""


class HistoryHook(Hook):
    """Makes the text where episodes are played, compresses it, and writes it to the file."""

    name = "history"
    needs_tables = True

    def __init__(self, tournament: Tournament, target: str) -> None:
        game, self._suffix = tournament.game, Path(target).suffix.lower()
        if not (writers := game.history_writers):
            raise InputError(f"--history: {game.name} has no history format")
        if self._suffix not in writers:
            raise InputError(f"{target}: a {game.name} history ends in {' or '.join(writers)}")
        self._write = writers[self._suffix]
        self._texts: list[tuple[int, str]] = []
        self._packed: list[bytes] = []
        self._path = Path(target).absolute()
        self._file: IO[bytes] | None = None

    def on_tables(self, tournament: Tournament, finished: Finished) -> None:
        headings = list(_headings(tournament, finished))
        numbers = [heading.number for heading in headings]
        self._texts += zip(numbers, self._write(finished.tables, headings), strict=True)

    def on_batch(self, tournament: Tournament, batch: Batch) -> None:
        text, self._texts = "".join(text for _, text in sorted(self._texts)), []
        self._packed.append(zlib.compress(text.encode(), 1))

    def take_notes(self) -> list[bytes]:
        packed, self._packed = self._packed, []
        return packed

    def on_chunk(self, state: RunState, played: ChunkResult) -> None:
        """Append a chunk's episodes. An older file is only replaced when the first chunk comes."""
        with file_errors("written", self._path, RunError):
            self._file = self._file or self._path.open("wb")
            for packed in played.notes[self.name]:
                self._file.write(zlib.decompress(packed))
            self._file.flush()

    def close(self) -> None:
        if self._file:
            with contextlib.suppress(OSError):  # every write was flushed, or has been reported
                self._file.close()


def _headings(tournament: Tournament, finished: Finished) -> Iterator[Heading]:
    rotation, names = finished.rotation, tournament.names
    numbers = finished.deals * tournament.format.rotations + rotation + 1
    if finished.numbers is not None:
        numbers = numbers * _NUMBERS_PER_EPISODE + finished.numbers
    rows = zip(numbers.tolist(), finished.deals.tolist(), finished.seating.tolist(), strict=True)
    for number, deal, agents in rows:
        seated = tuple(names[agent] for agent in agents if agent != NOBODY)
        yield Heading(number, tournament.seed, deal, rotation, seated)
