"""A disk cache for compiled code that is never stale.

Numba's own cache watches only the file that holds a function, and writes beside it. This one names
each file by a hash of every source file that the function can reach, and lives in the user's cache
folder. So an edit or an upgrade finds no entry, and a read-only install works.
"""

import contextlib
import functools
import hashlib
import importlib.util
import inspect
import os
import pickle
import re
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar

import numpy as np
import platformdirs

from envs.inputs.storage import replacing, with_checksum, without_checksum
from envs.native.deferred import DeferredModule

SOURCE_ROOT = Path(__file__).resolve().parents[__name__.count(".")]
"""The folder that holds Gelt's packages."""
_OURS = r"((?:envs|agents|tournaments)\b[\w.]*)"
_IMPORT = re.compile(rf"^(?:from {_OURS} import (\([^)]*\)|.*)|import {_OURS})", re.M)
_CODE_SETTINGS = (
    *("OPT", "LOOP_VECTORIZE", "SLP_VECTORIZE", "ENABLE_AVX", "DISABLE_INTEL_SVML"),
    *("BOUNDSCHECK", "DEBUGINFO_DEFAULT", "EXTEND_VARIABLE_LIFETIMES", "ENABLE_PROFILING"),
    *("DEBUG_JIT", "DEBUG_NRT", "LLVM_REFPRUNE_PASS", "LLVM_REFPRUNE_FLAGS", "JIT_COVERAGE"),
    *("CPU_NAME", "CPU_FEATURES", "DISABLE_JIT"),
)
_KEPT_UNUSED_SECONDS = 30 * 24 * 3600
_Code = TypeVar("_Code")
_llvm = DeferredModule("llvmlite.binding")

compile_listeners: list[Callable[[], None]] = []
"""Called before each compilation, so that a front end can explain the wait."""


class NoCompilerError(RuntimeError):
    pass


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


def code_name(function: Any, *details: object) -> str:
    """The name of a function's code: that of its file in the cache, and of its symbol."""
    key = repr((*_describe(function), details, _tools()))
    return f"{function.__name__.strip('<>')}_{hashlib.sha256(key.encode()).hexdigest()[:24]}"


def cached(name: str, make: Callable[[], _Code]) -> _Code:
    """The code that is stored under a name, or else what `make` returns, which is then stored."""
    path = cache_folder() / "kernels" / name
    if payload := load_checked(path):
        with contextlib.suppress(OSError):
            path.touch()
        found: _Code = pickle.loads(payload)
        return found
    made = make()
    store_checked(path, pickle.dumps(made))
    _remove_unused(path.parent)
    return made


@functools.cache
def _tools() -> str:
    """All that changes machine code, but for the function itself."""
    numba: Any = importlib.util.find_spec("numba")  # quicker than its metadata
    files = [
        *sorted(Path(__file__).with_name("backend").glob("*.py")),
        Path(numba.origin).with_name("_version.py"),
    ]
    digests = [_read_source(file)[0] for file in files]
    versions = sys.version, np.__version__, _llvm.llvm_version_info
    processor = _llvm.get_process_triple(), _llvm.get_host_cpu_name()
    features = _llvm.get_host_cpu_features().flatten()
    settings = [os.environ.get(f"NUMBA_{name}") for name in _CODE_SETTINGS]
    with contextlib.suppress(OSError):
        settings.append(Path(".numba_config.yaml").read_text("latin-1"))
    return repr((digests, versions, processor, features, settings))


def _describe(function: Any) -> Iterator[str]:
    """Everything that decides what a function compiles to, the kernels it closes over included."""
    function = inspect.unwrap(function)
    yield f"{function.__qualname__}:{function.__code__.co_firstlineno}"
    yield _read_source(file := Path(function.__code__.co_filename))[0].hex()
    yield hash_with_imports(file)
    for cell in function.__closure__ or ():
        if isinstance(cell.cell_contents, FunctionType):
            yield from _describe(cell.cell_contents)
        else:
            yield repr(cell.cell_contents)


@functools.cache
def hash_with_imports(path: Path) -> str:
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


@functools.cache
def _remove_unused(folder: Path) -> None:
    with contextlib.suppress(OSError):
        for path in folder.iterdir():
            if path.stat().st_mtime < time.time() - _KEPT_UNUSED_SECONDS:
                path.unlink()
