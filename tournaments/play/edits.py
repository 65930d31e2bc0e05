"""Notice that an agent's file was edited during play.

Workers, matches and a card's later runs all load it again, so one score would mix two versions.
"""

import contextlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from agents.hosts.python.importing import is_only_read
from envs.players.protocol import Player
from tournaments.config.entrants import Entrant
from tournaments.config.fingerprints import digest_of, files_of, opened_files
from tournaments.play.executors import RunError


class EditedError(RunError):
    pass


class WatchedFiles:
    def __init__(self, *agents: Player) -> None:
        self._versions: dict[Path, tuple[object, str]] = {}
        self._never_written: set[Path] = set()
        self.add(Entrant("", agent, (), is_named=False) for agent in agents)

    def add(self, entrants: Iterable[Entrant]) -> None:
        for entrant in entrants:
            own = files_of(entrant)
            plays_a_copy = entrant.submission and entrant.submission.workspace()
            self._never_written.update(own if plays_a_copy else entrant.declared_files())
            for file in {*own, *opened_files(entrant).read} - self._versions.keys():
                if os.path.isfile(file):  # noqa: PTH113 - takes a name of any length
                    self._versions[file] = _stamp(file), digest_of(file)

    @contextlib.contextmanager
    def unchanged(self) -> Iterator[None]:
        """Look after the block, even if it fails, since an edit may be why."""
        try:
            yield
        finally:
            for file, (stamp, digest) in self._versions.items():
                if (now := _stamp(file)) == stamp:
                    continue
                is_users = file in self._never_written or is_only_read(file)  # not a bot's notes
                if is_users and digest_of(file) != digest:
                    raise EditedError(
                        f"play stopped because {file} changed, and a score would mix two versions. "
                        "To go on editing a bot while it plays, enter a copy."
                    )
                self._versions[file] = now, digest


def _stamp(file: Path) -> object:
    try:
        return (found := file.stat()).st_mtime_ns, found.st_size
    except OSError:
        return None
