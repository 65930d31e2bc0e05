"""The cache on disk, of compiled code and of solved games.

Numba's own cache misses an edit to a kernel in another file, trusts a damaged file, and can mix up
what two processes save at once. So Numba is given a temporary folder for each compilation. What it
leaves there is kept as one checked file, named by a hash of all that the function reaches.
"""

import contextlib
import functools
import hashlib
import inspect
import os
import pickle
import re
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import numba
import numpy as np
import platformdirs
from numba.core import event

from envs.inputs.files import replacing, with_checksum, without_checksum

SOURCE_ROOT = Path(__file__).resolve().parents[__name__.count(".")]
"""The folder that holds Gelt's packages."""
_OURS = r"((?:envs|agents|tournaments)\b[\w.]*)"
_IMPORT = re.compile(rf"^(?:from {_OURS} import (\([^)]*\)|.*)|import {_OURS})", re.M)
_CODE_SETTINGS = (
    *("OPT", "LOOP_VECTORIZE", "SLP_VECTORIZE", "DISABLE_INTEL_SVML"),
    *("BOUNDSCHECK", "DEBUGINFO_DEFAULT", "EXTEND_VARIABLE_LIFETIMES"),
)
"""Numba's settings that change machine code, and that its own cache overlooks."""
KEPT_UNUSED_SECONDS = 30 * 24 * 3600
_Function = TypeVar("_Function", bound=Callable[..., Any])
_tracked: set[Any] = set()
recursive: set[Any] = set()
"""Kernels that call themselves. Code that reaches one can crash when it is loaded from a cache."""
_lock = threading.RLock()

compile_listeners: list[Callable[[], None]] = []
"""Called as each kernel starts to compile, so that a front end can explain the wait."""


def cache_folder() -> Path:
    """Where compiled code and solved games are kept: `GELT_CACHE_DIR`, or the user's cache."""
    return Path(os.environ.get("GELT_CACHE_DIR") or platformdirs.user_cache_dir("gelt", False))


def store_checked(path: Path, content: bytes) -> None:
    """Write a cache file whole or not at all. A cache that cannot be written only costs time."""
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft:
            draft.write_bytes(with_checksum(content))


def load_checked(path: Path) -> bytes:
    """What was stored, or nothing if the file is missing or damaged."""
    try:
        return without_checksum(path.read_bytes())
    except OSError:
        return b""


def track(function: _Function) -> _Function:
    """Note a function that gets compiled, so that an edit to it makes its callers' code stale."""
    _tracked.add(function)
    return function


def name_closure(function: _Function) -> _Function:
    """Give a closure a name in its module that says what it closes over, and return its bearer.

    Numba knows a closure by a pickle of what it closes over, and only a function that has such a
    name pickles alike in every process. The name also keeps the closures' symbols apart.
    """
    if not function.__closure__:
        return function
    cells = (_describe(cell.cell_contents) for cell in function.__closure__)
    function.__qualname__ = f"{function.__name__}_{_digest([function.__qualname__, *cells])}"
    bearer: _Function = function.__globals__.setdefault(function.__qualname__, function)
    return bearer


def compile_cached(function: Callable[..., Any], decorator: Callable[..., Any]) -> Any:
    """Apply one of Numba's decorators, which has its signatures and lacks only `cache`."""
    reached = _reached_from(function)
    path = cache_folder() / "kernels" / f"{function.__name__}-{_fingerprint(function, reached)}"
    with _lock, event.install_listener("numba:compile", _Announcer()):
        if not recursive.isdisjoint(reached):
            return decorator(cache=False)(function)
        try:
            with _unpacked(path) as folder, _caching_in(folder):
                return decorator(cache=True)(function)
        except OSError:  # there is no temporary folder, or no room in it
            return decorator(cache=False)(function)


@contextlib.contextmanager
def _unpacked(path: Path) -> Iterator[Path]:
    """A temporary folder with the files that are stored in `path`. Any change is stored again."""
    stored: dict[str, bytes] = pickle.loads(content) if (content := load_checked(path)) else {}
    with tempfile.TemporaryDirectory(prefix="gelt-", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        for file, code in stored.items():
            (folder / file).parent.mkdir(exist_ok=True)
            (folder / file).write_bytes(code)
        yield folder
        left = {str(file.relative_to(folder)): file.read_bytes() for file in folder.glob("*/*")}
    if left != stored:
        store_checked(path, pickle.dumps(left))
        _remove_unused(path.parent)
    with contextlib.suppress(OSError):
        os.utime(path)


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, started: Any) -> None:
        for listener in compile_listeners:
            listener()

    def on_end(self, ended: Any) -> None:
        pass


