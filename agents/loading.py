"""Find a user's class, in a file (`bot.py:MyBot`) or a module (`package.module:Bot`)."""

import hashlib
import importlib
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from envs.errors import InputError, shorten, unknown


def split_reference(reference: str) -> tuple[str, str]:
    source, _, name = reference.strip().rpartition(":")
    if not source or not name.isidentifier():
        raise InputError(f'expected "file.py:Class" or "module:Class", got "{shorten(reference)}"')
    return source, name


def source_file(source: str, folder: Path) -> Path | None:
    """The file that `source` names, or None if it names a module."""
    return (folder / source.replace("\\", "/")).resolve() if source.endswith(".py") else None


def load_class(reference: str, folder: Path) -> Any:
    source, name = split_reference(reference)
    file = source_file(source, folder)
    module = _import_file(file) if file else _import_module(source, folder)
    if not hasattr(module, name):
        classes = [key for key, value in vars(module).items() if isinstance(value, type)]
        raise InputError(f"in {source}: {unknown('class', name, classes)}")
    return getattr(module, name)


def _import_module(source: str, folder: Path) -> ModuleType:
    _search(folder)
    try:
        return importlib.import_module(source)
    except ModuleNotFoundError as error:
        if error.name and f"{source}.".startswith(f"{error.name}."):
            raise InputError(f'there is no module "{source}", here or installed') from None
        raise


def _import_file(file: Path) -> ModuleType:
    """Named by path and content, so that namesakes stay apart and an edit is seen."""
    content = file.read_bytes()
    name = f"gelt_bot_{hashlib.sha256(bytes(file) + content).hexdigest()[:16]}"
    if name in sys.modules:
        return sys.modules[name]
    _search(file.parent)
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(file)
    try:
        exec(compile(content, file, "exec", dont_inherit=True), vars(module))
    except BaseException:
        del sys.modules[name]
        raise
    return module


def _search(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
