"""Play a tournament and print the standings."""

import argparse
from pathlib import Path

from tournaments.commands import options, results


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_config(parser)
    options.add_workers(parser)
    options.add_cluster(parser)
    results.add_outputs(parser)
    parser.add_argument("--out", type=Path, metavar="DIR", help="keep the run, to resume or read")
    parser.add_argument("--report", metavar="FILE", help="write a web page with charts and replays")
    parser.add_argument(
        "--history",
        metavar="FILE",
        help="write every episode: .phhs (PHH) or .txt (PokerStars) in poker, .jsonl in dreidel",
    )


def execute(arguments: argparse.Namespace) -> int:
    from envs.inputs.errors import InputError
    from tournaments.config.loading import load
    from tournaments.output.files import STDOUT
    from tournaments.runner import Run
    from tournaments.store import folder

    tournament = load(arguments.config, options.overrides(arguments))
    if arguments.report == STDOUT:
        raise InputError("--report needs a file's name, such as report.html")
    if arguments.out:  # first, since the other outputs may go into it
        folder.make(arguments.out)
    kept = arguments.out and str(arguments.out / folder.CONFIG)
    results.check_outputs(arguments, arguments.report, arguments.history, kept=kept)
    with Run(tournament, options.invocation(arguments, tournament.seed)) as run:
        run.record(report=bool(arguments.report), history=arguments.history, folder=arguments.out)
        result = results.play_with_progress(run, arguments)
    code = results.show(result, arguments)
    if arguments.report:
        results.write_report(arguments.report, run, result)
    return code
