"""What a seat sees in Kuhn and Leduc poker."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from envs.core.views import Column, View, Views, own_field, table_field
from envs.jit import Array, entry
from envs.small_poker.hand import BOARD, CARD_NAMES, NO_CARD, may_raise, to_call


class Action(NamedTuple):
    """An entry of `view.history`."""

    round: int
    seat: int
    action: int


def names_of(card: int) -> tuple[str, ...]:
    return () if card == NO_CARD else (CARD_NAMES[card],)


class _CardColumn(Column[tuple[str, ...]]):
    def convert(self, batch: Views) -> list[tuple[str, ...]]:
        return list(map(names_of, getattr(batch, self.name).tolist()))

    def of(self, stored: tuple[Any, ...]) -> tuple[str, ...]:
        return names_of(stored[0])


class SmallPokerView(View):
    """A `View` with `round` (0 or 1), `hole`, `board`, `pot`, `to_call` and `can_raise`.

    In a batch, cards are 0 to 5 for `Js Qs Ks Jh Qh Kh`.
    """

    shown_in_repr = ("seat", "round", "hole", "board", "pot", "to_call", "can_raise")

    round = Column[int]()
    hole = _CardColumn()
    board = _CardColumn()
    pot = Column[int]()
    to_call = Column[int]()
    can_raise = Column[bool]()


class SmallPokerViews(Views):
    view_type = SmallPokerView

    round = table_field("round")
    hole = own_field("cards")

    @cached_property
    def board(self) -> Array:
        return self.records["cards"][:, BOARD].astype(np.int64)

    @cached_property
    def pot(self) -> Array:
        return np.array(self.records["paid"].sum(axis=1))

    @cached_property
    def to_call(self) -> Array:
        return np.array(self._options[0])

    @cached_property
    def can_raise(self) -> Array:
        return np.array(self._options[1] > 0)

    @cached_property
    def _options(self) -> Array:
        options = np.empty((2, len(self)), np.int64)
        _fill_options(self.records, options)
        return options


@entry
def _fill_options(views: Array, options: Array) -> None:
    for row in range(len(views)):
        view = views[row]
        options[0, row] = to_call(view, view.viewer)
        options[1, row] = view.actor == view.viewer and may_raise(view)
