"""The decorators that compile: `kernel` for rules, `entry` for the loops that Python calls.

Neither may allocate: callers pass the output arrays, and `scratch` gives room on the stack. That
spares every call Numba's reference counting. Nothing compiled checks bounds.
"""

import functools
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from envs.native import loader
from envs.native.arguments import kind_of
from envs.native.cache import cached, code_name, hash_with_imports
from envs.native.deferred import DeferredModule, mark

Array: TypeAlias = NDArray[Any]
Record: TypeAlias = Any
"""One element of a structured array, whose fields compiled code reads as attributes."""

_Function = TypeVar("_Function", bound=Callable[..., Any])
_wrappers = DeferredModule("envs.native.backend.wrappers")
_lock = threading.RLock()


def kernel(function: _Function) -> _Function:
    """Make a function callable from compiled code, where it is inlined."""
    _hash_sources(function)
    return mark("kernel", function)


def entry(function: _Function) -> _Function:
    """Compile a function that Python calls, on first use, and keep the result on disk.

    It takes arrays, records, numbers and tuples of those, by position. Compiled code may call it
    too, and need not inline it. If it calls itself, it must return nothing.
    """
    _hash_sources(function)
    latest: Callable[..., Any]
    """The code for the latest kinds of argument. It passes other kinds on to the code before it."""

    def specialise(*arguments: Any) -> Any:
        nonlocal latest
        kinds = tuple(map(kind_of, arguments))
        name = code_name(function, "entry", kinds)
        with _lock:
            code = cached(name, lambda: _wrappers.compile_entry(function, kinds, name))
            latest = found = loader.load_entry(name, code, kinds, otherwise=latest)
        return found(*arguments)

    latest = specialise

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        return latest(*arguments)

    return cast(_Function, mark("entry", call))


def compile_callback(
    function: Callable[..., int], table: np.dtype[Any], item: np.dtype[Any]
) -> int:
    """Compile `function(table, pointer to items, count)`. Returns its address, for `call_at`."""
    name = code_name(function, "callback", table, item)
    with _lock:
        code = cached(name, lambda: _wrappers.compile_callback(function, table, item, name))
        return loader.load(name, code)


def _hash_sources(function: Any) -> None:
    """Done on import, so that an edit made while this process runs cannot label the old code."""
    hash_with_imports(Path(function.__code__.co_filename))
