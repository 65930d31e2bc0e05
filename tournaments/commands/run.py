"""Play a tournament and print the standings."""

import argparse

from tournaments.commands import options, results


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_config(parser)
    options.add_workers(parser)
    results.add_outputs(parser)


def execute(arguments: argparse.Namespace) -> int:
    from tournaments.config.loading import load

    tournament = load(arguments.config, options.overrides(arguments))
    results.check_outputs(arguments)
    return results.show(
        results.play_with_progress(tournament, workers=arguments.workers), arguments
    )
