"""A `folder` entry: what each of its uploads may be entered as, and what it gets to work with."""

import itertools
import logging
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from agents.catalog import MAX_NAME_LENGTH, PRESETS, TYPES, agent_type, make, spell_out
from agents.hosts.learned.submitted import SandboxedNetwork, is_only_layers
from agents.hosts.process.command import CommandAgent, HostedAgent, read_command
from agents.hosts.process.connection import Limits
from agents.hosts.process.workspace import Workspace
from agents.hosts.python.agent import PythonAgent, UnloadableAgent
from agents.hosts.sandbox.confinement import system_paths, why_unavailable
from agents.player import ConfiguredAgent, FilePath
from envs.inputs.errors import InputError, shorten, under, unknown
from envs.inputs.settings import Real, Settings, as_list, plain_word
from tournaments.config.uploads import ENTRY_FILE, Upload, Uploads, cut_name
from tournaments.config.yaml_file import read_file

_LIMIT_KEYS = ["time_limit", "time_bank", "match_time", "load_limit", "memory_limit"]
_FOR_EACH_BOT = ["isolate", *_LIMIT_KEYS, "copies", "salt", "group"]
_OWN_WORK = ("python", "process", "scripted", "model")
_OWN_WORK_WITH_A_PATH = ("champion", "blueprint")
_ADVICE = "A submission is of type python, process or scripted, or a policy file of its own"


class FolderOptions(Settings):
    folder: FilePath = Field(
        description="a folder of uploads, or an archive of one, such as the zip file that "
        "Canvas or Moodle gives"
    )
    trusted: bool = Field(
        False,
        description="turns the sandbox off. Bots then run with your rights, from where they "
        "lie, and Python ones in Gelt's own process unless there is `isolate` or a "
        "limit",
    )
    files: Annotated[list[FilePath], BeforeValidator(as_list)] = Field(
        [],
        description="files and folders that all entrants may read. In the sandbox they appear "
        "in each one's working folder. They are not entered",
    )
    build_limit: Annotated[Real, Field(gt=0, le=86_400)] = Field(
        120.0, description="seconds for each entrant's build"
    )


@dataclass(frozen=True)
class Submission:
    """An upload, on the terms of its `folder` entry."""

    upload: Upload
    options: FolderOptions
    shared: tuple[Path, ...]
    build: tuple[str, ...] = ()

    def workspace(self) -> Workspace | None:
        upload, options = self.upload, self.options
        if options.trusted and not self.build:
            return None
        root, folder = upload.own_folder or upload.file.parent, upload.file.parent
        terms = self.build, options.build_limit, not options.trusted
        return Workspace(root, upload.files, folder, self.shared, *terms)


def is_folder_entry(entry: Any) -> bool:
    return isinstance(entry, Mapping) and "folder" in Settings.spell_keys(entry)


class FolderEntry:
    def __init__(self, entry: Mapping[str, Any], base: Path, only: Path | None = None) -> None:
        """Given `only`, that upload takes the place of the entry's folder."""
        keys = Settings.spell_keys(entry)
        Settings.require_known(keys, [*FolderOptions.key_names(), *_FOR_EACH_BOT])
        if not isinstance(keys["folder"], str | Path):
            raise InputError("expected the name of a folder", ("folder",))
        self._for_each = {key: keys.pop(key) for key in _FOR_EACH_BOT if key in keys}
        self.options = options = FolderOptions.read(keys)
        self._path = only or base / options.folder
        self._place = only.parent if only else self._path
        try:
            folder = self._place.resolve()
            self._shared = _shared_paths(options.files, base, [folder] * (not only))
            name = only.name if only else ""
            with under("folder"):
                self.uploads = Uploads(folder, self._shared, is_trusted=options.trusted, only=name)
        except InputError:
            raise
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", error)
            raise InputError(f"{self._path} cannot be read: {cause}", ("folder",)) from None
        self._secrets = folder, base

    def bots(self) -> Iterator[tuple[Any, Submission]]:
        """Each one's entry. If that is wrong the bot faults, and the others still play."""
        left_out = self.uploads.left_out.items()
        if not self.uploads.bots:
            why = "".join(f". {name}: {reason}" for name, reason in itertools.islice(left_out, 3))
            raise InputError(f"there is no bot in {self._path}{why}", ("folder",))
        for name, reason in left_out:
            told = "%r holds no bot, and is not entered: %s."
            logging.getLogger(__name__).warning(told, str(self._place / name), reason)
        for upload in self.uploads.bots:
            name = cut_name(upload.name.strip(), MAX_NAME_LENGTH) or "unnamed"
            build: tuple[str, ...] = ()
            try:
                keys, build = self._keys_of(upload)
                if keys["type"] == "model" and not self.options.trusted:
                    keys = _confined_unless_only_layers(keys, upload.file.parent)
                known = ["copies", "salt", *agent_type(keys["type"]).options_type.key_names()]
                given = {key: value for key, value in self._for_each.items() if key in known}
                entry: Any = keys | {"name": name} | given
            except InputError as error:
                entry = UnloadableAgent(name, error)
            else:
                if not self.options.trusted and issubclass(agent_type(keys["type"]), HostedAgent):
                    _require_sandbox(self._secrets)
            yield entry, Submission(upload, self.options, self._shared, build)

    def _keys_of(self, upload: Upload) -> tuple[dict[str, Any], tuple[str, ...]]:
        """Its entry, and its build."""
        if upload.problem:
            raise InputError(upload.problem)
        if upload.file.suffix == ".onnx":
            return {"type": "model", "path": upload.file.name}, ()
        if upload.file.name != ENTRY_FILE:
            return {"type": "python", "class": upload.file.name}, ()
        document = read_file(upload.file)
        try:
            if not self.options.trusted:
                _require_own_work(document.data)
            keys, build = spell_out(document.data, ("build",)), list[str]()
            if "build" in keys:
                with under("build"):
                    build = read_command(keys.pop("build"))
            if not self.options.trusted:
                theirs = ("isolate", *Limits.key_names())  # which are the organiser's to set
                keys = {key: value for key, value in keys.items() if key not in theirs}
            agent = make(keys, upload.file.parent)
            if build and not isinstance(agent, HostedAgent):
                raise InputError("only a python or process bot is built", ("build",))
            if not self.options.trusted:
                _require_own_paths(agent, build, upload)
            for needed in agent.files():
                if not os.path.isfile(needed):  # noqa: PTH113 - takes a name of any length
                    raise InputError(f"there is no file {needed}")
        except InputError as error:
            raise document.locate(error) from None
        return keys, tuple(build)


