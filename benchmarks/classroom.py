"""A competition of 30 sandboxed Python bots, with their records; `check`; a match's start.

For a smaller one, give the number of bots: `python -m benchmarks.classroom 6`.
"""

import json
import math
import sys
import time

import numpy as np

from benchmarks.commands import newly_installed
from benchmarks.measure import HEADING, Row
from envs.players.dealer import Dealer, Roster
from tournaments.config.loading import load

_STUDENTS, _MATCH_LENGTH = 30, 1000
_STARTS = 100

_BOT = """
import random

from agents import Agent
from envs.poker import CALL, FOLD


class Bot(Agent):
    {}
"""
_STRATEGIES = (
    """def act(self, view):
        if view.hole[0][0] == view.hole[1][0]:
            return view.raise_pot({level})
        return CALL if view.to_call <= view.big_blind else FOLD""",
    """def act(self, view):
        equity = view.equity()
        if equity > {level}:
            return view.raise_pot(0.75)
        return CALL if equity * (view.pot + view.to_call) >= view.to_call else FOLD""",
    """def act(self, view):
        if view.can_raise and random.random() > {level}:
            return view.min_raise_to
        return CALL""",
    """stateless = True

    def act(self, view):
        raises = sum(each.action > 0 for each in view.history)
        return FOLD if raises > 1 and view.random() < {level} else CALL""",
    """won = 0

    def observe(self, outcome):
        self.won += outcome.payoffs[outcome.seat]

    def act(self, view):
        return view.raise_pot({level}) if view.street == "river" and self.won < 0 else CALL""",
)


def _write_class(folder, students):
    (folder / "submissions").mkdir()
    for number in range(students):
        strategy = _STRATEGIES[number % len(_STRATEGIES)].format(level=0.6 + number / 100)
        (folder / "submissions" / f"student{number}.py").write_text(_BOT.format(strategy))
    for name, is_trusted in {"class": False, "trusted": True}.items():
        config = {"game": "poker", "rules": {"seats": 2}, "match_length": _MATCH_LENGTH}
        config["agents"] = [{"folder": "submissions/", "trusted": is_trusted}]
        (folder / f"{name}.yaml").write_text(json.dumps(config | {"seed": 2**52}))


def _round(gelt, name, hands):
    words = "--hands", hands, "--season", name, "--json", "result.json"
    cost = gelt.command("run", f"{name}.yaml", *words)
    result = json.loads((gelt.folder / "result.json").read_text())
    assert result["episodes"] == hands and not any(row["faults"] for row in result["standings"])
    record = (gelt.folder / name / "private/student0/hands.phhs").read_text()
    assert record.count("variant = ") == 2 * hands // len(result["standings"])
    return cost


def _milliseconds_a_match(config):
    """To start two bots, play one hand, and end them."""
    tournament, times = load(config), []
    game = tournament.game
    dealer = Dealer(Roster(game, [each.agent for each in tournament.entrants[:2]]))
    for number in range(1 + _STARTS):  # the first starts the server
        dealer.begin_matches(0, number, lasting=True, alone=True)
        dealer.play_out(game.deal(0, [number]), np.array([[0, 1]]))
        dealer.end_matches()
        times.append(time.perf_counter())
    return 1000 * (times[-1] - times[0]) / _STARTS


def measure(students=_STUDENTS):
    hands = math.comb(students, 2) * 2 * _MATCH_LENGTH
    with newly_installed() as gelt:
        _write_class(gelt.folder, students)
        short = "--hands", 2, "--set", "match_length=1", "--season", "short"
        gelt.command("run", "class.yaml", *short)  # compiles
        ours, inside = (_round(gelt, name, hands) for name in ("class", "trusted"))
        work, peer = f"a round of {students} sandboxed bots and {hands:,} hands", "trusted"
        yield Row(work, ours.seconds, "s", peer, inside.seconds)
        yield Row(work, ours.cpu_seconds, "CPU s", peer, inside.cpu_seconds)
        memory = ours.all_megabytes, "MB", peer, inside.all_megabytes
        yield Row(f"{work}, all processes", *memory)
        yield Row("`check` of that class", gelt.command("check", "class.yaml").seconds, "s")
        start = _milliseconds_a_match(gelt.folder / "class.yaml")
        yield Row("starting and ending a match of two such bots", start, "ms")


if __name__ == "__main__":
    print(HEADING)
    for row in measure(*map(int, sys.argv[1:])):
        print(row, flush=True)
