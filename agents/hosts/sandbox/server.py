"""The process that imports Gelt once, and forks each sandboxed process.

It is a fresh interpreter that is never told a seed, an entrant's files or the runner's variables:
a fork reads its own `Task`, from a file that comes with the request. The kernel has no quota for an
ordinary user's share of processes, memory or disk, so the server watches those, and kills.

Each fork has a lifeline to the runner. On it the fork says whether it is confined, and the server
later says how it ended. When the runner hangs up, or dies, the fork and its scratch space go.
"""

import contextlib
import gc
import json
import os
import pickle
import pkgutil
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, NoReturn

from agents.hosts.sandbox.confinement import Confinement

MAX_TASKS = 128
"""Processes and threads together."""
CONFINED, TERMINATE = b"confined", b"terminate"
MESSAGE_BYTES = 2**13
_WATCH_SECONDS = 0.02
_OPEN_FILES = 1024
_SPARE_TASKS = 1024
_BLOCK = 4096
_SET_CHILD_SUBREAPER = 36


class Bounds(NamedTuple):
    """What the server holds a fork to. Sizes are in bytes."""

    memory: int
    disk: int
    is_python: bool
    """Whether it stays a fork of the server, whose own memory then does not count."""
    scratch: str = ""
    """A folder to write in, which is kept. By default a new one, which is not."""


class Task(NamedTuple):
    """What a fork is to do."""

    command: list[str]
    """Empty for a Python bot."""
    readable: list[Path]
    folder: Path
    """Where it would work. Unless that is in its scratch space, all in it is linked to there."""
    answers: bool = True
    """If not, it reads nothing, and all its output counts as prints."""


@dataclass
class _Fork:
    pid: int
    lifeline: socket.socket
    bounds: Bounds
    scratch: Path
    own_memory: int
    code: int | None = None

    def reap(self, flags: int) -> None:
        with contextlib.suppress(ChildProcessError):
            while (ended := os.waitpid(-self.pid, flags))[0]:
                if ended[0] == self.pid:
                    self.code = os.waitstatus_to_exitcode(ended[1])

    def breach(self, pids: list[int]) -> str:
        """The bound that these processes of its group have passed, if any."""
        tasks, memory, files = 0, -self.own_memory, dict[int, int]()
        for pid in pids:
            with contextlib.suppress(OSError, IndexError):  # it has just ended
                threads = os.listdir(f"/proc/{pid}/task")  # noqa: PTH208
                if (tasks := tasks + len(threads)) > MAX_TASKS:
                    return f"started more than {MAX_TASKS} processes and threads"
                memory += _memory_of(thread := Path(f"/proc/{pid}/task/{threads[-1]}"))
                files |= {each.st_ino: _size(each) for each in _deleted_files(thread)}
        if memory > self.bounds.memory:
            return f"went over its memory_limit of {self.bounds.memory / 2**20:,.0f} MB"
        if _holds_more(self.scratch, self.bounds.disk - sum(files.values())):
            return f"wrote more than its {self.bounds.disk / 2**20:,.0f} MB of scratch space"
        return ""

    def end(self, breach: str = "") -> None:
        if self.code is None:
            os.kill(self.pid, signal.SIGKILL)  # it may not have its group yet
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)
        self.reap(0)
        if not self.bounds.scratch:
            remove_folder(self.scratch)
        with self.lifeline, contextlib.suppress(OSError):
            self.lifeline.send(json.dumps([self.code or 0, breach]).encode())


def remove_folder(folder: Path) -> None:
    try:
        shutil.rmtree(folder, ignore_errors=True)
    except RecursionError:
        subprocess.run(["/bin/rm", "-rf", "--", folder], check=False)


def _memory_of(task: Path) -> int:
    """Without the pages of files, which are the kernel's to drop."""
    lines = (task / "status").read_bytes().split(b"\n")
    held = (line for line in lines if line.startswith((b"RssAnon:", b"RssShmem:", b"VmSwap:")))
    return 1024 * sum(int(line.split()[1]) for line in held)


def _deleted_files(task: Path) -> Iterator[os.stat_result]:
    with os.scandir(task / "fd") as entries:
        for entry in entries:
            with contextlib.suppress(OSError):
                if not (found := entry.stat()).st_nlink:
                    yield found


def _size(file: os.stat_result) -> int:
    return max(512 * file.st_blocks, _BLOCK)


def _holds_more(scratch: Path, room: int) -> bool:
    """Also if it is too deep to be measured."""
    folders = [str(scratch)]
    while folders and room >= 0:
        try:
            with os.scandir(folders.pop()) as entries:
                for entry in entries:
                    with contextlib.suppress(FileNotFoundError):
                        room -= _size(entry.stat(follow_symlinks=False))
                    folders += [entry.path] * entry.is_dir(follow_symlinks=False)
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError:
            return True
    return room < 0


def _groups() -> dict[int, list[int]]:
    groups = defaultdict(list)
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):  # noqa: PTH208
        try:  # noqa: SIM105 - quicker, and this runs often
            groups[os.getpgid(pid)].append(pid)
        except OSError:
            pass
    return groups


