"""A `folder` entry stands for an entry for each bot in that folder."""

import itertools
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from agents.catalog import MAX_NAME_LENGTH, agent_type, make, spell_out
from agents.loading.sources import with_siblings
from agents.loading.unloadable import UnloadableAgent
from envs.inputs.errors import InputError
from envs.inputs.settings import Settings
from tournaments.config.submissions import ENTRY_FILE, defines_a_bot, find_bots, visible_files
from tournaments.config.yaml_file import read_file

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
        found = sorted(find_bots(folder.resolve(), _warn_of_no_bot), key=lambda each: each[0])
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
        entered = [file for _, file in find_bots(folder, without_bot.append)]
        used = {each for file in entered if file.suffix == ".py" for each in with_siblings(file)}
        for path in without_bot:
            reasons[(written / path.name).as_posix()] = _why_no_bot(path)
        for path in sorted({*folder.glob("[!.]*.py")} - {*visible_files(folder), *used}):
            if path.is_file() and defines_a_bot(path):
                reasons[(written / path.name).as_posix()] = (
                    "its name marks it as a test or a helper"
                )
    return [{"file": file, "reason": reason} for file, reason in reasons.items()]


def _why_no_bot(path: Path) -> str:
    if path.is_dir():
        return f"it holds no .py file with a class, and no {ENTRY_FILE}"
    if path.suffix == ".py":
        return "it defines no class"
    return f"it is not a .py file, so it needs a folder with a {ENTRY_FILE}"


def _entry(name: str, file: Path, shared: dict[str, Any]) -> Any:
    """One bot's entry. If that is wrong the bot faults, and the others still play."""
    if file.name != ENTRY_FILE:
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


def _warn_of_no_bot(path: Path) -> None:
    advice = f"A bot is a class in a .py file, or a folder with such a file or a {ENTRY_FILE}."
    logging.getLogger(__name__).warning(
        "%r holds no bot, and is not entered. %s", str(path), advice
    )
