"""What the commands that end in standings share: playing, and writing the result."""

import argparse
import functools
import os
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from tournaments.commands import DONE, INTERRUPTED, options

if TYPE_CHECKING:
    from tournaments.result import Result
    from tournaments.runner import Listener
    from tournaments.tournament import Tournament


def add_outputs(parser: argparse.ArgumentParser) -> None:
    options.add_json(parser)
    parser.add_argument("--csv", metavar="FILE", help="write the standings as CSV; - is stdout")


def check_outputs(arguments: argparse.Namespace, *others: str | None, kept: str = "") -> None:
    """`kept` is a file that the command writes by itself."""
    from envs.inputs.errors import InputError
    from tournaments.output.files import require_writable

    given = arguments.json, getattr(arguments, "csv", None), *others
    targets = [target for target in given if target is not None]
    paths = list(map(os.path.realpath, targets))
    for target, path in zip(targets, paths, strict=True):
        if paths.count(path) > 1 or (kept and path == os.path.realpath(kept)):
            raise InputError(f"two outputs cannot both go to {target}")
        require_writable(target, is_history=target == getattr(arguments, "history", None))


def play_with_progress(
    tournament: "Tournament",
    arguments: argparse.Namespace,
    invocation: Sequence[str] = (),
    listeners: Sequence["Listener"] = (),
    **how: Any,
) -> "Result":
    """With the config's `invocation`, a fault says how to see its deal again."""
    from envs.inputs.errors import InputError
    from tournaments.execution.playing import AgentFaultError
    from tournaments.output.console import stdout_to_stderr
    from tournaments.output.progress import progress_bar
    from tournaments.runner import play

    if getattr(arguments, "cluster", None) is not None:
        from tournaments.cluster.executor import Cluster

        if arguments.workers is not None:
            raise InputError("--workers is for this machine. A cluster uses all of its own.")
        how["start_executor"] = functools.partial(Cluster, arguments.cluster)
    try:
        with stdout_to_stderr(), progress_bar(tournament) as advance:
            listeners = [*listeners, advance]
            return play(tournament, workers=arguments.workers, listeners=listeners, **how)
    except AgentFaultError as fault:
        where = "--deal", fault.deal, "--rotation", fault.rotation
        watch = f"To see that deal again:\n  {options.command_line('watch', *invocation, *where)}"
        fault.add_note(watch if invocation else f"--seed {tournament.seed} deals it again.")
        raise


def player_of_configs(
    seed: int, arguments: argparse.Namespace
) -> Callable[[dict[str, Any]], "Result"]:
    """For a command that plays several tournaments, of which a part would mean nothing."""
    from tournaments.config.loading import load

    def play(config: dict[str, Any]) -> "Result":
        result = play_with_progress(load(config | {"seed": seed}), arguments)
        if result.stopped == "interrupted":
            raise KeyboardInterrupt
        return result

    return play


def show_lines(arguments: argparse.Namespace, data: dict[str, Any], lines: list[str]) -> None:
    from tournaments.output.console import make_console, printable
    from tournaments.output.files import STDOUT, write_json

    if arguments.json != STDOUT:
        text = "\n".join(printable(line).rstrip() for line in lines)
        make_console(sys.stdout).print(text, soft_wrap=True)
    if arguments.json:
        write_json(arguments.json, data)


def write_report(target: str, result: "Result", notebook: Any, invocation: Sequence[str]) -> None:
    from tournaments.report import page

    again = options.command_line("run", *invocation, "--episodes", max(result.episodes, 1))
    page.write_report(target, result, notebook, again)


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
