"""Add up what a review's decisions cost, and find the groups that surely cost something."""

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from agents.rollouts.episodes import Episodes
from agents.rollouts.valuer import Decisions, Situations
from envs.core.parts import Counts
from envs.jit import Array
from tournaments.config.tournament import Tournament
from tournaments.play.chunks import ChunkResult
from tournaments.play.hooks import Hook
from tournaments.play.state import RunState
from tournaments.schedule.format import Batch
from tournaments.stats.intervals import CONFIDENCE, MIN_SAMPLES, UNSEEN_EVENTS, student_quantile
from tournaments.stats.tally import add_counts

EXAMPLES = 3


class CostlyMove(NamedTuple):
    """One decision. Its cost is in the game's payoffs."""

    cost: float
    deal: int
    rotation: int
    step: int
    """How many moves came before it in its episode."""
    turn: int
    """Which of the agent's decisions in that episode it is, from 0."""
    episode: Episodes
    reasoning: dict[int, str] | None = None
    """What a model said of its moves in that episode, by step."""


class Case(NamedTuple):
    """Decisions that are alike in all that a leak says of them."""

    cell: int
    played: int
    instead: int
    """Kinds of move: the agent's, and the likeliest other one of the reference."""


class CostsHook(Hook):
    """A cell has one value of each feature. A group is the cells that share their first few values.

    `sums` holds, by agent and then by cell and kind of move: how often the agent `played` it and
    the reference would `instead`, the same weighed by `played size` and `instead size`, and what it
    `cost`. For the groups that share `n` features it holds, over the samples, the `products n` of
    two agents' costs and the number in which it was `met n`. By starting hand it holds how often
    the first agent was `dealt` it, what it `won`, and what its decisions `lost`.
    """

    name, needs_decisions = "review", True

    def __init__(self, situations: Situations, agents: int) -> None:
        self._situations, self._agents = situations, agents
        self.shape = tuple(map(len, situations.features.values()))
        self.sums: Counts = {}
        self.examples: dict[Case, list[CostlyMove]] = {}
        """The first agent's costliest decisions of each case."""
        self._begin_chunk()

    def on_decisions(self, tournament: Tournament, episodes: Episodes, found: Decisions) -> None:
        step, situations = found.step, self._situations
        agents, rows = episodes.seating[step.rows, step.views.seat], np.arange(len(step.rows))
        costs = -found.gains[rows, step.views.seat]
        cells = np.ravel_multi_index(tuple(situations.classify(step.views).T), self.shape)
        by_move = self._agents, math.prod(self.shape), len(situations.moves)
        played = step.actions[:, None], np.ones((len(rows), 1))
        for name, (moves, chances) in (("instead", found.instead), ("played", played)):
            where = agents[:, None], cells[:, None], situations.kinds(step.views, moves)
            self._add(name, by_move, where, chances)
            self._add(f"{name} size", by_move, where, chances * situations.sizes(step.views, moves))
        self._add("cost", by_move, where, costs[:, None])
        samples, _ = tournament.format.samples_of(episodes.deals[step.rows])
        self._costs.append((samples, agents, cells, costs))
        hands = situations.starting_hand(step.views.records, step.views.seat)
        self._add("lost", len(situations.starting_hands) or 1, hands, costs * (agents == 0))
        self._keep_examples(episodes, found, cells, costs * (agents == 0))

    def _keep_examples(
        self,
        episodes: Episodes,
        found: Decisions,
        cells: Array,
        costs: Array,
    ) -> None:
        step, (moves, chances) = found.step, found.instead
        likeliest = (chances * (moves != step.actions[:, None])).argmax(axis=1)
        both = np.column_stack([step.actions, moves[np.arange(len(moves)), likeliest]])
        cases = np.column_stack([cells, self._situations.kinds(step.views, both)])
        rivals = np.flatnonzero(costs > self._to_beat[*cases.T])
        for at in rivals[np.argsort(-costs[rivals], kind="stable")].tolist():
            if costs[at] < self._to_beat[case := Case(*cases[at].tolist())]:
                continue
            row, kept = int(step.rows[at]), self._worst[case]
            place = int(episodes.deals[row]), int(episodes.rotations[row])
            moment = step.number, int(step.views.turn[at])
            kept.append(CostlyMove(float(costs[at]), *place, *moment, episodes.only(row)))
            kept[:] = costliest(kept)
            self._to_beat[case] = kept[-1].cost * (len(kept) == EXAMPLES)

    def on_batch(self, tournament: Tournament, batch: Batch) -> None:
        for kept in self._worst.values() if batch.reasoning else ():
            for at, each in enumerate(kept):
                if said := batch.reasoning.get((each.deal, each.rotation)):
                    kept[at] = each._replace(reasoning=said)
        size = len(self._situations.starting_hands) or 1
        for tables, seating in zip(batch.rotations, batch.seatings, strict=True):
            rows, seats = np.nonzero(seating == 0)
            hands = self._situations.starting_hand(tables.records[rows], seats)
            self._add("dealt", size, hands, 1)
            self._add("won", size, hands, tables.payoffs[rows, seats])

    def take_notes(self) -> list[Any]:
        if self._costs:
            self._add_samples(*map(np.concatenate, zip(*self._costs, strict=True)))
        notes = [self._sums, dict(self._worst)]
        self._begin_chunk()
        return notes

    def on_chunk(self, state: RunState, played: ChunkResult) -> None:
        sums, worst = played.notes[self.name]
        add_counts(self.sums, [sums])
        for case, found in worst.items():
            self.examples[case] = costliest([*self.examples.get(case, ()), *found])

    def _begin_chunk(self) -> None:
        self._sums: Counts = {}
        self._costs: list[tuple[Array, ...]] = []
        self._worst: dict[Case, list[CostlyMove]] = defaultdict(list)
        self._to_beat = np.zeros((math.prod(self.shape), *[len(self._situations.moves)] * 2))

    def _add(self, name: str, shape: Any, where: Any, values: Any) -> None:
        if name not in self._sums:
            self._sums[name] = np.zeros(shape)
        np.add.at(self._sums[name], where, values)

    def _add_samples(self, samples: Array, agents: Array, cells: Array, costs: Array) -> None:
        """Decisions of one sample are not independent, so they are added up before squaring."""
        for depth in range(len(self.shape) + 1):
            groups = math.prod(self.shape[:depth])
            keys = (samples - samples.min()) * groups + cells // math.prod(self.shape[depth:])
            distinct, which = np.unique(keys, return_inverse=True)
            totals = np.zeros((len(distinct), self._agents))
            np.add.at(totals, (which, agents), costs)
            products, shape = totals[:, None] * totals[..., None], (groups, *[self._agents] * 2)
            self._add(f"products {depth}", shape, distinct % groups, products)
            self._add(f"met {depth}", groups, distinct % groups, 1)


