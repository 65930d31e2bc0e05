"""The kinds of argument that an entry takes. It is compiled once for each list of them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

CONTIGUOUS, WRITEABLE = 0x1, 0x400
"""Among the flags of a NumPy array."""


class Kind(NamedTuple):
    type: type
    dtype: np.dtype[Any] | None = None
    """Of an array or a record."""
    dimensions: int = 0
    flags: int = 0
    items: tuple["Kind", ...] = ()
    """Of a tuple."""

    def objects(self) -> Iterator[Any]:
        """What compiled code compares an argument's type and dtype with, in the order it does."""
        yield self.type
        if self.dtype is not None:
            yield self.dtype
        for item in self.items:
            yield from item.objects()


def kind_of(value: Any) -> Kind:
    if isinstance(value, np.ndarray):
        flags = value.flags.num & (CONTIGUOUS | WRITEABLE)
        return Kind(type(value), value.dtype, value.ndim, flags)
    if isinstance(value, np.void):
        return Kind(type(value), value.dtype)
    if isinstance(value, tuple):
        return Kind(type(value), items=tuple(map(kind_of, value)))
    if isinstance(value, int | float | np.number | np.bool_):
        return Kind(type(value))
    raise TypeError(f"compiled code takes no {type(value).__name__}")
