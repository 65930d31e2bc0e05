"""Play a frozen suite of opponents, and print one score card."""

import argparse

from tournaments.commands import DONE, options, results
from tournaments.output.console import stdout_to_stderr
from tournaments.scorecard.card import make_card


def execute(arguments: argparse.Namespace) -> int:
    results.check_outputs(arguments)
    with options.keywords(arguments, "suite", "seats", "full", "luck") as given, stdout_to_stderr():
        card = make_card(arguments.agent, given)
    results.show_findings(arguments, card)
    return DONE
