"""Take a seat against a config's agents. Type quit, or press Ctrl-D, to see the score."""

import argparse
import sys

from tournaments.commands import DONE, INTERRUPTED, options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_config(parser)
    parser.add_argument(
        "--against",
        action="append",
        default=[],
        metavar="NAME",
        help="an agent of the config to seat; may be repeated. The first ones fill the other seats",
    )


def execute(arguments: argparse.Namespace) -> int:
    from tournaments.config.loading import load
    from tournaments.interactive.session import Session
    from tournaments.output.console import make_console

    # A config's own seed would deal the same cards at every session.
    overrides = {"seed": options.seed(arguments)} | options.overrides(arguments)
    tournament = load(arguments.config, overrides)
    session = Session(tournament, arguments.against, make_console(sys.stdout))
    try:
        session.play(tournament.episodes)
    except KeyboardInterrupt:
        return INTERRUPTED
    finally:
        session.close()
    return DONE
