"""Check a config without playing its tournament."""

import argparse

from tournaments.commands import DONE, options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_config(parser)


def execute(arguments: argparse.Namespace) -> int:
    import sys

    from tournaments.config.loading import load
    from tournaments.output.console import make_console, printable

    tournament = load(arguments.config, options.overrides(arguments))
    schedule = tournament.format
    episodes = tournament.samples * schedule.episodes_per_sample
    summary = (
        f"{arguments.config} is valid: a {tournament.game.name} {tournament.config.format} of "
        f"{episodes:,} {schedule.episode_word}s at {tournament.game.seats} seats, with "
        f"{', '.join(tournament.names)}."
    )
    make_console(sys.stdout).print(printable(summary))
    return DONE
