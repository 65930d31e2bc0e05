"""What a tally says: who is better, who cannot be told apart, and whether to stop."""

import itertools
import math
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Annotated, Self, TypeAlias

import numpy as np
from pydantic import Field, model_validator

from envs.inputs.errors import InputError
from envs.inputs.settings import Real, Settings
from envs.jit import Array
from tournaments.stats import intervals
from tournaments.stats.groups import Grouping, GroupVerdicts
from tournaments.stats.intervals import CONFIDENCE, Estimates, Moments, Stakes
from tournaments.stats.nash import NashAveraging
from tournaments.stats.runoff import make_runoff
from tournaments.stats.tally import Tally


class Stop(Settings):
    precision: Annotated[Real, Field(ge=1e-9, le=1e15)] | None = Field(
        default=None,
        description="stop when every agent's interval is within this distance of its score",
    )
    decided: bool = Field(
        default=False,
        description="stop when all neighbours in the standings are told apart, or are surely "
        "within `margin`. With two or more groups, it is about the groups",
    )
    margin: Annotated[Real, Field(ge=0, le=1e15)] = Field(
        default=0.0, description="with `decided`, a difference this small counts as none"
    )

    @model_validator(mode="after")
    def _margin_needs_decided(self) -> Self:
        if self.margin and not self.decided:
            raise InputError("a margin only applies with decided: true", ("margin",))
        return self

    @property
    def is_early(self) -> bool:
        return self.decided or self.precision is not None


class StopWhenNotWorse(Stop):
    """Decided once it is sure whether the first agent is more than `margin` behind the second."""


NASH_KEYS = ("nash_weight", "nash_score", "nash_low", "nash_high")
_ALPHA = 1 - CONFIDENCE
_DEFAULT_SCALE = 5e-4
"""A difference's half-width to tune for, as a share of its swing, when `stop` gives no figure."""
_MOST_CYCLES = 5
_LEAST_GAIN = 1 / 4
"""A pairing waits while a sample of it would narrow a score by less than this share of the best."""

Bounds: TypeAlias = tuple[float, float] | tuple[None, None]


