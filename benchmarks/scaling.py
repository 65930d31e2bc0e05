"""Whole commands by the clock: starting up, more workers, longer runs, the store and a cluster."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.measure import Row
from tournaments.cluster.executor import Cluster
from tournaments.config.loading import load
from tournaments.execution.chunks import Span
from tournaments.execution.executors import Job
from tournaments.execution.run_state import RunState
from tournaments.recording.highlights import HighlightsHook
from tournaments.store import folder

_CHUNKS = 300


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    """The most that any one of its processes held."""


def command(*words, **variables):
    line = [sys.executable, "-m", "tournaments", *map(str, words)]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    began, most = time.perf_counter(), 0
    process = psutil.Popen(line, env=os.environ | variables, **quiet)
    while True:
        try:
            most = max(most, *(p.memory_info().rss for p in [process, *process.children()]))
            code = process.wait(0.05)
        except (psutil.TimeoutExpired, psutil.NoSuchProcess):
            continue
        assert code == 0, line
        return Cost(time.perf_counter() - began, most / 1e6)


def quickest(*words):
    return min((command(*words) for _ in range(3)), key=lambda cost: cost.seconds)


def measure():
    with tempfile.TemporaryDirectory() as scratch:
        yield from _starting(scratch)
        yield from _long_runs(Path(scratch))
        yield from _chunks(Path(scratch))


def _starting(scratch):
    first = "run", "poker6", "--episodes", 6
    yield Row("`--help`", quickest("--help").seconds, "s", target="under 0.5 s")
    yield Row("warm start, to the first hands", quickest(*first).seconds, "s", target="under 2 s")
    cold = command(*first, GELT_CACHE_DIR=scratch)
    yield Row("cold start, compiling for `poker6`", cold.seconds, "s", target="under 30 s")
    whole = quickest("run", "poker6")
    yield Row("`run poker6`", whole.seconds, "s", target="under 10 s")
    yield Row("`run poker6`, largest process", whole.megabytes, "MB", target="under 500 MB")


def _long_runs(scratch):
    def run(hands, workers, *more):
        return command("run", "poker6", "--episodes", hands, "--workers", workers, *more)

    one, two = run(30_000_000, 1).seconds, run(30_000_000, 2).seconds
    yield Row("30 million hands, two workers", 3e7 / two, "hands/s", "one", 3e7 / one, "1.8x")
    stored = run(30_000_000, 2, "--out", scratch / "long").seconds
    yield Row("the same with `--out`", stored, "s", "without", two, "under 1.05x")
    short, long = run(10_000_000, 2), run(100_000_000, 2)
    yield Row("100 million hands", long.seconds, "s", "10 million", short.seconds, "10x")
    yield Row("100 million hands", long.megabytes, "MB", "10 million", short.megabytes, "1x")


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
