"""Copy a built bot, so that each table has an instance of its own."""

import copy
import functools
import pickle
from collections.abc import Iterable
from types import CellType, FunctionType
from typing import Any, cast

import cloudpickle

_MOST_INSTANCES = 1024
_COPY_BUDGET_BYTES = 2**18
_CONSTANTS = {bool, int, float, str, bytes, type(None)}
_COPY_HOOKS = ("new", "deepcopy", "reduce", "reduce_ex", "getstate", "setstate")


def affordable_copies(bot: Any) -> int:
    """Judged by size and not by a clock, so that a run is batched the same way each time."""
    arrays: list[pickle.PickleBuffer] = []
    try:
        state = cloudpickle.dumps(bot.__getstate__(), 5, buffer_callback=arrays.append)
    except (Exception, SystemExit):
        return 0
    size = len(state) + sum(memoryview(array).nbytes for array in arrays) // 64
    return 1 << min(max(_COPY_BUDGET_BYTES // size, 1), _MOST_INSTANCES).bit_length() - 1


def closures_over(bot: Any, objects: Iterable[Any]) -> list[FunctionType]:
    """Functions such as `lambda: self.hands`, which `copy.deepcopy` would leave to the original."""
    functions = (each for each in objects if type(each) is FunctionType)
    return [each for each in functions if any(_holds(cell, bot) for cell in each.__closure__ or ())]


def deep_copy(bot: Any, closures: Iterable[FunctionType]) -> tuple[Any, Iterable[Any]]:
    """A copy, to which its `closures` then refer, and all the objects that were made for it."""
    kind = cast(type, type(bot))
    if _copies_by_attributes(kind) and _CONSTANTS.issuperset(map(type, vars(bot).values())):
        twin: Any = object.__new__(kind)  # as most simple bots are, and ten times quicker
        vars(twin).update(vars(bot))
        return twin, ()
    cell = CellType()
    copies: dict[int, Any] = {id(each): _rebound(each, bot, cell) for each in closures}
    cell.cell_contents = copy.deepcopy(bot, copies)
    return cell.cell_contents, copies.values()


@functools.lru_cache(maxsize=64)
def _copies_by_attributes(kind: type) -> bool:
    """Whether `copy.deepcopy` would only copy an instance's `__dict__`."""
    names = (f"__{hook}__" for hook in _COPY_HOOKS)
    has_hooks = any(getattr(kind, name, None) is not getattr(object, name, None) for name in names)
    has_slots = any(vars(each).get("__slots__") for each in kind.__mro__)
    return bool(kind.__dictoffset__) and not has_hooks and not has_slots


def _holds(cell: CellType, bot: Any) -> bool:
    try:
        return cell.cell_contents is bot
    except ValueError:  # a variable that is not yet set
        return False


def _rebound(function: Any, original: Any, cell: CellType) -> FunctionType:
    """A copy of a closure, with `cell` wherever it refers to the original."""
    cells = tuple(cell if _holds(each, original) else each for each in function.__closure__)
    made = FunctionType(function.__code__, function.__globals__, None, function.__defaults__, cells)
    made.__kwdefaults__ = function.__kwdefaults__
    vars(made).update(vars(function))
    return made