@contextlib.contextmanager
def _caching_in(folder: Path) -> Iterator[None]:
    """Only for the block, so that a user's own functions are cached where they always were."""
    ours, settings = {"CACHE_DIR": str(folder), "CACHE_LOCATOR_CLASSES": ""}, vars(numba.config)
    theirs = {name: settings.get(name) for name in ours}
    settings.update(ours)
    try:
        yield
    finally:
        settings.update(theirs)


@functools.cache
def _remove_unused(folder: Path) -> None:
    with contextlib.suppress(OSError):
        for path in folder.iterdir():
            if path.stat().st_mtime < time.time() - KEPT_UNUSED_SECONDS:
                path.unlink()


def _reached_from(function: Any) -> dict[Any, str]:
    """It and every kernel that it reaches, each with its hash."""
    reached, waiting = {}, [function]
    while waiting:
        if (each := waiting.pop()) not in reached:
            reached[each], callees = _read_function(each)
            waiting += callees
    return reached


def _fingerprint(function: Any, reached: dict[Any, str]) -> str:
    """A hash of the tools, a function, and every kernel and constant that it reaches."""
    tools = _OWN_SOURCES, sys.version, np.__version__, numba.__version__
    settings = [getattr(numba.config, name, None) for name in _CODE_SETTINGS]
    place = function.__code__.co_filename, function.__code__.co_firstlineno  # in Numba's file names
    return _digest([tools, settings, place, *reached.values()])


@functools.cache
def _read_function(function: Any) -> tuple[str, list[Any]]:
    """A hash of a function's own code and constants, and the kernels that it names."""
    code = function.__code__
    used = [cell.cell_contents for cell in function.__closure__ or ()]
    used += _look_up(code.co_names, function.__globals__)
    own = [_describe(function), code.co_code, code.co_consts, code.co_names, function.__defaults__]
    callees = [inspect.unwrap(value) for value in used if callable(value)]
    return _digest([*own, *map(_describe, used)]), [each for each in callees if each in _tracked]


def _look_up(names: tuple[str, ...], space: dict[str, Any]) -> Iterator[Any]:
    """The values of those names in a module, and in the modules that they name in turn."""
    for name in filter(space.__contains__, names):
        if not isinstance(value := space[name], ModuleType):
            yield value
        elif value is not np:
            yield from _look_up(tuple(other for other in names if other != name), vars(value))


def _describe(value: Any) -> object:
    """What stands for a value in a hash, alike in every process."""
    if hasattr(value, "__qualname__"):
        return value.__module__, value.__qualname__, getattr(value, "_fields", None)
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest()
    return tuple(map(_describe, value)) if isinstance(value, tuple) else value


def _digest(parts: Iterable[object]) -> str:
    return hashlib.sha256(repr(list(parts)).encode()).hexdigest()[:16]


@functools.cache
def hash_with_imports(path: Path) -> str:
    """A hash of a source file, and of all that it imports from this project."""
    reached, waiting = set(), [path]
    while waiting:
        source = waiting.pop()
        if source not in reached:
            reached.add(source)
            waiting += _read_source(source)[1]
    digests = sorted(_read_source(source)[0] for source in reached)
    return hashlib.sha256(b"".join(digests)).hexdigest()


@functools.cache
def _read_source(path: Path) -> tuple[bytes, list[Path]]:
    """A file's hash, and the files of this project that it imports from."""
    source = path.read_bytes()
    imported = []
    for module, names, whole_module in _IMPORT.findall(source.decode()):
        imported += _module_files(module or whole_module, names or "__init__")
    return hashlib.sha256(source).digest(), imported


def _module_files(module: str, names: str) -> list[Path]:
    """The files that hold what `from module import names` gives."""
    if file := _file_of(module):
        return [file]
    return [
        _file_of(f"{module}.{name}") or _file_of(f"{module}.__init__")
        for name in re.findall(r"\w+", names)
    ]


@functools.cache
def _file_of(module: str) -> Any:
    file = SOURCE_ROOT / f"{module.replace('.', '/')}.py"
    return file if file.is_file() else None


_OWN_SOURCES = [_read_source(file)[0] for file in sorted(Path(__file__).parent.glob("*.py"))]
"""Read on import, so that an edit made while this process runs cannot label the old code."""
