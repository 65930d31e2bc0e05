"""Write a starter config and bot into a folder."""

import argparse
from pathlib import Path

from envs.inputs.errors import InputError
from envs.inputs.files import file_errors
from tournaments.commands import DONE
from tournaments.output.console import say

_STARTER = Path(__file__).parents[1] / "starter"
_FILES = ("tournament.yaml", "my_bot.py")


def execute(arguments: argparse.Namespace) -> int:
    folder: Path = arguments.folder
    with file_errors("written", folder):
        for name in _FILES:
            if (folder / name).exists():
                raise InputError(f"{folder / name} already exists, so nothing was written")
        folder.mkdir(parents=True, exist_ok=True)
        for name in _FILES:
            (folder / name).write_bytes((_STARTER / name).read_bytes())
    config, bot = (folder / name for name in _FILES)
    say(f"Wrote {config} and {bot}. Next:\n  python -m tournaments run {config}")
    return DONE
