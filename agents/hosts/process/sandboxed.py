"""The runner's side of a sandboxed process. There is one for each match, so it uses no threads."""

import atexit
import contextlib
import json
import os
import pickle
import select
import socket
import subprocess
import tempfile
import weakref
from typing import IO

import numpy as np

from agents.hosts.process.children import ONE_THREAD, python_command
from agents.hosts.process.connection import CHUNK_BYTES, BotProcess, Limits, Log, keep_tail
from agents.hosts.sandbox.confinement import search_path, system_paths
from agents.hosts.sandbox.server import CONFINED, MESSAGE_BYTES, TERMINATE, Bounds, Task
from envs.core.encoding import make_encoding
from envs.core.faults import Fault, MachineError
from envs.core.game import Game
from envs.jit.cache import cache_folder

MAX_PRINTED_BYTES = 2**18
"""That are kept of one process."""
_CUT_SHORT = b"\n[The rest of this match's prints are left out.]\n"
_SERVER = "agents.hosts.sandbox.server:serve"
_PYTHON_MAIN = "agents.hosts.python.isolated_server:serve_in_fork"
_END_SECONDS = 10.0
_servers: dict[tuple[int, str], socket.socket] = {}
"""By the process that started it, and the game that it has loaded."""


def _server_for(game: Game) -> socket.socket:
    if (key := (os.getpid(), game.name)) not in _servers:
        _compile_for_bots(game)
        ours, theirs = _socket_pair()
        ours.send(pickle.dumps((game, system_paths(), _PYTHON_MAIN)))
        variables = {"PATH": search_path(), "LANG": "C.UTF-8", "USER": "bot", **ONE_THREAD}
        variables |= {"PYTHONUNBUFFERED": "1", "PYTHONHASHSEED": "0"}
        variables |= {"GELT_CACHE_DIR": str(cache_folder().absolute())}
        variables |= {"TMPDIR": tempfile.gettempdir()}
        variables |= {key: os.environ[key] for key in os.environ.keys() & {"LD_LIBRARY_PATH"}}
        with theirs:
            code = subprocess.call(
                python_command(_SERVER),
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                env=variables,
                start_new_session=True,
            )
        if code:
            raise MachineError(f"the sandbox's server did not start: it exited with code {code}")
        _servers[key] = ours
        atexit.register(ours.close)
    return _servers[key]


def _compile_for_bots(game: Game) -> None:
    """A sandboxed process can read compiled code, and cannot store any."""
    views = game.warm_up().as_batch()
    if game.encoding:
        encoding = make_encoding(views.game, {"history": True})
        encoding.encode(views)
        encoding.decode(views, np.zeros(1, np.int64))


def _socket_pair() -> tuple[socket.socket, socket.socket]:
    return socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)


def _pipe() -> tuple[IO[bytes], IO[bytes]]:
    reading, writing = os.pipe()
    return os.fdopen(reading, "rb", 0), os.fdopen(writing, "wb", 0)


class SandboxedProcess(BotProcess):
    """What it prints is added to `printed` no later than the reply that follows is read."""

    def __init__(
        self, game: Game, task: Task, bounds: Bounds, limits: Limits, log: Log, printed: bytearray
    ) -> None:
        super().__init__(limits, log)
        self._own_folder = f"{task.readable[0]}{os.sep}"
        self._printed, self._kept, self._unsent = printed, bytearray(), b""
        self._ending: tuple[int, str] | None = None
        server, (self._lifeline, line) = _server_for(game), _socket_pair()
        (stdin, self._input), (self._output, stdout), (self._errors, stderr) = (
            _pipe() for _ in range(3)
        )
        ours = self._input, self._output, self._errors
        self.end = weakref.finalize(self, _end, self._lifeline, ours, log, self._kept)
        with line, stdin, stdout, stderr, tempfile.TemporaryFile(buffering=0) as file:
            file.write(pickle.dumps(task))
            theirs = [each.fileno() for each in (line, file, stdin, stdout, stderr)]
            with contextlib.suppress(ConnectionError):
                socket.send_fds(server, [json.dumps(bounds).encode()], theirs)
        if (said := self._lifeline.recv(MESSAGE_BYTES)) != CONFINED:
            cause = said.decode(errors="replace") or "its server has ended"
            raise MachineError(f"this machine cannot start a sandboxed process: {cause}")
        for each in ours:
            os.set_blocking(each.fileno(), False)
        self._poll, self._replies = select.poll(), self._output.fileno()
        self._poll.register(self._output, select.POLLIN)
        self._poll.register(self._errors, select.POLLIN)

    def send(self, content: bytes) -> None:
        was_waiting, content = bool(self._unsent), self._unsent + content
        try:
            self._unsent = content[self._input.write(content) or 0 :]
        except BrokenPipeError:  # which the wait for its reply will explain
            self._unsent = b""
        if self._unsent:
            self._poll.register(self._input, select.POLLOUT)
        elif was_waiting:
            self._poll.unregister(self._input)

    def own_fault(self, reason: str, trace: str) -> Fault:
        """With its last prints, since those of a match that disqualifies it are not kept."""
        reason, trace = (each.replace(self._own_folder, "") for each in (reason, trace))
        return Fault(reason, f"{self.fault(reason).trace}\n{trace}".strip())

    def _last_prints(self) -> str:
        return super()._last_prints().replace(self._own_folder, "")

    def _read(self, timeout: float) -> bytes | None:
        chunk = None
        for ready, _ in self._poll.poll(1000 * timeout):
            if ready == self._replies:
                chunk = os.read(ready, CHUNK_BYTES)
            elif ready != self._errors.fileno():
                self.send(b"")
            elif self._take_prints() == b"":
                self._poll.unregister(ready)
        return chunk

    def _take_prints(self) -> bytes | None:
        if chunk := self._errors.read(CHUNK_BYTES):
            keep_tail(self._tail, chunk)
            if (room := MAX_PRINTED_BYTES - len(self._kept)) >= 0:
                kept = chunk.replace(os.fsencode(self._own_folder), b"")
                kept = kept if len(kept) <= room else kept[:room] + _CUT_SHORT
                self._kept += kept
                self._printed += kept
        return chunk

    def _terminate(self) -> None:
        with contextlib.suppress(OSError):
            self._lifeline.send(TERMINATE)

    def _exit_code(self, timeout: float) -> int | None:
        if not self._ending and self.end.alive:
            self._take_prints()
            waiting = select.poll()
            waiting.register(self._lifeline, select.POLLIN)
            if waiting.poll(1000 * timeout):
                if not (said := self._lifeline.recv(MESSAGE_BYTES)):
                    raise MachineError("the sandbox's server has ended")
                self._ending = tuple(json.loads(said))
                self._take_prints()
        return self._ending[0] if self._ending else None

    def _breach(self) -> str:
        return self._ending[1] if self._ending else ""


def _end(lifeline: socket.socket, pipes: tuple[IO[bytes], ...], log: Log, kept: bytearray) -> None:
    """Hang up, and wait until the server has ended every process and removed their files."""
    with lifeline, contextlib.suppress(OSError):
        lifeline.shutdown(socket.SHUT_WR)
        lifeline.settimeout(_END_SECONDS)
        lifeline.recv(MESSAGE_BYTES)
    for each in pipes:
        each.close()
    if kept:
        log.write(bytes(kept))
