"""The type of a vector of float32, with its arithmetic."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types


class Floats(types.Type):  # type: ignore[misc]
    def __init__(self, lanes: int) -> None:
        self.lanes = lanes
        super().__init__(f"{lanes} floats")


@extending.register_model(Floats)
class _Model(extending.models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Floats) -> None:
        super().__init__(manager, kind, register(kind.lanes))


def register(lanes: int) -> Any:
    """Its type in LLVM."""
    return ir.VectorType(ir.FloatType(), lanes)


def shuffle(builder: Any, first: Any, second: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(ir.IntType(32), len(picks))(picks))


def as_vector(context: Any, builder: Any, value: Any, kind: Any, lanes: int) -> Any:
    """A vector as it is, or a number in every lane."""
    if isinstance(kind, Floats):
        return value
    number = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(register(lanes)(None), number, ir.IntType(32)(0))
    return shuffle(builder, first, first, [0] * lanes)


def by_lane(emit: Callable[..., Any]) -> Callable[..., Any]:
    """The code for a call, where `emit(builder, *vectors)` gets each argument as a vector."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs, lanes = zip(values, signature.args, strict=True), signature.return_type.lanes
        return emit(builder, *(as_vector(context, builder, *pair, lanes) for pair in pairs))

    return lower


def _result(left: Any, right: Any) -> Floats | None:
    vectors = {each for each in (left, right) if not isinstance(each, types.Number)}
    return vector if len(vectors) == 1 and isinstance(vector := vectors.pop(), Floats) else None


def _define(instruction: str, *operations: Any) -> None:
    for operation in operations:
        extending.type_callable(operation)(lambda _: _result)
        for pair in ((Floats, Floats), (Floats, types.Number), (types.Number, Floats)):
            extending.lower_builtin(operation, *pair)(by_lane(getattr(ir.IRBuilder, instruction)))


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub, operator.isub)
_define("fmul", operator.mul, operator.imul)
_define("fdiv", operator.truediv)
