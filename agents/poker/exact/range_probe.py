"""How an agent plays a whole range.

It may give its chances for all holdings at once, or for one holding, or only its answers.
"""

from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np

from agents.probe import PolicyProbe, any_dice, given_probabilities
from envs.core.engine import MAX_SEATS
from envs.core.game import Game
from envs.core.policy import MAX_MOVES, NO_MOVE, RangeChances
from envs.core.views import Views
from envs.jit import Array
from envs.players.protocol import Player, as_player
from envs.poker.cards.deck import HOLDING_CARDS, HOLDINGS, NO_CARD
from envs.poker.rules.betting import ALL_IN
from envs.poker.rules.table import CALL
from envs.poker.views import PokerViews

OTHER_RAISE = ALL_IN
"""Stands for all the rarer raises of a view in which the agent has more than `MAX_MOVES`."""
_QUESTIONS = 512
"""In a view, on top of one for each holding. They go to the likelier ones."""
_AT_ONCE = 4096

_HOLES = np.full((2, 2, HOLDINGS, MAX_SEATS, 2), NO_CARD, np.int8)
_HOLES[:, 0, :, 0] = _HOLES[:, 1, :, 1] = HOLDING_CARDS, HOLDING_CARDS[:, ::-1]
"""By the order of the two cards, the agent's seat and its holding: the `hole` field of its view."""


class Moves(NamedTuple):
    """A list of what the agent does: in a view, with a holding, a move by some chance."""

    rows: Array
    holdings: Array
    moves: Array
    chances: Array


class RangeProbe:
    def __init__(self, game: Game, agent: Player, *, is_lenient: bool = False) -> None:
        self._agent, self._probe = as_player(agent), PolicyProbe(game, agent, is_lenient=is_lenient)
        self._policy, self.dice = self._agent.compiled_policy(game), np.random.default_rng(0)
        self._sources: list[Callable[[Views, Array, Array], Moves] | None] = []
        """Once the first view has shown it, what reads the agent's chances, if anything can."""

    def seed(self, seed: int, deal: int) -> None:
        self._probe.seed(seed, deal)
        self.dice = np.random.default_rng([seed, deal])

    def close(self) -> None:
        self._probe.close()

    def samples(self, view: Views) -> int:
        """Of its answers, how many a reply needs: one where its chances are known, and else two."""
        return 1 if self._source(view) else 2

    def _source(self, views: Views) -> Callable[[Views, Array, Array], Moves] | None:
        if not self._sources:
            agent, view = self._agent, views.take([0])
            by_holding = self._from_chances if given_probabilities(agent, view) else None
            self._sources = [self._from_ranges if agent.holding_probabilities(view) else by_holding]
        return self._sources[0]

    def of_ranges(self, views: Views, reach: Callable[[], Array]) -> RangeChances:
        """By sample, view, choice and holding. The views have one board."""
        if self._policy and self._policy.weigh_ranges:
            moves, chances = self._policy.weigh_ranges(views)
            return RangeChances(moves, chances[None])
        weights = reach()
        return _as_table([self.moves(views, each) for each in weights], weights[0])

    def moves(self, views: Views, weights: Array, questions: int = _QUESTIONS) -> Moves:
        """For the holdings that have weight in each view. A fold that costs nothing is a check."""
        rows, holdings = np.divmod(np.flatnonzero(weights != 0), HOLDINGS)
        if not len(rows):
            return Moves(rows, holdings, rows, np.zeros(0))
        if source := self._source(views):
            found = source(views, rows, holdings)
        else:
            shares = weights[rows, holdings] / weights.sum(axis=1)[rows]
            found = self._from_answers(views, rows, holdings, np.ceil(questions * shares))
        is_free = cast(PokerViews, views).to_call[found.rows] == 0
        return found._replace(moves=np.where(is_free, np.maximum(found.moves, CALL), found.moves))

    def _from_ranges(self, views: Views, *_: Array) -> Moves:
        parts = []
        for row in range(len(views)):
            known = self._agent.holding_probabilities(views.take([row]))
            assert known
            holdings, choices = np.nonzero(known.chances)
            found = holdings, known.moves[choices], known.chances[holdings, choices]
            parts.append((np.full(len(holdings), row), *found))
        return Moves(*map(np.concatenate, zip(*parts, strict=True)))

    def _from_chances(self, views: Views, rows: Array, holdings: Array) -> Moves:
        parts = []
        for first in range(0, len(rows), _AT_ONCE):
            some, held = rows[first : first + _AT_ONCE], holdings[first : first + _AT_ONCE]
            asked = views.take(some)
            asked.records["hole"] = _HOLES[0, views.seat[some], held]
            known = given_probabilities(self._agent, asked)
            assert known
            places = np.nonzero(known.chances)
            parts.append((some[places[0]], held[places[0]], *(each[places] for each in known)))
        return Moves(*map(np.concatenate, zip(*parts, strict=True)))

    def _from_answers(self, views: Views, rows: Array, holdings: Array, times: Array) -> Moves:
        each = np.repeat(np.arange(len(rows)), times.astype(np.int64))
        rows, holdings, dice = rows[each], holdings[each], any_dice(self.dice, len(each))
        hole = _HOLES[self.dice.integers(2, size=len(each)), views.seat[rows], holdings]
        answers = self._probe.answers(views, rows, hole=hole, dice=dice)
        return Moves(rows, holdings, answers, 1 / times[each])


def _as_table(samples: list[Moves], weights: Array) -> RangeChances:
    """Moves get their columns by their weight in the first sample."""
    sample = np.repeat(np.arange(len(samples)), [len(each.rows) for each in samples])
    rows, holdings, moves, chances = map(np.concatenate, zip(*samples, strict=True))
    distinct, kinds = np.unique(moves, return_inverse=True)
    pairs, pair = np.unique(rows * len(distinct) + kinds, return_inverse=True)
    row_of, kind_of = np.divmod(pairs, max(len(distinct), 1))
    masses = np.bincount(pair, (sample == 0) * chances * weights[rows, holdings])
    order = np.lexsort((-masses, distinct[kind_of] > CALL, row_of))
    columns = np.empty_like(pairs)
    columns[order] = np.minimum(np.arange(len(pairs)) - np.searchsorted(row_of, row_of), MAX_MOVES)
    listed = np.full((len(weights), columns.max(initial=0) + 1), NO_MOVE)
    listed[row_of, columns] = np.where(columns < MAX_MOVES, distinct[kind_of], OTHER_RAISE)
    table = np.zeros((len(samples), *listed.shape, HOLDINGS), np.float32)
    places = np.ravel_multi_index((sample, rows, columns[pair], holdings), table.shape)
    np.add.at(table.reshape(-1), places, chances.astype(np.float32))
    return RangeChances(listed, table)
