"""Write a starter config and bot into a folder."""

import argparse
from pathlib import Path

from tournaments.commands import DONE

_STARTER = Path(__file__).parents[1] / "starter"
_FILES = ("tournament.yaml", "my_bot.py")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="it is made if it does not exist")


def execute(arguments: argparse.Namespace) -> int:
    from envs.inputs.errors import InputError
    from tournaments.output.console import say

    folder: Path = arguments.folder
    try:
        for name in _FILES:
            if (folder / name).exists():
                raise InputError(f"{folder / name} already exists, so nothing was written")
        folder.mkdir(parents=True, exist_ok=True)
        for name in _FILES:
            (folder / name).write_bytes((_STARTER / name).read_bytes())
    except OSError as error:
        raise InputError(f"{folder}: cannot be written: {error.strerror}") from None
    config, bot = (folder / name for name in _FILES)
    say(f"Wrote {config} and {bot}. Next:\n  python -m tournaments run {config}")
    return DONE
