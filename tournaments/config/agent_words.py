"""An agent named on the command line."""

import contextlib
from collections.abc import Mapping
from pathlib import Path

from agents.base import ConfiguredAgent
from agents.catalog import make
from envs.core.game import Game
from envs.inputs.errors import InputError, shorten
from tournaments.config.yaml_file import Document, read_file, read_yaml


def read_agent(word: str, game: Game) -> ConfiguredAgent:
    """Make an agent from a built-in's name, `bot.py:Class`, a policy file, or a YAML entry.

    The agent is checked against `game`, has a `name`, and may stand in a config's `agents`.
    """
    path, document = Path(word), None
    folder, name = Path(), None
    entry: object = word
    if path.suffix.lower() in (".yaml", ".yml"):
        document, folder, name = read_file(path), path.parent, path.stem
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
    return cause if cause.startswith(f"{word} ") else f"{shorten(word)}: {cause}"


def _entry_in(document: Document) -> object:
    data = document.data
    if isinstance(data, Mapping) and "agents" in data:
        raise InputError("this is a tournament. An agent's file holds one entry of its agents")
    if isinstance(data, list) and len(data) == 1:  # pasted from a config, dash and all
        document.lines = {place[1:]: line for place, line in document.lines.items()}
        return data[0]
    return data
