"""The decorators that compile: `kernel` for rules, `entry` for the loops that Python calls.

Neither may allocate: callers pass the output arrays, and `scratch` gives room on the stack. That
spares every call Numba's reference counting. Nothing compiled checks bounds.
"""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numba.core.ccallback import CFunc
from numba.extending import register_jitable
from numpy.typing import NDArray

from envs.native.cache import KernelCache

Array: TypeAlias = NDArray[Any]
Record: TypeAlias = Any
"""One element of a structured array, whose fields compiled code reads as attributes."""

_Function = TypeVar("_Function", bound=Callable[..., Any])
_OPTIONS = {"_nrt": False, "error_model": "numpy"}


class NoCompilerError(RuntimeError):
    pass


def kernel(function: _Function) -> _Function:
    """Make a function callable from compiled code, where it is inlined."""
    return cast(_Function, register_jitable(forceinline=True, **_OPTIONS)(function))


def entry(function: _Function) -> _Function:
    """Compile a function that Python calls, on first use, and keep the result on disk."""
    if numba.config.DISABLE_JIT:
        return cast(_Function, _refuse_to_interpret)
    dispatcher = numba.njit(no_cfunc_wrapper=True, **_OPTIONS)(function)
    dispatcher._cache = KernelCache(function)
    return cast(_Function, dispatcher)


def named(name: str) -> Callable[[_Function], _Function]:
    """Name a closure. Machine code is found by name, so two closures must not share one."""

    def rename(function: _Function) -> _Function:
        function.__qualname__ = f"{name}_{function.__name__}"
        return function

    return rename


def compile_callback(
    function: Callable[..., int], table: np.dtype[Any], item: np.dtype[Any]
) -> Any:
    """Compile `function(table, pointer to items, count)` for `call_at`, which takes `.address`."""
    if numba.config.DISABLE_JIT:
        _refuse_to_interpret()
    pointer = numba.types.CPointer(numba.from_dtype(item))
    arguments = (numba.from_dtype(table), pointer, numba.int64)
    callback: Any = CFunc(function, (arguments, numba.int64), locals={}, options=dict(_OPTIONS))
    callback._cache = KernelCache(function)
    callback.compile()
    return callback


def _refuse_to_interpret(*_: Any) -> None:
    raise NoCompilerError("NUMBA_DISABLE_JIT is set, but Gelt's games only run compiled. Unset it")
