"""Whole commands by the clock: more workers, longer runs, the store and a cluster."""

import tempfile
import time
from pathlib import Path

from benchmarks.commands import Gelt
from benchmarks.measure import Row
from tournaments.cluster.executor import Cluster
from tournaments.config.loading import load
from tournaments.play.chunks import Span
from tournaments.play.executors import Job
from tournaments.play.state import RunState
from tournaments.recording.highlights import HighlightsHook
from tournaments.store import folder

_CHUNKS = 300


def measure():
    with tempfile.TemporaryDirectory() as scratch:
        yield from _long_runs(Path(scratch))
        yield from _chunks(Path(scratch))


def _long_runs(scratch):
    def run(hands, *more):
        return Gelt().command("run", "poker6", "--episodes", hands, *more)

    one, two = run(30_000_000, "--workers", 1).seconds, run(30_000_000).seconds
    yield Row("30 million hands, on all cores", 3e7 / two, "hands/s", "one", 3e7 / one)
    stored = run(30_000_000, "--out", scratch / "long").seconds
    yield Row("the same with `--out`", stored, "s", "without", two)
    short, long = run(10_000_000), run(100_000_000)
    yield Row("100 million hands", long.seconds, "s", "10 million", short.seconds)
    yield Row("100 million hands", long.megabytes, "MB", "10 million", short.megabytes)


def _chunks(scratch):
    """A chunk's result has one size however many hands it holds, so tiny ones show the overhead."""
    from distributed import LocalCluster

    tournament = load("poker6", {"episodes": 10**9})
    job, state = Job(tournament, [HighlightsHook(tournament)]), RunState(tournament)
    player, full = job.player(), Span(99, 10**6, 10**6 + 65_536)
    played = [player.play(state.chunk(full)) for _ in range(2)][-1]
    yield Row("playing a full chunk of `poker6`", 1000 * played.cpu_seconds, "ms")
    with folder.start(scratch, tournament, []) as stored:
        began = time.perf_counter()
        for _ in range(_CHUNKS):
            state.merge(played)
            stored.on_chunk(state, played)
        yield Row("merging and storing it", 1000 * (time.perf_counter() - began) / _CHUNKS, "ms")
    local = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=1, **local) as dask:  # its scheduler runs in this process
        cluster, tiny = (
            Cluster(dask.scheduler_address, job),
            state.chunk(Span(99, 10**6, 10**6 + 1)),
        )
        cluster.submit(tiny)()
        began = time.process_time()
        for answer in [cluster.submit(tiny) for _ in range(_CHUNKS)]:
            answer()
        yield Row("sending and scheduling it", 1000 * (time.process_time() - began) / _CHUNKS, "ms")
        cluster.close()
