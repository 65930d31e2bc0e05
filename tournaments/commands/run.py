"""Play a tournament and print the standings."""

import argparse
import contextlib
from typing import Any

from tournaments.commands import options, results


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_config(parser)
    options.add_workers(parser)
    results.add_outputs(parser)
    parser.add_argument("--report", metavar="FILE", help="write a web page with charts and replays")
    parser.add_argument(
        "--history",
        metavar="FILE",
        help="write every episode: .phhs (PHH) or .txt (PokerStars) in poker, .jsonl in dreidel",
    )


def execute(arguments: argparse.Namespace) -> int:
    from envs.errors import InputError
    from tournaments.config.loading import load
    from tournaments.execution.playing import AgentFaultError
    from tournaments.output.files import STDOUT
    from tournaments.output.history import HistoryFile, HistoryRecorder
    from tournaments.report.notes import Notebook, ReportRecorder
    from tournaments.report.page import write_report

    tournament = load(arguments.config, options.overrides(arguments))
    if arguments.report == STDOUT:
        raise InputError("--report needs a file's name, such as report.html")
    results.check_outputs(arguments, arguments.report, arguments.history)
    recorders: list[Any] = []
    listeners: list[Any] = []
    if arguments.report:
        recorders.append(ReportRecorder(tournament))
        listeners.append(notebook := Notebook())
    with contextlib.ExitStack() as files:
        if arguments.history:
            recorders.append(HistoryRecorder(tournament, arguments.history))
            listeners.append(files.enter_context(HistoryFile(arguments.history)))
        try:
            result = results.play_with_progress(
                tournament, listeners, recorders=recorders, workers=arguments.workers
            )
        except AgentFaultError as fault:
            where = "--deal", fault.deal, "--rotation", fault.rotation
            watch = options.command_line("watch", arguments, tournament.seed, *where)
            fault.add_note(f"To see that deal again:\n  {watch}")
            raise
    code = results.show(result, arguments)
    if arguments.report:
        episodes = "--episodes", max(result.episodes, 1)
        again = options.command_line("run", arguments, result.seed, *episodes)
        write_report(arguments.report, result, notebook, again)
    return code
