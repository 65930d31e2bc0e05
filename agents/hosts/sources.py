"""What can be told of a user's Python files without running them."""

import ast
import functools
import os
import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

from envs.inputs.errors import InputError

BOT_METHODS = ("act", "act_batch", "declare_action")
LEFTOVERS = (".", "__pycache__", "__MACOSX", "Thumbs.db", "desktop.ini")
"""How the names start of the files that editors and other tools leave in a folder."""
_SMALL_SOURCE, _LARGEST_SOURCE = 2**15, 2**23
"""A syntax tree takes a hundred times the memory of its text."""
_LOCATION = re.compile(rb"\x0a\x08location\x12([\x80-\xff]?[\x00-\x7f])")
"""In protobuf, a tensor's `external_data` entry with the key "location", up to its value."""
_NEVER_SIBLINGS = frozenset({"envs", "agents", "tournaments", *sys.stdlib_module_names})


def parse(file: Path) -> ast.Module | None:
    """The file's syntax tree, or None if it has none. The bot then faults when it loads."""
    try:
        with file.open("rb") as content:
            source = content.read(_LARGEST_SOURCE)
        if len(source) == _LARGEST_SOURCE:
            return None
        return (_parsed_small if len(source) < _SMALL_SOURCE else _parsed_large)(source)
    except (OSError, SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _parsed(source: bytes) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(source)


_parsed_small, _parsed_large = (functools.lru_cache(most)(_parsed) for most in (256, 1))


def module_files(name: str, folder: Path) -> list[Path]:
    """The files in `folder` that importing `name` runs. Gelt and the standard library win."""
    parts = name.split(".")
    if parts[0] in _NEVER_SIBLINGS or not all(map(str.isidentifier, parts)):
        return []
    return list(_along(folder, parts))


def with_siblings(file: Path, folder: Path | None = None) -> list[Path]:
    """A file, and all those that it imports from `folder`, by default its own, directly or not."""
    found = [file]
    for each in found:  # which grows on the way
        tree = parse(each) if each.suffix == ".py" else None
        for node in ast.walk(tree) if tree else ():
            for sibling in _imported(node, each, folder or file.parent):
                if sibling not in found:
                    found.append(sibling)
    return found


def listed_files(names: Iterable[str], folder: Path) -> list[Path]:
    files = [Path(os.path.normpath(folder / name)) for name in names]
    for index, file in enumerate(files):
        if not os.path.isfile(file):  # noqa: PTH113 - takes a name of any length
            raise InputError(f"there is no file {file}", ("files", index))
    return files


def files_under(folder: Path) -> list[Path]:
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith(LEFTOVERS))
        found += [Path(parent, name) for name in sorted(names) if not name.startswith(LEFTOVERS)]
    return list(filter(Path.is_file, found))


def files_in(paths: Iterable[Path]) -> list[Path]:
    """Of some files and folders."""
    return [file for path in paths for file in ([path] if path.is_file() else files_under(path))]


def weights_beside(network: Path) -> list[Path]:
    """The files of external data that an ONNX file names.

    They are found in its bytes, since the extra that plays such a file has no reader of it.
    """
    try:
        content = network.read_bytes()
    except (OSError, ValueError):
        return []
    names = []
    for found in _LOCATION.finditer(content):
        size = sum((byte & 127) << 7 * place for place, byte in enumerate(found[1]))
        names.append(content[found.end() : found.end() + size].decode(errors="replace"))
    files = (Path(os.path.normpath(network.parent / name)) for name in dict.fromkeys(names))
    return [each for each in files if network.parent in each.parents and os.path.isfile(each)]  # noqa: PTH113


def _along(folder: Path, parts: list[str]) -> Iterator[Path]:
    for part in parts:
        folder /= part
        candidates = folder / "__init__.py", folder.with_name(f"{part}.py")
        yield from [file for file in candidates if os.path.isfile(file)][:1]  # noqa: PTH113


def _imported(node: ast.AST, file: Path, folder: Path) -> Iterator[Path]:
    if isinstance(node, ast.Import | ast.ImportFrom):
        for alias in node.names:
            name = ".".join(filter(None, [getattr(node, "module", ""), alias.name.strip("*")]))
            if not (level := getattr(node, "level", 0)):
                yield from module_files(name, folder)
            elif name and level <= len(file.parents):
                yield from _along(file.parents[level - 1], name.split("."))