class Verdicts:
    """Every comparison is made here. One with a disqualified agent has a width of NaN, as when
    the samples are too few, so nothing can be concluded from it."""

    def __init__(
        self,
        tally: Tally,
        stakes: Stakes,
        stop: Stop,
        simulation: Tally | None = None,
        disqualified: Collection[int] = (),
        grouping: Grouping | None = None,
        ranking: str = "mean",
        field: Tally | None = None,
    ) -> None:
        self._tally, self._simulation = tally, simulation
        self.field = field or tally
        """What the scores come from. Where tables were played unequally, it weighs them alike."""
        self.stakes, self._stop, self._grouping = stakes, stop, grouping or Grouping()
        self._scale = self._pair_scale = None
        if stop.is_early:
            # Heads-up a difference is twice a score. Their intervals agree if their scales do.
            wanted = 2 * (stop.precision or 0) or stop.margin or stakes.pair_swing * _DEFAULT_SCALE
            self._pair_scale = max(wanted, 1e-9)
            self._scale = self._pair_scale / 2
        found = intervals.estimate(intervals.score_moments, self.field, simulation, stakes.swing)
        self.scores = self._possible(found)
        self.score_widths = self.scores.half_width(_ALPHA, self._scale)
        self.is_out = np.isin(np.arange(len(self.scores.mean)), list(disqualified))
        # Rounded, so that scores which differ only by the order of additions are equal.
        self.rounded_scores = np.round(self.scores.mean, 9) + 0.0
        self.by_score: list[int] = np.lexsort((-self.rounded_scores, self.is_out)).tolist()
        """From the best score down, with the disqualified last."""
        self._in = np.flatnonzero(~self.is_out)
        self._pair_alpha = _ALPHA / max(math.comb(len(self._in), 2), 1)
        self._merits, self._runoff = self.rounded_scores, None
        if ranking == "runoff" and len(self.is_out) > 2 and len(self._in):  # two have one order
            pair_interval = stakes.pair_swing, self._pair_alpha, self._pair_scale
            self._runoff = make_runoff(tally, self.field, self._in, *pair_interval)
            self._merits = np.full(len(self.is_out), -np.inf)
            self._merits[self._in] = -self._runoff.ranks
        self._nash, self.lacks_meetings_for_nash = None, False
        if ranking == "nash" and len(self._in):
            cells, edges = np.ix_(self._in, self._in), self._edges
            edges = Estimates(edges.mean[cells], edges.error[cells], edges.samples[cells])
            # Two who have not met would count as tied, and so a newcomer as unbeaten.
            self.lacks_meetings_for_nash = bool(np.triu(edges.samples == 0, 1).any())
            if not self.lacks_meetings_for_nash:
                self._nash = NashAveraging(edges, self._pair_alpha, self._scale)
        if self._nash and self.is_nash:
            self._merits = np.full(len(self.is_out), -np.inf)
            self._merits[self._in] = self._nash.scores
        self.order = sorted(self.by_score, key=lambda a: (self.is_out[a], -self._merits[a]))
        """From the first rank down."""
        self.contenders = [agent for agent in self.order if not self.is_out[agent]]

    @property
    def is_runoff(self) -> bool:
        return self._runoff is not None and self._runoff.drops_anyone

    @property
    def is_nash(self) -> bool:
        return self._nash is not None and len(self.is_out) > 2  # two have one order

    @property
    def ranked_by(self) -> str:
        """In words, if that is not the score."""
        return "runoff" if self.is_runoff else "Nash averaging" * self.is_nash

    def nash_figures(self, agent: int) -> dict[str, float | None]:
        """For a standing's details, with `ranking: nash`. The disqualified have none."""
        if not self._nash:
            return dict.fromkeys(NASH_KEYS * self.lacks_meetings_for_nash)
        nash, at = self._nash, int(np.searchsorted(self._in, agent))
        if self.is_out[agent]:
            return dict.fromkeys(NASH_KEYS)
        figures = float(nash.weights[at]), float(nash.scores[at]), *nash.bounds[at]
        return dict(zip(NASH_KEYS, figures, strict=True))

    @property
    def lacks_tables_for_runoff(self) -> bool:
        """Whether one was asked for, but the others share too few tables without the worst."""
        return self._runoff is not None and not self.is_runoff

    @cached_property
    def groups(self) -> GroupVerdicts:
        return GroupVerdicts(self._grouping, self.field, self.scores, self.is_out, self._scale)

    @property
    def compares_groups(self) -> bool:
        """If so, `stop: decided` is about the groups, whose members may never be told apart."""
        return len(self.groups.contenders) > 1

    @cached_property
    def differences(self) -> Estimates:
        moments, swing = intervals.difference_moments, self.stakes.pair_swing
        found = intervals.estimate(moments, self.field, self._simulation, swing)
        return self._among_contenders(
            replace(found, mean=self.scores.mean[:, None] - self.scores.mean)
        )

    @cached_property
    def difference_widths(self) -> Array:
        return self.differences.half_width(self._pair_alpha, self._pair_scale)

    @cached_property
    def head_to_head(self) -> Estimates:
        found = self._estimate(intervals.meeting_moments, self.stakes.swing)
        return self._among_contenders(self._possible(found))

    @cached_property
    def head_to_head_widths(self) -> Array:
        return self.head_to_head.half_width(self._pair_alpha, self._scale)

    @cached_property
    def _edges(self) -> Estimates:
        """What the row wins from the column when the two meet."""
        return self._estimate(intervals.edge_moments, self.stakes.swing)

    @cached_property
    def beats(self) -> Array:
        """Whether the row surely beats the column when the two meet."""
        edges = self._among_contenders(self._edges)
        means = self.head_to_head.mean
        return np.array((means - means.T) / 2 > edges.half_width(self._pair_alpha, self._scale))

    @cached_property
    def ahead(self) -> Array:
        """Whether the row surely ranks above the column."""
        ranking = self._runoff.bounds if self._runoff else self._nash if self.is_nash else None
        if ranking is None:
            return np.array(self.differences.mean > self.difference_widths)
        ahead = np.zeros((len(self.is_out),) * 2, np.bool_)
        ahead[np.ix_(self._in, self._in)] = ranking.ahead
        return ahead

    def score_bounds(self, score: float, half_width: float) -> Bounds:
        return _bounds(score, half_width, self.stakes.least, self.stakes.most)

    def difference_bounds(self, difference: float, half_width: float) -> Bounds:
        widest = self.stakes.most - self.stakes.least
        return _bounds(difference, half_width, -widest, widest)

    def rank(self, agent: int) -> int:
        """From 1. Equal scores share a rank, and the disqualified share the last."""
        higher = self._merits > self._merits[agent]
        return 1 + int(((higher | self.is_out[agent]) & ~self.is_out).sum())

    def rank_range(self, agent: int) -> tuple[int, int]:
        """The best and the worst rank that the data allows. These hold for all agents at once."""
        rank, ahead = self.rank(agent), self.ahead
        if self.is_out[agent]:
            return rank, rank
        best, worst = 1 + int(ahead[:, agent].sum()), len(self._in) - int(ahead[agent].sum())
        if self._runoff:
            bounds, at = self._runoff.bounds, np.searchsorted(self._in, agent)
            best, worst = max(best, int(bounds.best[at])), min(worst, int(bounds.worst[at]))
        return min(best, rank), max(worst, rank)

    def is_better(self, a: int, b: int) -> bool:
        return bool(self.differences.mean[a, b] > self.difference_widths[a, b])

    def close_calls(self) -> list[bool]:
        """For each place in the order, whether it is a contender's, and the agent above it is not
        surely better."""
        neighbours = itertools.pairwise(self.order)
        return [False, *(not (self.is_out[b] or self.ahead[a, b]) for a, b in neighbours)]

    def is_within_margin(self, a: int, b: int) -> bool:
        reach = abs(self.differences.mean[a, b]) + self.difference_widths[a, b]
        return bool(reach <= self._stop.margin)

    def reason_to_stop(self) -> str | None:
        contenders, precision = self.contenders, self._stop.precision
        if len(contenders) < min(len(self.order), 2):
            return "disqualified"
        if precision and (self.score_widths[contenders] <= precision).all():
            return "precision"
        if isinstance(self._stop, StopWhenNotWorse):
            clearance = abs(self.differences.mean[0, 1] + self._stop.margin)
            return "decided" if clearance >= self.difference_widths[0, 1] else None
        if self._stop.decided and self.compares_groups:
            return "decided" if self.groups.are_settled(self._stop.margin) else None
        if self._stop.decided and len(contenders) > 1 and not next(self._unsettled(), None):
            return "decided"
        return None

    def open_pairings(self) -> Array:
        """In a two-seat league, by two agents, whether more of their meetings would help to stop.

        A score that `stop` waits for needs all that agent's pairings, and the noisy ones most. They
        are chosen by their errors and never by their means, which would bias the score.
        """
        everyone, precision = np.arange(len(self.is_out)), self._stop.precision
        questions = list(self._unsettled()) if self._stop.decided else []
        if precision:
            questions.append((everyone, self._in[~(self.score_widths[self._in] <= precision)]))
        edges = self._edges
        gains = np.nan_to_num(edges.error**2 / np.maximum(edges.samples, 1), nan=np.inf)
        np.fill_diagonal(gains, -1)
        is_open = np.zeros(gains.shape, np.bool_)
        for field, agents in questions:
            own = gains[cells := np.ix_(agents, field)]
            is_open[cells] |= own >= _LEAST_GAIN * own.max(axis=1, keepdims=True)
        is_open |= is_open.T
        return is_open if is_open.any() and not self.compares_groups else gains >= 0

    def _unsettled(self) -> Iterator[tuple[Array, Array]]:
        """For `decided`: a field, and those whose scores against it are still too close."""
        if self._runoff:
            for field, agents in self._runoff.unsettled(self._stop.margin):
                yield self._in[field], self._in[agents]
            return
        gaps, neighbours = self.differences, (self.contenders[:-1], self.contenders[1:])
        gaps = Estimates(*(each[neighbours] for each in (gaps.mean, gaps.error, gaps.samples)))
        widths = gaps.half_width(self._pair_alpha, self._pair_scale)
        is_settled = (gaps.mean > widths) | (abs(gaps.mean) + widths <= self._stop.margin)
        if not is_settled.all():
            yield np.arange(len(self.is_out)), np.unique(np.array(neighbours)[:, ~is_settled])

    def cycles(self) -> list[list[int]]:
        """Shortest cycles in which each agent surely beats the next, head to head."""
        found: dict[frozenset[int], list[int]] = {}
        for agent in self.order:
            if len(found) < _MOST_CYCLES and (cycle := _shortest_cycle(self.beats, agent)):
                found.setdefault(frozenset(cycle), cycle)
        return list(found.values())

    def _estimate(self, moments: Callable[[Tally], Moments], swing: float) -> Estimates:
        return intervals.estimate(moments, self._tally, self._simulation, swing)

    def _possible(self, scores: Estimates) -> Estimates:
        """Clip the scores to what the game allows, since taking luck off can go beyond that."""
        return replace(scores, mean=np.clip(scores.mean, self.stakes.least, self.stakes.most))

    def _among_contenders(self, pairs: Estimates) -> Estimates:
        is_void = self.is_out[:, None] | self.is_out
        return replace(pairs, error=np.where(is_void, np.nan, pairs.error))


def _bounds(mean: float, half_width: float, least: float, most: float) -> Bounds:
    if math.isnan(half_width):
        return None, None
    return max(mean - float(half_width), least), min(mean + float(half_width), most)


def _shortest_cycle(beats: Array, start: int) -> list[int] | None:
    paths, reached = [[start]], np.arange(len(beats)) == start
    for path in paths:
        if beats[path[-1], start]:
            return path
        onward = np.flatnonzero(beats[path[-1]] & ~reached)
        reached[onward] = True
        paths += [[*path, agent] for agent in onward.tolist()]
    return None
