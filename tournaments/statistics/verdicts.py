"""What a tally says: who is better, who cannot be told apart, and whether to stop."""

import itertools
import math
from functools import cached_property

import numpy as np

from envs.native.compiler import Array
from tournaments.statistics.intervals import (
    CONFIDENCE,
    Estimates,
    estimate_differences,
    estimate_head_to_head,
    estimate_scores,
)
from tournaments.statistics.stopping import Stop
from tournaments.statistics.tally import Tally

_ALPHA = 1 - CONFIDENCE
_DEFAULT_SCALE = 1e-3
"""The half-width to tune for, as a share of the swing, when `stop` gives no figure."""
_MOST_CYCLES = 5


class Verdicts:
    def __init__(self, tally: Tally, swing: float, stop: Stop) -> None:
        self._tally = tally
        self._swing = swing
        self._stop = stop
        self._scale = None
        if stop.is_early:
            self._scale = max(stop.precision or stop.margin or swing * _DEFAULT_SCALE, 1e-9)
        self.scores = estimate_scores(tally, swing)
        self.score_widths = self.scores.half_width(_ALPHA, self._scale)
        agents = len(self.scores.mean)
        self._pair_alpha = _ALPHA / max(math.comb(agents, 2), 1)
        # Rounded, so that scores which differ only by the order of additions are equal.
        self.rounded_scores = np.round(self.scores.mean, 9) + 0.0
        self.order: list[int] = np.argsort(-self.rounded_scores, kind="stable").tolist()

    @cached_property
    def differences(self) -> Estimates:
        return estimate_differences(self._tally, self._swing)

    @cached_property
    def difference_widths(self) -> Array:
        return self.differences.half_width(self._pair_alpha, self._scale)

    @cached_property
    def head_to_head(self) -> Estimates:
        return estimate_head_to_head(self._tally, self._swing)

    @cached_property
    def head_to_head_widths(self) -> Array:
        return self.head_to_head.half_width(self._pair_alpha, self._scale)

    def is_better(self, a: int, b: int) -> bool:
        return bool(self.differences.mean[a, b] > self.difference_widths[a, b])

    def close_calls(self) -> list[bool]:
        """For each place in the order, whether the agent above it is not surely better."""
        return [False, *(not self.is_better(*pair) for pair in itertools.pairwise(self.order))]

    def is_within_margin(self, a: int, b: int) -> bool:
        reach = abs(self.differences.mean[a, b]) + self.difference_widths[a, b]
        return bool(reach <= self._stop.margin)

    def reason_to_stop(self) -> str | None:
        if self._stop.precision and (self.score_widths <= self._stop.precision).all():
            return "precision"
        if self._stop.decided and len(self.order) > 1:
            gaps, neighbours = self.differences, (self.order[:-1], self.order[1:])
            gaps = Estimates(*(each[neighbours] for each in (gaps.mean, gaps.error, gaps.samples)))
            widths = gaps.half_width(self._pair_alpha, self._scale)
            if ((gaps.mean > widths) | (abs(gaps.mean) + widths <= self._stop.margin)).all():
                return "decided"
        return None

    def growth_to_settle(self, a: int, b: int) -> float | None:
        """By what factor the run must grow to separate two agents, if their gap holds."""
        gap, width = self.differences.mean[a, b], self.difference_widths[a, b]
        return float((width / gap) ** 2) if gap > width * 1e-3 else None

    def cycles(self) -> list[list[int]]:
        """Shortest rings in which each agent surely beats the next, head to head."""
        means = self.head_to_head.mean
        beats = (means - means.T) / 2 > self.head_to_head_widths
        found: dict[frozenset[int], list[int]] = {}
        for agent in self.order:
            if len(found) < _MOST_CYCLES and (ring := _shortest_ring(beats, agent)):
                found.setdefault(frozenset(ring), ring)
        return list(found.values())


def _shortest_ring(beats: Array, start: int) -> list[int] | None:
    paths, reached = [[start]], np.arange(len(beats)) == start
    for path in paths:
        if beats[path[-1], start]:
            return path
        onward = np.flatnonzero(beats[path[-1]] & ~reached)
        reached[onward] = True
        paths += [[*path, agent] for agent in onward.tolist()]
    return None
