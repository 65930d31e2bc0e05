"""A job with its agents' files, packed for a worker that shares no disk with the runner."""

import contextlib
import functools
import os
import pickle
import posixpath
import tempfile
import threading
import time
import weakref
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from agents.hosts.process import children
from agents.hosts.python.agent import PythonAgent
from envs.inputs.errors import InputError
from envs.inputs.files import file_errors
from envs.players.generators import seeded_run
from tournaments.config.entrants import Entrant
from tournaments.config.fingerprints import data_matching, files_of, opened_files, relative
from tournaments.config.loading import assemble_again
from tournaments.config.tournament import Tournament
from tournaments.play import trial
from tournaments.play.executors import ATTEMPTS, Job, answer_or_error, workers_died
from tournaments.play.playing import ChunkPlayer

MAX_BYTES = 500_000_000
_POLL_SECONDS = 0.5
_first_copies: "weakref.WeakValueDictionary[str, Unpacked]" = weakref.WeakValueDictionary()
"""By job's key. The thread that removes a copy's files keeps it alive until the run is over."""


def pack(job: Job) -> bytes:
    tournament = job.tournament
    paths = {*tournament.files()}
    for entrant in tournament.entrants:
        if not (
            entrant.submission and entrant.submission.upload.handed_in
        ):  # a worker unpacks those
            paths.update(files_of(entrant))
        paths.update(filter(Path.is_file, _read_in_trial(tournament, entrant)))
    place = _placing({tournament.folder, *(path.parent for path in paths)})
    with file_errors("read"):
        if sum(path.stat().st_size for path in paths) > MAX_BYTES:
            raise InputError(f"--cluster: the agents' files exceed {MAX_BYTES:,} bytes in all")
        files = {place(path): (path.read_bytes(), path.stat().st_mode) for path in paths}
    shipped = {*paths, *(folder for path in paths for folder in path.parents[:-1])}
    home = place(tournament.folder)
    written = _with_relative_paths(
        tournament.written, shipped, lambda path: posixpath.relpath(place(path), home)
    )
    return pickle.dumps((written, home, files, job.hooks, tournament.format.memory))


def _read_in_trial(tournament: Tournament, entrant: Entrant) -> set[Path]:
    is_known = entrant.own_folder or entrant.is_copy or entrant.is_sandboxed
    if isinstance(entrant.agent, PythonAgent) and not is_known:
        with seeded_run(tournament.seed):
            trial.first_fault(trial.trial_roster(tournament.game, entrant.agent), tournament.seed)
    read = opened_files(entrant).read
    return read.union(*map(data_matching, read))


class Unpacked:
    """A job on a worker, which keeps its files and its bots for as long as the run wants it.

    It plays in a child process, since Dask's threads would draw from the bots' `random` too.
    """

    def __init__(self, bundle: bytes) -> None:
        self._bundle = bundle
        self._job = b""
        """The child's first message, while the files are there."""
        self._child: Any = None
        self._lock = threading.Lock()  # a worker's threads share one child

    def __reduce__(self) -> tuple[Any, ...]:
        return Unpacked, (self._bundle,)

    def first_copy(self, key: str) -> "Unpacked":
        """The copy that has this worker's bots. Dask may drop the job and fetch it again."""
        return _first_copies.setdefault(key, self)

    def play(self, chunk: bytes, is_wanted: Callable[[], bool]) -> bytes:
        with self._lock:
            self._job = self._job or self._unpack(is_wanted)
            for _ in range(ATTEMPTS):
                job = b"" if self._child else self._job
                self._child = self._child or children.start_child(
                    f"{__name__}:serve", env=children.ONE_THREAD | dict(os.environ)
                )
                try:
                    self._child.stdin.write(job + children.pack(chunk))
                    self._child.stdin.flush()
                    return bytes(pickle.load(self._child.stdout))
                except (OSError, EOFError, pickle.UnpicklingError):
                    self._end_child()
        return pickle.dumps(workers_died())

    def _unpack(self, is_wanted: Callable[[], bool]) -> bytes:
        written, folder, files, hooks, memory = pickle.loads(self._bundle)
        scratch = tempfile.TemporaryDirectory(prefix="gelt-", ignore_cleanup_errors=True)
        threading.Thread(
            target=self._remove_when_unwanted, args=(scratch, is_wanted), daemon=True
        ).start()
        root = Path(scratch.name).resolve()
        (root / folder).mkdir(parents=True, exist_ok=True)
        for name, (content, mode) in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(content)
            (root / name).chmod(mode)
        return children.pack((written, root / folder, memory, hooks), is_plain=True)

    def _end_child(self) -> None:
        if self._child:
            with contextlib.suppress(OSError), self._child:  # which closes its pipes
                children.kill_child(self._child)
        self._child = None

    def _remove_when_unwanted(
        self, scratch: tempfile.TemporaryDirectory[str], is_wanted: Callable[[], bool]
    ) -> None:
        """Poll until the job is unwanted, then remove its files. A killed run sends no notice."""
        while is_wanted():
            time.sleep(_POLL_SECONDS)
        with self._lock, scratch:
            self._end_child()
            self._job = b""


def serve() -> None:
    """The main function of a worker's child. It is sent a job, and then chunks to play."""
    messages, replies = children.connect_to_parent()
    written, folder, memory, hooks = next(messages)
    play = functools.cache(lambda: ChunkPlayer(assemble_again(written, folder, memory), hooks).play)
    for chunk in map(pickle.loads, messages):
        pickle.dump(pickle.dumps(answer_or_error(play, chunk)), replies)
        replies.flush()


def _placing(folders: set[Path]) -> Callable[[Path], str]:
    """Where paths in these folders go on a worker. They keep their relative places, under no more
    folders than that takes, since Windows limits a path to 260 characters."""
    drives = sorted({folder.anchor for folder in folders})
    roots = [os.path.commonpath([each for each in folders if each.anchor == d]) for d in drives]

    def place(path: Path) -> str:
        root = Path(roots[drive := drives.index(path.anchor)])
        return posixpath.normpath(f"{drive}/{root.name}/{relative(path, root)}")

    return place


def _with_relative_paths(value: Any, shipped: set[Path], moved: Callable[[Path], str]) -> Any:
    if isinstance(value, Mapping):
        return {key: _with_relative_paths(item, shipped, moved) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_relative_paths(item, shipped, moved) for item in value]
    if isinstance(value, str) and Path(value).is_absolute():
        for text in (value, value.rpartition(":")[0]):  # or the file of a `file.py:Class`
            if (path := Path(os.path.realpath(text))) in shipped and text:
                return f"./{moved(path)}{value[len(text) :]}"
    return value
