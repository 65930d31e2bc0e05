"""Print the standings of a stored run, also while it goes on."""

import argparse

from tournaments.commands import DONE, options, results


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_run_folder(parser)
    results.add_outputs(parser)


def execute(arguments: argparse.Namespace) -> int:
    from tournaments.store.folder import read

    results.check_outputs(arguments)
    result, _ = read(arguments.folder)
    results.show(result, arguments)
    return DONE
