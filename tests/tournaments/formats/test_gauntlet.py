"""A gauntlet holds only the instances it needs, and the machine's limits are no bot's fault."""

import json
import sys
import weakref
from pathlib import Path

import numpy as np
import pytest

import agents
import tournaments
from tournaments.formats import gauntlet

CALLER = Path(__file__).parents[2] / "agents" / "samples" / "json_caller.py"
STYLES = ["maniac", "tight-aggressive", "loose-passive", "random", "always-call"]
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="sets a limit on open files")


def limited_to(files):
    import resource

    return lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (files, files))


@pytest.fixture
def nine_processes(write):
    challengers = [{"type": "process", "command": ["python", "-S", str(CALLER)], "copies": 9}]
    config = {"game": "poker", "format": "gauntlet", "challengers": challengers, "hands": 108}
    return write("c.yaml", config | {"agents": STYLES, "on_fault": "forfeit"})


@posix_only
def test_only_who_is_seated_is_started(gelt, nine_processes):
    done = gelt("run", nine_processes, "--json", "-", "--workers", 1, preexec_fn=limited_to(256))
    assert [row["faults"] for row in json.loads(done.stdout)["standings"]] == [0] * 9


@posix_only
def test_running_out_of_files_ends_the_run_and_blames_no_bot(gelt, nine_processes):
    done = gelt("run", nine_processes, "--workers", 1, preexec_fn=limited_to(48))
    assert done.returncode == 1 and "this machine cannot start" in done.stderr
    assert "Traceback" not in done.stderr and "disqualified" not in done.stdout


def test_a_field_bots_copies_do_not_grow_with_the_challengers():
    alive, most = weakref.WeakSet(), []

    class Heavy:
        table = None

        def prepare(self, game, rules):
            self.table = np.zeros(2_500_000)

        def act(self, view):
            alive.add(self)
            most.append(len(alive))
            return 0

    config = {"game": "poker", "format": "gauntlet", "challengers": STYLES * 2, "hands": 240}
    tournaments.run(config, agents=[Heavy(), *STYLES[:4]], seed=1, workers=1)
    assert max(most) == 12


def test_taking_turns_changes_no_result_history_or_replay(result_of, write, monkeypatch):
    write("bot.py", "class Bot:\n def act(self, v): return v.raise_pot(1) * (v.random() < 0.3)")
    field = [{"type": "python", "class": "bot.py"}, *STYLES[:4]]
    config = {"game": "poker", "format": "gauntlet", "challengers": STYLES, "agents": field}
    file, played = write("c.yaml", config | {"seed": 1, "hands": 600}), []
    for most in (12, 1000):
        monkeypatch.setattr(gauntlet, "_MOST_ROTATIONS_AT_ONCE", most)
        result = result_of("run", file, "--history", f"{most}.phhs", "--report", "r.html")
        hands = sorted(Path(f"{most}.phhs").read_text().split("\n\n"))
        played.append(([(row["name"], row["score"]) for row in result["standings"]], hands))
    assert played[0] == played[1]


def test_masked_actions_are_counted_and_told():
    asked = []

    def always_fold(observations, masks):
        asked.append(int((~masks[:, 1]).sum()))
        return np.ones(len(masks), int)

    config = {"game": "poker", "agents": [agents.from_policy(always_fold), "always-call"]}
    result = tournaments.run(config, hands=200, seed=1, workers=1)
    (warning,) = (w for w in result.to_dict()["details"]["warnings"] if "masked_actions" in w)
    assert warning["masked_actions"] == sum(asked) == 400
    assert "policy chose a masked action 400 times" in repr(result)
