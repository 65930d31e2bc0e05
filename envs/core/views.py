"""What a seat may know: a copy of its table with the hidden parts blanked out.

`Views` is a batch of them as arrays, and `View` one of them as plain Python values.
"""

import dataclasses
import itertools
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from typing import Any, ClassVar, Generic, Literal, TypeAlias, TypeVar

import numpy as np

from envs.core.chance import uniform
from envs.jit import Array, entry

AnyGame: TypeAlias = Any
"""A `Game`. That class is built from views and tables, so their modules cannot import it."""
_Value = TypeVar("_Value")


def log_reader(log: Array, event: Callable[[int, int, int], Any]) -> Callable[[int], list[Any]]:
    """A function that lists a table's `event(seat, action, detail)`s, given its `last_event`."""
    previous, actions, seats, details = (log[name].data for name in log.dtype.names or ())

    def events_until(last: int) -> list[Any]:
        events = []
        while last:
            events.append(event(seats[last], actions[last], details[last]))
            last = previous[last]
        return events[::-1]

    return events_until


class Column(Generic[_Value]):
    """A field of a `View`, taken from the array of the same name in its batch.

    The whole array becomes a list on first use, which is far cheaper than a NumPy lookup for
    every table.
    """

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, view: "View | None", owner: type | None = None) -> _Value:
        if view is None:  # looked up on the class
            return self  # type: ignore[return-value]
        batch = view._batch
        if (values := batch.columns.get(self.name)) is None:
            values = batch.columns[self.name] = self.convert(batch)
        return values[view._row]

    def convert(self, batch: "Views") -> list[_Value]:
        values: list[_Value] = getattr(batch, self.name).tolist()
        return values

    def of(self, stored: tuple[Any, ...]) -> _Value:
        """As `convert`, for one view, from the numbers that its `StoredField` holds there."""
        value: _Value = stored[0]
        return value

    def read_alone(self, view: Any) -> _Value:
        """Its value in a lone view, where the batch works it out and does not store it."""
        return self.convert(view._batch.take([view._row]))[0]


def leading_tuples(values: Array, lengths: Array) -> list[tuple[Any, ...]]:
    """The first `lengths[row]` values of each row."""
    rows = zip(*values.T.tolist(), strict=True)
    return [row[:length] for row, length in zip(rows, lengths.tolist(), strict=True)]


class SeatColumn(Column[tuple[_Value, ...]]):
    """A tuple with one value for each seat at the table."""

    def convert(self, batch: "Views") -> list[tuple[_Value, ...]]:
        return leading_tuples(getattr(batch, self.name), batch.seats)

    def of(self, stored: tuple[Any, ...]) -> tuple[_Value, ...]:
        return stored


class _PayoffColumn(SeatColumn[int]):
    def read_alone(self, view: Any) -> tuple[int, ...]:
        plain: Any = int if view._batch.game.payoff_type is np.int64 else float
        return tuple(map(plain, view._payoffs))


class NameColumn(Column[str]):
    """A name, looked up by the index that the batch holds."""

    def __init__(self, names: tuple[str, ...]) -> None:
        self.names = names

    def convert(self, batch: "Views") -> list[str]:
        return [self.names[index] for index in getattr(batch, self.name).tolist()]

    def of(self, stored: tuple[Any, ...]) -> str:
        return self.names[int(stored[0])]


class View:
    """What one seat knows at one table, in any game. Sequences are indexed by seat."""

    _draws = _samples = 0
    shown_in_repr: ClassVar[tuple[str, ...]] = ("seat", "turn")
    column_names: ClassVar[list[str]]
    also_sent: ClassVar[tuple[str, ...]] = ("history",)
    """What a bot in another language is sent beside the columns."""
    sent_at_end: ClassVar[tuple[str, ...]] = ("payoffs",)

    seat = Column[int]()
    """Its own index at the table."""
    turn = Column[int]()
    """How many decisions it has already made in this episode."""
    labels = SeatColumn[int]()
    """By seat, a number that stays with each player for the match."""
    payoffs = _PayoffColumn()
    """By seat, what the episode paid, once it is over."""

    def __init_subclass__(cls) -> None:
        cls.column_names = [name for name in dir(cls) if isinstance(getattr(cls, name), Column)]

    def __init__(self, batch: "Views", row: int) -> None:
        self._batch = batch
        self._row = row

    def _set_options(self, options: tuple[Any, ...]) -> None:
        """Keep what `Rulebook.options` gave, which spares a lone view a compiled call for each."""

    @property
    def time_left(self) -> float | None:
        """The seconds left of the bot's `match_time`, or None if it has no such clock."""
        return self._batch.time_left

    def random(self) -> float:
        """A float in [0, 1), reproducible from the seed. Each call gives the next."""
        draw, drawn = self._draws, self._batch.drawn
        self._draws = draw + 1
        if draw not in drawn:
            drawn[draw] = self._batch.draw(draw).tolist()
        return drawn[draw][self._row]

    @property
    def history(self) -> tuple[Any, ...]:
        """This episode's actions in order, each with `seat`, `action`, and `street` or `face`."""
        events_until = log_reader(self._batch.log, self._batch.game.cached_event)
        return tuple(events_until(self._batch.records["last_event"][self._row]))

    def sample_state(self) -> Any:
        """A `State` with all that is unseen drawn afresh. Each call gives another.

        Unseen cards are uniform: the betting so far does not weight them.
        """
        self._samples += 1
        return self._batch.game.sample_state(self._batch, self._row, self._samples)

    def text(self) -> str:
        """The rules in brief, the episode so far and the legal moves, in plain words."""
        description = self._description()
        return f"{description.rules(self)}\n\n{description.situation(self)}"

    def parse(self, text: str) -> int:
        """The action that a move in words means. A `ValueError` says why it is not a legal one."""
        if self._batch.records["actor"][self._row] != self.seat:
            raise ValueError("this seat is not to act")
        return int(self._description().parse(self, " ".join(str(text).split())))

    def _description(self) -> Any:
        if not (description := self._batch.game.description):
            raise ValueError(f"{self._batch.game.name} has no text for its views")
        return description

    def as_batch(self) -> "Views":
        """This view as a batch of one."""
        return self._batch.take([self._row])

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={getattr(self, name)!r}" for name in self.shown_in_repr)
        return f"{type(self).__name__}({fields})"


