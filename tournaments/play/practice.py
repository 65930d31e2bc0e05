"""Play submissions before their competition: one against varied play, and all for a forecast."""

import contextlib
import copy
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from envs.core.faults import Fault
from envs.core.game import Game
from envs.core.tables import Tables
from envs.jit import Array
from envs.players.dealer import Dealer, Roster
from envs.players.generators import derive_seed, seeded_run
from envs.players.protocol import USUAL_MATCH_LENGTH, Player, UniformPlayer
from envs.poker.histories.transcript import hands_at
from envs.poker.rules.table import CALL, FOLD, STREETS
from tournaments.config.tournament import Tournament
from tournaments.play.chunks import Chunk, Span
from tournaments.play.hooks import Hook
from tournaments.play.playing import ChunkPlayer
from tournaments.play.state import RunState
from tournaments.schedule.matches import moved_on

PRACTICE_EPISODES = 500
_MOST_SAMPLES = 20
"""At a table of a forecast, since each match starts its processes."""


class _Awkward:
    """Poker: it stays in to meet every street, and bets any number of chips, or all."""

    stateless = True

    def act(self, view: Any) -> int:
        draw = view.random()
        if draw < 0.04:
            return int(view.raise_to(view.max_raise_to))
        if draw < 0.25:
            return int(view.raise_to(view.min_raise_to + 2 * view.pot * view.random() ** 3))
        return FOLD if draw < 0.3 and view.to_call else CALL


@dataclass
class Practice:
    episodes: int = 0
    met: Counter[str] = field(default_factory=Counter)
    """In poker, its decisions by street, and the hands with an opponent `all-in`."""
    fault: Fault | None = None
    printed: str = ""
    """The last that it printed, if it is sandboxed."""


def practise(game: Game, agent: Player, seed: int, episodes: int, match_length: int) -> Practice:
    """Whole matches from every seat, up to its first fault."""
    is_poker, found = game.name == "poker", Practice()
    others = [Player(_Awkward()) if is_poker else UniformPlayer() for _ in range(game.seats - 1)]

    class Listening(Dealer):
        def on_prints(self, player: int, row: int, printed: bytes) -> None:
            found.printed = printed.decode(errors="replace")

    roster = Roster(game, [agent, *others])
    with (
        seeded_run(seed),
        contextlib.closing(roster),
        contextlib.closing(Listening(roster)) as dealer,
    ):
        for first in range(0, episodes, match_length):
            numbers = np.arange(match_length)
            seating = np.tile(np.arange(game.seats), (match_length, 1))
            seating = moved_on(seating, first + numbers)
            tables = game.deal(seed, first + numbers)
            tables.records["labels"][:, : game.seats] = seating
            dealer.release([0])
            dealer.begin_matches(seed, first, lasting=match_length > 1, alone=True)
            try:
                dealer.play_out(tables, seating)
            except Fault as fault:
                return replace(found, fault=fault)
            found.episodes += match_length
            found.met.update(_what_it_met(tables, seating) if is_poker else ())
    return found


def _what_it_met(tables: Tables, seating: Array) -> list[str]:
    met = []
    for hand, own in zip(hands_at(tables), seating.argmin(axis=1).tolist(), strict=True):
        met += [STREETS[move.street] for move in hand.moves if move.seat == own]
        paid = map(sum, zip(hand.antes, *hand.totals, strict=True))
        is_all_in = [
            chips == stack for chips, stack in zip(paid, hand.starting_stacks, strict=True)
        ]
        met += ["all-in"] * (sum(is_all_in) > is_all_in[own])
    return met


class Forecast(NamedTuple):
    core_seconds: float
    widths: Array
    """Half the interval of each score, for the entrants who played."""


def forecast(tournament: Tournament, agents: Sequence[int], hooks: Sequence[Hook]) -> Forecast:
    """From short matches of each of these agents with its neighbours, on other deals.

    Where the real matches are longer, still shorter ones tell a match's start from its episodes.
    """
    length, seats = tournament.format.match_length, tournament.game.seats
    places = range(0, len(agents), seats // 2)
    tables = [tuple(agents[(first + n) % len(agents)] for n in range(seats)) for first in places]
    short = min(length, USUAL_MATCH_LENGTH)
    samples = min(-(-USUAL_MATCH_LENGTH // short), _MOST_SAMPLES)
    _play_tables(tournament, tables[:1], 1, 1, hooks)  # which loads the kernels
    state, seconds = _play_tables(tournament, tables, short, samples, hooks)
    if length > short:
        start = min(_play_tables(tournament, tables, 2, 1, hooks)[1], seconds)
        seconds = start + (seconds - start) * (length - 2) / (short - 2)
    growth = tournament.samples * length / (len(tables) * samples * short)
    growth *= len(agents) / len(tournament.entrants)
    state.tally.scale(growth)
    state.tally.sums["match_freedom"] = 0 * state.tally.sums["together"]  # too few to compare
    return Forecast(seconds * tournament.samples, state.verdicts().score_widths[list(agents)])


def _play_tables(
    tournament: Tournament,
    tables: list[tuple[int, ...]],
    length: int,
    samples: int,
    hooks: Sequence[Hook],
) -> tuple[RunState, float]:
    """Their tally, and the seconds that a sample took."""
    format = copy.copy(tournament.format)
    format.match_length, format.seed = length, derive_seed(tournament.seed, "forecast")
    config = tournament.config.model_copy(update={"on_fault": "forfeit"})
    state = RunState(short := replace(tournament, format=format, config=config))
    with contextlib.closing(ChunkPlayer(short, hooks)) as player:
        began = time.perf_counter()
        for number, table in enumerate(tables):
            span = Span(number, number * samples, (number + 1) * samples)
            chunk = Chunk(span, state.luck_weights, False, state.faults_left, table=table)
            state.tally.merge(player.play(chunk).tally)
        return state, (time.perf_counter() - began) / (len(tables) * samples)
