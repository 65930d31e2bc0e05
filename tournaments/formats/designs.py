"""Which agents share a table, so that all play equally and all pairs meet about equally often."""

import itertools
import math

import numpy as np

from envs.core.chance import Key, branch, draw_into, stream
from envs.native.compiler import Array, entry

MAX_LISTED_SETS = 5000


class Design:
    """Sets of `size` out of `agents`, by sample number.

    A round holds every set once. Where those are too many, a round is one base set shifted
    through all the agents, as in a cyclic block design: a pair then meets once for each time
    that its distance occurs in the base set.
    """

    def __init__(self, agents: int, size: int, seed: int) -> None:
        self._agents = agents
        self._seed = seed
        self._is_complete = math.comb(agents, size) <= MAX_LISTED_SETS
        if self._is_complete:
            self._sets = np.array(list(itertools.combinations(range(agents), size)))
        else:
            self._sets = _base_sets(agents, size)
        self.round = len(self._sets) if self._is_complete else agents

    def sets(self, samples: Array) -> Array:
        rounds, steps = np.divmod(samples, self.round)
        if self._is_complete:
            return np.array(self._sets[steps])
        cycles, bases = np.divmod(rounds, len(self._sets))
        places = (self._sets[bases] + steps[:, None]) % self._agents
        # Each pass through the base sets puts the agents round the circle in a new order.
        numbers, which = np.unique(cycles, return_inverse=True)
        circles = np.tile(np.arange(self._agents), (len(numbers), 1))
        return np.array(shuffled(circles, numbers, self._seed, "circle")[which[:, None], places])


def shuffled(rows: Array, samples: Array, seed: int, purpose: str) -> Array:
    """Each row in an order that depends only on the seed and its sample's number."""
    rows = np.array(rows, np.int64, order="C")
    _shuffle_rows(rows, np.array(samples, np.int64), stream(seed, purpose))
    return rows


@entry
def _shuffle_rows(rows: Array, samples: Array, key: Key) -> None:
    for row in range(len(rows)):
        for place in range(rows.shape[1] - 1):
            draw_into(rows[row], place, rows.shape[1], branch(key, samples[row]))


def _base_sets(agents: int, size: int) -> Array:
    """Built a member at a time, always adding the one whose distances are least used so far."""
    everyone = np.arange(agents)
    uses = np.zeros(agents, np.int64)
    bases = []
    for _ in range(agents - 1):
        base = [0]
        while len(base) < size:
            scores = (uses[(everyone[:, None] - base) % agents] ** 2.0).sum(axis=1)
            scores[base] = np.inf
            newcomer = int(scores.argmin())
            distances = newcomer - np.array(base)
            np.add.at(uses, np.concatenate([distances, -distances]) % agents, 1)
            base.append(newcomer)
        bases.append(base)
    return np.array(bases)
