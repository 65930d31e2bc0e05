"""Send chunks to Dask's workers."""

import contextlib
import logging
import pickle
import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import cloudpickle

from envs.inputs.errors import InputError, import_extra, shorten
from tournaments.cluster import tasks
from tournaments.cluster.job_bundle import pack
from tournaments.config.entrants import has_models
from tournaments.play.chunks import Chunk, ChunkResult
from tournaments.play.dealing import AgentFaultError
from tournaments.play.executors import Executor, Job, RunError
from tournaments.play.playing import ChunkPlayer
from tournaments.present.terminal import say
from tournaments.version import __version__

_CONNECT_SECONDS = 10
_COUNT_EVERY_SECONDS = 2.0


class Cluster(Executor):
    def __init__(self, address: str, job: Job) -> None:
        if has_models(job.tournament.entrants):
            cause = "a language model's limits and replies are kept on one machine"
            raise InputError(f"--cluster: {cause}. Raise its concurrency instead")
        self._dask = import_extra("distributed", "cluster")
        self._address = address
        self._counted_at, self._workers = 0.0, 0
        self._local_job = job
        self._here: ChunkPlayer | None = None
        self._fault_here: set[int] = set()
        """The agents whose faults on a worker have been seen on this machine too."""
        self._has_warned = False
        bundle = pack(job)
        cloudpickle.register_pickle_by_value(tasks)
        logging.getLogger("distributed").setLevel(logging.CRITICAL)  # it logs what it also raises
        self._client = self._connect()
        try:
            with self._as_run_errors():
                for worker, version in self._client.run(tasks.gelt_version).items():
                    _require_our_version(worker, version)
                with warnings.catch_warnings(action="ignore"):  # about the size of the bundle
                    self._job = self._client.submit(tasks.unpack, bundle, __version__, pure=False)
        except BaseException:
            self.close()
            raise

    @property
    def workers(self) -> int:
        return max(self._workers, 1)

    @property
    def capacity(self) -> int:
        self._count_workers()
        return 2 * self.workers + 1

    def submit(self, chunk: Chunk) -> Callable[[], ChunkResult]:
        with self._as_run_errors():
            task = tasks.play, self._job, self._job.key.encode(), pickle.dumps(chunk), __version__
            future = self._client.submit(*task, pure=False, priority=-chunk.span.number)
        return lambda: self._confirmed(chunk, self._await(future))

    def close(self) -> None:
        if self._here:
            self._here.close()
        with contextlib.suppress(OSError):
            self._client.close(timeout=_CONNECT_SECONDS)

    def _connect(self) -> Any:
        try:
            with warnings.catch_warnings(action="ignore"):
                return self._dask.Client(self._address, timeout=_CONNECT_SECONDS)
        except (OSError, ValueError) as error:
            kind = RunError if isinstance(error, OSError) else InputError
            cause = f"no Dask scheduler answers at {shorten(self._address)}"
            raise kind(f"--cluster: {cause} ({shorten(error, 200)})") from None

    def _count_workers(self) -> None:
        if time.monotonic() > self._counted_at + _COUNT_EVERY_SECONDS:
            may_announce = self._workers or not self._counted_at
            with self._as_run_errors():
                self._workers, self._counted_at = len(self._client.nthreads()), time.monotonic()
            if may_announce and not self._workers:
                say(f"Waiting for a worker to join {self._address}")

    def _await(self, future: Any) -> ChunkResult | AgentFaultError:
        while True:
            with self._as_run_errors(), contextlib.suppress(TimeoutError):
                answer = future.result(timeout=_COUNT_EVERY_SECONDS)
                break
            self._count_workers()
        if not isinstance(answer, bytes):
            _require_our_version(*answer)
        played: ChunkResult | Exception = pickle.loads(answer)
        if not isinstance(played, ChunkResult | AgentFaultError):
            raise played
        return played

    def _confirmed(self, chunk: Chunk, played: ChunkResult | AgentFaultError) -> ChunkResult:
        """A chunk with faults is played again here, so that no bot pays for what a worker lacks."""
        if isinstance(played, ChunkResult) and self._fault_here.issuperset(played.first_faults):
            return played
        self._here = self._here or self._local_job.player()
        again, names = self._here.play(chunk), self._local_job.tournament.names
        if isinstance(played, ChunkResult):
            is_same = played.tally.sums["faults"] == again.tally.sums["faults"]
            self._fault_here.update(agent for agent in played.first_faults if is_same[agent])
            lacking = [names[agent] for agent in played.first_faults if not is_same[agent]]
        else:
            lacking = [played.name]
        if lacking and not self._has_warned:
            self._has_warned = True
            say(
                f"{lacking[0]} faults on a worker, but not so here, where such chunks are played "
                "instead. List its data under `files`, and install its libraries on the workers."
            )
        return again

    @contextlib.contextmanager
    def _as_run_errors(self) -> Iterator[None]:
        try:
            yield
        except (RunError, InputError):
            raise
        except Exception as error:
            cause = f"{type(error).__name__}: {shorten(error, 300)}"
            raise RunError(f"the cluster at {self._address} has failed ({cause})") from None


def _require_our_version(worker: str, version: str | None) -> None:
    if version != __version__:
        has = f"Gelt {version}" if version else "no Gelt"
        raise RunError(f"the worker {worker} has {has}, and this run needs version {__version__}")