def _confined_unless_only_layers(keys: dict[str, Any], folder: Path) -> dict[str, Any]:
    network = make(keys, folder)
    if is_only_layers(network.files()[0]):
        return keys
    options = network.options.model_dump(exclude_defaults=True)
    reference = f"{SandboxedNetwork.__module__}:{SandboxedNetwork.__name__}"
    return {"type": "python", "class": reference, "params": options}


def _shared_paths(names: list[str], base: Path, secrets: list[Path]) -> tuple[Path, ...]:
    paths = [Path(os.path.normpath(base / name)) for name in names]
    for index, path in enumerate(paths):
        if not os.path.exists(path):  # noqa: PTH110 - takes a name of any length
            raise InputError(f"there is no file {path}", ("files", index))
        if any(each.is_relative_to(path.resolve()) for each in (base, *secrets)):
            cause = f"{path} holds the config or the submissions, which no entrant may read"
            raise InputError(cause, ("files", index))
        if path.name in (each.name for each in paths[:index]):
            raise InputError(f'two of these are called "{path.name}"', ("files", index))
    return tuple(paths)


def _require_sandbox(secrets: tuple[Path, ...]) -> None:
    if why := why_unavailable():
        raise InputError(
            f"submissions run in a sandbox, which this machine cannot make: {why}. If you trust "
            'their code, add "trusted: true" to the folder\'s entry, or --trusted to `check` of '
            "one bot. If not, do that inside a container, or use a newer Linux",
            ("folder",),
        )
    for path in secrets:
        require_unreadable(path, system_paths())


def require_unreadable(path: Path, readable: list[Path]) -> None:
    for each in {*readable} & {path.resolve(), *path.resolve().parents}:
        raise InputError(f"{path} lies in {each}, which every entrant may read. Move it")


def _require_own_work(written: Any) -> None:
    keys = Settings.spell_keys(written) if isinstance(written, Mapping) else {"type": written}
    kind = plain_word(keys.get("type") or keys.get("name") or "")
    if kind == "acpc":
        raise InputError("an ACPC bot needs a socket, which the sandbox has not", ("type",))
    if kind not in (*TYPES, *PRESETS):
        cause = unknown("type", kind, _OWN_WORK) if kind else f'it needs a "type". {_ADVICE}'
        raise InputError(cause, ("type",))
    if kind not in _OWN_WORK and not (kind in _OWN_WORK_WITH_A_PATH and keys.get("path")):
        what = "a language model" if kind == "llm" else "built into Gelt"
        raise InputError(f'"{kind}" is {what}. {_ADVICE}', ("type",))


def _require_own_paths(agent: ConfiguredAgent, build: list[str], upload: Upload) -> None:
    """A command may also name an installed program, which everyone can read."""
    root, options = upload.own_folder or agent.folder, agent.options
    words = [*build, *(options.command if isinstance(agent, CommandAgent) else ())]
    words += [word.partition("=")[2] for word in words]
    files = [*getattr(options, "files", ()), getattr(options, "path", None) or ""]
    files += [options.reference] if isinstance(agent, PythonAgent) else []
    for word in (*files, *words):
        path = Path(os.path.realpath(agent.folder / word.replace("\0", "")))
        is_installed = word not in files and any(map(path.is_relative_to, system_paths()))
        if not (path.is_relative_to(root) or is_installed):
            raise InputError(f'"{shorten(word)}" lies outside the submission\'s folder')
    if isinstance(agent, PythonAgent) and len(agent.files()) == len(options.files):
        raise InputError("this is no file in the submission's folder", ("class",))


def not_entered(lists: Mapping[str, list[Any]], base: Path) -> list[dict[str, str]]:
    """What lies in the folders of checked entries, and does not play."""
    reasons: dict[str, str] = {}
    for entry in filter(is_folder_entry, itertools.chain(*lists.values())):
        read = FolderEntry(entry, base)
        for name, reason in sorted(read.uploads.left_out.items()):
            reasons[Path(read.options.folder, name).as_posix()] = reason
    return [{"file": file, "reason": reason} for file, reason in reasons.items()]
