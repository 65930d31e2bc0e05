"""The actions of a hand so far, as part of an observation. Games that bet in rounds share it."""

import numpy as np

from envs.core.engine import BaseTable
from envs.native.compiler import Array, kernel
from envs.native.intrinsics import scratch

BY_ACTION = 4
"""A fold, a check or call, a raise, and the size of the raise."""


@kernel
def write_betting(table: BaseTable, log: Array, slots: int, per_chip: float, row: Array) -> None:
    """The first `slots` actions of each round, in order. An event's `detail` is its round."""
    counts, event = scratch(4, np.int64), table.last_event
    for round_ in range(4):
        counts[round_] = 0
    while event:
        counts[log[event].detail] += 1
        event = log[event].previous
    event = table.last_event
    while event:
        round_, action = log[event].detail, log[event].action
        counts[round_] -= 1
        if counts[round_] < slots:
            at = (round_ * slots + counts[round_]) * BY_ACTION
            row[at + 1 + np.sign(action)] = 1
            row[at + 3] = min(np.sqrt(max(action, 0) * per_chip), 1)
        event = log[event].previous
