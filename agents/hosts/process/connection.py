"""A bot's process, which answers in lines and is held to its limits. Its prints are kept."""

import contextlib
import errno
import math
import os
import queue
import re
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
import weakref
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from io import BufferedIOBase
from pathlib import Path
from typing import IO, Annotated, Any

import psutil
from pydantic import BeforeValidator, Field

from agents.hosts.process.children import kill_child, start_guarded
from agents.player import FilePath
from envs.core.faults import Fault, MachineError, without_our_frames
from envs.inputs.errors import InputError, shorten
from envs.inputs.settings import Real, Settings, as_list

_SIZE = re.compile(r"(\d{1,9}(?:\.\d{1,9})?) ?([mgt])i?b?", re.ASCII | re.IGNORECASE)
_DAY = 86_400


def _read_size(value: Any) -> int:
    """
    >>> _read_size("2GB"), _read_size("0.5 mb")
    (2147483648, 524288)
    """
    if not (match := _SIZE.fullmatch(str(value).strip())) or not float(match[1]):
        raise InputError(f'expected a size such as 500MB or 2GB, got "{shorten(value)}"')
    return int(float(match[1]) * 1024.0 ** (2 + "mgt".index(match[2].lower())))


class Limits(Settings):
    time_limit: Annotated[Real, Field(ge=0.001, le=_DAY)] = Field(
        1.0, description="seconds for a decision or an outcome; by default 1"
    )
    time_bank: Annotated[Real, Field(ge=0, le=_DAY)] = Field(
        10.0, description="seconds by which decisions may run over, in each match; by default 10"
    )
    match_time: Annotated[Real, Field(ge=0.001, le=_DAY)] | None = Field(
        None, description="seconds for the whole of each match, past which the rest is forfeited"
    )
    load_limit: Annotated[Real, Field(gt=0, le=_DAY)] = Field(
        30.0, description="seconds to start; by default 30"
    )
    memory_limit: Annotated[int, BeforeValidator(_read_size)] = Field(
        2**31, description="resident memory beyond Gelt's own; by default 2GB"
    )
    log: FilePath | None = Field(
        None,
        description="the file for the latest 1 MiB that it prints; by default in `logs/` in "
        "Gelt's cache folder",
    )


class BotOptions(Limits):
    files: Annotated[list[FilePath], BeforeValidator(as_list)] = Field(
        [], description="data that it opens without Gelt seeing, for stored runs and clusters"
    )


MAX_LOG_BYTES = 2**20


class Log:
    """All of a bot's processes append to one file. A file that cannot be written is no fault."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def write(self, content: bytes) -> None:
        with contextlib.suppress(OSError):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("a+b") as file:
                if file.tell() + len(content) > MAX_LOG_BYTES:
                    file.seek(-MAX_LOG_BYTES // 2, os.SEEK_END)
                    content = file.read() + content
                    file.truncate(0)
                file.write(content)


MAX_LINE_BYTES = 2**18
CHUNK_BYTES = 2**16
_MOST_UNREAD_CHUNKS = 64
_TAIL_BYTES = 8000
_TAIL_LINES = 30
_TICK_SECONDS = 0.02
_EXIT_SECONDS = 0.5
_FAMILY_SECONDS = 0.5
_EXHAUSTION = (errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.EAGAIN)


@dataclass
class Clock:
    """What is left of a bot's `time_bank` and `match_time` in one match. A restart keeps it."""

    bank: float
    left: float

    @classmethod
    def full(cls, limits: Limits) -> "Clock":
        return cls(limits.time_bank, limits.match_time or math.inf)


