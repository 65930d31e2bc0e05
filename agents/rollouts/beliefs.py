"""Hidden cards, and what known players' actions say about them.

A policy that gives its probabilities weighs each holding exactly. Any other is asked with every
holding and fresh dice, and the holdings that act otherwise are dropped. The real holding gets the
real dice, so it always stays. Given all those dice, the real one is then equally likely to be any
that stayed, which makes a draw from them a draw from the true range, however few they are.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from agents.rollouts.episodes import Step
from agents.rollouts.valuer import branches, nearest_legal
from envs.core.engine import Move
from envs.core.policy import Policy
from envs.core.tables import copy_records
from envs.core.views import Views
from envs.jit import Array, Record


class HiddenCards(ABC):
    """A holding is one of the things that a seat may hold, known by its number."""

    holdings: Array
    """The set of cards of each, one bit a card. All are equally likely to be dealt."""
    cells: tuple[int, ...]
    """For imitating an agent: how many values each feature of a situation has, the most telling
    first."""
    kinds: int
    """How many kinds of move an imitation tells apart."""
    imitate: Callable[[Record, Any], Move]
    """A policy's kernel that plays `choose_kind` in the table's cell, or else `ask_reference`."""

    @abstractmethod
    def held(self, records: Array, seats: Array) -> Array:
        """The holding of one seat at each table."""

    @abstractmethod
    def give(self, records: Array, seats: Array, holdings: Array) -> None:
        """Put a holding into the hand of one seat at each table."""

    @abstractmethod
    def board(self, views: Views) -> Array:
        """The set of cards that everybody sees."""

    @abstractmethod
    def strengths(self, views: Views) -> Array:
        """By view and holding, integers that rank the holdings. Worlds are spread along them."""

    @abstractmethod
    def effort(self, step: Step) -> Array:
        """By what to multiply the number of worlds, so that big pots get more of them."""

    @abstractmethod
    def locate(self, views: Views) -> Array:
        """Each view's flat index in `cells`."""

    @abstractmethod
    def kinds_of(self, views: Views, moves: Array) -> Array:
        """The kind of each of the moves, which have a row for each view."""


_FEWEST_TRIALS = 192
"""Where holdings are fewer, each is tried with several dice."""
_VIEWS_AT_ONCE = 2048


def trials_for(cards: HiddenCards) -> int:
    return -(-_FEWEST_TRIALS // len(cards.holdings)) * len(cards.holdings)


class Ranges:
    """For each seat of some tables, how likely each holding was to act as the seat has."""

    def __init__(self, cards: HiddenCards, tables: int, seats: int) -> None:
        self._cards, self._count = cards, len(cards.holdings)
        self._weights = np.ones((tables, seats, trials_for(cards) // self._count, self._count))
        self._foreseen: dict[Policy, dict[tuple[bytes, int], Array]] = {}

    def weights(self, rows: Array) -> Array:
        """By row, seat and holding. They take no account of the cards of other seats."""
        return np.asarray(self._weights[rows].sum(axis=2))

    def foresee(self, policy: Policy, steps: Iterable[Step]) -> None:
        """Weigh all of a policy's actions ahead, if it can weigh a whole range at once.

        That is slowest on a new board, so they go board by board. Alike tables are asked once.
        """
        if policy.ignores_cards or not policy.weigh_holdings:
            return
        asked: dict[tuple[bytes, int], tuple[int, Step, int]] = {}
        for step in steps:
            boards, keys = self._cards.board(step.views).tolist(), self._keys(step)
            asked |= {key: (boards[row], step, row) for row, key in enumerate(keys)}
        known = self._foreseen.setdefault(policy, {})
        for key, (_, step, row) in sorted(asked.items(), key=lambda each: each[1][0]):
            moves, chances = policy.weigh_holdings(view := step.views.take([row]))
            is_same = nearest_legal(view, moves[None])[0] == step.actions[row]
            known[key] = chances[:, is_same].sum(axis=1)

    def narrow(self, policy: Policy, step: Step, keys: Array) -> None:
        """Take in an action that `policy` chose at each table of a step, which was foreseen."""
        if policy.ignores_cards:
            return
        where = step.rows, step.views.records["actor"]
        is_possible = self._cards.holdings & self._cards.board(step.views)[:, None] == 0
        weights = self._weights[where] * is_possible[:, None]
        if policy.weigh_holdings:
            weights *= np.array([self._foreseen[policy][key] for key in self._keys(step)])[:, None]
        elif policy.weigh:
            weights *= self._ask(policy, step, keys, weights.any(axis=1, keepdims=True))
        else:
            weights *= self._ask(policy, step, keys, weights > 0)
        most = weights.max(axis=(1, 2), keepdims=True)  # so that long hands do not underflow
        self._weights[where] = weights / np.where(most > 0, most, 1)

    def _ask(self, policy: Policy, step: Step, keys: Array, is_wanted: Array) -> Array:
        """The chance of the action in each wanted trial, by table, set of dice and holding."""
        cards, chances = self._cards, np.zeros(is_wanted.shape)
        seats, wanted = step.views.records["actor"], np.flatnonzero(is_wanted)
        real = cards.held(step.views.records, seats)
        for first in range(0, len(wanted), _VIEWS_AT_ONCE):
            cells = wanted[first : first + _VIEWS_AT_ONCE]
            at, trials = np.divmod(cells, is_wanted[0].size)
            views = step.views.take(at)
            cards.give(views.records, seats[at], trials % self._count)
            dice = views.records["dice"]
            dice[:] = np.where(trials == real[at], dice, branches(keys[at], trials))
            moves, shares = policy.probabilities(views) or (policy.act(views)[:, None], 1.0)
            is_same = nearest_legal(views, moves) == step.actions[at, None]
            chances.flat[cells] = (shares * is_same).sum(axis=1)
        return chances

    def _keys(self, step: Step) -> list[tuple[bytes, int]]:
        """By table, the action and all that its chance depends on but the holding."""
        alike = copy_records(step.views.records)
        self._cards.give(alike, alike["actor"], np.zeros(len(alike), np.int64))
        alike["dice"] = 0
        tables = alike.view(f"V{alike.itemsize}").tolist()
        return list(zip(tables, step.actions.tolist(), strict=True))
