"""What a seat sees in dreidel."""

from typing import NamedTuple

from envs.core.views import Column, SeatColumn, View, Views, own_field, seat_field, table_field


class Spin(NamedTuple):
    """An entry of `view.history`."""

    seat: int
    action: int
    face: str


class DreidelView(View):
    """Beside those of any `View`, it has `pot`, its own `bank`, all `banks`, `ante` and `shin`."""

    shown_in_repr = ("seat", "pot", "bank", "banks", "ante", "shin")
    also_sent = ()  # a history has hundreds of spins

    pot = Column[int]()
    bank = Column[int]()
    banks = SeatColumn[int]()
    ante = Column[int]()
    shin = Column[int]()


class DreidelViews(Views):
    view_type = DreidelView

    pot = table_field("pot")
    bank = own_field("banks")
    banks = seat_field("banks")
    ante = table_field("ante")
    shin = table_field("shin")
