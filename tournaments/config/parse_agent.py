"""One agent, named on the command line or given to a Python function."""

import contextlib
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Protocol, TypeAlias

from agents.catalog import make
from agents.player import ConfiguredAgent
from envs.core.game import Game
from envs.inputs.errors import InputError, shorten
from envs.players.protocol import Player
from tournaments.config.entrants import is_object_entry, read_object
from tournaments.config.uploads import ENTRY_FILE
from tournaments.config.yaml_file import YamlFile, read_file, read_yaml


class _Acts(Protocol):
    def act(self, view: Any, /) -> object: ...


class _ActsInBatches(Protocol):
    def act_batch(self, views: Any, /) -> object: ...


AgentEntry: TypeAlias = str | PathLike[str] | Mapping[str, object] | _Acts | _ActsInBatches
"""A built-in's name, a file, the keys of a config's entry, or an object that plays."""


def read_agent(entry: Any, game: Game) -> Player:
    """The player for an object, an entry's keys, or a word or path as the commands take it.

    It is checked against `game`, has a `name` that may be changed, and may stand in a config.
    """
    if isinstance(entry, str | PathLike):
        return _read_word(str(entry), game)
    if isinstance(entry, Mapping) and not is_object_entry(entry):
        player: Player = make(entry)
        player.name = player.name or player.default_name() or str(entry.get("type", "agent"))
    else:
        player = read_object(entry)
    player.check(game)
    return player


def read_field(entries: Sequence[Any], game: Game, challengers: Sequence[Player]) -> list[Player]:
    """The opponents of a gauntlet. Where they are too few, they repeat to fill the other seats."""
    seats = range(max(len(entries), game.seats - 1))
    field = [read_agent(entries[seat % len(entries)], game) for seat in seats]
    for player in field:
        if any(player.name == challenger.name for challenger in challengers):
            player.name = f"{player.name} in the field"
    return field


def _read_word(word: str, game: Game) -> ConfiguredAgent:
    """From a built-in's name, `bot.py:Class`, a policy file, or a YAML entry."""
    path, document = Path(word), None
    folder, name = Path(), None
    entry: object = word
    if path.suffix.lower() in (".yaml", ".yml"):
        document, folder = read_file(path), path.parent
        name = (path.name == ENTRY_FILE and folder.name.strip(".")) or path.stem
    elif word.lstrip().startswith("{"):
        document = read_yaml(word, shorten(word))
    elif path.suffix.lower() == ".onnx":
        entry = {"type": "model", "path": word}
    elif path.suffix == ".py" or ":" in word:
        entry = {"type": "python", "class": word}
    try:
        agent = make(_entry_in(document) if document else entry, folder)  # type: ignore[arg-type]
        agent.check(game)
    except InputError as error:
        if document:
            raise document.locate(error) from None
        raise InputError(_about(word, error.cause)) from None
    agent.name = agent.name or name or agent.default_name() or shorten(word)
    return agent


def _about(word: str, cause: str) -> str:
    with contextlib.suppress(OSError):
        if (policy := Path(word, "policy.onnx")).is_file():
            return f"{word} is a training run's folder: give {policy}"
        if (entry := Path(word, ENTRY_FILE)).is_file():
            return f"{word} is a bot's folder: give {entry}"
    if word.lower().endswith(".npz"):
        return f'{word}: enter it as "{{type: champion, path: {word}}}", or with type: blueprint'
    return cause if cause.startswith(f"{word} ") else f"{shorten(word)}: {cause}"


def _entry_in(document: YamlFile) -> object:
    data = document.data
    if data in (None, {}, []):
        raise InputError("this file is empty. It should hold one entry, such as type: random")
    if isinstance(data, Mapping) and "agents" in data:
        raise InputError("this is a tournament. An agent's file holds one entry of its agents")
    if isinstance(data, list) and len(data) == 1:  # pasted from a config, dash and all
        document.lines = {place[1:]: line for place, line in document.lines.items()}
        return data[0]
    return data
