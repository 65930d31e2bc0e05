"""Arithmetic on `LANES` 32-bit floats at once, in compiled code only.

The order of every sum is written out, so results do not depend on the width of the processor's
registers. `+`, `-`, `*` and `/` work lane by lane, and a number stands for a vector full of it.
"""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from envs.native.compiler import Array, kernel
from envs.native.deferred import cgutils, floats, ir, types
from envs.native.intrinsics import intrinsic

LANES = 64
"""Enough independent sums to keep a processor's multipliers busy."""
Vector: TypeAlias = Any

_CACHE_LINE = 64


def aligned_zeros(count: int, dtype: Any) -> Array:
    """An array that starts on a cache line, from which vectors load faster."""
    size = count * np.dtype(dtype).itemsize
    room = np.zeros(size + _CACHE_LINE, np.uint8)
    return np.frombuffer(room.data, dtype, count, -room.ctypes.data % _CACHE_LINE)


def _vector() -> Any:
    return floats.Floats(LANES)


def _by_lane(emit: Callable[..., Any], *kinds: Any) -> Any:
    return _vector()(*kinds), floats.by_lane(emit)


def _call(builder: Any, name: str, *vectors: Any) -> Any:
    shape = ir.FunctionType(vectors[0].type, [each.type for each in vectors])
    function = cgutils.get_or_insert_function(builder.module, shape, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, vectors)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    at = context.cast(builder, values[1], signature.args[1], types.intp)
    if context.enable_boundscheck:
        for index in (at, builder.add(at, at.type(LANES - 1))):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    lanes = ir.VectorType(context.get_data_type(signature.args[0].dtype), LANES)
    return builder.bitcast(builder.gep(array.data, [at]), lanes.as_pointer())


def _holds(array: Any, *kinds: Any) -> bool:
    return array.dtype in kinds and array.layout == "C"


@intrinsic
def load(typing: Any, array: Any, at: Any) -> Any:
    """The vector that starts at item `at` of any contiguous array of float32 or int16."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = builder.load(_address(context, builder, signature, values), align=2)
        return (
            lanes if array.dtype == types.float32 else builder.sitofp(lanes, floats.register(LANES))
        )

    return (_vector()(array, at), emit) if _holds(array, types.float32, types.int16) else None


@intrinsic
def store(typing: Any, array: Any, at: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = floats.as_vector(context, builder, values[2], signature.args[2], LANES)
        builder.store(lanes, _address(context, builder, signature, values), align=4)
        return context.get_dummy_value()

    return (types.none(array, at, vector), emit) if _holds(array, types.float32) else None


@intrinsic
def prefetch(typing: Any, array: Any, at: Any) -> Any:
    """Start to fetch the vector that `load` will soon want."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = builder.bitcast(_address(context, builder, signature, values), cgutils.voidptr_t)
        shape = ir.FunctionType(
            ir.VoidType(), [first.type, cgutils.int32_t, cgutils.int32_t, cgutils.int32_t]
        )
        fetch = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        for offset in range(0, LANES * array.dtype.bitwidth // 8, _CACHE_LINE):
            line = builder.gep(first, [cgutils.int32_t(offset)])
            builder.call(
                fetch, [line, cgutils.int32_t(0), cgutils.int32_t(3), cgutils.int32_t(1)]
            )  # read, keep, data
        return context.get_dummy_value()

    return types.none(array, at), emit


@intrinsic
def filled(typing: Any, number: Any) -> Any:
    return _by_lane(lambda builder, vector: vector, number)


@intrinsic
def multiply_add(typing: Any, first: Any, second: Any, third: Any) -> Any:
    """`first * second + third`, in one instruction where the processor has it."""
    return _by_lane(lambda builder, *all: _call(builder, "fmuladd", *all), first, second, third)


@intrinsic
def square_root(typing: Any, vector: Any) -> Any:
    return _by_lane(lambda builder, lanes: _call(builder, "sqrt", lanes), vector)


@intrinsic
def maximum(typing: Any, first: Any, second: Any) -> Any:
    def emit(builder: Any, one: Any, other: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", one, other), one, other)

    return _by_lane(emit, first, second)


@intrinsic
def total(typing: Any, vector: Any) -> Any:
    """The sum of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sums = values[0]
        while half := sums.type.count // 2:
            halves = (
                floats.shuffle(builder, sums, sums, [*range(at, at + half)]) for at in (0, half)
            )
            sums = builder.fadd(*halves)
        return builder.extract_element(sums, cgutils.int32_t(0))

    return types.float32(vector), emit


@intrinsic
def _floor(typing: Any, vector: Any) -> Any:
    return _by_lane(lambda builder, lanes: _call(builder, "floor", lanes), vector)


@intrinsic
def _two_to_the(typing: Any, whole: Any) -> Any:
    def emit(builder: Any, lanes: Any) -> Any:
        integers = ir.VectorType(cgutils.int32_t, LANES)
        exponents = builder.add(builder.fptosi(lanes, integers), integers([127] * LANES))
        return builder.bitcast(
            builder.shl(exponents, integers([23] * LANES)), floats.register(LANES)
        )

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