class BotProcess(ABC):
    """After a `Fault` from any method, the process has been ended."""

    end: "weakref.finalize[..., Any]"

    def __init__(self, limits: Limits, log: Log) -> None:
        self._limits, self._log = limits, log
        self._time_limit = f"time_limit of {limits.time_limit:g}"
        self._lines: deque[bytes] = deque()
        self._unfinished = b""
        self._tail = bytearray()
        self.comment_marks: tuple[bytes, ...] = ()
        self.state: Any = None
        """Whatever its protocol has to remember for as long as this process lives."""

    @abstractmethod
    def send(self, content: bytes) -> None:
        """It never blocks."""

    @abstractmethod
    def _read(self, timeout: float) -> bytes | None:
        """More of its answers, which are empty at their end, or None if none has come."""

    @abstractmethod
    def _exit_code(self, timeout: float) -> int | None: ...

    @abstractmethod
    def _terminate(self) -> None:
        """Ask it to end. A Python bot then says where it was."""

    def _breach(self) -> str:
        """The limit for which it was ended, if something else watches it."""
        return ""

    def _watch(self, seconds: float, is_done: bool) -> None:  # noqa: B027
        """It has been at work for so many more seconds."""

    def find_family(self) -> None:  # noqa: B027
        """It may have started other processes."""

    def own_fault(self, reason: str, trace: str) -> Fault:
        """One that the process has reported itself."""
        return Fault(reason, trace)

    def close(self) -> None:
        self.end()

    def reply(self, clock: Clock) -> bytes:
        """The next line, within the time limit for a decision and what is left on the clock."""
        if not self._lines:
            limit, named = self._limits.time_limit, self._time_limit
            if clock.left < (allowed := limit + clock.bank):
                allowed, named = clock.left, f"match_time of {self._limits.match_time:g}"
            waited = allowed
            try:
                waited = self.wait(self._receive, allowed, named)
            except Fault as fault:
                waited *= isinstance(fault, _TimeoutFault)
                raise
            finally:
                if waited > limit:
                    clock.bank = max(clock.bank - (waited - limit), 0)
                clock.left -= waited
            if clock.left <= 0:
                raise self.fault(f"ran past its {named} s")
        return self._lines.popleft()

    def reply_to_start(self, seconds: float | None = None) -> bytes:
        """The next line, within `seconds` or else the limit for loading."""
        if not self._lines:
            self.wait(self._receive, seconds)
        return self._lines.popleft()

    def finish(self, seconds: float, limit: str) -> None:
        """Wait for it to exit. Any code but 0 is a fault."""
        self.wait(lambda timeout: self._exit_code(timeout) is not None, seconds, limit)
        if self._exit_code(0) or self._breach():
            raise self._exit_fault()
        self.end()

    def wait(
        self, attempt: Callable[[float], bool], seconds: float | None = None, limit: str = ""
    ) -> float:
        """Repeat `attempt(timeout)` until it succeeds. Returns how long that took.

        Time for which this process was not running, as on a laptop asleep, is not counted.
        """
        seconds = seconds or self._limits.load_limit
        waited, tick = 0.0, min(_TICK_SECONDS, seconds)
        while True:
            began = time.perf_counter()  # on Windows, `monotonic` may move in steps of 16 ms
            had_exited = waited > tick and self._exit_code(0) is not None
            is_done = attempt(tick)
            took = time.perf_counter() - began
            waited += min(took, 2 * _TICK_SECONDS)
            self._watch(took, is_done)
            if is_done:
                return waited
            if had_exited:
                raise self._exit_fault()
            if waited > seconds:
                if os.name != "nt":  # where that would end it before its tree could be found
                    self._terminate()
                    self._exit_code(_EXIT_SECONDS)
                fault = self.fault(f"ran past its {limit or f'load_limit of {seconds:g}'} s")
                raise _TimeoutFault(fault.reason, fault.trace)

    def fault(self, reason: str) -> Fault:
        """End the process, and return a fault that shows what it last printed."""
        self.end()
        printed = without_our_frames(self._last_prints())
        heading = f"Its last output, from {self._log.path}:"
        return Fault(reason, printed and "\n".join([heading, *printed.split("\n")[-_TAIL_LINES:]]))

    def _last_prints(self) -> str:
        return bytes(self._tail).decode(errors="replace")

    def _receive(self, timeout: float) -> bool:
        if (chunk := self._read(timeout)) is None:
            return False
        if not chunk:
            raise self._exit_fault()
        *lines, self._unfinished = (self._unfinished + chunk).split(b"\n")
        if len(self._unfinished) > MAX_LINE_BYTES:
            raise self.fault(f"flooded its output with a line of over {MAX_LINE_BYTES:,} bytes")
        for line in lines:
            if line.strip() and not line.startswith(self.comment_marks):
                self._lines.append(line)
        return bool(self._lines)

    def _exit_fault(self) -> Fault:
        code = self._exit_code(_EXIT_SECONDS)
        if code is None:
            return self.fault("closed its connection")
        if code < 0:
            died = f"died of signal {-code} ({signal.strsignal(-code)})"
            return self.fault(self._breach() or died)
        return self.fault(self._breach() or f"exited with code {code}")


def keep_tail(tail: bytearray, printed: bytes) -> None:
    tail[:] = (tail + printed)[-_TAIL_BYTES:]


