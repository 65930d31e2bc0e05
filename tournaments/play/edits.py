"""Notice that an agent's file was edited during play.

Workers, matches and a card's later runs all load it again, so one score would mix two versions.
"""

import contextlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from envs.players.protocol import Player
from tournaments.play.executors import RunError


class EditedError(RunError):
    pass


class WatchedFiles:
    def __init__(self) -> None:
        self._stamps: dict[Path, object] = {}

    def add(self, agents: Iterable[Player]) -> None:
        for file in {file for agent in agents for file in agent.files()} - self._stamps.keys():
            self._stamps[file] = _stamp(file)

    @contextlib.contextmanager
    def unchanged(self) -> Iterator[None]:
        """Look after the block, even if it fails, since an edit may be why."""
        try:
            yield
        finally:
            for file, stamp in self._stamps.items():
                if _stamp(file) != stamp:
                    raise EditedError(
                        f"{file} changed during play, which stopped so as not to mix two versions. "
                        "To go on editing a bot while it plays, enter a copy."
                    )


def _stamp(file: Path) -> object:
    try:
        return (found := file.stat()).st_mtime_ns, found.st_size
    except OSError:
        return None
