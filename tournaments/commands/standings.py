"""Print the standings of a stored run, also while it goes on."""

import argparse

from tournaments.commands import DONE, results
from tournaments.runner import Run


def execute(arguments: argparse.Namespace) -> int:
    results.check_outputs(arguments)
    results.show_result(Run.read(arguments.folder).result(), arguments)
    return DONE
