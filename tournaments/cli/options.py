"""Read the values of the options that several commands share, and write command lines."""

import argparse
import contextlib
import os
import re
import shlex
import subprocess
from collections.abc import Iterator
from typing import Any

from envs.core.chance import MAX_SEED
from envs.inputs.errors import InputError, under
from envs.inputs.settings import Unquoted, whole_number
from tournaments.config.tournament import draw_seed
from tournaments.config.yaml_file import read_yaml

_FOLDERS_OF_PATH = re.compile(r"(?:^|(?<==))(?:[A-Za-z]:|~|\.\.)?[/\\](?:.*[/\\])?")
"""Of a path that starts outside the working folder: a word, or a setting's value."""


def rules(arguments: argparse.Namespace) -> dict[str, Any]:
    """The rules that `--set` gives a command without a config."""
    return {key.removeprefix("rules."): value for key, value in overrides(arguments, ()).items()}


@contextlib.contextmanager
def keywords(arguments: argparse.Namespace, *own: str) -> Iterator[dict[str, Any]]:
    """The flags as the options of a Python function. In the block, an error names its flag."""
    names = "game", "seed", "episodes", "workers", *own
    try:
        yield {name: getattr(arguments, name) for name in names}
    except InputError as error:
        if len(error.place) == 1 and error.place[0] in names:
            raise InputError(f"--{error}") from None
        raise


def whole(arguments: argparse.Namespace, name: str, least: int, most: int) -> int:
    """Read an option as a whole number in this range, written in any way that a config allows."""
    with under(f"--{name}"):
        number = whole_number(getattr(arguments, name))
    if not least <= number <= most:
        raise InputError(f"--{name}: expected {least:,} to {most:,}, got {number:,}")
    return number


def seed(arguments: argparse.Namespace) -> int:
    is_given = arguments.seed is not None
    return whole(arguments, "seed", 0, MAX_SEED) if is_given else draw_seed()


def overrides(
    arguments: argparse.Namespace, flags: tuple[str, ...] = ("seed", "episodes")
) -> dict[str, Any]:
    """The config keys that `--set` and these `flags` change, with their new values."""
    changes: dict[str, Any] = {}
    for setting in arguments.set:
        key, equals, value = setting.partition("=")
        if not equals or not key.strip():
            raise InputError(f"--set {setting}: expected KEY=VALUE, as in rules.stack=2000")
        is_yaml = value.lstrip().startswith(("[", "{", '"', "'")) or value in ("", "null")
        changes[key.strip()] = read_yaml(value, f"--set {key}").data if is_yaml else Unquoted(value)
    for key in flags:
        if getattr(arguments, key, None) is not None:
            changes[key] = getattr(arguments, key)
    return changes


def invocation(arguments: argparse.Namespace, seed: int) -> list[str]:
    """The words that give another command the same config with the same overrides."""
    settings = [word for setting in arguments.set for word in ("--set", setting)]
    return [arguments.config, "--seed", str(seed), *settings]


def command_line(*words: object) -> str:
    """Quoted for this platform's shell."""
    line = ["gelt", *map(str, words)]
    return subprocess.list2cmdline(line) if os.name == "nt" else shlex.join(line)


def command_to_share(*words: object) -> str:
    """For a web page, which must not tell where its author keeps their files."""
    return command_line(*(_FOLDERS_OF_PATH.sub("", str(word)) for word in words))
