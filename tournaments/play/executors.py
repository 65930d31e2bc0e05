"""Where chunks are played: here, or on this machine's cores. Any executor gives the same result.

The pool is loky's, since that of `multiprocessing` imports the user's main script in each worker.
"""

import contextlib
import functools
import os
import pickle
import time
import traceback
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, wait
from concurrent.futures import Executor as Pool
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import cloudpickle

from agents.hosts.process.children import (
    ONE_THREAD,
    children_memory,
    follow_parent,
    memory_available,
)
from envs.core.faults import Fault, MachineError
from envs.inputs.errors import InputError
from envs.players.instances import usable_cores
from tournaments.config.tournament import Tournament
from tournaments.play.chunks import Chunk, ChunkResult
from tournaments.play.dealing import AgentFaultError
from tournaments.play.hooks import Hook
from tournaments.play.playing import ChunkPlayer, make_roster
from tournaments.play.slow import SlowChunkPlayer, concurrency_of

Opener: TypeAlias = Callable[[], contextlib.AbstractContextManager[Callable[[Any], Any]]]
"""Gets a worker ready for one kind of work, and gives the function that does a piece of it."""
MAX_WORKERS = 1024
ATTEMPTS = 3
WORTH_WORKERS_SECONDS = 2.5
"""A worker takes a second or two to start, so less work than this is done without."""
_FEW_CORES = 4
"""A process that plays is slow to feed the others, which outweighs its help on many cores."""


class RunError(RuntimeError):
    """The run cannot go on, through no fault of its input. The command line exits 1."""


@dataclass(frozen=True)
class Job:
    """What an executor needs before its first chunk."""

    tournament: Tournament
    hooks: Sequence[Hook] = ()
    folder: Path | None = None
    """The run folder, for models' replies."""

    def player(self) -> ChunkPlayer:
        return ChunkPlayer(self.tournament, self.hooks)

    @contextlib.contextmanager
    def opened(self) -> Iterator[Callable[[Chunk], ChunkResult]]:
        with contextlib.closing(self.player()) as player:
            yield player.play


def answer_or_error(opened: Callable[[], Callable[[Any], Any]], piece: object) -> object:
    """Do a piece of work in a worker. An error is returned, for the run's own process to raise."""
    try:
        return opened()(piece)
    except (AgentFaultError, Fault, InputError, MachineError) as error:
        return error
    except Exception:
        return RunError(f"a worker failed:\n{traceback.format_exc()}")


class Executor(ABC):
    slow_player: SlowChunkPlayer | None = None
    """What plays every chunk, if the run has slow agents and is played here."""

    @property
    @abstractmethod
    def workers(self) -> int: ...

    @property
    @abstractmethod
    def capacity(self) -> int:
        """How many chunks are worth having under way now."""

    @abstractmethod
    def submit(self, chunk: Chunk) -> Callable[[], ChunkResult]:
        """Start a chunk, and return a function that waits for its result or raises its error."""

    @abstractmethod
    def close(self) -> None:
        """Drop whatever is under way, and end the bots' processes."""


class Workers:
    """Processes that start once there is enough to do, and then serve one run after another.

    With no `count` there is one for each core. If those are few, this process is one of them.
    """

    def __init__(self, count: int | None) -> None:
        self.is_automatic, self.wanted = count is None, count or usable_cores()
        self._pool: Pool | None = None
        self._spent = 0.0

    @property
    def count(self) -> int:
        return self.wanted if self._pool else 1

    @property
    def includes_this(self) -> bool:
        return self.is_automatic and self.wanted <= _FEW_CORES

    @property
    def ready(self) -> int:
        """How many other processes take work now."""
        if not self._pool or (self.is_automatic and not self._started.done()):
            return 0
        return self.wanted - self.includes_this

    def consider(self, packed: bytes, spent: float, left: float) -> None:
        """Start them if they pay, now that so many more seconds are `spent` and `left`."""
        self._spent += spent
        if self._pool or (self.is_automatic and self._spent + left <= WORTH_WORKERS_SECONDS):
            return
        if self.is_automatic and (memory := children_memory()):
            # Each worker starts the bots' processes again.
            self.wanted = min(self.wanted, 1 + memory_available() // memory)
        if self.wanted > 1:
            self._start(packed)

    def send(self, packed: bytes, piece: object) -> Future[Any]:
        """A pool that has lost a worker takes no more, so another is started."""
        assert self._pool
        try:
            return self._pool.submit(_work, b"" if packed is self._first else packed, piece)
        except BrokenExecutor:
            self.is_automatic = False  # whatever killed it might kill this process too
            return self._start(packed).submit(_work, b"", piece)

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=True)  # type: ignore[call-arg]

    def _start(self, packed: bytes) -> Pool:
        import loky

        # With a safe path, a file in the user's folder cannot hide a library while a worker starts.
        env = ONE_THREAD | dict(os.environ) | {"PYTHONSAFEPATH": "1"}
        start = functools.partial(_start_worker, os.getpid(), packed)
        size = self.wanted - self.includes_this
        pool: Pool = loky.ProcessPoolExecutor(size, initializer=start, env=env)
        self._pool, self._first, self._started = pool, packed, pool.submit(os.getpid)
        return pool


@dataclass
class _Piece:
    given: Any
    answer: Future[Any] | None = None


