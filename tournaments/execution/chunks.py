"""A run is cut into chunks whose bounds depend on neither its length nor its workers."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from envs.native.compiler import Array
from tournaments.config.tournament import Tournament
from tournaments.formats.base import Format
from tournaments.statistics.tally import Tally

# In tens of decisions. Chunks start small, so that short runs can stop early and show progress,
# and grow until the cost of sending and storing one no longer matters.
_COMPILED_SIZES = (1536, 393_216)
_PYTHON_SIZES = (96, 12_288)
_ROLLOUT_SIZES = (96, 768)
_CHUNKS_PER_DOUBLING = 4
_FEWEST_SAMPLES = (4, 64)
# Very long runs are those of clusters, whose scheduler takes some milliseconds a chunk. So chunks
# grow again, to a small share of what has been played.
_LATE_SHARE, _LATE_GROWTH = 256, 16
# With slow agents every sample is dear, and an interrupt loses those of one chunk.
_SLOW_SHARE, _MOST_SLOW_SAMPLES = 128, 256
_FIRST_SLOW_LOOK = 16
"""Before it, one early fault would pass for an agent that never answers."""


@dataclass(frozen=True)
class Span:
    number: int
    start: int
    stop: int
    """Samples, from `start` up to but not including `stop`."""
    is_whole: bool = True
    """False where the end of the run cuts it short."""
    may_stop: bool = True
    """Whether the run may stop early after it."""


@dataclass(frozen=True)
class Chunk:
    """A span, with all that its play depends on from the chunks before it."""

    span: Span
    luck_weights: Array
    """By agent and term. With rollouts, the sums of earlier play that the valuer fits on."""
    is_pilot: bool
    faults_left: Array
    """By agent. One with none left is disqualified."""
    focus: Array | None = None
    """The places in a round that are still played, once `stop` has closed some."""
    horizon: int | None = None
    """If later chunks may be seated otherwise, the sample up to which they surely are not."""

    def samples(self, schedule: Format, start: int, stop: int) -> Array:
        """The numbers by which the format seats and deals these samples of the run.

        With a `focus` each takes a round of its own, so that no two share a deal.
        """
        counted = np.arange(start, stop)
        if self.focus is None:
            return counted
        return np.array(counted * schedule.round + self.focus[counted % len(self.focus)])


@dataclass
class ChunkResult:
    """What comes back from a chunk."""

    chunk: Chunk
    tally: Tally
    first_faults: dict[int, str] = field(default_factory=dict)
    """By agent, what it first did wrong."""
    warnings: dict[int, str] = field(default_factory=dict)
    """By agent, why its score may mislead."""
    notes: dict[str, list[Any]] = field(default_factory=dict)
    """What the hooks noted, by their names."""
    cpu_seconds: float = 0.0
    asking_seconds: float = 0.0
    """Spent waiting for the agents that are not compiled."""


def spans(
    tournament: Tournament, number: int = 0, start: int = 0, *, is_slow: bool = False
) -> Iterator[Span]:
    """The bounds of each chunk, from the one with this number and start.

    They hold whole rounds, so a run is balanced wherever it stops.
    """
    schedule = tournament.format
    sizes = _COMPILED_SIZES if tournament.is_compiled else _PYTHON_SIZES
    sizes = _ROLLOUT_SIZES if schedule.has_rollouts else sizes
    first, largest = (
        max(int(size / schedule.cost), fewest)
        for size, fewest in zip(sizes, _FEWEST_SAMPLES, strict=True)
    )
    while start < tournament.samples:
        limit = min(max(largest, start // _LATE_SHARE), _LATE_GROWTH * largest)
        size = min(first << min(number // _CHUNKS_PER_DOUBLING, 32), limit)
        if is_slow:
            size = min(max(start // _SLOW_SHARE, 1), _MOST_SLOW_SAMPLES)
        stop = start + -(-size // schedule.round) * schedule.round
        is_whole, may_stop = stop <= tournament.samples, not is_slow or stop >= _FIRST_SLOW_LOOK
        yield Span(number, start, min(stop, tournament.samples), is_whole, may_stop)
        number, start = number + 1, stop
