"""Arithmetic on several numbers at once, in compiled code only. The backend has the operators.

The order of every sum is written out, so results do not depend on the width of the processor's
registers. Only `multiply_add` may round differently from one processor to another.
"""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from envs.native.compiler import Array, kernel
from envs.native.deferred import cgutils, ir, types, vector_type
from envs.native.intrinsics import CACHE_LINE, intrinsic

LANES = 64
"""The width unless another is given: enough independent sums to keep the multipliers busy."""
Vector: TypeAlias = Any


def aligned_zeros(shape: int | tuple[int, ...], dtype: Any) -> Array:
    """An array that starts on a cache line, from which vectors load faster."""
    count = int(np.prod(shape))
    room = np.zeros(count * np.dtype(dtype).itemsize + CACHE_LINE, np.uint8)
    return np.frombuffer(room.data, dtype, count, -room.ctypes.data % CACHE_LINE).reshape(shape)


def _vector_of(item: Any, width: Any) -> Any:
    """The width is a constant, or that of another vector. None until Numba offers it so."""
    width = getattr(width, "width", width)
    lanes = width if isinstance(width, int) else getattr(width, "literal_value", None)
    return vector_type.VectorType(item, lanes) if lanes else None


def _address(context: Any, builder: Any, signature: Any, values: Any, kind: Any) -> Any:
    """Of the vector at item `values[1]` of the array `values[0]`."""
    assert signature.args[0].layout == "C"
    array = context.make_array(signature.args[0])(context, builder, values[0])
    at = context.cast(builder, values[1], signature.args[1], types.intp)
    if context.enable_boundscheck:
        for index in (at, builder.add(at, at.type(kind.width - 1))):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    return builder.bitcast(builder.gep(array.data, [at]), context.get_value_type(kind).as_pointer())


@intrinsic
def load(typing: Any, array: Any, at: Any, width: Any = LANES) -> Any:
    """The vector that starts at item `at` of a contiguous array of any shape."""
    kind = _vector_of(array.dtype, width)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, values, signature.return_type)
        return builder.load(address, align=1)

    return kind and (kind(array, at, _argument(width)), emit)


def _argument(width: Any) -> Any:
    return types.Omitted(width) if isinstance(width, int) else width


@intrinsic
def store(typing: Any, array: Any, at: Any, vector: Any) -> Any:
    kind = vector_type.VectorType(array.dtype, getattr(vector, "width", LANES))

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = vector_type.convert(context, builder, values[2], signature.args[2], kind)
        builder.store(lanes, _address(context, builder, signature, values, kind), align=1)
        return context.get_dummy_value()

    return types.none(array, at, vector), emit


def _convert_first(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return vector_type.convert(
        context, builder, values[0], signature.args[0], signature.return_type
    )


@intrinsic
def filled(typing: Any, number: Any, width: Any = LANES) -> Any:
    """32-bit floats."""
    kind = _vector_of(types.float32, width)
    return kind and (kind(number, _argument(width)), _convert_first)


@intrinsic
def with_lanes(typing: Any, value: Any, dtype: Any) -> Any:
    """A vector of integers, with lanes of another size. A single integer stays as it is."""
    if isinstance(value, vector_type.VectorType):
        return vector_type.VectorType(dtype.dtype, value.width)(value, dtype), _convert_first
    return types.int64(types.int64, dtype), lambda context, builder, signature, values: values[0]


@intrinsic
def where(typing: Any, condition: Any, then: Any, otherwise: Any) -> Any:
    """As NumPy's, for a vector and a number or another vector; or for two single integers."""
    kind = vector_type.common_type(then, otherwise)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        choices = values[1:]
        if kind:
            pairs = zip(choices, signature.args[1:], strict=True)
            choices = [vector_type.convert(context, builder, *pair, kind) for pair in pairs]
        return builder.select(values[0], *choices)

    if kind:
        return kind(condition, then, otherwise), emit
    return types.int64(types.boolean, types.int64, types.int64), emit


def _by_lane(emit: Callable[..., Any], *kinds: Any) -> Any:
    kind = vector_type.common_type(*kinds)
    return kind and (kind(*kinds), vector_type.by_lane(emit))


@intrinsic
def multiply_add(typing: Any, first: Any, second: Any, third: Any) -> Any:
    """`first * second + third`, in one instruction where the processor has it."""
    return _by_lane(vector_type.call_llvm("fmuladd"), first, second, third)


@intrinsic
def square_root(typing: Any, vector: Any) -> Any:
    return _by_lane(vector_type.call_llvm("sqrt"), vector)


@kernel
def maximum(first: Vector, second: Vector) -> Vector:
    return where(first > second, first, second)


@intrinsic
def total(typing: Any, vector: Any) -> Any:
    """The sum of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sums, add = values[0], builder.fadd if vector_type.holds_floats(vector) else builder.add
        while half := sums.type.count // 2:
            sums = add(
                *(
                    vector_type.pick_lanes(builder, sums, sums, range(at, at + half))
                    for at in (0, half)
                )
            )
        return builder.extract_element(sums, cgutils.int32_t(0))

    return vector.item(vector), emit


_INTERLEAVINGS = (
    (1, (0, 8, 2, 10, 4, 12, 6, 14)),
    (2, (0, 1, 8, 9, 4, 5, 12, 13)),
    (4, (0, 1, 2, 3, 8, 9, 10, 11)),
)
"""A transposition swaps blocks of 1, 2 and 4 lanes between rows that are as far apart."""


@intrinsic
def transpose(typing: Any, array: Any, at: Any) -> Any:
    """In place, the 8 rows of 8 items that start at item `at`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        starts = [builder.add(values[1], values[1].type(8 * row)) for row in range(8)]
        kind = vector_type.VectorType(array.dtype, 8)
        places = [_address(context, builder, signature, (values[0], at), kind) for at in starts]
        rows = [builder.load(place, align=1) for place in places]
        for step, picks in _INTERLEAVINGS:
            for upper in (index for index in range(8) if not index & step):
                pair = rows[upper], rows[upper + step]
                rows[upper] = vector_type.pick_lanes(builder, *pair, picks)
                rows[upper + step] = vector_type.pick_lanes(
                    builder, *pair, [pick + step for pick in picks]
                )
        for place, row in zip(places, rows, strict=True):
            builder.store(row, place, align=1)
        return context.get_dummy_value()

    return types.none(array, at), emit


@intrinsic
def _floor(typing: Any, vector: Any) -> Any:
    return _by_lane(vector_type.call_llvm("floor"), vector)


@intrinsic
def _two_to_the(typing: Any, whole: Any) -> Any:
    def emit(builder: Any, lanes: Any) -> Any:
        integers = ir.VectorType(cgutils.int32_t, whole.width)
        exponents = builder.add(builder.fptosi(lanes, integers), integers([127] * whole.width))
        return builder.bitcast(builder.shl(exponents, integers([23] * whole.width)), lanes.type)

    return _by_lane(emit, whole)


_LOG_2 = math.log(2)


@kernel
def exp(vector: Vector) -> Vector:
    """To five digits, from -80 to 80."""
    whole = _floor(multiply_add(vector, 1 / _LOG_2, 0.5))
    rest = multiply_add(whole, -_LOG_2, vector)
    series = multiply_add(multiply_add(rest, 1 / 120, 1 / 24), rest, 1 / 6)
    series = multiply_add(multiply_add(multiply_add(series, rest, 0.5), rest, 1.0), rest, 1.0)
    return series * _two_to_the(whole)
