"""A strategy in machine code, which the engine calls without returning to Python."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from envs.core.engine import BaseTable, Move
from envs.core.views import Views
from envs.jit import Array, Record, Row, compile_callback, entry, kernel
from envs.jit.intrinsics import array_at, call_at

MAX_MOVES = 16
"""The most moves among which a compiled policy may choose at one decision."""


class Probabilities(NamedTuple):
    """Two arrays of one shape, with a row for each view. A move may be listed more than once."""

    moves: Array
    chances: Array

    @classmethod
    def by_weight(cls, moves: Array, weights: Array) -> "Probabilities":
        return cls(moves, weights / weights.sum(axis=1, keepdims=True))

    def of(self, moves: Any) -> Array:
        """By view, the chance of each of `moves`."""
        return np.array((self.chances[..., None] * (self.moves[..., None] == moves)).sum(axis=1))


NO_MOVE = -2


class RangeChances(NamedTuple):
    """How whole ranges of private cards play in several views."""

    moves: Array
    """By view and choice. A choice that is not open has `NO_MOVE`."""
    chances: Array
    """By view, choice and holding, as 32-bit floats. Rows may be padded."""


@dataclass(frozen=True, eq=False)
class Policy:
    """A kernel `decide(table, items)` that returns the actor's action, with its `items`.

    The engine hands the kernel the real table, and `act` hands it a view. It must answer both
    alike, which is to say that it reads nothing hidden; the agents' tests hold it to that.
    """

    decide: Callable[[Record, Any], Move]
    items: Array
    """The strategy's numbers, as a contiguous array of one dimension."""
    ignores_cards: bool = False
    """Whether it never looks at its own cards, which lets the scoring average them out."""
    weigh: Callable[[Record, Any, Row[Move], Row[float]], None] | None = None
    """A kernel `weigh(table, items, moves, weights)` that lists legal moves in two zeroed rows,
    with weights in proportion to how often `decide` plays them."""
    weigh_holdings: Callable[[Views], Probabilities] | None = None
    """For a batch of one view: the moves, and their chances with a row for each holding of private
    cards. The row of a holding that the public cards rule out is zero."""
    weigh_ranges: Callable[[Views], RangeChances] | None = None
    """The same for many views with the same public cards, if that is quicker."""

    def slot(self, table: np.dtype[Any]) -> tuple[int, int, int]:
        """How compiled code calls it. The addresses last as long as this policy does."""
        address = _compile(self.decide, table, self.items.dtype)
        return address, self.items.ctypes.data, len(self.items)

    def act(self, views: Views) -> Array:
        actions = np.empty(len(views), np.int64)
        _decide_all(views.records, *self.slot(views.records.dtype), actions)
        return actions

    def probabilities(self, views: Views) -> Probabilities | None:
        if not self.weigh:
            return None
        moves, weights = (np.zeros((len(views), MAX_MOVES), kind) for kind in (np.int64, float))
        _compile_weighing(self.weigh)(views.records, self.items, moves, weights)
        return Probabilities.by_weight(moves, weights)

    def holding_probabilities(self, view: Views) -> Probabilities | None:
        return self.weigh_holdings(view) if self.weigh_holdings else None


def constant_policy(action: Move) -> Policy:
    return Policy(_first_item, np.array([action], np.int64), ignores_cards=True)


@kernel
def _first_item(table: BaseTable, items: Row[Move]) -> Move:
    return items[0]


@functools.cache
def _compile(decide: Any, table: np.dtype[Any], item: np.dtype[Any]) -> int:
    def callback(record: BaseTable, first: Any, count: int) -> Any:
        return decide(record, array_at(first, count))

    return compile_callback(callback, table, item)


@functools.cache
def _compile_weighing(weigh: Any) -> Any:
    def weigh_all(views: Array, items: Array, moves: Array, weights: Array) -> None:
        for row in range(len(views)):
            weigh(views[row], items, moves[row], weights[row])

    return entry(weigh_all)


@entry
def _decide_all(views: Array, address: int, items: int, count: int, actions: Array) -> None:
    for row in range(len(views)):
        actions[row] = call_at(address, views[row], items, count)
