"""Check a config, and play a few episodes with each of its own bots. Exits 3 if one faults.

A language model gets one call, from which the run's calls and cost are estimated.
"""

import argparse
import math
import sys

import numpy as np

from agents.llm.agent import LlmAgent
from envs.core.faults import Fault
from envs.players.dealer import Dealer, Roster
from envs.players.protocol import Player
from envs.players.uniform import UniformPlayer
from tournaments.commands import CHECK_SAID_NO, DONE, options
from tournaments.config.entrants import Entrant
from tournaments.config.loading import load_variants
from tournaments.config.tournament import Tournament
from tournaments.execution.estimate import decisions_in_run, try_model
from tournaments.output.console import make_console, print_line, printable, stdout_to_stderr
from tournaments.output.wording import money, roughly

_EPISODES = 24


def execute(arguments: argparse.Namespace) -> int:
    (swept, tournament), *others = load_variants(arguments.config, options.overrides(arguments))
    schedule, game, console = tournament.format, tournament.game, make_console(sys.stdout)
    episodes = tournament.samples * schedule.episodes_per_sample
    summary = (
        f"{arguments.config} is valid: a {game.name} {tournament.config.format} of "
        f"{episodes:,} {schedule.episode_word}s at {game.seats} seats, with "
        f"{', '.join(tournament.names)}."
    )
    summary += f" That is the first of {1 + len(others)} sets of rules." * bool(swept)
    print_line(console, summary.replace("\n", "\\n"))
    faults: dict[int, Fault | None] = {}  # copies share an agent, which is tried once
    for entrant in tournament.entrants if game.has_decisions else ():
        if isinstance(entrant.agent, LlmAgent):
            if id(entrant.agent) not in faults:
                faults[id(entrant.agent)] = None
                print_line(
                    console, "\n       ".join(_model_lines(tournament, entrant, entrant.agent))
                )
        elif not entrant.agent.compiled_policy(game) and id(entrant.agent) not in faults:
            with stdout_to_stderr():
                fault = faults[id(entrant.agent)] = _first_fault(tournament, entrant.agent)
            told = fault or f"played {_EPISODES} {game.episode_word}s"
            lines = f"{'FAULT' if fault else 'ok':<7}{entrant.name} {told}".split("\n")
            print_line(console, "\n       ".join(lines), "red" if fault else "")
    if failed := sum(map(bool, faults.values())):
        print_line(console, f"{failed} of {len(faults)} faulted.", "bold")
    return CHECK_SAID_NO if failed else DONE


def _model_lines(tournament: Tournament, entrant: Entrant, agent: LlmAgent) -> list[str]:
    reply, problem = try_model(tournament, entrant.name, agent)
    tokens = f"{reply.input_tokens:,} tokens in and {reply.output_tokens:,} out"
    lines = [f"{'WARN' if problem else 'ok':<7}{entrant.name} answered one call, with {tokens}."]
    lines += [f"Its reply could not be played: {problem}"] * bool(problem)
    is_copy = [each.agent is agent for each in tournament.entrants]
    calls, options = decisions_in_run(tournament)[is_copy].sum(axis=0), agent.options
    estimate = f"The whole run would make about {' to '.join(map(roughly, calls))} calls"
    limit = options.max_calls or math.inf
    if options.price:
        each = options.price.of(reply.input_tokens, reply.output_tokens)
        estimate += f", and at that size cost {' to '.join(map(money, each * calls))}"
        limit = min(limit, options.max_cost / each if options.max_cost and each else math.inf)
    lines.append(f"{estimate}.")
    lines += [f"Its budget ends the run after about {roughly(limit)}."] if limit < calls[1] else []
    return list(map(printable, lines))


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
