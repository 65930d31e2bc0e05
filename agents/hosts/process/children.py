"""Child processes that end with their parent, and pickles over the pipes to Python ones.

Those start as fresh interpreters on every platform, and never import the parent's main script.
"""

import contextlib
import functools
import json
import os
import pickle
import signal
import struct
import subprocess
import sys
import threading
from collections.abc import Iterator
from typing import IO, Any

import cloudpickle
import psutil

from agents.hosts.process import reaper

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
_OPEN_FILES = 10_240
"""The most that macOS grants."""
# The path is set before anything is imported, so that the user's folder cannot hide a library.
_BOOT = (
    "import gc; gc.disable(); "  # which makes imports a tenth quicker
    "import sys, json, pkgutil; sys.path[:] = json.loads(sys.argv[1]); "
    "main = pkgutil.resolve_name(sys.argv[2]); gc.freeze(); gc.enable(); main()"
)


class _Children:
    """This process's children. While there are any, a reaper process is kept told of them."""

    def __init__(self) -> None:
        self._lock = threading.RLock()  # a finalizer may end a child at any moment
        self.pids: set[int] = set()
        self._reaper: Any = None

    def start(self, command: list[str], options: dict[str, Any]) -> "subprocess.Popen[bytes]":
        _allow_open_files()
        with self._lock:
            child = subprocess.Popen(command, **_own_group(), **options)
            self.pids.add(child.pid)
            try:
                self._update_reaper()
            except OSError:
                self.kill(child)
                raise
        return child

    def kill(self, child: "subprocess.Popen[bytes]") -> None:
        with self._lock:
            if child.pid in self.pids:
                reaper.kill_group(child.pid)
                self.pids.remove(child.pid)
                self._update_reaper()
        child.kill()
        child.wait()

    def _update_reaper(self) -> None:
        if self.pids and not self._reaper:
            command, unused = [sys.executable, "-I", "-S", reaper.__file__], subprocess.DEVNULL
            streams: Any = {"stdin": subprocess.PIPE, "stdout": unused, "stderr": unused}
            self._reaper = subprocess.Popen(command, bufsize=0, **streams, **_own_group())
        if self.pids:
            with contextlib.suppress(OSError):
                self._reaper.stdin.write(f"{' '.join(map(str, self.pids))}\n".encode())
        elif self._reaper:
            finished, self._reaper = self._reaper, None
            finished.kill()
            finished.communicate()


_children = _Children()


@functools.cache
def _allow_open_files() -> None:
    """Each child takes three, and macOS gives a process 256 unless it asks for more."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
        if soft != resource.RLIM_INFINITY and soft < wanted:
            with contextlib.suppress(OSError, ValueError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def start_guarded(command: list[str], **options: Any) -> "subprocess.Popen[bytes]":
    """Start a command in its own process group. Ctrl-C misses it, and `kill_child` ends it."""
    return _children.start(command, options)


def kill_child(child: "subprocess.Popen[bytes]") -> None:
    _children.kill(child)


def children_memory() -> int:
    """The bytes of memory that this process's children hold, without shared pages."""
    total = 0
    for pid in _children.pids.copy():
        with contextlib.suppress(psutil.Error):
            child = psutil.Process(pid)
            launched = child.children() if os.name == "nt" else []  # by a venv's python.exe
            usages = [each.memory_info() for each in (child, *launched)]
            total += sum(usage.rss - getattr(usage, "shared", 0) for usage in usages)
    return total


def memory_available() -> int:
    return int(psutil.virtual_memory().available)


def python_command(function: str) -> list[str]:
    """The command for a Python process that calls `module:function`."""
    return [sys.executable, "-P", "-c", _BOOT, json.dumps(list(map(str, sys.path))), function]


def start_child(function: str, **options: Any) -> "subprocess.Popen[bytes]":
    command = python_command(function)
    return start_guarded(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options)


def follow_parent(parent: int) -> None:
    """In a pool's worker: leave Ctrl-C, input and output to the parent, and end when it does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        os.setsid()
    _leave_streams()

    def watch() -> None:
        with contextlib.suppress(psutil.NoSuchProcess):
            psutil.Process(parent).wait()
        reaper.kill_group(os.getpid())

    threading.Thread(target=watch, daemon=True).start()


def _leave_streams() -> None:
    """Read nothing, and print to standard error."""
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr


def _own_group() -> dict[str, Any]:
    if sys.platform == "win32":
        return {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    return {"start_new_session": True}


_LENGTH = struct.Struct("<Q")


def pack(message: Any, *, is_plain: bool = False) -> bytes:
    """A message that `is_plain` holds no class or function of the user's, and packs faster."""
    content: bytes = (pickle if is_plain else cloudpickle).dumps(message, pickle.HIGHEST_PROTOCOL)
    return _LENGTH.pack(len(content)) + content


def connect_to_parent() -> tuple[Iterator[Any], IO[bytes]]:
    """In a child: the parent's messages, and the pipe for replies.

    Standard output is pointed at standard error, so that no print can corrupt a reply.
    """
    incoming, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    _leave_streams()
    return _messages(incoming), replies


def _messages(pipe: IO[bytes]) -> Iterator[Any]:
    """At their end the process exits, whatever threads the bot has started."""
    with contextlib.suppress(EOFError, OSError, struct.error, pickle.UnpicklingError):
        while True:
            yield pickle.loads(pipe.read(*_LENGTH.unpack(pipe.read(_LENGTH.size))))
    os._exit(0)
