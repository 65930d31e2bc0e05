"""Play a tournament and print the standings."""

import argparse

from envs.inputs.errors import InputError
from tournaments.commands import options, results
from tournaments.config.loading import load
from tournaments.output.files import STDOUT
from tournaments.runner import Run
from tournaments.store import folder


def execute(arguments: argparse.Namespace) -> int:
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
    return results.show_result(result, arguments, run)
