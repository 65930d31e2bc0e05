"""Hash an entrant's options and the contents of its files, to tell its versions apart."""

import ast
import contextlib
import fnmatch
import glob
import hashlib
import itertools
import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from agents.hosts.process.command import CommandAgent
from agents.hosts.python.agent import PythonAgent
from agents.hosts.python.importing import Opened, opened_by, recorded
from agents.hosts.sources import LEFTOVERS, files_in, parse, weights_beside
from agents.player import ConfiguredAgent
from envs.players.protocol import Player
from tournaments.config.entrants import Entrant

_LARGEST_TEXT = 2**24
_QUOTED = re.compile(rb"""(?<=["'`\0])[\w./ %{}$*-]{1,200}(?=["'`\0])""")
"""A string of a script, or of a compiled program, that could be a file's name."""
_NOT_DATA = (".py", ".js", ".log")
_STEM = re.compile(r"([\w./ -]*\w\w[_.-]?)(?:[%{$*]|(?<=[_-])$)")
"""The start of a name that is finished as the bot runs, as in `"chart_%d.txt"`."""
_looked_at = WeakKeyDictionary[Player, tuple[object, dict[str, str]]]()
"""By agent, how far the record of opened files was when its data's digests were last found."""


def fingerprint(entrant: Entrant, ignored: tuple[str, ...] = ()) -> str:
    """A hash of its files and its entry, without its name and the `ignored` options."""
    agent, digests = entrant.agent, _digests(entrant)
    entry: dict[str, Any] = {"salt": agent.salt, "files": list(digests.values())}
    if folder := entrant.own_folder:  # renaming a file in it can mend or break the bot
        inside = (file for file in digests if file.is_relative_to(folder))
        entry["names"] = [file.relative_to(folder).as_posix() for file in inside]
    if entrant.submission:
        unused = {"folder", "files"} | ({"build_limit"} if not entrant.submission.build else set())
        entry |= entrant.submission.options.model_dump(exclude_defaults=True, exclude=unused)
    if isinstance(agent, ConfiguredAgent):
        # Without defaults, so that an option which a later release adds changes nothing.
        options = agent.options.model_dump(exclude_defaults=True, exclude={"log", *ignored})
        entry |= {"type": agent.type_name, "options": _without_paths(options, agent, digests)}
    return hashlib.sha256(json.dumps(entry, sort_keys=True, default=str).encode()).hexdigest()


def same_files(entrants: list[Entrant]) -> list[list[str]]:
    """Sets of entrants whose files are copies of each other. One file entered twice is no copy."""
    with_files = [entrant for entrant in entrants if entrant.files()]
    holders: dict[tuple[str, ...], dict[tuple[Path, ...], str]] = defaultdict(dict)
    for entrant in with_files if with_files[1:] else ():
        digests = _digests(entrant)
        holders[tuple(sorted(digests.values()))].setdefault(tuple(digests), entrant.name)
    return [list(names.values()) for names in holders.values() if len(names) > 1]


def declared_files(entrant: Entrant) -> list[str]:
    """The digests of its `files`, which unlike the others are sure to be read and not written."""
    return list(map(digest_of, entrant.declared_files()))


def files_of(entrant: Entrant) -> list[Path]:
    """Its declared files, all that was submitted with it or shared with it, and ONNX weights.

    In the sandbox it can read no others. Outside, those that it names are counted too.
    """
    files = [] if entrant.is_sandboxed else _named_by(entrant)
    if submission := entrant.submission:
        files += [*submission.upload.files, *files_in(submission.shared)]
    log = getattr(getattr(entrant.agent, "options", None), "log", None)
    if not entrant.is_sandboxed:  # or it could not write to them
        files = [
            file for file in files if file.suffix != ".log" and file.name != Path(log or "").name
        ]
    kept = list(map(_normal, [*entrant.declared_files(), *files]))
    networks = [] if entrant.is_sandboxed else [file for file in kept if file.suffix == ".onnx"]
    return list(
        dict.fromkeys([*kept, *(each for file in networks for each in weights_beside(file))])
    )


def _named_by(entrant: Entrant) -> list[Path]:
    """In its code, its command or its params."""
    named = [each for file in entrant.declared_files() for each in _named_in(file, entrant)]
    files = [each for each in named if "*" not in each.name]
    if isinstance(entrant.agent, CommandAgent):
        files += [path for each in named if "*" in each.name for path in data_matching(each)]
        files += entrant.agent.argument_files()
    if isinstance(entrant.agent, PythonAgent):
        paths = (entrant.agent.folder / text for text in _texts(entrant.agent.options.params))
        files += filter(os.path.isfile, paths)
    return files