def costliest(examples: list[CostlyMove], count: int = EXAMPLES) -> list[CostlyMove]:
    return sorted(examples, key=lambda each: (-each.cost, *each[1:4]))[:count]


_UNSEEN_SIZE = 0.25
"""In swings. Each group's variance allows for decisions of this size that it has not met: a move
that usually loses a little may now and then gain a lot."""
_SHARE_OF_PARTS, _SHARE_OF_ONE_PART = 0.5, 0.85
"""A group gives way to its parts where those that are sure hold this much of its cost, and
always if it is as wide as a street. A minor feature, such as the position, is named only where one
value holds nearly all of it."""


class SituationGroup(NamedTuple):
    """The decisions that share their first features. Its figures are in payoffs a sample."""

    values: tuple[int, ...]
    """Of the first features."""
    cost: float
    half_width: float


def whole_gap(sums: Counts, signs: Array, samples: int, swing: float) -> tuple[float, float | None]:
    """What all decisions cost together, and the half-width of its interval if there is one."""
    if "cost" not in sums:
        return 0.0, None
    (cost,), (error,) = _costs(sums, 0, signs, samples, swing)
    width = float(_quantile(1, samples) * error)
    return float(cost), width if samples >= MIN_SAMPLES else None


def _quantile(tests: int, samples: int) -> float:
    """Student's, since a review in matches has few samples."""
    normal = NormalDist().inv_cdf(1 - (1 - CONFIDENCE) / 2 / tests)
    return float(student_quantile(normal, np.array(max(samples - 1, 2))))


def _costs(
    sums: Counts, depth: int, signs: Array, samples: int, swing: float
) -> tuple[Array, Array]:
    """By group that shares so many features, its mean cost and the standard error of that."""
    squares = sums[f"products {depth}"] @ signs @ signs / samples
    cost = (signs @ sums["cost"].sum(axis=2)).reshape(len(squares), -1).sum(axis=1) / samples
    allowance = UNSEEN_EVENTS * (_UNSEEN_SIZE * swing / samples) ** 2
    return cost, np.sqrt(np.maximum(squares - cost**2, 0) / max(samples - 1, 1) + allowance)


def find_leaks(
    sums: Counts,
    shape: tuple[int, ...],
    is_minor: Sequence[bool],
    signs: Array,
    samples: int,
    swing: float,
) -> list[SituationGroup]:
    """Costliest first. A cost is the sum of the agents' costs times their `signs`.

    The intervals hold at once for all groups that were met often enough to be looked at, so they
    hold for the worst of them too (Bonferroni's correction).
    """
    if samples < MIN_SAMPLES or "cost" not in sums:
        return []
    depths = range(1, len(shape) + 1)
    is_tested = {depth: sums[f"met {depth}"] >= MIN_SAMPLES for depth in depths}
    tests = max(sum(each.sum() for each in is_tested.values()), 1)
    quantile = _quantile(tests, samples)
    costs, widths = {}, {}
    for depth in depths:
        cost, error = _costs(sums, depth, signs, samples, swing)
        costs[depth] = cost.reshape(shape[:depth])
        widths[depth] = np.where(is_tested[depth], quantile * error, np.inf).reshape(shape[:depth])

    def choose(values: tuple[int, ...]) -> list[SituationGroup]:
        depth, parts = len(values), []
        if depth < len(shape):
            parts = [each for value in range(shape[depth]) for each in choose((*values, value))]
        if not depth or costs[depth][values] <= widths[depth][values]:
            return parts
        whole = SituationGroup(values, float(costs[depth][values]), float(widths[depth][values]))
        held, needed = [each.cost for each in parts], _SHARE_OF_PARTS * (depth > 1)
        if parts and is_minor[depth]:
            held, needed = [max(held)], _SHARE_OF_ONE_PART
        return parts if parts and sum(held) >= needed * whole.cost else [whole]

    return sorted(choose(()), key=lambda group: -group.cost)
