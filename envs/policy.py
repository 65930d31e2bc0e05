"""A strategy in machine code, which the engine calls without returning to Python."""

import functools
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from envs.native.compiler import Array, Record, compile_callback, entry, kernel, named
from envs.native.intrinsics import array_at, call_at
from envs.views import Views


@dataclass(frozen=True, eq=False)
class Policy:
    """A kernel `decide(table, items)` that returns the actor's action, with its `items`.

    The engine hands the kernel the real table, and `act` hands it a view. It must answer both
    alike, which is to say that it reads nothing hidden; the agents' tests hold it to that.
    """

    decide: Callable[[Record, Array], int]
    items: Array
    """The strategy's numbers, as a contiguous array of one dimension."""
    blind: bool = False
    """Whether it never looks at its own cards, which lets the scoring average them out."""

    def slot(self, table: np.dtype[Any]) -> tuple[int, int, int]:
        """How compiled code calls it. The addresses last as long as this policy does."""
        address = _compile(self.decide, table, self.items.dtype).address
        return address, self.items.ctypes.data, len(self.items)

    def act(self, views: Views) -> Array:
        actions = np.empty(len(views), np.int64)
        _decide_all(views.records, *self.slot(views.records.dtype), actions)
        return actions


def constant_policy(action: int) -> Policy:
    return Policy(_first_item, np.array([action], np.int64), blind=True)


@kernel
def _first_item(table: Record, items: Array) -> Any:
    return items[0]


@functools.cache
def _compile(decide: Any, table: np.dtype[Any], item: np.dtype[Any]) -> Any:
    @named(f"{decide.__name__}_{zlib.crc32(repr((decide.__module__, table, item)).encode()):x}")
    def callback(record: Record, first: Any, count: int) -> Any:
        return decide(record, array_at(first, count))

    return compile_callback(callback, table, item)


@entry
def _decide_all(views: Array, address: int, items: int, count: int, actions: Array) -> None:
    for row in range(len(views)):
        actions[row] = call_at(address, views[row], items, count)
