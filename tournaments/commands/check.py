"""Check a config, and play a few episodes with each of its own bots. Exits 3 if one faults."""

import argparse
import sys

import numpy as np

from envs.core.faults import Fault
from envs.players.dealer import Dealer, Roster
from envs.players.protocol import Player
from envs.players.uniform import UniformPlayer
from tournaments.commands import CHECK_SAID_NO, DONE, options
from tournaments.config.loading import load
from tournaments.config.tournament import Tournament
from tournaments.output.console import make_console, print_line, stdout_to_stderr

_EPISODES = 24


def execute(arguments: argparse.Namespace) -> int:
    tournament = load(arguments.config, options.overrides(arguments))
    schedule, game, console = tournament.format, tournament.game, make_console(sys.stdout)
    episodes = tournament.samples * schedule.episodes_per_sample
    summary = (
        f"{arguments.config} is valid: a {game.name} {tournament.config.format} of "
        f"{episodes:,} {schedule.episode_word}s at {game.seats} seats, with "
        f"{', '.join(tournament.names)}."
    )
    print_line(console, summary.replace("\n", "\\n"))
    faults: dict[int, Fault | None] = {}  # copies share an agent, which is tried once
    for entrant in tournament.entrants if game.has_decisions else ():
        if not entrant.agent.compiled_policy(game) and id(entrant.agent) not in faults:
            with stdout_to_stderr():
                fault = faults[id(entrant.agent)] = _first_fault(tournament, entrant.agent)
            told = fault or f"played {_EPISODES} {game.episode_word}s"
            lines = f"{'FAULT' if fault else 'ok':<7}{entrant.name} {told}".split("\n")
            print_line(console, "\n       ".join(lines), "red" if fault else "")
    if failed := sum(map(bool, faults.values())):
        print_line(console, f"{failed} of {len(faults)} faulted.", "bold")
    return CHECK_SAID_NO if failed else DONE


def _first_fault(tournament: Tournament, agent: Player) -> Fault | None:
    """Play the agent from every seat against random players, and return its first fault."""
    game = tournament.game
    dealer = Dealer(Roster(game, [UniformPlayer(), agent]))
    try:
        for first in range(0, _EPISODES, width := dealer.width):
            deals = np.arange(first, min(first + width, _EPISODES))
            tables = game.deal(tournament.seed, deals)
            seating = np.eye(game.seats, dtype=np.int64)[deals % game.seats]
            dealer.begin_matches(lasting=False)
            dealer.play(tables, seating)
            dealer.show_outcomes(tables, seating)
    except Fault as fault:
        return fault
    finally:
        dealer.close()
    return None
