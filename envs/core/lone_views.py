"""Views for a player who is asked at one table at a time.

An ordinary view reads its fields through NumPy, a column for the whole batch at once. For a batch
of one that costs many times more than the bot's own decision, so these read the record's bytes.
"""

import functools
import math
import struct
from collections.abc import Callable
from typing import Any

import numpy as np

from envs.core.chance import uniform
from envs.core.engine import NOBODY, Seat
from envs.core.tables import Tables
from envs.core.views import AnyGame, Column, StoredField, Views
from envs.jit import Array, entry

_BLOCK = 128


class DraftView:
    """Room for the engine to write one view, as a batch of one and as bytes."""

    def __init__(self, game: AnyGame) -> None:
        self.content = bytearray(game.engine.dtype.itemsize)
        self.records: Array = np.ndarray(1, game.engine.dtype, self.content)


class LoneViews:
    """Makes one player's views. They lie in blocks that are never reused, since a bot may keep a
    view, and never shared, since they hold its cards."""

    def __init__(self, game: AnyGame) -> None:
        self._game, self._kind = game, _lone_type(game.views_type, game.engine.dtype)
        self._draft, self._size = DraftView(game), game.engine.dtype.itemsize
        self._log: Array | None = None
        self._used = _BLOCK

    def at(self, tables: Tables, row: int, seat: Seat = NOBODY) -> Any:
        """What a seat knows of a table: by default the actor, who must have its dice."""
        self._game.engine.view_one((tables.records, self._draft.records), row, seat)
        return self.copy_of(self._draft, tables.log)

    def copy_of(self, draft: DraftView, log: Array, options: tuple[Any, ...] = ()) -> Any:
        if self._used == _BLOCK or log is not self._log:
            self._start_block(log)
        index = self._used
        self._used, start = index + 1, index * self._size
        self._bytes[start : start + self._size] = draft.content
        view = self._kind()  # without an `__init__`, whose call would cost as much as all this
        view._batch, view._row, view._bytes, view._start = self._block, index, self._bytes, start
        if options:
            view._set_options(options)
            view._options = options
        return view

    def _start_block(self, log: Array) -> None:
        self._bytes, self._log, self._used = bytearray(_BLOCK * self._size), log, 0
        records: Array = np.ndarray(_BLOCK, self._game.engine.dtype, self._bytes)
        self._block = self._game.views_type(self._game, records, log, np.zeros(_BLOCK, np.int64))


def lone_view(views: Views) -> Any:
    """The only view of a batch."""
    view = _lone_type(views.game.views_type, views.records.dtype)()
    view._batch, view._row, view._bytes, view._start = views, 0, views.records.tobytes(), 0
    return view


def parts_of(view: Any) -> tuple[bytearray, tuple[Any, ...], Array]:
    """A lone view's record, options and log, from which `LoneViews.copy_of` makes it again."""
    batch, start = view._batch, view._start
    return view._bytes[start : start + batch.records.itemsize], view._options, batch.log


class _Reader:
    """A field that is read on each use. Unlike a property, it lets a bot set its own value."""

    def __init__(self, read: Callable[[Any], Any]) -> None:
        self._read = read

    def __get__(self, view: Any, owner: type | None = None) -> Any:
        return self if view is None else self._read(view)


@functools.cache
def _lone_type(batch_type: Any, dtype: np.dtype[Any]) -> Callable[[], Any]:
    """The class of a lone view, for a subclass of `Views`."""
    kind = batch_type.view_type

    def random(view: Any) -> float:
        view._draws += 1
        return _draw_at(view._batch.records, view._row, view._draws - 1)

    def as_plain_view(view: Any) -> tuple[Any, ...]:
        """For copies and pickles, which need neither the block nor this class."""
        where = "_batch", "_row", "_bytes", "_start", "_options"
        own = {name: value for name, value in vars(view).items() if name not in where}
        return kind, (view.as_batch(), 0), own

    members: dict[str, Any] = {"random": random, "__reduce__": as_plain_view}
    members["__init__"], members["_options"] = object.__init__, ()
    members["_payoffs"] = _Reader(_stored(dtype, StoredField("payoff", "every"), tuple))
    for name in kind.column_names:
        column: Column[Any] = getattr(kind, name)
        field = getattr(batch_type, name, None)
        is_stored = isinstance(field, StoredField)
        read = _stored(dtype, field, column.of) if is_stored else column.read_alone  # type: ignore[arg-type]
        members[name] = _Reader(read)
    return type(kind.__name__, (kind,), members)


def _stored(
    dtype: np.dtype[Any], field: StoredField, convert: Callable[[Any], Any]
) -> Callable[[Any], Any]:
    """A function that reads this field of a view's record."""
    unpack, at, size = _layout(dtype, field.source, is_one_seat=field.part == "own")
    if field.part == "whole":
        return lambda view: convert(unpack(view._bytes, view._start + at))
    number, where, _ = _layout(dtype, "viewer" if field.part == "own" else "seats")

    def own(view: Any) -> Any:
        (seat,) = number(view._bytes, view._start + where)
        return convert(unpack(view._bytes, view._start + at + seat * size))

    def every(view: Any) -> Any:
        (seats,) = number(view._bytes, view._start + where)
        return convert(unpack(view._bytes, view._start + at)[:seats])

    return own if field.part == "own" else every


def _layout(
    dtype: np.dtype[Any], name: str, *, is_one_seat: bool = False
) -> tuple[Callable[..., tuple[Any, ...]], int, int]:
    """How to unpack a field, or one seat's entry of it; where the field starts; and that size."""
    assert dtype.fields
    kind, offset = dtype.fields[name][:2]
    layout = struct.Struct(f"{math.prod(kind.shape[is_one_seat:])}{kind.base.char}")
    return layout.unpack_from, offset, layout.size


@entry
def _draw_at(views: Array, row: int, number: int) -> float:
    return uniform(views[row].dice, number)
