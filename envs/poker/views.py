"""What a seat sees in hold'em."""

import math
from collections.abc import Iterable
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike

from envs.core.chance import branch
from envs.core.engine import Move, Seat, SeatSet
from envs.core.views import (
    Column,
    NameColumn,
    SeatColumn,
    View,
    Views,
    leading_tuples,
    own_field,
    seat_field,
    table_field,
)
from envs.jit import Array, Row, entry, kernel
from envs.jit.intrinsics import count_bits
from envs.poker.cards import hand_classes
from envs.poker.cards.deck import CARD_NAMES, HOLDING_CARDS, NO_CARD, card_names
from envs.poker.cards.equity import equity_against, sample_equity
from envs.poker.cards.hand_classes import HAND_CLASSES
from envs.poker.cards.preflop import PREFLOP_EQUITY
from envs.poker.cards.ranges import read_range
from envs.poker.cards.ranking import CATEGORIES
from envs.poker.rules import betting
from envs.poker.rules.table import (
    CALL,
    POSITIONS,
    PREFLOP,
    STREETS,
    Table,
    board_set,
    hole_set,
    position_of,
    starting_hand,
)

_NAMES = np.array(CARD_NAMES, object)
_OPTIONS = ("position", "to_call", "min_raise_to", "max_raise_to")
"""The rows of `_fill_options`."""
_EQUITY_SAMPLES = 256
"""Deals behind a view's equity after the flop: a standard error of at most 0.031."""
_EQUITY_DICE = -2  # no draw of `view.random()` has this number


class Action(NamedTuple):
    """An entry of `view.history`."""

    street: str
    seat: int
    action: int


class _CardColumn(Column[tuple[str, ...]]):
    def convert(self, batch: Views) -> list[tuple[str, ...]]:
        cards = getattr(batch, self.name)
        return leading_tuples(_NAMES[cards], (cards != NO_CARD).sum(axis=1))

    def of(self, stored: tuple[Any, ...]) -> tuple[str, ...]:
        return tuple([CARD_NAMES[card] for card in stored if card != NO_CARD])


class _OptionColumn(Column[int]):
    def convert(self, batch: Any) -> list[int]:
        values: list[int] = batch._options[_OPTIONS.index(self.name)].tolist()
        return values

    def read_alone(self, view: Any) -> int:
        return _options_at(view._batch.records, view._row)[_OPTIONS.index(self.name)]


class _PositionColumn(NameColumn):
    def read_alone(self, view: Any) -> str:
        return self.names[_options_at(view._batch.records, view._row)[0]]


class _CanRaiseColumn(Column[bool]):
    def read_alone(self, view: Any) -> bool:
        return _options_at(view._batch.records, view._row)[3] > 0


class _FoldedColumn(SeatColumn[bool]):
    def read_alone(self, view: Any) -> tuple[bool, ...]:
        return _outside(*_live_at(view._batch.records, view._row))


@cache
def _outside(members: SeatSet, seats: int) -> tuple[bool, ...]:
    return tuple(not members >> seat & 1 for seat in range(seats))


