"""A class of 25 isolated Python bots, beside the first release: a league, `check`, a stuck bot."""

import json

from benchmarks.commands import RELEASE, both_versions
from benchmarks.measure import Row

_STUDENTS, _HANDS = 25, 55_200
_TIME_LIMIT, _FAULTS = 0.1, 20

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
_STUCK = """def act(self, view):
        while True:
            pass"""


def _write_class(folder):
    (folder / "submissions").mkdir()
    for number in range(_STUDENTS):
        strategy = _STRATEGIES[number % len(_STRATEGIES)].format(level=0.6 + number / 100)
        (folder / "submissions" / f"student{number}.py").write_text(_BOT.format(strategy))
    (folder / "stuck.py").write_text(_BOT.format(_STUCK))
    stuck = {"type": "python", "class": "stuck.py", "time_limit": _TIME_LIMIT, "time_bank": 0}
    for name, agents in {
        "class": [{"folder": "submissions/", "isolate": True, "time_limit": 0.5}],
        "stuck": [stuck, "random"],
    }.items():
        config = {"game": "poker", "rules": {"seats": 2}, "seed": 1, "on_fault": "forfeit"}
        (folder / f"{name}.yaml").write_text(json.dumps(config | {"agents": agents}))


def _seconds_a_fault(gelt):
    few, many = (
        gelt.command("run", "stuck.yaml", "--hands", 200, "--set", f"max_faults={faults}").seconds
        for faults in (1, 1 + _FAULTS)
    )
    return (many - few) / _FAULTS


def _league(gelt):
    cost = gelt.command("run", "class.yaml", "--hands", _HANDS, "--json", "result.json")
    result = json.loads((gelt.folder / "result.json").read_text())
    assert [each["faults"] for each in result["standings"]] == [0] * _STUDENTS
    return cost, result["timing"]["workers"]


def measure():
    def row(work, values, unit, target=""):
        return Row(work, values[0], unit, RELEASE, values[1], target)

    with both_versions() as versions:
        _write_class(versions[0].folder)
        for gelt in versions:
            gelt.command("run", "stuck.yaml", "--hands", 200, "--set", "max_faults=1")  # compiles
        costs, workers = zip(*map(_league, versions), strict=True)
        league = f"a league of {_HANDS:,} hands"
        yield row(league, [cost.cpu_seconds for cost in costs], "CPU s", "0.2x")
        yield row(league, [cost.seconds for cost in costs], "s")
        yield row(f"{league}, all processes", [cost.all_megabytes for cost in costs], "MB")
        yield row(f"{league}, workers that it chose", workers, "")
        checks = [gelt.command("check", "class.yaml").seconds for gelt in versions]
        yield row("`check`", checks, "s", "0.2x")
        faults = list(map(_seconds_a_fault, versions))
        yield row(f"an endless loop, each fault at a limit of {_TIME_LIMIT} s", faults, "s", "0.2x")
