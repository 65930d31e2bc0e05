"""A batch of tables in play. A single table is a batch of one."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from envs.core.chance import stream
from envs.core.engine import EVENT, NOBODY, UNKNOWN, compact_log, roll_all_dice
from envs.core.views import AnyGame, Views, log_reader
from envs.inputs.errors import InputError
from envs.jit import Array

_EVENTS_PER_TABLE = 24
_ACTORS = np.empty(0, np.int64)
"""In place of a viewer for each row: whoever is to act there."""


def integers(values: ArrayLike) -> Array:
    """The one array type that the loops are compiled for."""
    return np.array(values, dtype=np.int64, order="C", ndmin=1)


def empty_records(count: int, dtype: np.dtype[Any]) -> Array:
    """As `np.empty`, which would first spend microseconds going through the fields."""
    return np.ndarray(count, dtype, np.empty(count * dtype.itemsize, np.uint8))


def copy_records(records: Array, buffer: Array | None = None) -> Array:
    """Copy as bytes: NumPy would go field by field, many times slower. A `buffer` is reused."""
    copy = empty_records(len(records), records.dtype) if buffer is None else buffer
    copy.view(np.uint8)[:] = np.ascontiguousarray(records).view(np.uint8)
    return copy


class Tables:
    """The records of some tables of one game, and the log of their actions.

    Take `Game.blank_records(count)`, change what differs from table to table, and `begin`.
    """

    def __init__(self, game: AnyGame, records: Array, *, logged: bool = True) -> None:
        self.game = game
        self.records = records
        self.log = np.zeros(1 + logged * _EVENTS_PER_TABLE * len(records), EVENT)

    @classmethod
    def on_log(cls, game: AnyGame, records: Array, log: Array) -> "Tables":
        """Tables whose events are already in `log`, which is not copied."""
        tables = cls(game, records, logged=False)
        tables.log = log
        return tables

    @classmethod
    def joined(cls, parts: Sequence["Tables"]) -> "Tables":
        """The tables of several logged batches, in order, with their events."""
        records = np.concatenate([part.records.view(np.uint8) for part in parts])
        whole = cls(parts[0].game, records.view(parts[0].records.dtype), logged=False)
        counts = np.array([part.log["previous"][0] for part in parts])
        logs = (part.log[1 : count + 1] for part, count in zip(parts, counts, strict=True))
        whole.log = np.concatenate([each.view(np.uint8) for each in (whole.log, *logs)]).view(EVENT)
        offsets, links = counts.cumsum() - counts, whole.log["previous"]
        links[1:] += offsets.repeat(counts) * (links[1:] > 0)
        links[0], ends = counts.sum(), whole.records["last_event"]
        ends += offsets.repeat(list(map(len, parts))) * (ends > 0)
        return whole

    def __len__(self) -> int:
        return len(self.records)

    def begin(self, seed: int, deals: ArrayLike) -> Self:
        """Start each table on its deal. Cards that the setup already holds are kept."""
        numbers = integers(np.broadcast_to(deals, len(self)))
        keys = stream(seed, "chance"), stream(seed, "dice")
        self.game.engine.begin_all(self.records, numbers, *keys)
        return self

    def copy(self, buffer: Array | None = None) -> "Tables":
        return Tables.on_log(self.game, copy_records(self.records, buffer), self.log.copy())

    def take(self, rows: ArrayLike) -> "Tables":
        """Copies of some tables, which share this log."""
        return Tables.on_log(self.game, self.records.take(integers(rows)), self.log)

    def only(self, row: int) -> "Tables":
        """A copy of one table, with a log of its own events alone."""
        single = Tables.on_log(self.game, copy_records(self.records[row : row + 1]), self.log)
        single._compact(0)
        return single

    @property
    def actors(self) -> Array:
        """The seat that is to act at each table, or `NOBODY` where the episode is over."""
        return self.records["actor"]

    @property
    def payoffs(self) -> Array:
        """By table and seat, in the game's own chips or wins."""
        return np.asarray(self.records["payoff"][:, : self.game.seats], self.game.payoff_type)

    def views(self, rows: ArrayLike, seats: ArrayLike = NOBODY) -> Views:
        """What `seats` may know of the tables `rows`; by default the seats that are to act."""
        rows = self._checked(rows)
        viewers = np.empty_like(rows)
        viewers[:] = seats
        if (viewers < NOBODY).any() or (viewers >= self.game.seats).any():
            raise IndexError(f"seats run from 0 to {self.game.seats - 1}")
        if ((viewers == NOBODY) & (self.actors[rows] == NOBODY)).any():
            raise IndexError("the episode is over, so no seat is to act")
        roll_all_dice(self.records)
        return self.due_views(rows, viewers)

    def due_views(self, rows: Array, viewers: Array = _ACTORS) -> Views:
        """`views` without its checks, for rows that `advance` has just given dice."""
        records = empty_records(len(rows), self.records.dtype)
        self.game.engine.view_all(self.records, rows, viewers, records)
        views: Views = self.game.views_type(self.game, records, self.log, rows)
        return views

    def apply(self, rows: ArrayLike, actions: ArrayLike) -> None:
        """Play the nearest legal move to each action."""
        rows = self._checked(rows)
        self.apply_due(rows, integers(np.broadcast_to(actions, len(rows))))

    def apply_due(self, rows: Array, actions: Array) -> None:
        """`apply` without its checks."""
        if 1 < len(self.log) <= self.log["previous"][0] + len(rows):
            self.make_room(len(rows))
        self.game.engine.move_all(self.records, rows, actions, self.log)

    def advance(self, seating: Array, slots: Array, due: Array | None = None) -> Array:
        """Let compiled players play on. Returns, by table, the player now due or `NOBODY`.

        Given an earlier answer as `due`, it brings up to date the entries that are `UNKNOWN`.
        """
        due = np.full(len(self), UNKNOWN, np.int64) if due is None else due
        while not self.game.engine.advance_all(self.records, seating, slots, self.log, due):
            self.make_room(len(self))
        return due

    def events(self, row: int) -> list[Any]:
        """The actions at one table, in order, as the game's own event type."""
        return log_reader(self.log, self.game.cached_event)(self.records["last_event"][row])

    def make_room(self, events: int) -> None:
        """Move to a fresh log without finished episodes. Views keep the old one, unchanged."""
        if self.records["turns"].max(initial=0) > (limit := self.game.engine.max_turns):
            raise InputError(
                f"a player has made more than the limit of {limit:,} decisions in one "
                f"{self.game.episode_word}, as when agents keep raising each other by the minimum. "
                "Use smaller stacks or larger stakes"
            )
        self._compact(events)

    def _compact(self, events: int) -> None:
        live = int(self.records["turns"].sum())
        fresh = np.zeros(max(2 * (live + events), _EVENTS_PER_TABLE * len(self)) + 1, EVENT)
        last_events = self.records["last_event"].copy()
        compact_log(last_events, self.log, fresh)
        self.records["last_event"] = last_events
        self.log = fresh

    def replace_row(self, row: int, single: "Tables") -> None:
        """Put another batch's only table, with its events, in place of one of these."""
        self.records[row] = single.records[0]
        self.records["last_event"][row] = 0
        count = int(single.log["previous"][0])
        if count and len(self.log) > 1:
            if len(self.log) <= self.log["previous"][0] + count:
                self.make_room(count)
            used, events = int(self.log["previous"][0]), single.log[1 : count + 1].copy()
            events["previous"] += used * (events["previous"] > 0)
            self.log[used + 1 : used + count + 1] = events
            self.log["previous"][0] += count
            self.records["last_event"][row] = used + single.records["last_event"][0]

    def _checked(self, rows: ArrayLike) -> Array:
        rows = integers(rows)
        if len(rows) and not 0 <= rows.min() <= rows.max() < len(self):
            raise IndexError(f"rows run from 0 to {len(self) - 1}")
        return rows