class PokerView(View):
    """One seat's view of one hand of hold'em. It also has all that a `View` has."""

    shown_in_repr = ("seat", "street", "hole", "board", "pot", "to_call", "stacks", "bets")
    sent_at_end = ("payoffs", "shown")
    _batch: "PokerViews"

    position = _PositionColumn(POSITIONS)
    """`sb`, `bb`, `early`, `middle`, `cutoff` or `button`."""
    street = NameColumn(STREETS)
    """`preflop`, `flop`, `turn` or `river`."""
    hole = _CardColumn()
    """Its own cards, such as `("Ah", "Td")`."""
    board = _CardColumn()
    """The shared cards so far."""
    pot = Column[int]()
    """All chips put in so far, this street's bets included."""
    to_call = _OptionColumn()
    """What a call costs, which is at most the stack."""
    stack = Column[int]()
    """Its own chips behind."""
    stacks = SeatColumn[int]()
    """By seat, the chips behind."""
    bets = SeatColumn[int]()
    """By seat, the chips bet on this street."""
    folded = _FoldedColumn()
    """By seat, who is out of the hand."""
    big_blind = Column[int]()
    """In chips."""
    can_raise = _CanRaiseColumn()
    """Whether a bet or a raise is legal."""
    min_raise_to = _OptionColumn()
    """The smallest legal total to raise to, or 0 when raising is illegal."""
    max_raise_to = _OptionColumn()
    """The largest legal total to raise to, or 0 when raising is illegal."""
    level = Column[int]()
    """In a freezeout, the level of the blinds, from 1. Otherwise 0."""
    players_left = Column[int]()
    """In a freezeout, the entrants at all tables. Otherwise the number of seats."""
    raises = Column[int]()
    """The bets and raises on this street so far."""
    pot_odds = Column[float]()
    """The call over the pot after calling: the equity at which it breaks even."""
    made_hand = NameColumn(CATEGORIES)
    """The category of its best five cards, such as `two pair`. The board counts."""
    hand_class = NameColumn(HAND_CLASSES)
    """What the hole cards add to the board, such as `top pair` or `draw`."""
    outs = Column[int]()
    """The cards that would give it a straight or a flush of its own: 0 on the river."""

    def _set_options(self, options: tuple[Any, ...]) -> None:
        self.to_call, self.min_raise_to, self.max_raise_to, self.can_raise = options

    @property
    def payouts(self) -> tuple[float, ...]:
        """In a freezeout, each place's percentage of the pool. Otherwise empty."""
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
        if math.isnan(fraction):
            raise ValueError("cannot raise by NaN")
        return _pot_raise_at(self._batch.records, self._row, float(min(fraction, betting.ALL_IN)))

    def equity(self, against: str | Iterable[str] | None = None) -> float:
        """The expected share of the pot at a showdown against those who are still in.

        Each is taken to hold any two cards. After the flop the figure comes from 256 run-outs, with
        a standard error of at most 0.031.

        With `against`, a range such as "22+, AQs+", each holds a hand from that, if the other cards
        leave one. That takes 1,024 deals, for a standard error of at most 0.016.
        """
        if against is None:
            return _equity_at(self._batch.records, self._row)
        return float(cast(PokerViews, self.as_batch()).equity(against)[0])


def _option(index: int) -> cached_property[Array]:
    """An attribute of `PokerViews` that copies one of the rows of `_fill_options`."""
    return cached_property(lambda views: views._options[index].copy())


def _hand_field(index: int) -> cached_property[Array]:
    """The same for the rows of `_fill_hands`."""
    return cached_property(lambda views: views._hands[index].copy())


class PokerViews(Views):
    """The fields and methods of `PokerView` as NumPy arrays, with a row for each table.

    This is what `act_batch` gets, and `views[i]` is one table's view. Names become indexes:
    `street` and `position` in the order that `PokerView` lists them, and `made_hand` and
    `hand_class` into `CATEGORIES` and `HAND_CLASSES`. A card is a number, or -1 when it is not
    dealt. A freezeout's empty seats show as folded, with no chips.
    """

    view_type = PokerView

    street = table_field("street")
    hole = own_field("hole")
    board = table_field("board")
    pot = table_field("pot")
    stack = own_field("stacks")
    stacks = seat_field("stacks")
    bets = seat_field("bets")
    big_blind = table_field("big_blind")
    level = table_field("level")
    players_left = table_field("entrants_left")
    position, to_call, min_raise_to, max_raise_to = map(_option, range(4))
    made_hand, hand_class, outs = map(_hand_field, range(3))

    @cached_property
    def _hands(self) -> Array:
        hands = np.empty((3, len(self)), np.int64)
        _fill_hands(self.records, hands)
        return hands

    @cached_property
    def raises(self) -> Array:
        return np.array(self.records["raise_count"][np.arange(len(self)), self.records["street"]])

    @cached_property
    def pot_odds(self) -> Array:
        odds = np.empty(len(self))
        _fill_pot_odds(self.records, odds)
        return odds

    @cached_property
    def _options(self) -> Array:
        options = np.empty((4, len(self)), np.int64)
        _fill_options(self.records, options)
        return options

    @cached_property
    def can_raise(self) -> Array:
        return np.array(self._options[3] > 0)

    @cached_property
    def folded(self) -> Array:
        return np.array(self.records["live"][:, None] >> np.arange(self.game.seats) & 1 == 0)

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

    def equity(self, against: str | Iterable[str] | None = None) -> Array:
        equities = np.empty(len(self))
        if against is None:
            _view_equities(self.records, equities)
        else:
            weights = (
                _remembered_weights(against) if isinstance(against, str) else range_weights(against)
            )
            _view_range_equities(self.records, weights, equities)
        return equities

    def _each(self, amount: ArrayLike) -> Array:
        amounts = np.empty(len(self))
        amounts[:] = amount
        if np.isnan(amounts).any():
            raise ValueError("cannot raise by NaN")
        return amounts


