"""Eight float32 numbers in one register, for kernels that work on many rows of a matrix at once.

`Lanes` take `+`, `-`, `*` and `/`. Each lane is rounded as a single float32 would be, and nothing
is reordered or fused, so the results are the same on every processor. Unlike the long vectors of
`vectors.py`, a square of them fits in the registers, and so is quick to transpose.
"""

import math
from typing import Any, TypeAlias

import numpy as np

from envs.native.compiler import Array
from envs.native.deferred import cgutils, floats, types
from envs.native.intrinsics import intrinsic
from envs.native.vectors import aligned_zeros

LANES = 8
Lanes: TypeAlias = Any

_INTERLEAVINGS = (
    (1, (0, 8, 2, 10, 4, 12, 6, 14)),
    (2, (0, 1, 8, 9, 4, 5, 12, 13)),
    (4, (0, 1, 2, 3, 8, 9, 10, 11)),
)
"""A transposition swaps blocks of 1, 2 and 4 lanes between rows that are as far apart."""


def aligned_floats(*shape: int) -> Array:
    """Zeros that start on a cache line, so that no load of `Lanes` spans two."""
    return aligned_zeros(math.prod(shape), np.float32).reshape(shape)


def _lanes() -> Any:
    return floats.Floats(LANES)


def _matrix() -> Any:
    return types.Array(types.float32, 2, "C")


def _address(context: Any, builder: Any, matrix: Any, row: Any, column: Any) -> Any:
    array = context.make_array(_matrix())(context, builder, matrix)
    rows, columns = cgutils.unpack_tuple(builder, array.shape)
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, row, rows)
        cgutils.do_boundscheck(context, builder, builder.add(column, row.type(LANES - 1)), columns)
    offset = builder.add(builder.mul(row, columns), column)
    return builder.bitcast(builder.gep(array.data, [offset]), floats.register(LANES).as_pointer())


@intrinsic
def load(typing: Any, matrix: Any, row: Any, column: Any) -> Any:
    """`matrix[row, column : column + LANES]`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, *arguments), align=4)

    return _lanes()(_matrix(), types.int64, types.int64), emit


@intrinsic
def store(typing: Any, matrix: Any, row: Any, column: Any, lanes: Any) -> Any:
    """`matrix[row, column : column + LANES] = lanes`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[3], _address(context, builder, *arguments[:3]), align=4)

    return types.void(_matrix(), types.int64, types.int64, _lanes()), emit


@intrinsic
def splat(typing: Any, number: Any) -> Any:
    """The same number in every lane."""

    return _lanes()(types.float32), floats.by_lane(lambda builder, lanes: lanes)


@intrinsic
def where_above(typing: Any, lanes: Any, limit: Any, then: Any, otherwise: Any) -> Any:
    """`np.where(lanes > limit, then, otherwise)`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments[:2]), *arguments[2:])

    return _lanes()(_lanes(), _lanes(), _lanes(), _lanes()), emit


@intrinsic
def transpose(typing: Any, matrix: Any, row: Any) -> Any:
    """Transpose, in place, the square of `LANES` rows that starts at `matrix[row, 0]`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, first = arguments
        places = [
            _address(context, builder, array, builder.add(first, first.type(index)), first.type(0))
            for index in range(LANES)
        ]
        rows = [builder.load(place, align=4) for place in places]
        for step, picks in _INTERLEAVINGS:
            for upper in (index for index in range(LANES) if not index & step):
                pair = rows[upper], rows[upper + step]
                rows[upper] = floats.shuffle(builder, *pair, list(picks))
                rows[upper + step] = floats.shuffle(builder, *pair, [pick + step for pick in picks])
        for place, lanes in zip(places, rows, strict=True):
            builder.store(lanes, place, align=4)

    return types.void(_matrix(), types.int64), emit
