"""What a seat sees in hold'em."""

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from envs.core.views import Column, NameColumn, SeatColumn, View, Views, leading_tuples
from envs.native.compiler import Array, entry
from envs.poker.cards.deck import CARD_NAMES, NO_CARD, card_names
from envs.poker.cards.equity import view_equities
from envs.poker.rules.betting import (
    ALL_IN,
    largest_raise,
    may_raise,
    nearest_raise,
    pot_raise,
    smallest_raise,
    to_call,
)
from envs.poker.rules.table import CALL, POSITIONS, STREETS, position_of

_NAMES = np.array(CARD_NAMES, object)


class Action(NamedTuple):
    """An entry of `view.history`."""

    street: str
    seat: int
    action: int


class _CardColumn(Column[tuple[str, ...]]):
    def convert(self, batch: Views) -> list[tuple[str, ...]]:
        cards = getattr(batch, self.name)
        return leading_tuples(_NAMES[cards], (cards != NO_CARD).sum(axis=1))


class PokerView(View):
    """One seat's view of one hand. docs/agents.md describes the fields."""

    __slots__ = ()
    shown_in_repr = ("seat", "street", "hole", "board", "pot", "to_call", "stacks", "bets")
    sent_at_end = ("payoffs", "shown")
    _batch: "PokerViews"

    position = NameColumn(POSITIONS)
    street = NameColumn(STREETS)
    hole = _CardColumn()
    board = _CardColumn()
    pot = Column[int]()
    to_call = Column[int]()
    stack = Column[int]()
    stacks = SeatColumn[int]()
    bets = SeatColumn[int]()
    folded = SeatColumn[bool]()
    big_blind = Column[int]()
    can_raise = Column[bool]()
    min_raise_to = Column[int]()
    max_raise_to = Column[int]()
    level = Column[int]()
    players_left = Column[int]()

    @property
    def payouts(self) -> tuple[float, ...]:
        return tuple(self._batch.game.payouts)

    @property
    def shown(self) -> tuple[tuple[str, ...], ...]:
        """By seat, the hole cards that this seat has seen: its own, and those of a showdown."""
        record = self._batch.records[self._row]
        return tuple(map(card_names, record["hole"][: record["seats"]].tolist()))

    def raise_to(self, total: float) -> int:
        """The legal raise nearest to `total`, or `CALL` when there is none."""
        if not self.can_raise:
            return CALL
        return int(min(max(total, self.min_raise_to), self.max_raise_to))

    def raise_pot(self, fraction: float) -> int:
        """The legal raise nearest to a fraction of the pot, or `CALL` when there is none."""
        row = self._row
        return int(_pot_raise_at(self._batch.records, row, _finite(fraction)))

    def equity(self) -> float:
        """The expected share of the pot at a showdown against random holdings."""
        equity = np.empty(1)
        view_equities(self._batch.records[self._row : self._row + 1], equity)
        return float(equity[0])


class PokerViews(Views):
    """The fields of `PokerView` as arrays."""

    view_type = PokerView

    @cached_property
    def _options(self) -> Array:
        options = np.empty((4, len(self)), np.int64)
        _fill_options(self.records, options)
        return options

    @cached_property
    def position(self) -> Array:
        return np.array(self._options[0])

    @cached_property
    def to_call(self) -> Array:
        return np.array(self._options[1])

    @cached_property
    def min_raise_to(self) -> Array:
        return np.array(self._options[2])

    @cached_property
    def max_raise_to(self) -> Array:
        return np.array(self._options[3])

    @cached_property
    def can_raise(self) -> Array:
        return np.array(self._options[3] > 0)

    @cached_property
    def street(self) -> Array:
        return self.field("street")

    @cached_property
    def hole(self) -> Array:
        return self.own("hole").astype(np.int64)

    @cached_property
    def board(self) -> Array:
        return self.records["board"].astype(np.int64)

    @cached_property
    def pot(self) -> Array:
        return self.field("pot")

    @cached_property
    def stack(self) -> Array:
        return self.own("stacks")

    @cached_property
    def stacks(self) -> Array:
        return self.by_seat("stacks")

    @cached_property
    def bets(self) -> Array:
        return self.by_seat("bets")

    @cached_property
    def folded(self) -> Array:
        return np.array(self.records["live"][:, None] >> np.arange(self.game.seats) & 1 == 0)

    @cached_property
    def big_blind(self) -> Array:
        return self.field("big_blind")

    @cached_property
    def level(self) -> Array:
        return self.records["level"].astype(np.int64)

    @cached_property
    def players_left(self) -> Array:
        return self.records["entrants_left"].astype(np.int64)

    @cached_property
    def payouts(self) -> Array:
        return np.tile(self.game.payouts, (len(self), 1))

    def raise_to(self, total: ArrayLike) -> Array:
        # Where raising is illegal both bounds are 0, which is CALL.
        return np.array(np.clip(self._each(total), *self._options[2:]), np.int64)

    def raise_pot(self, fraction: ArrayLike) -> Array:
        totals = np.empty(len(self), np.int64)
        _pot_raises(self.records, self._each(fraction), totals)
        return totals

    def equity(self) -> Array:
        equities = np.empty(len(self))
        view_equities(self.records, equities)
        return equities

    def _each(self, amount: ArrayLike) -> Array:
        amounts = np.empty(len(self))
        amounts[:] = amount
        if np.isnan(amounts).any():
            raise ValueError("cannot raise by NaN")
        return amounts


def _finite(fraction: float) -> float:
    if math.isnan(fraction):
        raise ValueError("cannot raise by NaN")
    return float(min(fraction, ALL_IN))


@entry
def _fill_options(views: Array, options: Array) -> None:
    for row in range(len(views)):
        view, seat = views[row], views[row].viewer
        can_raise = view.actor == seat and may_raise(view, seat)
        options[0, row] = position_of(seat, view.seats)
        options[1, row] = to_call(view, seat)
        options[2, row] = smallest_raise(view, seat) * can_raise
        options[3, row] = largest_raise(view, seat) * can_raise


@entry
def _pot_raise_at(views: Array, row: int, fraction: float) -> Any:
    view = views[row]
    if view.actor != view.viewer:
        return CALL
    return nearest_raise(view, view.viewer, pot_raise(view, view.viewer, fraction))


@entry
def _pot_raises(views: Array, fractions: Array, totals: Array) -> None:
    for row in range(len(views)):
        totals[row] = _pot_raise_at(views, row, fractions[row])
