"""What a bot's author waits for: warm commands on the starter bot, by the clock, on all cores.

If `GELT_BESIDE` names another checkout, that takes turns with this one, on its own starter.
"""

import contextlib
import os
import statistics
from pathlib import Path

from benchmarks.commands import newly_installed
from benchmarks.measure import Row

_BOT = "mine/my_bot.py:MyBot"
_LINES = (
    (f"compare {_BOT} tight-aggressive", 5),
    (f"compare {_BOT} champion", 5),
    (f"review {_BOT} --hands 4000", 3),
    (f"review {_BOT}", 1),
    (f"bench {_BOT} --suite gelt-2", 1),
)
"""Each with the number of seeds, whose median counts."""


def measure():
    with contextlib.ExitStack() as stack:
        sides = [stack.enter_context(newly_installed())]
        if other := os.environ.get("GELT_BESIDE"):
            sides.append(stack.enter_context(newly_installed(Path(other).resolve())))
        for gelt in sides:
            gelt.command("init", "mine")
        for line, seeds in _LINES:
            for gelt in sides:
                gelt.command(*line.split(), "--hands", 3000)  # compiles
            rounds = [
                [gelt.command(*line.split(), "--seed", seed).seconds for gelt in sides]
                for seed in range(1, seeds + 1)
            ]
            ours, *theirs = map(statistics.median, zip(*rounds, strict=True))
            yield Row(f"`{line.replace(_BOT, 'BOT')}`", ours, "s", "the other checkout", *theirs)