def serve() -> None:
    """The server's main function. Its input is a socket, whose first message sets it up."""
    control = socket.socket(fileno=0)
    game, readable, python_main = pickle.loads(control.recv(2**17))
    game.warm_up()
    server = _Server(control, Confinement(readable), pkgutil.resolve_name(python_main))
    sys.path_importer_cache.clear()  # it lists the runner's folder, and each fork would renew it
    gc.freeze()
    if os.fork():  # out of the runner's tree of processes, so that it is left to clean up
        os._exit(0)
    server.run()
    os._exit(0)


class _Server:
    def __init__(
        self, control: socket.socket, confinement: Confinement, python_main: Callable[[], None]
    ) -> None:
        self._control, self._confinement, self._python_main = control, confinement, python_main
        self._forks: dict[socket.socket, _Fork] = {}

    def run(self) -> None:
        self._confinement.libc.prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # orphans come to it
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        due = 0.0
        try:
            while self._answer(max(due - time.monotonic(), 0) if self._forks else None):
                if time.monotonic() >= due:
                    self._watch()
                    due = time.monotonic() + _WATCH_SECONDS
        finally:
            for fork in self._forks.values():
                fork.end()

    def _answer(self, timeout: float | None) -> bool:
        """Deal with what the runner sends meanwhile. False once it has gone."""
        for ready in select.select([self._control, *self._forks], [], [], timeout)[0]:
            message, files = b"", list[int]()
            with contextlib.suppress(ConnectionError):
                message, files, _, _ = socket.recv_fds(ready, MESSAGE_BYTES, 5)
            if ready is self._control and not message:
                return False
            if ready is self._control:
                self._start(Bounds(*json.loads(message)), *files)
            elif message == TERMINATE:
                os.kill(self._forks[ready].pid, signal.SIGTERM)
            else:
                self._forks.pop(ready).end()
        return True

    def _watch(self) -> None:
        groups = _groups()
        for fork in list(self._forks.values()):
            fork.reap(os.WNOHANG)
            if (breach := fork.breach(groups[fork.pid])) or fork.code is not None:
                self._forks.pop(fork.lifeline).end(breach)

    def _start(self, bounds: Bounds, line: int, task: int, *streams: int) -> None:
        lifeline = socket.socket(fileno=line)
        try:
            scratch = Path(bounds.scratch or tempfile.mkdtemp(prefix="gelt-"))
            own_memory = _memory_of(Path("/proc/self")) * bounds.is_python
            if not (pid := os.fork()):
                self._be_fork(lifeline, task, streams, scratch, bounds)
            self._forks[lifeline] = _Fork(pid, lifeline, bounds, scratch, own_memory)
        except OSError as error:
            with lifeline, contextlib.suppress(OSError):
                lifeline.send(str(error).encode())
        for each in (task, *streams):
            os.close(each)

    def _be_fork(
        self,
        lifeline: socket.socket,
        task_file: int,
        streams: tuple[int, ...],
        scratch: Path,
        bounds: Bounds,
    ) -> NoReturn:
        try:
            try:
                task: Task = pickle.loads(os.pread(task_file, os.fstat(task_file).st_size, 0))
                _set_limits(bounds)
                self._confinement.apply(task.readable, scratch)
            except Exception as error:
                lifeline.send(str(error).encode(errors="replace")[:MESSAGE_BYTES])
                os._exit(1)
            lifeline.send(CONFINED)
            if not task.answers:
                streams = os.open(os.devnull, os.O_RDONLY), streams[2], streams[2]
            for number, stream in enumerate(streams):
                os.dup2(stream, number)
            # Not up to the largest number, since conda's Python would try each one in turn.
            os.closerange(3, 1 + max(map(int, os.listdir("/proc/self/fd"))))  # noqa: PTH208
            _settle_in(task.folder, scratch)
            if task.command:
                _run(task.command)
            self._python_main()
            os._exit(0)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)


def _settle_in(folder: Path, scratch: Path) -> None:
    """Once confined, since a build may have put anything in the folder's place."""
    os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = str(scratch)
    if folder.is_relative_to(scratch):
        os.chdir(folder)
    else:
        os.chdir(scratch)
        for entry in folder.iterdir():
            Path(entry.name).symlink_to(entry)


def _set_limits(bounds: Bounds) -> None:
    import resource

    os.setsid()
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    # A backstop between two looks. It counts all the user's tasks, and root is exempt from it.
    tasks = int(Path("/proc/loadavg").read_bytes().split()[3].partition(b"/")[2]) + _SPARE_TASKS
    limits = {
        resource.RLIMIT_CORE: 0,
        resource.RLIMIT_FSIZE: 2 * bounds.disk,
        resource.RLIMIT_NOFILE: _OPEN_FILES,
        resource.RLIMIT_NPROC: tasks,
    }
    for kind, limit in limits.items():
        hard = resource.getrlimit(kind)[1]
        resource.setrlimit(kind, (limit if hard < 0 else min(limit, hard),) * 2)


def _run(command: list[str]) -> NoReturn:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        os.execvp(command[0], command)
    except OSError as error:
        print(f"{command[0]}: {error.strerror}", file=sys.stderr)
        os._exit(127)
