"""A run is cut into chunks whose bounds depend on neither its length nor its workers."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from envs.jit import Array
from tournaments.config.entrants import has_models
from tournaments.config.tournament import Tournament
from tournaments.schedule.format import Format, Plan
from tournaments.stats.tally import Tally

# In tens of decisions. Chunks start small, so that short runs can stop early and show progress,
# and grow until the cost of sending and storing one no longer matters.
_COMPILED_SIZES = (1536, 393_216)
_PYTHON_SIZES = (96, 12_288)
_ROLLOUT_SIZES = (96, 768)
_CHUNKS_PER_DOUBLING = 4
_FEWEST_SAMPLES, _FEWEST_MATCHES = (4, 64), (4, 32)
# Very long runs are those of clusters, whose scheduler takes some milliseconds a chunk. So chunks
# grow again, to a small share of what has been played.
_LATE_SHARE, _LATE_GROWTH = 256, 16
# With slow agents every sample is costly, and an interrupt loses those of one chunk.
_SLOW_SHARE, _MOST_SLOW_SAMPLES = 128, 256
_MODEL_EPISODES = 128
"""A model's allowance of faults grows between chunks, so one of them must not use it up."""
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
    table: tuple[int, ...] = ()
    """In a season, the agents who play all of it."""
    shift: int = 0
    """In a season, how far that table's own samples are from those of the span."""

    def plan(self, format: Format, start: int, stop: int) -> tuple[Array, Plan]:
        """The numbers by which these samples of the run are dealt, and their seating."""
        samples = np.arange(start, stop) + self.shift
        if self.table:
            return samples, format.seat(np.tile(self.table, (len(samples), 1)), samples)
        if self.focus is not None:  # each takes a round of its own, so that no two share a deal
            samples = samples * format.round + self.focus[samples % len(self.focus)]
        return samples, format.plan(samples)


class Printed(NamedTuple):
    """What a sandboxed bot printed in one episode, or the account of any bot's fault there."""

    agent: int
    deal: int
    rotation: int
    text: str
    is_fault: bool = False


@dataclass
class ChunkResult:
    """What comes back from a chunk."""

    chunk: Chunk
    tally: Tally
    first_faults: dict[int, str] = field(default_factory=dict)
    """By agent, what it first did wrong."""
    warnings: dict[int, str] = field(default_factory=dict)
    """By agent, why its score may mislead."""
    undeclared: set[int] = field(default_factory=set)
    """The agents that would be taken as stateless if they said so."""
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
    format = tournament.format
    first, largest = _sizes(tournament)
    # A bot with memory is built again for each chunk, and its matches are compared within one.
    pace = 1 if format.memory.agents else _CHUNKS_PER_DOUBLING
    has_rotations = format.fresh_matches == 1 or format.memory.agents != format.memory.unseen_only
    fewest = 2 * format.round * (format.has_notes_across_deals and has_rotations)
    while start < tournament.samples:
        limit = min(max(largest, start // _LATE_SHARE), _LATE_GROWTH * largest)
        size = max(min(first << min(number // pace, 32), limit), fewest)
        if is_slow:
            size = min(max(start // _SLOW_SHARE, 1), _MOST_SLOW_SAMPLES)
        stop = start + -(-size // format.round) * format.round
        is_whole, may_stop = stop <= tournament.samples, not is_slow or stop >= _FIRST_SLOW_LOOK
        yield Span(number, start, min(stop, tournament.samples), is_whole, may_stop)
        number, start = number + 1, stop


def table_chunk_size(tournament: Tournament, *, is_slow: bool) -> int:
    """The most samples in a chunk of a season, each of which is played at one table."""
    if has_models(tournament.entrants):
        return max(_MODEL_EPISODES // tournament.format.episodes_per_sample, 1)
    return _MOST_SLOW_SAMPLES if is_slow else _sizes(tournament)[1]


def _sizes(tournament: Tournament) -> list[int]:
    """In samples, of the first chunk and of the largest."""
    format = tournament.format
    sizes = _COMPILED_SIZES if tournament.is_compiled else _PYTHON_SIZES
    sizes = _ROLLOUT_SIZES if format.has_rollouts else sizes
    fewest = _FEWEST_MATCHES if format.match_length > 1 else _FEWEST_SAMPLES
    both = zip(sizes, fewest, strict=True)
    return [max(int(size / format.cost), least) for size, least in both]
