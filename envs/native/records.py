"""Declare a NumPy record as a class, so that kernels have checked types and fields."""

import inspect
from typing import Any, Protocol, TypeVar, overload

import numpy as np

_Item = TypeVar("_Item")


class Row(Protocol[_Item]):
    """A one-dimensional array, in a record or on its own, whose items have a known type."""

    def __len__(self) -> int: ...
    def __getitem__(self, index: Any, /) -> _Item: ...
    def __setitem__(self, index: Any, value: _Item, /) -> None: ...


class Grid(Protocol[_Item]):
    """An array of two dimensions, indexed by row and column, or by row alone."""

    @overload
    def __getitem__(self, index: tuple[Any, Any], /) -> _Item: ...
    @overload
    def __getitem__(self, index: int, /) -> Row[_Item]: ...
    def __setitem__(self, index: tuple[Any, Any], value: _Item, /) -> None: ...


def stored_as(kind: str, *shape: int) -> Any:
    """The NumPy type and shape of a field that is not one 64-bit number or truth value."""
    return np.dtype((kind, shape))


def record_dtype(declared: type) -> np.dtype[Any]:
    """The dtype with the annotated fields of a class, those of its bases first.

    >>> class Pot:
    ...     chips: int
    ...     paid: Row[int] = stored_as("i4", 2)
    >>> record_dtype(Pot).descr
    [('chips', '<i8'), ('paid', '<i4', (2,))]
    """
    bases = map(inspect.get_annotations, reversed(declared.__mro__))
    fields = [
        (name, getattr(declared, name, kind)) for base in bases for name, kind in base.items()
    ]
    return np.dtype(fields, align=True)
