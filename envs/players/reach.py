"""The objects that a bot's code can reach: on itself, its class, its module and its closures.

Whatever its copies can still change there is shared between them, and could show one rotation
the cards of another. Libraries' own objects, such as loggers, are not looked into, except
for the generators of Gymnasium's spaces and SciPy's distributions.
"""

import array
import contextlib
import functools
import itertools
import sys
import sysconfig
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import (
    BuiltinMethodType,
    CodeType,
    FunctionType,
    GeneratorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

import numpy as np

_MOST_OBJECTS = 50_000
_MOST_ITEMS = 1000
"""Looked at in each end of a long container."""
_MOST_NUMBERS = 2**20
_VALUES = (str, bytes, int, float, complex, np.generic, type(None))
_CONTAINERS = (dict, list, tuple, set, frozenset, deque)
_GELT = ("envs", "agents", "tournaments")
_LIBRARIES = {Path(sysconfig.get_path(kind)) for kind in ("stdlib", "purelib", "platlib")}


def reachable(bot: object, module: str = "") -> list[Any]:
    """In an order that stays the same while none of them changes."""
    package = (module or type(bot).__module__).partition(".")[0]
    found, seen = [bot], set()
    for each in itertools.islice(found, _MOST_OBJECTS):  # which grows on the way
        if not issubclass(type(each), _VALUES) and id(each) not in seen:
            seen.add(id(each))
            with contextlib.suppress(Exception):  # an object may refuse to be inspected
                found.extend(_children(each, package))
    return found


def fingerprint(objects: Iterable[Any]) -> int:
    """A number that changes when the contents of any of `reachable`'s objects do."""
    return hash(tuple(map(_summary, objects)))


def has_room_for_notes(kind: type) -> bool:
    """Whether a class can reach an empty container, which is likely there to be filled."""
    found = reachable(kind, kind.__module__)
    attributes = {id(vars(each)) for each in found if type(each) is FunctionType}
    containers = (each for each in found if issubclass(type(each), dict | list | set | deque))
    return any(not each and id(each) not in attributes for each in containers)


def _summary(value: Any) -> Any:
    kind = type(value)
    if issubclass(kind, np.ndarray | bytearray | array.array):
        numbers = np.asarray(value).ravel("K")
        return zlib.crc32(numbers[:: numbers.size // _MOST_NUMBERS + 1].tobytes())
    if issubclass(kind, _library_class("torch", "Tensor")):
        return 0 if value.is_inference() else value._version  # counts its changes in place
    if issubclass(kind, _VALUES) and not issubclass(kind, np.void):
        return value
    return len(value) if issubclass(kind, _CONTAINERS) else id(kind)


def _children(value: Any, package: str) -> Iterator[Any]:
    kind = type(value)
    if issubclass(kind, _CONTAINERS):
        for items in (value, value.values()) if isinstance(value, dict) else (value,):
            yield from itertools.islice(items, _MOST_ITEMS)
            if len(value) > _MOST_ITEMS and not isinstance(value, set | frozenset):
                yield from itertools.islice(reversed(items), _MOST_ITEMS)
    if issubclass(kind, type | ModuleType):
        if _is_users(value.__name__ if kind is ModuleType else value.__module__, package):
            for name, member in list(vars(value).items()):
                if not name.startswith("__") or isinstance(member, FunctionType):
                    yield member
            yield from getattr(value, "__bases__", ())
    elif kind is FunctionType:
        yield vars(value)  # with the function that a library's decorator wraps
        if _is_users(value.__globals__.get("__name__"), package):
            yield from (value.__defaults__, value.__kwdefaults__)
            for name in _names_used(value.__code__):  # or a file that the function imports
                yield value.__globals__.get(name, sys.modules.get(f"{package}.{name}"))
            yield from (cell.cell_contents for cell in value.__closure__ or ())
    elif kind in (MethodType, BuiltinMethodType, classmethod, staticmethod, property):
        yield from (getattr(value, name, None) for name in ("__self__", "__func__", "fget"))
    elif kind is functools.partial:
        yield from (value.func, value.args, value.keywords)
    elif kind is SimpleNamespace or _is_users(kind.__module__, package):
        yield from (kind, object.__getstate__(value))
    elif kind.__module__.partition(".")[0] in _GELT:  # a wrapper: its private parts are caches
        yield from (v for name, v in vars(value).items() if name[0] != "_" and name != "loaded")
    elif kind is GeneratorType:
        yield from value.gi_frame.f_locals.values()
    elif isinstance(value, _library_class("gymnasium", "Space")):
        yield from (value.np_random, getattr(value, "spaces", None))  # which makes its generator
    elif kind.__module__.startswith("scipy.stats"):
        yield value.random_state
    elif callable(value):
        yield vars(value).get("__wrapped__")


def _library_class(module: str, name: str) -> Any:
    """For `isinstance`, without importing a library that the bot does not use."""
    return getattr(sys.modules.get(module), name, ())


def _names_used(code: CodeType) -> Iterator[str]:
    yield from (name for name in code.co_names if not name.startswith("__"))
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_used(constant)


@functools.lru_cache(maxsize=1024)
def _is_users(module: str | None, package: str) -> bool:
    """Whether a module is the user's own, or part of the `package` that defines the bot."""
    top = str(module).partition(".")[0]
    if top in _GELT or top in sys.stdlib_module_names:
        return False
    file = Path(getattr(sys.modules.get(str(module)), "__file__", None) or "")
    return top == package or not _LIBRARIES.intersection(file.parents)