def opened_files(entrant: Entrant) -> Opened:
    """What a Python bot has opened so far, under names that it may have worked out itself.

    No audit event tells of `exists`, so the names that its code begins count as read too.
    """
    if entrant.submission and entrant.submission.upload.handed_in:
        return Opened(set(files_in(entrant.submission.shared)), set())
    if entrant.is_sandboxed:
        return Opened(set(files_of(entrant)), set())
    if not (own := entrant.agent.files() if isinstance(entrant.agent, PythonAgent) else []):
        return Opened(set(), set())
    read, written = opened_by(own[0])
    begun = {_normal(each) for file in own for each in _named_in(file, entrant) if "*" in each.name}
    read |= begun | {path for each in begun for path in data_matching(each)}
    return Opened(read, written)


def data_digests(entrant: Entrant, folder: Path, known: Mapping[str, str]) -> dict[str, str]:
    """The `known` digests of the data that a bot reads, and those of what it has read since.

    They go by paths from `folder`, so that a project can move.
    """
    if _looked_at.get(entrant.agent) == (now := recorded(), known):
        return dict(known)
    read, written = ({relative(path, folder) for path in each} for each in opened_files(entrant))
    read -= {relative(path, folder) for path in entrant.files()}
    digests = {
        name: known.get(name) or digest_of(folder / name) for name in sorted({*read, *known})
    }
    found = {
        name: digest
        for name, digest in digests.items()
        if name not in written and not ("*" in name and fnmatch.filter(written, name))
    }
    _looked_at[entrant.agent] = now, found
    return found


def changed_data(digests: Mapping[str, str], folder: Path) -> list[Path]:
    return [_normal(folder / name) for name in digests if digest_of(folder / name) != digests[name]]


def relative(path: Path, start: Path) -> str:
    """The whole path, if it is on another drive."""
    same_drive = path.anchor == start.anchor
    return (Path(os.path.relpath(path, start)) if same_drive else path).as_posix()


def _digests(entrant: Entrant) -> dict[Path, str]:
    return {file: digest_of(file) for file in files_of(entrant)}


def _named_in(source: Path, entrant: Entrant) -> Iterator[Path]:
    """Files beside a source whose names it holds, as in `HERE / "data" / "table.json"`, and a
    pattern for each name that it begins.

    Only this finds the data of native code and of programs, whose opening of it Gelt cannot see.
    """
    values: Iterable[Any] = ()
    if source.suffix == ".py" and (tree := parse(source)):
        values = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant))
    elif isinstance(entrant.agent, CommandAgent) and source == entrant.agent.script():
        with contextlib.suppress(OSError), source.open("rb") as program:
            values = map(os.fsdecode, _QUOTED.findall(program.read(_LARGEST_TEXT)))
    words = sorted({each for each in values if isinstance(each, str) and each.strip("./\\")})
    folders = [source.parent / word for word in words if os.path.isdir(source.parent / word)]  # noqa: PTH112 - takes any text
    for path in (folder / word for folder in [source.parent, *folders] for word in words):
        if os.path.isfile(path) and _normal(path).is_relative_to(source.parent):  # noqa: PTH113
            yield path
    stems = (found[1] for word in words if len(word) < 200 and (found := _STEM.match(word)))
    for stem, folder in itertools.product(stems, [source.parent, *folders]):
        if _normal(pattern := folder / f"{stem}*").is_relative_to(source.parent):
            yield pattern


def data_matching(pattern: Path) -> list[Path]:
    """The files that a `*` stands for, without logs and other bots, whose names may begin alike."""
    escaped = "*".join(map(glob.escape, str(pattern).split("*")))
    found = map(Path, sorted(glob.glob(escaped, recursive=True)))  # noqa: PTH207 - it is absolute
    shown = (path for path in found if not path.name.startswith(LEFTOVERS))
    return [path for path in shown if path.is_file() and path.suffix not in _NOT_DATA]


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)


def digest_of(file: Path) -> str:
    """A file's SHA-256, which for text does not depend on the line ends, or that of the names that
    a search finds."""
    if "*" in str(file) and not file.is_file():
        return hashlib.sha256(
            ascii([path.name for path in data_matching(file)]).encode()
        ).hexdigest()
    try:
        with file.open("rb") as stream:
            content = stream.read(_LARGEST_TEXT)
            if len(content) == _LARGEST_TEXT or b"\0" in content:
                stream.seek(0)
                return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError:
        return "unreadable"
    lines = content.removeprefix(b"\xef\xbb\xbf").splitlines()
    return hashlib.sha256(b"\n".join(lines)).hexdigest()


def _without_paths(value: Any, agent: ConfiguredAgent, digests: dict[Path, str]) -> Any:
    """Options, with each file's digest in place of its path."""
    if isinstance(value, dict):
        return {str(key): _without_paths(each, agent, digests) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_without_paths(each, agent, digests) for each in value]
    if isinstance(value, set | frozenset):
        return sorted(map(str, value))
    if isinstance(value, str):
        for path in (value, value.rpartition(":")[0]):  # or the file of a `file.py:Class`
            if digest := digests.get(_normal(agent.folder / path)):
                return digest + value.removeprefix(path)
    return value


def _normal(path: Path) -> Path:
    return Path(os.path.normpath(path))