class SharedWork:
    """Pieces of one kind of work. The first is done here, so that kernels are compiled only once.

    Without an `opener` all are. `pieces_left` says how many like it are to follow a piece.
    """

    def __init__(
        self,
        workers: Workers,
        opener: Opener | None,
        here: Callable[[Any], Any],
        pieces_left: Callable[[Any], float],
    ) -> None:
        self._workers, self._here, self._pieces_left = workers, here, pieces_left
        self._packed = self._pack(opener) if opener and workers.wanted > 1 else b""
        self._waiting, self._sent, self._done_here = deque[_Piece](), list[Future[Any]](), 0

    @property
    def workers(self) -> int:
        return self._workers.count if self._packed else 1

    @property
    def others(self) -> int:
        """How many other processes take its pieces now."""
        return self._workers.ready if self._packed and self._done_here else 0

    def submit(self, given: object) -> Callable[[], Any]:
        """Returns a function that waits for the answer. Call those in the same order."""
        self._waiting.append(piece := _Piece(given))
        self._feed(keep=self._workers.includes_this)
        return functools.partial(self._await, piece)

    def _pack(self, opener: Opener) -> bytes:
        try:
            return bytes(cloudpickle.dumps(opener))
        except Exception as error:
            if self._workers.is_automatic:
                return b""
            cause = f"an agent cannot be sent to other processes ({error}). Use workers=1."
            raise InputError(cause) from None

    def _await(self, piece: _Piece) -> Any:
        for attempt in range(ATTEMPTS):
            if attempt:
                self._send(piece)
            while not (piece.answer and piece.answer.done()):
                self._go_on(piece)
            if not isinstance(piece.answer.exception(), BrokenExecutor):
                if isinstance(answer := piece.answer.result(), Exception):
                    raise answer
                return answer
        raise workers_died()

    def _go_on(self, awaited: _Piece) -> None:
        """Do a piece here, or wait a little."""
        joins_in = self._waiting and (self._workers.includes_this or not self.others)
        own = self._waiting.popleft() if joins_in else None
        self._feed(keep=0)
        if own:
            self._do_here(own)
        elif not (awaited.answer and awaited.answer.done()):
            wait(self._sent, 0.2, "FIRST_COMPLETED")  # Windows cannot interrupt an endless wait

    def _feed(self, keep: int) -> None:
        """Keep each worker busy, with one piece in reserve. At least `keep` stay waiting."""
        self._sent = [answer for answer in self._sent if not answer.done()]
        while len(self._waiting) > keep and len(self._sent) < 2 * self.others:
            self._send(self._waiting.popleft())

    def _send(self, piece: _Piece) -> None:
        piece.answer = self._workers.send(self._packed, piece.given)
        self._sent.append(piece.answer)

    def _do_here(self, piece: _Piece) -> None:
        piece.answer, began = Future(), time.perf_counter()
        try:
            piece.answer.set_result(self._here(piece.given))
        except Exception as error:  # which must wait its turn, behind any earlier one
            piece.answer.set_exception(error)
            return
        # The first piece also loads the kernels, so its time says little.
        seconds = (time.perf_counter() - began) * bool(self._done_here)
        self._done_here += 1
        if self._packed and (left := self._pieces_left(piece.given)):
            self._workers.consider(self._packed, seconds, seconds * left)


def workers_died() -> RunError:
    return RunError(
        f"workers died {ATTEMPTS} times in a row at the same hands. If a bot is crashing them, "
        '"isolate: true" makes that a fault of the bot.'
    )


class LocalWorkers(Executor):
    """A run with slow agents stays in this process, where their limits hold for all its tables. So
    does one with an object that may keep notes on its class, which a worker could not reset."""

    def __init__(self, job: Job, workers: Workers) -> None:
        tournament = self._tournament = job.tournament
        if concurrency_of(tournament, roster := make_roster(tournament)):
            self.slow_player = SlowChunkPlayer(tournament, job.hooks, roster, job.folder)
        self._here = self.slow_player or ChunkPlayer(tournament, job.hooks, roster)
        is_bound = any(each.agent.is_bound_to_process for each in tournament.entrants)
        opener = None if self.slow_player or is_bound else job.opened
        self._work = SharedWork(workers, opener, self._here.play, self._chunks_left)
        self._workers = workers

    @property
    def workers(self) -> int:
        return self._work.workers

    @property
    def capacity(self) -> int:
        return 2 * self.workers + 1 if self._work.others else 1

    def submit(self, chunk: Chunk) -> Callable[[], ChunkResult]:
        if self._work.others and not self._workers.includes_this:
            self._here.close()  # its bots' processes would only take up memory from now on
        return self._work.submit(chunk)

    def close(self) -> None:
        self._here.close()

    def _chunks_left(self, chunk: Chunk) -> float:
        """A run that may stop early is taken to go on for as long again."""
        span, left = chunk.span, self._tournament.samples - chunk.span.stop
        is_early = self._tournament.config.stop.is_early
        return (min(left, span.stop) if is_early else left) / (span.stop - span.start)


_first_work = b""
_open_in_worker = contextlib.ExitStack()


def _start_worker(parent: int, packed: bytes) -> None:
    """The first work comes once, with the process, since an agent may be large."""
    global _first_work
    follow_parent(parent)
    del os.environ["PYTHONSAFEPATH"]  # a bot's program may import from its own folder
    _first_work = packed


@functools.lru_cache(1)
def _opened(packed: bytes) -> Callable[[Any], Any]:
    """It stays open until other work comes, since it may hold a model or a program."""
    _open_in_worker.close()
    opener: Opener = pickle.loads(packed)
    return _open_in_worker.enter_context(opener())


def _work(packed: bytes, piece: object) -> object:
    return answer_or_error(lambda: _opened(packed or _first_work), piece)
