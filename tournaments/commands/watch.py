"""Narrate one episode of a tournament: the very one that a run with the same seed plays."""

import argparse
import sys

from envs.inputs.errors import InputError
from tournaments.commands import DONE, options
from tournaments.config.keys import MAX_EPISODES
from tournaments.config.loading import load
from tournaments.config.tournament import Tournament
from tournaments.execution.playing import make_roster
from tournaments.execution.rerun import rerun
from tournaments.output.console import make_console, print_line, printable, say, stdout_to_stderr
from tournaments.output.episodes import narration, print_scenes


def execute(arguments: argparse.Namespace) -> int:
    tournament = _tournament(arguments)
    narrate = narration(tournament.game).narrate
    deal = options.whole(arguments, "deal", 0, MAX_EPISODES)
    rotation = options.whole(arguments, "rotation", 0, tournament.format.rotations - 1)
    with stdout_to_stderr():
        episodes, faults = rerun(tournament, make_roster(tournament), deal, rotation)
    console = make_console(sys.stdout)
    title = f"{tournament.game.name}: deal {deal}, rotation {rotation}, seed {tournament.seed}"
    print_line(console, title, "bold")
    for number, episode in enumerate(episodes, 1):
        if not tournament.format.has_plain_episodes:
            print_line(console, f"\n{tournament.game.episode_word} {number}", "bold")
        names = [printable(tournament.names[agent]) for agent in episode.agents]
        players = () if tournament.format.has_plain_episodes else episode.agents
        print_scenes(console, narrate(episode.tables, 0), names, players)
    sys.stdout.flush()
    for fault in faults:
        if tournament.config.on_fault == "stop":
            raise fault
        say(f"Forfeited: {fault}")
    return DONE


def _tournament(arguments: argparse.Namespace) -> Tournament:
    if not arguments.field:
        if arguments.game or arguments.seats:
            raise InputError("--game and --seats go with --field. For a config, use --set")
        return load(arguments.config, options.overrides(arguments))
    from tournaments.review.table import ReviewOptions, review_table

    arguments.game, arguments.workers = arguments.game or "poker", None
    with options.keywords(arguments, "seats", "field") as given:
        chosen = ReviewOptions.read(given)
        return review_table([arguments.config], chosen, options.overrides(arguments, ()))[0]