@cache
def _with_slots(kind: type[View], names: tuple[str, ...]) -> Callable[..., View]:
    """A subclass that is built from a batch, a row and the values of these columns."""

    def as_plain_view(view: View) -> tuple[Any, ...]:
        """For copies and pickles, which could not import the subclass. They keep its values."""
        return kind, (view._batch, view._row), view.__getstate__()

    fields, methods = ("_batch", "_row", *names), {"__reduce__": as_plain_view}
    return dataclasses.make_dataclass(
        kind.__name__, fields, bases=(kind,), namespace=methods, repr=False, eq=False, slots=True
    )


class StoredField(cached_property[Array]):
    """An attribute of `Views` that copies a field on first use, so a player may write to it.

    A field with an entry for each seat gives `every` seat's, or the viewer's `own`.
    """

    def __init__(self, source: str, part: Literal["whole", "every", "own"]) -> None:
        super().__init__(self._read)
        self.source, self.part = source, part

    def _read(self, views: "Views") -> Array:
        values = views.records[self.source]
        if self.part == "every":
            values = values[:, : views.game.seats]
        elif self.part == "own":
            values = values[np.arange(len(values)), views.records["viewer"]]
        return np.array(values, np.int64)


def table_field(name: str) -> StoredField:
    return StoredField(name, "whole")


def seat_field(name: str) -> StoredField:
    return StoredField(name, "every")


def own_field(name: str) -> StoredField:
    return StoredField(name, "own")


class Views:
    """The views of many tables: each field is an array with one row a table."""

    view_type: ClassVar[type[View]]
    time_left: float | None = None
    """A bot with a clock gets one view at a time."""

    seat = table_field("viewer")
    seats = table_field("seats")
    turn = own_field("turns")
    labels = seat_field("labels")

    @cached_property
    def payoffs(self) -> Array:
        return np.array(self.records["payoff"][:, : self.game.seats], self.game.payoff_type)

    def __init__(self, game: AnyGame, records: Array, log: Array, tables: Array) -> None:
        self.game = game
        self.records = records
        self.log = log
        self.tables = tables
        """A number for each table, the same throughout its episode or match."""
        self.columns: dict[str, list[Any]] = {}
        """Those that its views have read through a `Column`, as lists."""
        self.drawn: dict[int, list[float]] = {}
        """What `draw` has given its views, by the number of the draw."""
        self._draws = 0

    def __len__(self) -> int:
        return len(self.records)

    def __getitem__(self, row: int) -> Any:
        return self.view_type(self, range(len(self))[row])

    def __iter__(self) -> Iterator[Any]:
        return map(self.view_type, itertools.repeat(self), range(len(self)))

    def filled(self, names: tuple[str, ...]) -> Iterator[Any]:
        """Each view, with these columns as plain attributes, which read ten times faster."""
        kind: Any = self.view_type
        columns = [getattr(kind, name).convert(self) for name in names]
        return map(_with_slots(kind, names), itertools.repeat(self), range(len(self)), *columns)

    def take(self, rows: Any) -> "Views":
        """A batch of the chosen rows."""
        taken = type(self)(self.game, self.records.take(rows), self.log, self.tables.take(rows))
        taken.time_left = self.time_left
        return taken

    def as_dicts(self, *, ended: bool = False) -> list[dict[str, Any]]:
        """As plain values, for a bot in another language."""
        kind, fields = self.view_type, {"table": self.tables.tolist()}
        columns = kind.column_names
        names = [name for name in columns if name not in kind.sent_at_end]
        for name in (*names, *kind.also_sent, *kind.sent_at_end * ended):
            if name in columns:
                fields[name] = getattr(kind, name).convert(self)
            elif name == "history":
                last_events = self.records["last_event"].tolist()
                fields[name] = list(map(log_reader(self.log, self.game.cached_event), last_events))
            else:
                fields[name] = [getattr(view, name) for view in self]
        fields["time_left"] = [self.time_left] * len(self)
        if not ended:
            fields["random"] = self.draw(0).tolist()
        rows = zip(*fields.values(), strict=True)
        return list(map(dict, map(zip, itertools.repeat(fields), rows)))

    def random(self) -> Array:
        """`View.random` for each table."""
        self._draws += 1
        return self.draw(self._draws - 1)

    def draw(self, number: int) -> Array:
        values = np.empty(len(self))
        _draw_all(self.records["dice"].copy(), number, values)
        return values

    def are_legal(self, actions: Array) -> Array:
        legal = np.empty(len(self), np.bool_)
        self.game.engine.check_all(self.records, actions, legal)
        return legal


@entry
def _draw_all(dice: Array, number: int, values: Array) -> None:
    for row in range(len(dice)):
        values[row] = uniform(dice[row], number)
