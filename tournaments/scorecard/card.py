"""An agent's score card: its score against each rung, its exploitability and its speed."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from agents.probe import PolicyProbe
from envs.core.engine import NOBODY
from envs.core.faults import Fault
from envs.core.game import Game
from envs.inputs.errors import InputError
from envs.players.protocol import Player
from envs.registry import make_game
from tournaments.config.agent_words import read_agent
from tournaments.scorecard.exploitability import Play, measure
from tournaments.scorecard.suites import SUITES, Ladder
from tournaments.statistics.intervals import CONFIDENCE
from tournaments.version import __version__

FORMAT_VERSION = 1
_TIMED_TABLES, _TIMED_TURNS, _TIMED_PASSES = 1024, 8, 3
_QUICK_SECONDS, _MOST_HALVINGS = 1.25e-6, 5


def make_card(
    word: str, suite: str, ladders: Sequence[Ladder], game_name: str, seed: int, play: Play
) -> dict[str, Any]:
    """The card's JSON. A table at which the agent cannot sit is left out, with the reason."""
    games = [make_game(game_name, ladder.rules) for ladder in ladders]
    entries = [_agent_or_error(word, game) for game in games]
    seated = [index for index, entry in enumerate(entries) if not isinstance(entry, InputError)]
    if not seated:
        raise entries[0]
    card = {"format_version": FORMAT_VERSION, "version": __version__, "suite": suite}
    card |= {"agent": entries[seated[0]].name, "game": game_name, "unit": games[0].unit}
    tables = [_play_ladder(*each, play) for each in zip(ladders, games, entries, strict=True)]
    try:
        seconds = _time(games[seated[0]], entries[seated[0]], seed, _TIMED_TURNS)
    except Fault:  # later turns may confuse an agent with memory, but a first turn cannot
        seconds = _time(games[seated[0]], entries[seated[0]], seed, 1)
    # Local best response asks thousands of questions a hand, so a slow agent gets fewer hands.
    halvings = min(int(seconds / _QUICK_SECONDS).bit_length(), _MOST_HALVINGS)
    hands = SUITES[suite].response_hands >> halvings
    return card | {
        "seed": seed,
        "confidence": CONFIDENCE,
        "tables": tables,
        "exploitability": _exploit(games[0], entries[0], hands, play),
        "timing": {"seconds_per_decision": seconds},
    }


def _agent_or_error(word: str, game: Game) -> Any:
    try:
        return read_agent(word, game)
    except InputError as error:
        return error


def _play_ladder(
    ladder: Ladder, game: Game, agent: Player | InputError, play: Play
) -> dict[str, Any]:
    table = {"seats": game.seats, "rules": game.rules.model_dump(mode="json"), "even": ladder.even}
    if isinstance(agent, InputError):
        return table | {"rungs": [], "highest_beaten": None, "left_out": str(agent)}
    config = {"game": game.name, "rules": ladder.rules, "episodes": ladder.most_episodes}
    config |= {"format": "gauntlet", "challengers": [agent]}
    config["stop"] = {"precision": ladder.precision}
    rungs, highest = [], None
    for name in ladder.rungs:
        result = play(config | {"agents": [{"type": name, "copies": game.seats - 1}]})
        (row,) = result.standings
        is_beaten = not result.disqualified and row.low is not None and row.low > ladder.even
        figures = {key: getattr(row, key) for key in ("episodes", "score", "low", "high")}
        rungs.append({"opponent": name, **figures, "beaten": is_beaten})
        highest = name if is_beaten else highest
    return table | {"rungs": rungs, "highest_beaten": highest}


def _exploit(game: Game, agent: Player | InputError, hands: int, play: Play) -> dict[str, Any]:
    try:
        if isinstance(agent, InputError):
            raise agent
        found = measure(game, agent, hands, play)
    except InputError as error:
        return {"exploitability": None, "summary": f"not measured: {error.cause}"}
    except Fault as fault:  # in a position that no rung led it into, so its scores stand
        return {"exploitability": None, "summary": f"not measured: the agent {fault.reason}"}
    return found.figures | {"summary": found.headline}


def _time(game: Game, agent: Player, seed: int, turns: int) -> float:
    """Seconds a decision in batched self-play. Each turn's best time counts, to omit loading."""
    seconds, decisions = np.zeros((_TIMED_PASSES, turns)), 0
    with PolicyProbe(game, agent) as probe:
        for timings in seconds:
            tables, decisions = game.deal(seed, range(_TIMED_TABLES)), 0
            for turn in range(turns):
                rows = np.flatnonzero(tables.actors != NOBODY)
                views, began = tables.views(rows), time.perf_counter()
                actions = probe.answers(views, np.arange(len(rows)))
                timings[turn], decisions = time.perf_counter() - began, decisions + len(rows)
                tables.apply(rows, actions)
    return float(seconds.min(axis=0).sum()) / decisions
