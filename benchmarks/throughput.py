"""Rates on one core beside the first release's. Each version has a process, and they take turns."""

import contextlib
import subprocess
import sys

from benchmarks.commands import RELEASE, both_versions
from benchmarks.measure import Row

_ROUNDS = 9
# Both versions have these benchmarks, and they do the same work.
_TIMER = """
import sys, time
import numpy as np
from benchmarks.bots import _plain_hands
from benchmarks.environments import batched
from benchmarks.runner import SIX_RANDOM, rank_hands, run

hands = np.random.default_rng(1).random((500_000, 52)).argsort(axis=1)[:, :7].astype(np.int8)
for work in sys.stdin:
    began = time.process_time()
    print(eval(work) / (time.process_time() - began), flush=True)
"""
_WORKS = (
    (
        "six random agents, `luck: duplicate`",
        "run(SIX_RANDOM, 600_000, luck='duplicate')()",
        "1.6x",
    ),
    ("`poker6`, defaults", "run('poker6', 300_000)()", "2x"),
    ("vector env, 1,024 tables", "batched(500)", ""),
    ("7-card ranking, batched", "sum(len(rank_hands(hands)) for _ in range(20))", "2x"),
    ("six Python `act` bots", "_plain_hands()", "2x"),
)


def best_rates(versions, works, rounds=_ROUNDS):
    """Yield, for each work, each version's best rate for a second of CPU."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}

    def rate(timer, work):
        print(work, file=timer.stdin, flush=True)
        return float(timer.stdout.readline())

    with contextlib.ExitStack() as stack:
        line = [sys.executable, "-P", "-c", _TIMER]
        timers = [
            stack.enter_context(subprocess.Popen(line, env=each.environment, **pipes))
            for each in versions
        ]
        for work in works:
            turns = [[rate(timer, work) for timer in timers] for _ in range(1 + rounds)]
            yield list(map(max, *turns))


def measure():
    with both_versions() as versions:
        rates = best_rates(versions, [work for _, work, _ in _WORKS])
        for (name, _, target), (ours, theirs) in zip(_WORKS, rates, strict=True):
            yield Row(
                name, ours, "steps/s" if "env" in name else "hands/s", RELEASE, theirs, target
            )
