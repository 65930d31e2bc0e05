"""What the commands that end in standings share: playing, and writing the result."""

import argparse
import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tournaments.commands import DONE, INTERRUPTED, options

if TYPE_CHECKING:
    from tournaments.result import Result
    from tournaments.runner import Listener
    from tournaments.tournament import Tournament


def add_outputs(parser: argparse.ArgumentParser) -> None:
    options.add_json(parser)
    parser.add_argument("--csv", metavar="FILE", help="write the standings as CSV; - is stdout")


def check_outputs(arguments: argparse.Namespace, *others: str | None) -> None:
    from envs.errors import InputError
    from tournaments.output.files import require_writable

    targets = [target for target in (arguments.json, arguments.csv, *others) if target is not None]
    paths = list(map(os.path.realpath, targets))
    for target, path in zip(targets, paths, strict=True):
        if paths.count(path) > 1:
            raise InputError(f"two outputs cannot both go to {target}")
        require_writable(target)


def play_with_progress(
    tournament: "Tournament", listeners: Sequence["Listener"] = (), **how: Any
) -> "Result":
    from tournaments.output.console import stdout_to_stderr
    from tournaments.output.progress import progress_bar
    from tournaments.runner import play

    with stdout_to_stderr(), progress_bar(tournament) as advance:
        return play(tournament, listeners=[*listeners, advance], **how)


def show(result: "Result", arguments: argparse.Namespace) -> int:
    from tournaments.output.console import make_console, say
    from tournaments.output.files import STDOUT, write_csv, write_json
    from tournaments.output.standings import print_result

    try:
        if arguments.json:
            write_json(arguments.json, result.to_dict())
        if arguments.csv:
            write_csv(arguments.csv, result)
    finally:
        if STDOUT not in (arguments.json, arguments.csv):
            print_result(result, make_console(sys.stdout))
    if seconds := result.timing["seconds"]:
        say(f"Played in {seconds:.1f} s.")
    return INTERRUPTED if result.stopped == "interrupted" else DONE
