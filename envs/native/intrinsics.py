"""Machine operations that Numba does not offer. They work in compiled code only."""

from collections.abc import Callable
from typing import Any

from envs.native.deferred import DeferredModule, cgutils, ir, mark, types, vector_type

_arrays = DeferredModule("numba.np.arrayobj")

CACHE_LINE = 64


def intrinsic(definition: Callable[..., Any]) -> Callable[..., Any]:
    """Numba calls `definition` with a typing context and the types of the arguments."""
    return mark("intrinsic", definition)


def on_integer(definition: Callable[..., Any]) -> Callable[[int], int]:
    return intrinsic(definition)


@on_integer
def count_bits(typing: Any, bits: Any) -> Any:
    """How many bits are set, in an integer or in each lane of a vector."""
    if isinstance(bits, vector_type.VectorType):
        return bits(bits), vector_type.by_lane(vector_type.call_llvm("ctpop"))

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), emit


@on_integer
def bit_length(typing: Any, bits: Any) -> Any:
    """As `int.bit_length`, for a number that is not negative."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        zeros = builder.ctlz(arguments[0], cgutils.false_bit)
        return builder.sub(zeros.type(64), zeros)

    return types.int64(types.int64), emit


@on_integer
def lowest_bit(typing: Any, bits: Any) -> Any:
    """The index of the lowest bit that is set."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.int64(types.int64), emit


def _as_array(context: Any, builder: Any, array_type: Any, first: Any, count: Any) -> Any:
    item = context.get_data_type(array_type.dtype)
    size = context.get_constant(types.intp, context.get_abi_sizeof(item))
    array = context.make_array(array_type)(context, builder)
    start = builder.bitcast(first, item.as_pointer())
    _arrays.populate_array(array, start, [count], [size], size, None)
    return array._getvalue()


@intrinsic
def scratch(typing: Any, length: Any, dtype: Any) -> Any:
    """An array of constant length on the stack: not zeroed, and gone when the caller returns."""
    if not isinstance(length, types.IntegerLiteral):
        return None
    array_type = types.Array(dtype.dtype, 1, "C")

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        item, count = context.get_data_type(dtype.dtype), length.literal_value
        with builder.goto_entry_block():  # Numba's `alloca_once` would zero it at every call
            room = builder.alloca(ir.ArrayType(item, count))
        if context.enable_boundscheck:  # so that a read before any write shows
            cgutils.memset(builder, room, cgutils.intp_t(count * context.get_abi_sizeof(item)), 85)
        return _as_array(context, builder, array_type, room, cgutils.intp_t(count))

    return array_type(length, dtype), emit


@intrinsic
def prefetch(typing: Any, array: Any, at: Any, count: Any) -> Any:
    """Start to fetch a constant number of items of a contiguous array. They need not exist."""
    if not isinstance(count, types.IntegerLiteral):
        return None

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        items = context.make_array(array)(context, builder, arguments[0]).data
        first = builder.bitcast(builder.gep(items, [arguments[1]]), cgutils.voidptr_t)
        flags = [cgutils.int32_t(flag) for flag in (0, 3, 1)]  # to read, to keep, and data
        shape = ir.FunctionType(ir.VoidType(), [first.type, *(flag.type for flag in flags)])
        fetch = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        size = context.get_abi_sizeof(context.get_data_type(array.dtype))
        for offset in range(0, count.literal_value * size, CACHE_LINE):
            builder.call(fetch, [builder.gep(first, [cgutils.intp_t(offset)]), *flags])
        return context.get_dummy_value()

    return types.none(array, types.int64, count), emit


@intrinsic
def array_at(typing: Any, first: Any, count: Any) -> Any:
    """The array behind a typed pointer."""
    array_type = types.Array(first.dtype, 1, "C")

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _as_array(context, builder, array_type, *arguments)

    return array_type(first, types.int64), emit


@intrinsic
def same_array_at(typing: Any, like: Any, address: Any) -> Any:
    """The array at `address`, which has the type and the length of `like`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        count = context.make_array(like)(context, builder, arguments[0]).nitems
        first = builder.inttoptr(arguments[1], cgutils.voidptr_t)
        return _as_array(context, builder, like, first, count)

    return like(like, types.int64), emit


@intrinsic
def call_at(typing: Any, address: Any, table: Any, items: Any, count: Any) -> Any:
    """Call what `compile_callback` made. `items` is the address of an array."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        target, record, first, length = arguments
        first = builder.inttoptr(first, cgutils.voidptr_t)
        shape = ir.FunctionType(length.type, [record.type, first.type, length.type])
        return builder.call(builder.inttoptr(target, shape.as_pointer()), [record, first, length])

    return types.int64(types.int64, table, types.int64, types.int64), emit
