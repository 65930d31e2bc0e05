"""Arguments that several commands share."""

import argparse
import os
import secrets
import shlex
import subprocess
from pathlib import Path
from typing import Any

_SET_HELP = "override a config key, as in rules.stack=2000; may be repeated"


def add_config(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", help="a YAML file, or the name of a bundled one such as poker6")
    add_overrides(parser)


def add_overrides(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", metavar="N", help="the seed; by default the config's, or drawn")
    add_episodes(parser, "how many hands or games to play")
    add_set(parser)


def add_episodes(parser: argparse.ArgumentParser, meaning: str, default: int | None = None) -> None:
    """There is no `--games`, which would swallow a `--game` given to a command without one."""
    parser.add_argument("--episodes", "--hands", default=default, metavar="N", help=meaning)


def add_set(parser: argparse.ArgumentParser, meaning: str = _SET_HELP) -> None:
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help=meaning)


def add_agent(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agent", help="a built-in's name, bot.py:Class, or a YAML or policy file")


def add_rules(parser: argparse.ArgumentParser) -> None:
    """For a command without a config."""
    add_set(parser, "as in rules.seats=3")


def rules(arguments: argparse.Namespace) -> dict[str, Any]:
    return {key.removeprefix("rules."): value for key, value in overrides(arguments, ()).items()}


def add_workers(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--workers", type=int, metavar="N", help="processes; by default all cores")


def add_cluster(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--cluster", metavar="URL", help="a Dask scheduler, as tcp://HOST:PORT")


def add_run_folder(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="what `run --out` wrote")


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", metavar="FILE", help="write JSON; - puts it alone on stdout")


def add_seed(parser: argparse.ArgumentParser) -> None:
    """For a command without a config."""
    parser.add_argument("--seed", metavar="N", help="the seed; by default drawn")


def whole(arguments: argparse.Namespace, name: str, least: int, most: int) -> int:
    """Read an option as a whole number in this range, written in any way that a config allows."""
    from envs.inputs.errors import InputError
    from envs.inputs.settings import whole_number

    try:
        number = whole_number(getattr(arguments, name))
    except InputError as error:
        raise InputError(f"--{name}: {error}") from None
    if not least <= number <= most:
        raise InputError(f"--{name}: expected {least:,} to {most:,}, got {number:,}")
    return number


def seed(arguments: argparse.Namespace) -> int:
    from envs.core.chance import MAX_SEED

    is_given = arguments.seed is not None
    return whole(arguments, "seed", 0, MAX_SEED) if is_given else secrets.randbelow(2**53)


def overrides(
    arguments: argparse.Namespace, flags: tuple[str, ...] = ("seed", "episodes")
) -> dict[str, Any]:
    from envs.inputs.errors import InputError
    from envs.inputs.settings import Unquoted
    from tournaments.config.yaml_file import read_yaml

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
    line = ["python", "-m", "tournaments", *map(str, words)]
    return subprocess.list2cmdline(line) if os.name == "nt" else shlex.join(line)
