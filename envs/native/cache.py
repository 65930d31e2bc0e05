"""A disk cache for compiled code that is never stale.

Numba's own cache watches only the file that holds a function, and writes beside it. This one names
each file by a hash of every source file that the function can reach, and lives in the user's cache
folder. So an edit or an upgrade finds no entry, and a read-only install works.
"""

import contextlib
import functools
import hashlib
import os
import pickle
import re
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np
import platformdirs
from numba.core import serialize
from numba.core.compiler import CompileResult

from envs.inputs.storage import replacing, with_checksum, without_checksum

SOURCE_ROOT = Path(__file__).resolve().parents[__name__.count(".")]
"""The folder that holds Gelt's packages."""
_OURS = r"((?:envs|agents|tournaments)\b[\w.]*)"
_IMPORT = re.compile(rf"^(?:from {_OURS} import (\([^)]*\)|.*)|import {_OURS})", re.M)
_CODE_SETTINGS = (
    *("OPT", "LOOP_VECTORIZE", "SLP_VECTORIZE", "ENABLE_AVX", "DISABLE_INTEL_SVML"),
    *("BOUNDSCHECK", "DEBUGINFO_DEFAULT", "EXTEND_VARIABLE_LIFETIMES", "ENABLE_PROFILING"),
    *("DEBUG_JIT", "DEBUG_NRT", "LLVM_REFPRUNE_PASS", "LLVM_REFPRUNE_FLAGS", "JIT_COVERAGE"),
)
_KEPT_UNUSED_SECONDS = 30 * 24 * 3600

compile_listeners: list[Callable[[], None]] = []
"""Called before each compilation, so that a front end can explain the wait."""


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


class KernelCache:
    """Replaces the cache of a Numba dispatcher, which calls these methods."""

    def __init__(self, function: Any) -> None:
        self._name = function.__qualname__
        # Hashed now, so that an edit made while this process runs cannot label the old code.
        self._sources = "".join(_describe(function))

    @property
    def cache_path(self) -> Path:
        return cache_folder() / "kernels"

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        path = self._path(signature, context.codegen())
        if not (payload := load_checked(path)):
            for listener in compile_listeners:
                listener()
            return None
        with contextlib.suppress(OSError):
            path.touch()
        return CompileResult._rebuild(context, *pickle.loads(payload))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        payload = serialize.dumps(compiled._reduce())
        store_checked(self._path(signature, compiled.codegen), payload)
        _remove_unused(self.cache_path)

    def _path(self, signature: Any, codegen: Any) -> Path:
        tools = (sys.version, numba.__version__, np.__version__, _compiler_settings())
        key = repr((self._sources, str(signature), codegen.magic_tuple(), tools))
        return self.cache_path / f"{self._name}-{hashlib.sha256(key.encode()).hexdigest()[:24]}"


def _compiler_settings() -> list[tuple[str, str]]:
    """Numba's settings that change machine code, as the environment or its own file gave them."""
    return [(name, repr(getattr(numba.config, name, None))) for name in _CODE_SETTINGS]


def _describe(function: Any) -> Iterator[str]:
    """Everything that decides what a function compiles to, the kernels it closes over included."""
    yield function.__qualname__
    yield hash_with_imports(Path(function.__code__.co_filename))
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
        base = SOURCE_ROOT.joinpath(*(module or whole_module).split("."))
        for name in re.findall(r"\w+", names or "__init__"):
            candidates = (base.with_suffix(".py"), base / f"{name}.py", base / "__init__.py")
            imported.append(next(file for file in candidates if file.is_file()))
    return hashlib.sha256(source).digest(), imported


@functools.cache
def _remove_unused(folder: Path) -> None:
    with contextlib.suppress(OSError):
        for path in folder.iterdir():
            if path.stat().st_mtime < time.time() - _KEPT_UNUSED_SECONDS:
                path.unlink()
