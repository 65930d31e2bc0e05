"""Value decisions in a card game by playing them out in many worlds.

An agent's expected payoff is the reference's, plus what each of its decisions gains over the
reference's own choice there, with the reference playing on afterwards. See docs/statistics.md.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from agents.rollouts.beliefs import HiddenCards, Ranges, trials_for
from agents.rollouts.episodes import Episodes, Step
from agents.rollouts.imitation import Imitation
from agents.rollouts.simulating import seat_values
from agents.rollouts.valuer import (
    Decisions,
    OnDecisions,
    OtherMoves,
    Valuer,
    branches,
    step_keys,
    subject_step,
)
from agents.rollouts.worlds import Plan, Worlds
from envs.core.engine import NOBODY
from envs.core.game import Game
from envs.jit import Array
from envs.players.protocol import Player

_WEIGHTS_AT_ONCE, _STEPS_AT_ONCE, _WORLDS_AT_ONCE = 2**20, 2**14, 2**17


class RolloutValuer(Valuer):
    def __init__(
        self,
        cards: HiddenCards,
        game: Game,
        players: Sequence[Player | None],
        reference: Player,
        worlds: int,
    ) -> None:
        super().__init__(game, players, reference, worlds)
        self._cards = cards
        self._earlier: Array | None = None
        self._imitations: list[Imitation] = []

    def payoffs(
        self, episodes: Episodes, earlier: Array, note: OnDecisions | None
    ) -> tuple[Array, Array]:
        payoffs = np.zeros(episodes.payoffs.shape)
        sums = np.zeros((len(self.subjects), math.prod(self._cards.cells), self._cards.kinds + 2))
        # Decisions that are shown are measured against the reference itself.
        self._imitate(earlier if earlier.shape == sums.shape and not note else 0 * sums)
        reference = self.roster.policies[self.reference]
        for decisions in self.decisions(episodes, self.reference_moves(episodes), "scores"):
            payoffs[(step := decisions.step).rows] += decisions.gains
            if note:
                note(decisions)
                continue
            players = episodes.seating[step.rows, step.views.seat]
            for player in np.unique(players).tolist():
                own, at = step.take(players == player), self.subjects.index(player)
                moves = self.moves_of(reference, own.views, step_keys(episodes, own, "moves"))
                self._imitations[at].add(own, moves, sums[at])
        seating = self.strategies(episodes)
        values = seat_values(self.roster, episodes.seed, episodes.deals, seating, self.worlds)
        return payoffs + values, sums

    def decisions(
        self, episodes: Episodes, instead: OtherMoves, purpose: str
    ) -> Iterator[Decisions]:
        rows = np.flatnonzero(episodes.subjects != NOBODY)
        rows = rows[episodes.deals[rows].argsort(kind="stable")]  # rotations share their boards
        ranges = self.game.seats * trials_for(self._cards) / _WEIGHTS_AT_ONCE
        least = max(ranges, self.worlds / _WORLDS_AT_ONCE)
        parts = np.maximum(episodes.lengths[rows] / _STEPS_AT_ONCE, least).cumsum().astype(int)
        for part in np.unique(parts):  # each of which takes little memory
            yield from self._value(episodes, rows[parts == part], instead, purpose)

    def _imitate(self, earlier: Array) -> None:
        if self._earlier is None or not np.array_equal(earlier, self._earlier):
            self._earlier = earlier
            self._imitations = [Imitation(self._cards, sums) for sums in earlier]
            slot = self.roster.policies[self.reference].slot(self.game.engine.dtype)
            for player, imitation in zip(self.subjects, self._imitations, strict=True):
                self.stand_in(player, imitation.policy(slot))

    def _value(
        self, episodes: Episodes, rows: Array, instead: OtherMoves, purpose: str
    ) -> Iterator[Decisions]:
        """Value the decisions of `rows`. A first pass finds those that need worlds and ranges."""
        cards, part, seats = self._cards, episodes.take(rows), range(self.game.seats)
        planned, last_valued = [], np.full(len(part), -1)
        for step in part.steps(self.game, self.salts):
            own = subject_step(part, step)
            keys, moves = step_keys(part, own, purpose), instead(replace(own, rows=rows[own.rows]))
            plan = Plan(own.actions, moves, self.worlds * cards.effort(own), branches(keys, 0))
            last_valued[own.rows[plan.counts > 0]] = step.number
            planned.append((step, own, plan, branches(keys, 1)))
        dealt = self.game.deal(part.seed, part.deals, logged=False).records
        real = np.column_stack([cards.held(dealt, np.full(len(part), seat)) for seat in seats])
        ranges, seating = Ranges(cards, len(part), len(seats)), self.strategies(part)
        told: dict[int, dict[int, Step]] = defaultdict(dict)  # by player and number
        for step, *_ in planned:
            actors = step.views.records["actor"]
            is_told = (actors != part.subjects[step.rows]) & (step.number < last_valued[step.rows])
            players = seating[step.rows, actors]
            for player in np.unique(players[is_told]).tolist():
                told[player][step.number] = step.take(is_told & (players == player))
        for player, steps in told.items():
            ranges.foresee(self.roster.policies[player], steps.values())
        for step, own, plan, keys in planned:
            if len(at := own.rows):
                worlds = Worlds(cards, own, ranges.weights(at), real[at])
                gains = self._gains(worlds, plan, seating[at], keys)
                yield Decisions(replace(own, rows=rows[at]), plan.instead, gains)
            for player, steps in told.items():
                if seen := steps.get(step.number):
                    dice = step_keys(part, seen, f"{purpose} ranges")
                    ranges.narrow(self.roster.policies[player], seen, dice)

    def _gains(self, worlds: Worlds, plan: Plan, seating: Array, keys: Array) -> Array:
        """By table and seat, the action's payoff less the other move's, with the same dice."""
        gains = np.zeros(seating.shape)
        for at, numbers, tables in worlds.deal(plan.counts, keys):
            np.add.at(gains, at, plan.gains(self.roster, tables, at, numbers, seating[at]))
        return gains
