"""The sums that a chunk leaves behind. They merge by addition, so memory stays flat."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from envs.core.parts import Counts
from envs.jit import Array, entry


@dataclass
class Tally:
    sums: Counts = field(default_factory=dict)
    """By agent, over the samples in which it has a score:

    - `raw`, `wins` and `faults`: sums by agent;
    - `together[a, b]`: how many samples score both, so the diagonal counts an agent's own;
    - `scores[a, b]`: the sum of a's scores in those samples;
    - `products[a, b]`: the sum of a's score times b's;
    - `squares[a, b]`: the sum of a's squared scores, where samples score just those two;
    - `raw_against[a, b]` and `wins_against[a, b]`: a's sums in them, from `add_pairings`;
    - `same_moves` and `other_moves`: see `compare_moves`;
    - `more_deals`: those beyond one match a sample, counted for its first member;
    - for matches of more than one deal, those of `scatter_sums`.
    """
    counts: Counts = field(default_factory=dict)
    """The game's own statistics."""
    between: "Tally | None" = None
    """In a tally `by_deal`, one with the spread between matches, and the `freedom` behind that."""

    @classmethod
    def empty(cls, ranked: int, agents: int) -> "Tally":
        matrices = {name: np.zeros((ranked, ranked)) for name in ("together", "scores", "products")}
        vectors = {"raw": np.zeros(ranked), "wins": np.zeros(ranked)}
        return cls({**matrices, **vectors, "faults": np.zeros(agents, np.int64)})

    def add_samples(self, members: Array, scores: Array, raw: Array, wins: Array) -> None:
        """Each argument has one row a sample and one column a member."""
        sums = self.sums
        _add_moments(members, scores, sums["together"], sums["scores"], sums["products"])
        if members.shape[1] == 2:
            self._add_by_pairing("squares", members, scores * scores)
        for name, values in (("raw", raw), ("wins", wins)):
            sums[name] += np.bincount(members.ravel(), values.ravel(), len(sums[name]))

    def add_pairings(self, members: Array, raw: Array, wins: Array) -> None:
        """What else is needed to weigh pairings alike, if they are played unequally."""
        self._add_by_pairing("raw_against", members, raw)
        self._add_by_pairing("wins_against", members, wins)

    def _add_by_pairing(self, name: str, members: Array, values: Array) -> None:
        total = self.sums.setdefault(name, np.zeros_like(self.sums["scores"]))
        cells = members * len(total) + members[:, ::-1]
        np.add.at(total.reshape(-1), cells.ravel(), values.ravel())

    def scale(self, growth: float) -> None:
        """As if so many times the samples had been played, for a forecast of the intervals."""
        self.sums = {name: each * growth for name, each in self.sums.items()}

    def merge(self, other: "Tally") -> None:
        add_counts(self.sums, [other.sums])
        add_counts(self.counts, [other.counts])


def add_counts(total: Counts, parts: Iterable[Counts]) -> None:
    for part in parts:
        for name, values in part.items():
            total[name] = total[name] + values if name in total else values


@entry
def _add_moments(
    members: Array, values: Array, together: Array, scores: Array, products: Array
) -> None:
    for sample in range(len(members)):
        for first in range(members.shape[1]):
            a, score = members[sample, first], values[sample, first]
            for second in range(members.shape[1]):
                b = members[sample, second]
                together[a, b] += 1
                scores[a, b] += score
                products[a, b] += score * values[sample, second]
