"""Print the standings of a stored run, also while it goes on."""

import argparse

from tournaments.commands import DONE, options, results


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_run_folder(parser)
    results.add_outputs(parser)


def execute(arguments: argparse.Namespace) -> int:
    from tournaments.runner import Run

    results.check_outputs(arguments)
    results.show(Run.read(arguments.folder).result(), arguments)
    return DONE
