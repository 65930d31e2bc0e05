"""Put off the import of Numba, which a process that finds its code in the cache never needs."""

import importlib
from collections.abc import Callable
from typing import Any, Literal, TypeAlias, TypeVar

Role: TypeAlias = Literal["kernel", "entry", "intrinsic"]
_Function = TypeVar("_Function", bound=Callable[..., Any])

unregistered: list[tuple[Role, Callable[..., Any]]] = []
"""Functions that compiled code may call, of which Numba is yet to be told."""


def mark(role: Role, function: _Function) -> _Function:
    unregistered.append((role, function))
    return function


class DeferredModule:
    """Stands for a module, which is imported when one of its members is first used."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, member: str) -> Any:
        return getattr(importlib.import_module(self._name), member)


ir = DeferredModule("llvmlite.ir")
types = DeferredModule("numba.core.types")
cgutils = DeferredModule("numba.core.cgutils")
vector_type = DeferredModule("envs.native.backend.vector_type")
