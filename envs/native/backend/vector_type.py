"""A type of compiled code that holds several numbers, with operators that work lane by lane.

A number beside a vector stands for a vector full of it. Integers are signed, and wrap around.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

INDEX = ir.IntType(32)


class VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, item: Any, width: int) -> None:
        super().__init__(f"vector({item}, {width})")
        self.item, self.width = item, width


@extending.register_model(VectorType)
class _Model(extending.models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, models: Any, kind: VectorType) -> None:
        item = models.lookup(kind.item).get_value_type()
        super().__init__(models, kind, ir.VectorType(item, kind.width))


def holds_floats(kind: VectorType) -> bool:
    return isinstance(kind.item, types.Float)


def common_type(*kinds: Any) -> VectorType | None:
    """The first vector of floats among them, or else the first vector."""
    vectors = [kind for kind in kinds if isinstance(kind, VectorType)]
    return max(vectors, key=holds_floats, default=None)


def pick_lanes(builder: Any, first: Any, second: Any, lanes: Sequence[int]) -> Any:
    """The lanes of `second` are numbered on from those of `first`."""
    return builder.shuffle_vector(first, second, ir.VectorType(INDEX, len(lanes))(list(lanes)))


def convert(context: Any, builder: Any, value: Any, kind: Any, wanted: VectorType) -> Any:
    """From a number, or from a vector of that type or of integers."""
    lanes = context.get_value_type(wanted)
    if not isinstance(kind, VectorType):
        number = context.cast(builder, value, kind, wanted.item)
        first = builder.insert_element(lanes(None), number, INDEX(0))
        return pick_lanes(builder, first, first, [0] * wanted.width)
    if holds_floats(wanted):
        return value if kind == wanted else builder.sitofp(value, lanes)
    resize = builder.trunc if lanes.element.width < value.type.element.width else builder.sext
    return resize(value, lanes)


def by_lane(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Lower a call with `emit(builder, *vectors)`, its arguments brought to their common type."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        wanted, pairs = common_type(*signature.args), zip(values, signature.args, strict=True)
        assert wanted
        return emit(builder, *(convert(context, builder, *pair, wanted) for pair in pairs))

    return lower


def call_llvm(name: str) -> Callable[..., Any]:
    """What emits one of LLVM's intrinsics, whose arguments and result are vectors of one type."""

    def emit(builder: Any, *vectors: Any) -> Any:
        lanes = vectors[0].type
        shape = ir.FunctionType(lanes, [lanes] * len(vectors))
        full_name = f"llvm.{name}.v{lanes.count}{lanes.element.intrinsic_name}"
        return builder.call(
            cgutils.get_or_insert_function(builder.module, shape, full_name), vectors
        )

    return emit


def _define(operation: Any, emit: Callable[..., Any], result: Any = None) -> None:
    def type_of(left: Any, right: Any) -> VectorType | None:
        common = common_type(left, right)
        return VectorType(result, common.width) if common and result else common

    extending.type_callable(operation)(lambda context: type_of)
    for kinds in ((VectorType, VectorType), (VectorType, types.Number), (types.Number, VectorType)):
        extending.lower_builtin(operation, *kinds)(by_lane(emit))


def _define_arithmetic(name: str, for_integers: str, for_floats: str = "") -> None:
    def emit(builder: Any, left: Any, right: Any) -> Any:
        is_whole = isinstance(left.type.element, ir.IntType)
        return getattr(builder, for_integers if is_whole else for_floats)(left, right)

    for operation in (f"__{name}__", f"__i{name}__"):
        _define(getattr(operator, operation), emit)


def _define_comparison(operation: Any, symbol: str) -> None:
    def emit(builder: Any, left: Any, right: Any) -> Any:
        is_whole = isinstance(left.type.element, ir.IntType)
        return (builder.icmp_signed if is_whole else builder.fcmp_ordered)(symbol, left, right)

    _define(operation, emit, types.boolean)


_define_arithmetic("add", "add", "fadd")
_define_arithmetic("sub", "sub", "fsub")
_define_arithmetic("mul", "mul", "fmul")
_define_arithmetic("truediv", "", "fdiv")
_define_arithmetic("and", "and_")
_define_arithmetic("or", "or_")
_define_arithmetic("xor", "xor")
_define_arithmetic("lshift", "shl")
_define_arithmetic("rshift", "ashr")
_define_comparison(operator.gt, ">")
_define_comparison(operator.eq, "==")
_define_comparison(operator.ne, "!=")
