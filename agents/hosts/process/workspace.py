"""A submission's files, copied into the cache and built there once for each version."""

import contextlib
import errno
import functools
import hashlib
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from agents.hosts.process.connection import BotProcess, Limits, Log, start_command
from agents.hosts.process.sandboxed import SandboxedProcess
from agents.hosts.sandbox.confinement import sandboxed_command, search_path
from agents.hosts.sandbox.server import Bounds, Task, remove_folder
from agents.hosts.sources import files_in
from envs.core.faults import Fault, MachineError
from envs.core.game import Game
from envs.inputs.errors import shorten
from envs.inputs.files import file_errors, replacing
from envs.jit.cache import KEPT_UNUSED_SECONDS, cache_folder

SCRATCH_BYTES = 2**27
_BUILD_BYTES, _BUILD_MEMORY = 2**30, 2**31
_BAD_NAME = errno.ENAMETOOLONG, errno.EISDIR, errno.ENOTDIR, errno.EEXIST


def kept_folder(key: Iterable[object], fill: Callable[[Path], None]) -> Path:
    """A folder in the cache, which `fill` makes once, whichever process asks first.

    If it raises a `Fault`, so does every later call.
    """
    import filelock

    home = cache_folder().resolve() / "submissions"
    place = home / hashlib.sha256(ascii(list(key)).encode()).hexdigest()[:32]
    folder, outcome = place / "files", place / "outcome.json"
    with file_errors("written", None, MachineError):
        home.mkdir(0o700, parents=True, exist_ok=True)
        _remove_unused(home)
        place.mkdir(exist_ok=True)
        with filelock.FileLock(place / "lock"):
            if not outcome.exists():
                remove_folder(folder)
                folder.mkdir()
                if failure := _failure_of(fill, folder):
                    remove_folder(folder)
                with replacing(outcome) as draft:
                    draft.write_text(json.dumps(failure))
            os.utime(place)
            if failure := json.loads(outcome.read_text()):
                raise Fault(*failure)
    return folder


def _failure_of(fill: Callable[[Path], None], folder: Path) -> list[str]:
    try:
        fill(folder)
    except Fault as fault:
        return [fault.reason, fault.trace]
    except OSError as error:
        if error.errno not in _BAD_NAME:
            raise
        name = shorten(Path(error.filename).name)
        return [f"its file {name!r} cannot be stored: {error.strerror}", ""]
    return []


@functools.cache
def _remove_unused(home: Path) -> None:
    for place in home.iterdir():
        with contextlib.suppress(OSError):
            if place.stat().st_mtime < time.time() - KEPT_UNUSED_SECONDS:
                (place / "outcome.json").unlink(missing_ok=True)
                remove_folder(place)


def exact_digest(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


@dataclass(frozen=True)
class Workspace:
    """All that a submission has to work with. In the sandbox it can read no other file of ours."""

    root: Path
    files: tuple[Path, ...]
    """Its own, which lie in `root`."""
    folder: Path
    """The one in which it works: `root`, or one inside it."""
    shared: tuple[Path, ...] = ()
    """The organiser's files and folders, which appear in its `folder`."""
    build: tuple[str, ...] = ()
    build_limit: float = 0.0
    is_sandboxed: bool = True

    def prepare(self, game: Game, limits: Limits, log: Log) -> "Prepared":
        """Copy and build it, unless that has been done. A build that fails is a `Fault`."""
        names = [file.relative_to(self.root) for file in self.files]
        inner = self.folder.relative_to(self.root)
        try:
            key = [names, inner, *map(exact_digest, self.files), self.shared, self.is_sandboxed]
            if self.build:
                key += [self.build, self.build_limit, *map(exact_digest, files_in(self.shared))]
        except OSError as error:
            raise Fault(f"could not be loaded: {error.filename}: {error.strerror}") from None

        def fill(root: Path) -> None:
            for name, file in zip(names, self.files, strict=True):
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, root / name)
            for path in self.shared:
                if not os.path.lexists(place := root / inner / path.name):
                    _share(path, place)
            _make_executable(root)
            if self.build:
                self._build(Prepared(root, root / inner, self.shared), game, limits, log)

        program = sandboxed_command(self.build)[0] if self.build else sys.executable
        path = search_path() if self.is_sandboxed else None
        # Not kept as its outcome, since the organiser may yet install the program.
        if not (os.path.dirname(program) or shutil.which(program, path=path)):  # noqa: PTH120
            raise Fault(f'could not be built: "{shorten(program)}" is not installed')
        root = kept_folder(key, fill)
        return Prepared(root, root / inner, self.shared)

    def _build(self, place: "Prepared", game: Game, limits: Limits, log: Log) -> None:
        memory = max(limits.memory_limit, _BUILD_MEMORY)
        limits = limits.model_copy(update={"memory_limit": memory})
        try:
            if self.is_sandboxed:
                task = Task(
                    sandboxed_command(self.build),
                    [place.root, *self.shared],
                    place.folder,
                    answers=False,
                )
                bounds = Bounds(memory, _BUILD_BYTES, False, str(place.root))
                process: BotProcess = SandboxedProcess(game, task, bounds, limits, log, bytearray())
            else:
                streams = {"stdin": subprocess.DEVNULL, "stderr": subprocess.STDOUT}
                process = start_command([*self.build], place.folder, limits, log, **streams)
            process.finish(self.build_limit, f"build_limit of {self.build_limit:g}")
        except Fault as fault:
            printed = fault.trace.partition("\n")[2]  # not whose log: a copy shares this outcome
            raise Fault(f"could not be built: the build {fault.reason}", printed) from None
        try:
            _make_executable(place.root)
        except (OSError, RecursionError):
            raise Fault("could not be built: the build left its files too deep") from None


@dataclass(frozen=True)
class Prepared:
    """A `Workspace` in the cache."""

    root: Path
    folder: Path
    shared: tuple[Path, ...]

    def start_sandboxed(
        self, command: list[str], game: Game, limits: Limits, log: Log, printed: bytearray
    ) -> BotProcess:
        """Without a command, the process of a Python bot."""
        task = Task(command and sandboxed_command(command), [self.root, *self.shared], self.folder)
        bounds = Bounds(limits.memory_limit, SCRATCH_BYTES, is_python=not command)
        return SandboxedProcess(game, task, bounds, limits, log, printed)


def _share(path: Path, place: Path) -> None:
    if os.name == "nt":  # where a link takes a privilege. A build's key covers what is copied
        (shutil.copytree if path.is_dir() else shutil.copyfile)(path, place)
    else:
        place.symlink_to(path)


def _make_executable(root: Path) -> None:
    """Archives lose that permission, and a sandboxed build cannot give it."""
    for parent, _, names in os.walk(root):
        for file in (Path(parent, name) for name in names):
            if not file.is_symlink():
                file.chmod(0o755)
