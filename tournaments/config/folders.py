"""A `folder` entry stands for an entry for each bot in that folder. No bot's code is run."""

import ast
import itertools
import logging
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from agents.catalog import MAX_NAME_LENGTH, agent_type, make, spell_out
from agents.loading.sources import BOT_METHODS, parse, with_siblings
from agents.loading.unloadable import UnloadableAgent
from envs.inputs.errors import InputError
from envs.inputs.settings import Settings
from tournaments.config.yaml_file import read_file

_ENTRY_FILE = "bot.yaml"
_IGNORED_PREFIXES = (".", "_", "test_", "conftest.", "setup.")
_BOT_SUFFIXES = ("py", "ipynb", "zip", "js", "java", "jar", "c", "cpp", "rs", "go", "onnx")
"""Files that were probably meant as a bot, so that leaving one out deserves a warning."""
_LIMIT_KEYS = ["time_limit", "time_bank", "load_limit", "memory_limit"]


def is_folder_entry(entry: Any) -> bool:
    return isinstance(entry, Mapping) and "folder" in Settings.spell_keys(entry)


def folder_entries(entry: Mapping[str, Any], base: Path) -> list[tuple[Any, Path, Path | None]]:
    """An entry for each bot in the folder, with the file to which its paths are relative, and
    its own folder if it has one."""
    shared = Settings.spell_keys(entry)
    written = shared.pop("folder")
    Settings.require_known(shared, ["isolate", *_LIMIT_KEYS, "copies", "salt", "group"])
    if not isinstance(written, str | Path):
        raise InputError("expected the name of a folder", ("folder",))
    folder = base / str(written).replace("\\", "/")
    try:
        found = sorted(_entries(folder.resolve(), _warn_of_no_bot), key=lambda each: each[0])
    except InputError:
        raise
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise InputError(f"{folder} cannot be read: {cause}", ("folder",)) from None
    if not found:
        raise InputError(f"there is no bot in {folder}", ("folder",))
    top = folder.resolve()
    return [
        (
            _entry(name[:MAX_NAME_LENGTH], file, shared),
            file,
            None if file.parent == top else file.parent,
        )
        for name, file in found
    ]


def not_entered(lists: Mapping[str, list[Any]], base: Path) -> list[dict[str, str]]:
    """What was probably meant as a bot in the folders of checked entries, and does not play."""
    reasons: dict[str, str] = {}
    for entry in filter(is_folder_entry, itertools.chain(*lists.values())):
        written = Path(str(Settings.spell_keys(entry)["folder"]).replace("\\", "/"))
        folder, without_bot = (base / written).resolve(), list[Path]()
        entered = [file for _, file in _entries(folder, without_bot.append)]
        used = {each for file in entered if file.suffix == ".py" for each in with_siblings(file)}
        for path in without_bot:
            reasons[(written / path.name).as_posix()] = _why_no_bot(path)
        for path in sorted({*folder.glob("[!.]*.py")} - {*_visible(folder), *used}):
            if path.is_file() and _defines_a_bot(path):
                reasons[(written / path.name).as_posix()] = (
                    "its name marks it as a test or a helper"
                )
    return [{"file": file, "reason": reason} for file, reason in reasons.items()]


def _why_no_bot(path: Path) -> str:
    if path.is_dir():
        return f"it holds no .py file with a class, and no {_ENTRY_FILE}"
    if path.suffix == ".py":
        return "it defines no class"
    return f"it is not a .py file, so it needs a folder with a {_ENTRY_FILE}"


def _entry(name: str, file: Path, shared: dict[str, Any]) -> Any:
    """One bot's entry. If that is wrong the bot faults, and the others still play."""
    if file.name != _ENTRY_FILE:
        return {"name": name, "type": "python", "class": file.name} | shared
    try:
        keys = _read_entry(file)
    except InputError as error:
        return UnloadableAgent(name, error)
    return keys | {"name": name} | _applicable(shared, keys["type"])


def _read_entry(file: Path) -> dict[str, Any]:
    document = read_file(file)
    try:
        keys = spell_out(document.data)
        for needed in make(keys, file.parent).files():
            if not needed.is_file():
                raise InputError(f"there is no file {needed}")
    except InputError as error:
        raise document.locate(error) from None
    return keys


def _applicable(keys: dict[str, Any], kind: str) -> dict[str, Any]:
    known = ["copies", "salt", *agent_type(kind).options_type.key_names()]
    return {key: value for key, value in keys.items() if key in known}


def _entries(folder: Path, on_no_bot: Callable[[Path], None]) -> Iterator[tuple[str, Path]]:
    """Each bot's name, and its Python file or entry file."""
    bots, helpers = _sort_files(folder)
    for file in _visible(folder):
        if file in bots:
            yield file.stem, file
        elif file.is_dir() and not any(file in helper.parents for helper in helpers):
            yield from _submission(file, on_no_bot)
        elif file.suffix[1:].lower() in _BOT_SUFFIXES and file not in helpers:
            on_no_bot(file)


def _submission(folder: Path, on_no_bot: Callable[[Path], None]) -> Iterator[tuple[str, Path]]:
    if (folder / _ENTRY_FILE).is_file():
        yield folder.name, folder / _ENTRY_FILE
        return
    bots, _ = _sort_files(folder)
    bots = [file for file in bots if _defines_a_bot(file) or _extends_a_bot(file)] or bots
    bases = {base for file in bots for base in with_siblings(file)[1:]}
    bots = [file for file in bots if file not in bases] or bots
    for file in bots:
        yield f"{folder.name}/{file.stem}" if bots[1:] else folder.name, file
    if not bots:
        on_no_bot(folder)


def _sort_files(folder: Path) -> tuple[list[Path], set[Path]]:
    """The bots, and the files that they import. A file that is not valid Python is a bot."""
    files = [file for file in _visible(folder) if file.suffix == ".py" and file.is_file()]
    helpers = {helper for file in files for helper in with_siblings(file)[1:]}
    bots = []
    for file in files:
        tree = parse(file)
        has_class = not tree or any(isinstance(node, ast.ClassDef) for node in ast.walk(tree))
        if has_class and (file not in helpers or _defines_a_bot(file)):
            bots.append(file)
    return bots, helpers


def _defines_a_bot(file: Path) -> bool:
    members = (node for each in _nodes(file, ast.ClassDef) for node in each.body)
    return any(getattr(node, "name", "") in BOT_METHODS for node in members)


def _extends_a_bot(file: Path) -> bool:
    """Whether the file subclasses a bot beside it, and does not just import one as tests do."""
    siblings = with_siblings(file)[1:]
    theirs = {each.name for sibling in siblings for each in _nodes(sibling, ast.ClassDef)}
    theirs |= {alias.asname for alias in _nodes(file, ast.alias) if alias.name in theirs}
    bases = (ast.unparse(base) for each in _nodes(file, ast.ClassDef) for base in each.bases)
    is_derived = any(base.rpartition(".")[2] in theirs for base in bases)
    return is_derived and any(map(_defines_a_bot, siblings))


def _nodes(file: Path, kind: type[ast.AST]) -> list[Any]:
    tree = parse(file)
    return [node for node in ast.walk(tree) if isinstance(node, kind)] if tree else []


def _visible(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not path.name.startswith(_IGNORED_PREFIXES))


def _warn_of_no_bot(path: Path) -> None:
    advice = f"A bot is a class in a .py file, or a folder with such a file or a {_ENTRY_FILE}."
    logging.getLogger(__name__).warning(
        "%r holds no bot, and is not entered. %s", str(path), advice
    )