class ChildProcess(BotProcess):
    """Threads read and write, as no platform-neutral call waits on a pipe with a timeout."""

    def __init__(self, child: "subprocess.Popen[bytes]", limits: Limits, log: Log) -> None:
        super().__init__(limits, log)
        self._child = child
        self._inbox: queue.Queue[bytes] = queue.Queue(_MOST_UNREAD_CHUNKS)
        self._outbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._ended = threading.Event()
        self._family: list[Any] = []
        """The process, and those that it started while it loaded."""
        with contextlib.suppress(psutil.NoSuchProcess):  # on Windows, if it has already exited
            self._family.append(psutil.Process(child.pid))
        self.end = weakref.finalize(self, _end, child, self._family, self._outbox, self._ended)
        self._family_due = time.monotonic() + _FAMILY_SECONDS
        self._own_memory = 0.0
        self._unmeasured_seconds = math.inf
        """For how long it has been at work since its memory was looked at."""
        self._logger = _in_thread(_keep_log, child.stderr or child.stdout, log, self._tail)

    def connect(self, connection: socket.socket | None = None) -> None:
        """Talk to it over a socket, or else its standard streams, until the process ends."""
        incoming = connection.makefile("rb") if connection else self._child.stdout
        _in_thread(_read, incoming, self._inbox, self._ended)
        if connection:
            _in_thread(_write_to_socket, connection, self._outbox)
        else:
            _in_thread(_write, self._child.stdin, self._outbox)

    def send(self, content: bytes) -> None:
        self._outbox.put(content)

    @contextlib.contextmanager
    def memory_not_counted(self) -> Iterator[None]:
        """What the process holds by the end of the block is Gelt's, and not the bot's."""
        self._own_memory = math.inf
        yield
        self._own_memory = self._memory()

    def close(self) -> None:
        """Give it a moment to read to the end of its input and exit."""
        if self.end.alive:
            if os.name == "nt":
                self.find_family()
            self._outbox.put(None)
            self._exit_code(_EXIT_SECONDS)
            self.end()

    def find_family(self) -> None:
        if self._family:
            with contextlib.suppress(psutil.Error):
                self._family[1:] = self._family[0].children(recursive=True)

    def _read(self, timeout: float) -> bytes | None:
        try:
            return self._inbox.get(timeout=timeout)
        except queue.Empty:
            return None

    def _exit_code(self, timeout: float) -> int | None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._child.wait(timeout)
        return self._child.returncode

    def _terminate(self) -> None:
        self._child.terminate()

    def _last_prints(self) -> str:
        self._logger.join(_EXIT_SECONDS)
        return super()._last_prints()

    def _watch(self, seconds: float, is_done: bool) -> None:
        if self._family_due < (math.inf if is_done else time.monotonic()):
            self.find_family()
            self._family_due = math.inf if is_done else time.monotonic() + _FAMILY_SECONDS
        self._unmeasured_seconds += seconds
        if self._unmeasured_seconds > _TICK_SECONDS:
            self._unmeasured_seconds, limit = 0, self._limits.memory_limit
            if self._memory() - self._own_memory > limit:
                raise self.fault(f"went over its memory_limit of {limit / 2**20:,.0f} MB")

    def _memory(self) -> int:
        """Of the largest process: the first may be a launcher, as a venv's Python is on Windows."""
        largest = 0
        for process in self._family:
            with contextlib.suppress(psutil.Error):
                largest = max(largest, process.memory_info().rss)
        return largest


def start_command(
    command: list[str], folder: Path, limits: Limits, log: Log, **streams: Any
) -> ChildProcess:
    program, *arguments = command
    try:
        found = _find_program(program, folder)
        child = start_guarded([found, *arguments], cwd=folder, stdout=subprocess.PIPE, **streams)
    except OSError as error:
        if error.errno in _EXHAUSTION:
            raise
        raise Fault(f'could not be loaded: "{shorten(program)}": {error.strerror}') from None
    return ChildProcess(child, limits, log)


def _find_program(program: str, folder: Path) -> str:
    if os.path.dirname(program):  # noqa: PTH120 - pathlib drops the "./"
        return str(folder / program)
    found = shutil.which(program)
    if program not in ("python", "python3"):
        return found or str(folder / program)
    # On Windows those names often lead to a stub that opens the Store.
    return sys.executable if not found or "WindowsApps" in Path(found).parts else found


def out_of_resources(cause: object) -> MachineError:
    return MachineError(
        f"this machine cannot start another bot's process: {cause}. Raise its limit (ulimit -n "
        "for open files), or use fewer workers"
    )


class _TimeoutFault(Fault):
    pass


def _in_thread(work: Callable[..., None], *arguments: Any) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    try:
        thread.start()
    except RuntimeError as error:
        raise out_of_resources(error) from None
    return thread


def _end(
    child: "subprocess.Popen[bytes]",
    family: list[Any],
    outbox: "queue.SimpleQueue[bytes | None]",
    ended: threading.Event,
) -> None:
    kill_child(child)
    for process in family[1:]:  # Windows finds no tree under a leader that has exited
        with contextlib.suppress(psutil.Error):
            process.kill()
    ended.set()
    outbox.put(None)


def _read(stream: BufferedIOBase, inbox: "queue.Queue[bytes]", ended: threading.Event) -> None:
    """Queue its output, and an empty chunk at the end. A full queue blocks a flooding bot."""
    with stream:
        while True:
            try:
                chunk = stream.read1(CHUNK_BYTES)
            except OSError:
                chunk = b""
            while not ended.is_set():
                with contextlib.suppress(queue.Full):
                    inbox.put(chunk, timeout=_EXIT_SECONDS)
                    break
            if not chunk or ended.is_set():
                return


def _write(stream: IO[bytes], outbox: "queue.SimpleQueue[bytes | None]") -> None:
    with contextlib.suppress(OSError), stream:
        for content in iter(outbox.get, None):
            stream.write(content)
            stream.flush()


def _write_to_socket(connection: socket.socket, outbox: "queue.SimpleQueue[bytes | None]") -> None:
    with contextlib.suppress(OSError), connection:
        _write(connection.makefile("wb"), outbox)
        connection.shutdown(socket.SHUT_WR)


def _keep_log(stream: BufferedIOBase, log: Log, tail: bytearray) -> None:
    with contextlib.suppress(OSError), stream:
        while chunk := stream.read1(CHUNK_BYTES):
            keep_tail(tail, chunk)
            log.write(chunk)
