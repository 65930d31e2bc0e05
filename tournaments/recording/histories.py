"""Stream a run's episodes to a file, in one of the game's history formats."""

import contextlib
import mmap
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from envs.core.engine import NOBODY
from envs.core.parts import Heading
from envs.inputs.errors import InputError
from envs.inputs.files import file_errors
from tournaments.config.tournament import Tournament
from tournaments.play.chunks import ChunkResult
from tournaments.play.executors import RunError
from tournaments.play.hooks import Hook
from tournaments.play.state import RunState
from tournaments.schedule.format import Batch, Finished

_NUMBERS_PER_EPISODE = 10**10
"""More than the hands of any freezeout, so that a hand's number starts with its tournament's."""
_LAST_YEAR_OF_A_RUN = 2300
"""In PokerStars text, which dates a hand as many seconds after 2020 as its number."""
_LONGEST_REST = 2**24
_OWN_EPISODES = {
    ".phhs": rb"(\[-?\d+\])\n(?:[a-z_]+ = .*\n)+_deal = -?\d+\n_rotation = \d+\n\n",
    ".txt": rb"(PokerStars Hand #-?\d+):.*\nTable 'Gelt' .*\n(?:.+\n)+\n\n",
    ".jsonl": rb'\{"format_version":\d+,("deal":-?\d+,"rotation":\d+),"players":.*\}\n',
}
"""By suffix, an episode as Gelt writes it. The group tells it from the others in a file."""


class HistoryHook(Hook):
    """Makes the text where episodes are played, compresses it, and writes it to the file.

    It replaces the file of a run, or `appends` what a file of Gelt's own episodes lacks. Any other
    is refused, and so is replacing a season's, whose episodes cannot be dealt again.
    """

    name = "history"
    needs_tables = True

    def __init__(self, tournament: Tournament, target: str, *, appends: bool = False) -> None:
        game, self._suffix = tournament.game, Path(target).suffix.lower()
        if not (writers := game.history_writers):
            raise InputError(f"--history: {game.name} has no history format")
        if self._suffix not in writers:
            raise InputError(f"{target}: a {game.name} history ends in {' or '.join(writers)}")
        self._write = writers[self._suffix]
        self._texts: list[tuple[int, str]] = []
        self._packed: list[bytes] = []
        self._target = str(Path(target).absolute())  # a worker cannot unpickle another OS's Path
        self._file: IO[bytes] | None = None
        self._appends, self._episode = appends, re.compile(_OWN_EPISODES[self._suffix])
        self._held: set[bytes] = set()
        with file_errors("read", self._path):
            self._read_held()

    @property
    def _path(self) -> Path:
        return Path(self._target)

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
            self._file = self._file or self._open()
            for text in map(zlib.decompress, played.notes[self.name]):
                self._file.write(self._without_held(text) if self._held else text)
            self._file.flush()

    def _open(self) -> IO[bytes]:
        if not (self._appends and self._path.is_file()):
            return self._path.open("wb")
        self._held, end = self._read_held()
        file = self._path.open("ab")
        file.truncate(end)
        return file

    def _without_held(self, text: bytes) -> bytes:
        return self._episode.sub(lambda found: b"" if found[1] in self._held else found[0], text)

    def _read_held(self) -> tuple[set[bytes], int]:
        """The file's episodes, and where the last whole one ends: a kill may have cut one short."""
        held, end = set[bytes](), 0
        if not (self._path.is_file() and self._path.stat().st_size):
            return held, end
        with (
            self._path.open("rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text,
        ):
            while found := self._episode.match(text, end):
                end = found.end()
                if self._appends:
                    held.add(found[1])
                elif _is_of_a_season(found):
                    raise InputError(
                        f"--history: {self._path} holds a season's episodes, which cannot be dealt "
                        "again, and is left as it is. Name another file"
                    )
            rest = text[end : end + _LONGEST_REST]
        is_cut_short = end and len(rest) < _LONGEST_REST and not re.search(rb"\n\n|\n$", rest)
        if rest and not is_cut_short:
            raise InputError(
                f"--history: {self._path} holds something that Gelt did not write, and is left "
                "as it is. Name another file"
            )
        return held, end

    def close(self) -> None:
        if self._file:
            with contextlib.suppress(OSError):  # every write was flushed, or has been reported
                self._file.close()


def _is_of_a_season(episode: re.Match[bytes]) -> bool:
    """A run counts its deals from 0, while each table of a season starts at 53 random bits.

    A freezeout's numbers are large too, but end in a short count of hands. PokerStars text adds
    the seed to all but the last nine digits, so there the date tells a number's size.
    """
    number = int(re.findall(rb"\d+", episode[1])[0])
    dated = re.match(rb"PokerStars .* - (\d+)/", episode[0])
    is_large = int(dated[1]) > _LAST_YEAR_OF_A_RUN if dated else number > _NUMBERS_PER_EPISODE
    return is_large and number % 10**9 > 10**5


def _headings(tournament: Tournament, finished: Finished) -> Iterator[Heading]:
    rotation, names = finished.rotation, tournament.names
    numbers = finished.deals * tournament.format.rotations + rotation + 1
    if finished.numbers is not None:
        numbers = numbers * _NUMBERS_PER_EPISODE + finished.numbers
    rows = zip(numbers.tolist(), finished.deals.tolist(), finished.seating.tolist(), strict=True)
    for number, deal, agents in rows:
        seated = tuple(names[agent] for agent in agents if agent != NOBODY)
        yield Heading(number, tournament.seed, deal, rotation, seated)