def range_weights(written: str | Iterable[str]) -> Array:
    """By holding, its weight in a range."""
    return np.array(read_range(written)[*HOLDING_CARDS.T], np.float32)


_remembered_weights = lru_cache(maxsize=256)(range_weights)


@kernel
def seat_pot_odds(table: Table, seat: Seat) -> float:
    """The call over the pot after calling: the equity at which a call breaks even."""
    price = betting.to_call(table, seat)
    return price / (table.pot + price) if price else 0.0


@kernel
def seat_hand_class(table: Table, seat: Seat) -> int:
    if table.street == PREFLOP:
        return hand_classes.class_before_the_flop(starting_hand(table, seat))
    return hand_classes.class_after_the_flop(hole_set(table, seat), board_set(table, table.street))


@kernel
def seat_range_equity(table: Table, seat: Seat, weights: Row[float]) -> float:
    """As `seat_equity`, were each to hold a hand from a range with these `range_weights`."""
    opponents, key = count_bits(table.live & ~(1 << seat)), branch(table.dice, _EQUITY_DICE)
    board = board_set(table, table.street)
    return equity_against(hole_set(table, seat), board, opponents, weights, key)


@kernel
def seat_equity(table: Table, seat: Seat) -> float:
    """A seat's expected share of the pot, were each live opponent to hold random cards."""
    opponents = count_bits(table.live & ~(1 << seat))
    if opponents == 0:
        return 1.0
    if table.street == PREFLOP:
        return float(PREFLOP_EQUITY[starting_hand(table, seat), opponents - 1])
    board, key = board_set(table, table.street), branch(table.dice, _EQUITY_DICE)
    return sample_equity(hole_set(table, seat), board, opponents, _EQUITY_SAMPLES, key)


@entry
def _equity_at(views: Array, row: int) -> float:
    return seat_equity(views[row], views[row].viewer)


@entry
def _view_equities(views: Array, equities: Array) -> None:
    for row in range(len(views)):
        equities[row] = _equity_at(views, row)


@entry
def _view_range_equities(views: Array, weights: Array, equities: Array) -> None:
    for row in range(len(views)):
        equities[row] = seat_range_equity(views[row], views[row].viewer, weights)


@entry
def _fill_pot_odds(views: Array, odds: Array) -> None:
    for row in range(len(views)):
        odds[row] = seat_pot_odds(views[row], views[row].viewer)


@entry
def _fill_hands(views: Array, hands: Array) -> None:
    for row in range(len(views)):
        view = views[row]
        hole, board = hole_set(view, view.viewer), board_set(view, view.street)
        hands[0, row] = hand_classes.made_hand(hole, board)
        hands[1, row] = seat_hand_class(view, view.viewer)
        hands[2, row] = hand_classes.outs(hole, board)


@entry
def _options_at(views: Array, row: int) -> tuple[int, int, int, int]:
    view = views[row]
    to_call, least, most, _ = betting.viewers_options(view)
    return position_of(view.viewer, view.seats), to_call, least, most


@entry
def _fill_options(views: Array, options: Array) -> None:
    for row in range(len(views)):
        options[0, row], options[1, row], options[2, row], options[3, row] = _options_at(views, row)


@entry
def _live_at(views: Array, row: int) -> tuple[SeatSet, int]:
    return views[row].live, views[row].seats


@entry
def _pot_raise_at(views: Array, row: int, fraction: float) -> Move:
    view = views[row]
    return betting.raise_by_pot(view, fraction) if view.actor == view.viewer else CALL


@entry
def _pot_raises(views: Array, fractions: Array, totals: Array) -> None:
    for row in range(len(views)):
        totals[row] = _pot_raise_at(views, row, fractions[row])
