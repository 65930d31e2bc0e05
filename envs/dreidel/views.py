"""What a seat sees in dreidel."""

from functools import cached_property
from typing import NamedTuple

from envs.core.views import Column, SeatColumn, View, Views
from envs.native.compiler import Array


class Spin(NamedTuple):
    """An entry of `view.history`."""

    seat: int
    action: int
    face: str


class DreidelView(View):
    __slots__ = ()
    shown_in_repr = ("seat", "pot", "bank", "banks", "ante", "shin")
    also_sent = ()  # a history has hundreds of spins

    pot = Column[int]()
    bank = Column[int]()
    banks = SeatColumn[int]()
    ante = Column[int]()
    shin = Column[int]()


class DreidelViews(Views):
    view_type = DreidelView

    @cached_property
    def pot(self) -> Array:
        return self.field("pot")

    @cached_property
    def bank(self) -> Array:
        return self.own("banks")

    @cached_property
    def banks(self) -> Array:
        return self.by_seat("banks")

    @cached_property
    def ante(self) -> Array:
        return self.field("ante")

    @cached_property
    def shin(self) -> Array:
        return self.field("shin")
