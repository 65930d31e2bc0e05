"""Narrate one episode of a tournament: the very one that a run with the same seed plays."""

import argparse
import contextlib
import os
import sys
from pathlib import Path

from envs.inputs.errors import InputError
from tournaments.commands import DONE, options
from tournaments.config.keys import MAX_EPISODES
from tournaments.config.loading import load
from tournaments.config.tournament import Tournament
from tournaments.execution.models import connect_models
from tournaments.execution.playing import make_roster
from tournaments.execution.rerun import rerun
from tournaments.output.console import make_console, print_line, printable, say, stdout_to_stderr
from tournaments.output.episodes import narration, print_scenes
from tournaments.recording.frames import with_reasoning
from tournaments.store import folder as folders
from tournaments.store.files import DATABASE


def execute(arguments: argparse.Namespace) -> int:
    tournament = _tournament(arguments)
    narrate = narration(tournament.game).narrate
    deal = options.whole(arguments, "deal", 0, MAX_EPISODES)
    rotation = options.whole(arguments, "rotation", 0, tournament.format.rotations - 1)
    with stdout_to_stderr(), contextlib.closing(make_roster(tournament)) as roster:
        connect_models(tournament, roster, _run_folder(arguments), may_call=False)
        episodes, faults = rerun(tournament, roster, deal, rotation)
    console = make_console(sys.stdout)
    title = f"{tournament.game.name}: deal {deal}, rotation {rotation}, seed {tournament.seed}"
    print_line(console, title, "bold")
    for number, episode in enumerate(episodes, 1):
        if not tournament.format.has_plain_episodes:
            print_line(console, f"\n{tournament.game.episode_word} {number}", "bold")
        names = [printable(tournament.names[agent]) for agent in episode.agents]
        players = () if tournament.format.has_plain_episodes else episode.agents
        print_scenes(
            console, with_reasoning(narrate(episode.tables, 0), episode.reasoning), names, players
        )
    sys.stdout.flush()
    for fault in faults:
        if tournament.stops_at_fault(tournament.names.index(fault.name)):
            raise fault
        say(f"Forfeited: {fault}")
    return DONE


def _run_folder(arguments: argparse.Namespace) -> Path | None:
    """The run folder that is named in place of a config, or by its own config."""
    path = Path(arguments.config)
    folder = path.parent if path.name == folders.CONFIG else path
    return folder if os.path.isfile(folder / DATABASE) else None  # noqa: PTH113 - any length


def _tournament(arguments: argparse.Namespace) -> Tournament:
    if not arguments.field:
        if arguments.game or arguments.seats:
            raise InputError("--game and --seats go with --field. For a config, use --set")
        if _run_folder(arguments) == Path(arguments.config):
            if options.overrides(arguments):
                raise InputError("a run folder holds its own seed and settings")
            return folders.tournament_in(Path(arguments.config))
        return load(arguments.config, options.overrides(arguments))
    from tournaments.review.table import ReviewOptions, review_table

    arguments.game, arguments.workers = arguments.game or "poker", None
    with options.keywords(arguments, "seats", "field") as given:
        chosen = ReviewOptions.read(given)
        return review_table([arguments.config], chosen, options.overrides(arguments, ()))[0]
