"""Where chunks are played: here, or on this machine's cores. Any executor gives the same result.

The pool is loky's, since that of `multiprocessing` imports the user's main script in each worker.
"""

import functools
import os
import pickle
import time
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, Future, wait
from concurrent.futures import Executor as Pool
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import cloudpickle

from agents.hosts.process.children import (
    ONE_THREAD,
    children_memory,
    follow_parent,
    memory_available,
)
from envs.core.faults import MachineError
from envs.inputs.errors import InputError
from envs.players.instances import usable_cores
from tournaments.config.tournament import Tournament
from tournaments.play.chunks import Chunk, ChunkResult, Span
from tournaments.play.dealing import AgentFaultError
from tournaments.play.hooks import Hook
from tournaments.play.playing import ChunkPlayer, make_roster
from tournaments.play.slow import SlowChunkPlayer, concurrency_of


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


def play_or_error(player: Callable[[], ChunkPlayer], chunk: Chunk) -> ChunkResult | Exception:
    """Play a chunk in a worker. An error is returned, for the run's own process to raise."""
    try:
        return player().play(chunk)
    except (AgentFaultError, InputError, MachineError) as error:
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
        """Drop whatever is under way, and end every process that was started."""


_Answer = TypeVar("_Answer")
MAX_WORKERS = 1024
ATTEMPTS = 3
WORTH_WORKERS_SECONDS = 4.0
"""A worker takes a second or two to start, so a shorter run is quicker without."""


class LocalWorkers(Executor):
    """Plays the first chunk itself, so that kernels are compiled once and not once a worker.

    With no number of workers given, it starts one for each core if the run looks long enough.
    A run with slow agents stays in this process, where their limits hold for all its tables. So
    does one with an object that may keep notes on its class, which a worker could not reset.
    """

    def __init__(self, job: Job, workers: int | None) -> None:
        self._job = job
        self._is_automatic = workers is None
        self._wanted = workers or usable_cores()
        self._packed_job = self._pack()
        if concurrency_of(job.tournament, roster := make_roster(job.tournament)):
            self.slow_player = SlowChunkPlayer(job.tournament, job.hooks, roster, job.folder)
            self._packed_job = b""
        self._here = self.slow_player or ChunkPlayer(job.tournament, job.hooks, roster)
        self._played_here = 0
        self._pool: Pool | None = None

    @property
    def workers(self) -> int:
        return self._wanted if self._pool else 1

    @property
    def capacity(self) -> int:
        return 2 * self.workers + 1 if self._uses_workers else 1

    def submit(self, chunk: Chunk) -> Callable[[], ChunkResult]:
        if not self._uses_workers:
            return lambda: self._play_here(chunk)
        self._here.close()  # its bots' processes would only take up memory from now on
        return functools.partial(self._await, chunk, self._send(chunk))

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=True)  # type: ignore[call-arg]
        self._here.close()

    @property
    def _uses_workers(self) -> bool:
        """With no number of workers given, chunks are played here until a worker is ready."""
        return bool(self._pool) and (self._ready.done() or not self._is_automatic)

    def _pack(self) -> bytes:
        if any(each.agent.is_bound_to_process for each in self._job.tournament.entrants):
            return b""
        try:
            return bytes(cloudpickle.dumps(self._job)) if self._wanted > 1 else b""
        except Exception as error:
            if self._is_automatic:
                return b""
            cause = f"an agent cannot be sent to other processes ({error}). Use workers=1."
            raise InputError(cause) from None

    def _play_here(self, chunk: Chunk) -> ChunkResult:
        began = time.perf_counter()
        played = self._here.play(chunk)
        self._played_here += 1
        seconds = time.perf_counter() - began
        if self._packed_job and not self._pool and self._is_worth_workers(chunk.span, seconds):
            self._start_pool()
        return played

    def _is_worth_workers(self, span: Span, seconds: float) -> bool:
        """Whether to start them, after a chunk that took `seconds` here."""
        chunks_left = (self._job.tournament.samples - span.stop) / (span.stop - span.start)
        if not self._is_automatic:
            return chunks_left > 0
        if memory := children_memory():  # each worker starts the bots' processes again
            self._wanted = min(self._wanted, memory_available() // memory)
        # The first chunk also loads the kernels, so its time says little.
        is_long = self._played_here > 1 and seconds * chunks_left > WORTH_WORKERS_SECONDS
        return is_long and self._wanted > 1

    def _start_pool(self) -> Pool:
        self._pool = pool = start_pool(self._wanted, self._packed_job)
        self._ready: Future[int] = pool.submit(os.getpid)
        return self._pool

    def _send(self, chunk: Chunk) -> Future[ChunkResult | Exception]:
        """A pool that has lost a worker takes no more, so another is started."""
        assert self._pool
        try:
            return self._pool.submit(_play, chunk)
        except BrokenExecutor:
            return self._start_pool().submit(_play, chunk)

    def _await(self, chunk: Chunk, future: Future[ChunkResult | Exception]) -> ChunkResult:
        for attempt in range(ATTEMPTS):
            future = self._send(chunk) if attempt else future
            if not isinstance(finished(future).exception(), BrokenExecutor):
                if isinstance(answer := future.result(), Exception):
                    raise answer
                return answer
        raise workers_died(chunk)


def workers_died(chunk: Chunk) -> RunError:
    return RunError(
        f"workers died {ATTEMPTS} times in a row at chunk {chunk.span.number}. If a bot is "
        'crashing them, "isolate: true" makes that a fault of the bot.'
    )


def start_pool(workers: int, packed_job: bytes = b"") -> Pool:
    import loky

    # With a safe path, a file in the user's folder cannot hide a library while a worker starts.
    env = ONE_THREAD | dict(os.environ) | {"PYTHONSAFEPATH": "1"}
    start = functools.partial(_start_worker, os.getpid(), packed_job)
    pool: Pool = loky.ProcessPoolExecutor(workers, initializer=start, env=env)
    return pool


def finished(future: Future[_Answer]) -> Future[_Answer]:
    while not wait([future], timeout=0.2).done:  # Windows cannot interrupt an endless wait
        pass
    return future


_player: Callable[[], ChunkPlayer]
"""In a worker, the one that plays all its chunks."""


def _start_worker(parent: int, packed_job: bytes) -> None:
    global _player
    follow_parent(parent)
    del os.environ["PYTHONSAFEPATH"]  # a bot's program may import from its own folder
    _player = functools.cache(lambda: pickle.loads(packed_job).player())


def _play(chunk: Chunk) -> ChunkResult | Exception:
    return play_or_error(_player, chunk)
