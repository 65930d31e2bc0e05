"""A bot that does not say it is stateless plays matches of fresh deals, one hand at a time."""

import random
import re
import shlex
import sys
import tomllib
from collections import Counter

import gymnasium
import numpy as np
import pytest

import agents
import tournaments
from benchmarks import matches
from envs.poker import CALL
from tournaments.stats import intervals
from tournaments.stats.tally import Tally

DIARIST = """
import json, pathlib
class Bot:
    {}
    def act(self, view):
        if view.street == "river" and ("river", view.seat) not in [a[:2] for a in view.history]:
            with open(pathlib.Path(__file__).with_suffix(".seen"), "a") as seen:
                print(json.dumps(view.board), file=seen)
        return 0
"""
PROGRAM = """
import json, sys
folds = 0
for message in map(json.loads, sys.stdin):
    if message["type"] == "hello":
        print('{"protocol": 1, "observe": true}', flush=True)
    for view in message.get("views", ()):
        if view["street"] == "river":
            print(view["board"], file=open("bot.seen", "a"))
        action = view["min_raise_to"] if folds % 3 == 2 else 0
        print(json.dumps({"id": view["id"], "action": action}), flush=True)
    for outcome in message.get("outcomes", ()):
        folds += any(outcome["folded"])
        print(json.dumps({"id": outcome["id"]}), flush=True)
"""
BOT = {"type": "python", "class": "bot.py"}


def boards_seen(folder):
    return Counter(
        line for file in folder.rglob("*.seen") for line in file.read_text().splitlines()
    )


@pytest.mark.parametrize(
    "keys",
    [
        {"agents": [BOT, "always-call"]},
        {"agents": [BOT, "always-call"], "match_length": 1},
        {"agents": [BOT | {"isolate": True}, "always-call"]},
        {"agents": [{"type": "process", "command": ["python", "program.py"]}, "always-call"]},
        {"agents": [BOT, {"type": "always-call", "copies": 3}], "rules": {"seats": 3}},
        {"agents": [BOT, "always-call"], "luck": "rollouts", "reference": "always-call"},
        {"agents": [BOT], "format": "gauntlet", "challengers": ["always-call", "always-call"]},
        {"agents": ["always-call"], "format": "gauntlet", "challengers": [BOT | {"copies": 2}]},
        {"agents": [BOT, "always-call"], "rules": {"sweep": {"ante": [0, 10]}}},
        {"agents": [{"folder": "class", "trusted": True}, "always-call"]},
    ],
    ids=range(10),
)
def test_a_bot_with_a_diary_on_disk_meets_no_deal_twice(write, tmp_path, keys):
    write("bot.py", DIARIST.format("")), write("program.py", PROGRAM)
    write("class/ada.py", DIARIST.format("stateless = True"))  # whose word is not taken
    config = write("c.yaml", {"game": "poker", "seed": 1, "hands": 600} | keys)
    tournaments.run(config, workers=1)
    seen = boards_seen(tmp_path)
    assert len(seen) >= 300 and max(seen.values()) == 1


def test_nor_across_the_rungs_of_a_card_or_after_a_check(write, tmp_path, command):
    write("bot.py", DIARIST.format(""))
    write("c.yaml", {"game": "poker", "seed": 1, "hands": 200, "agents": [BOT, "always-call"]})
    assert command("check", "c.yaml").returncode == command("run", "c.yaml").returncode == 0
    assert max(boards_seen(tmp_path).values()) == 1
    boards = Counter()

    class Diarist:
        def act(self, view):
            return CALL

        def observe(self, outcome):
            boards[outcome.hole, outcome.board] += len(outcome.board) == 5

    tournaments.bench(Diarist(), suite="gelt-1", seats=6, hands=120, progress=False)
    assert max(boards.values()) == 1


@pytest.mark.parametrize(
    ("line", "keys"), [("stateless = True", {}), ("", {"luck": "duplicate"})], ids=str
)
def test_a_stateless_bot_plays_every_rotation_as_does_any_under_duplicate(
    write, tmp_path, line, keys
):
    write("bot.py", DIARIST.format(line))
    config = {"game": "poker", "seed": 1, "hands": 200, "agents": [BOT, "always-call"]}
    result = tournaments.run(write("c.yaml", config | keys), workers=1)
    assert set(boards_seen(tmp_path).values()) == {2} and result.deals == 100


def test_challengers_share_their_deals_if_only_one_may_keep_notes(write, tmp_path):
    def seen(line):
        entries = [
            {"type": "python", "class": write(f"{name}.py", DIARIST.format(each)).name}
            for name, each in (("a", ""), ("b", line))
        ]
        config = {"game": "poker", "seed": 1, "hands": 800, "format": "gauntlet"}
        config |= {"challengers": entries, "agents": ["always-call"]}
        tournaments.run(write("c.yaml", config), workers=1)
        found = boards_seen(tmp_path)
        for file in tmp_path.glob("*.seen"):
            file.unlink()
        return Counter(found.values())

    assert (seen("stateless = True"), seen("")) == ({2: 400}, {1: 800})


def test_a_longer_run_does_not_score_a_second_sight_of_its_last_deals(write, result_of):
    source = """
        import pathlib
        class Bot:
            def act(self, view):
                note = pathlib.Path(__file__).with_name("".join(view.hole + view.board))
                if view.street == "river" and note.exists():
                    return view.max_raise_to
                return 0
            def observe(self, outcome):
                if outcome.payoffs[outcome.seat] > 0:
                    pathlib.Path(__file__).with_name("".join(outcome.hole + outcome.board)).touch()
        """
    write("bot.py", source)
    write("c.yaml", {"game": "poker", "seed": 1, "agents": [BOT, "always-call"]})
    result_of("run", "c.yaml", "--hands", 1000, "--out", "run", "--workers", 1)
    longer = result_of("resume", "run", "--episodes", 1200, "--workers", 1)
    assert longer["episodes"] == 1200 and abs(longer["standings"][0]["raw_score"]) < 15


@pytest.mark.parametrize(
    ("reference", "imports"),
    [
        ("bot.py", "sys.path.insert(0, str(Path(__file__).with_name('lib')))\nimport notes"),
        ("bot.py", "notes = importlib.import_module('beside')"),
        ("project.bot:Bot", "from project import notes"),
    ],
)
def test_a_helper_is_imported_again_wherever_it_lies(
    write, monkeypatch, tmp_path, reference, imports
):
    source = f"import importlib, sys\nfrom pathlib import Path\n{imports}\n"
    source += "class Bot:\n    def act(self, view):\n"
    source += "        notes.SEEN.append(1)\n        return notes.DICE['rng'].choice([0, -1])"
    helper = "import random\nSEEN, DICE = [], {'rng': random.Random()}"
    write("bot.py", source), write("lib/notes.py", helper), write("beside.py", helper)
    write("src/project/bot.py", source), write("src/project/notes.py", helper)
    monkeypatch.syspath_prepend(tmp_path / "src")
    entry = {"type": "python", "class": reference}
    config = write(
        "c.yaml", {"game": "poker", "seed": 1, "hands": 200, "agents": [entry, "maniac"]}
    )
    assert tournaments.run(config).standings == tournaments.run(config).standings
    assert sys.modules.keys().isdisjoint({"notes", "beside", "project"})


def test_a_seeded_reset_forgets_the_notes_on_an_opponents_class(write, tmp_path):
    source = """
        class Bot:
            hands = 0
            def observe(self, outcome):
                Bot.hands += 1
            def act(self, view):
                return view.raise_pot(1) if Bot.hands > 3 else 0
        """
    write("bot.py", source)
    env = gymnasium.make("envs:gelt/Poker-v0", seats=2, opponents=agents.make(BOT, tmp_path))

    def stakes():
        for episode in range(6):
            env.reset(seed=None if episode else 1)
            while not (step := env.step(0))[2]:
                pass
            yield abs(step[1])

    first = list(stakes())
    assert list(stakes()) == first and max(first[:4]) == 1 < max(first)


COUNTER = """
import functools, helper
from collections import Counter
NOTES = Counter()
@functools.lru_cache
def cached(): return Counter()
class Bot:
    shared = Counter()
    def __init__(self): self.own = Counter()
    def observe(self, outcome):
        {0}.update(hands=1, folds=outcome.folded[1 - outcome.seat])
    def act(self, view):
        return view.raise_pot(1) if {0}["hands"] % 700 >= 20 and {0}["folds"] > 9 else 0
"""


@pytest.mark.parametrize(
    "entry",
    [
        *({"notes": place} for place in ("self.own", "Bot.shared", "helper.NOTES", "cached()")),
        {"notes": "NOTES", "isolate": True},
        {"type": "process", "command": ["python", "program.py"]},
    ],
    ids=str,
)
def test_one_seed_gives_one_result_with_workers_and_across_a_resume(write, result_of, entry):
    entry = dict(entry)
    write("bot.py", COUNTER.format(entry.pop("notes", "NOTES")))
    (
        write("helper.py", "import collections\nNOTES = collections.Counter()"),
        write("program.py", PROGRAM),
    )
    entry = entry if "type" in entry else BOT | entry
    config = {"game": "poker", "seed": 1, "match_length": 25, "agents": [entry, "tight-aggressive"]}
    write("c.yaml", config)
    whole = result_of("run", "c.yaml", "--hands", 4000, "--workers", 1)
    result_of("run", "c.yaml", "--hands", 700, "--out", "run")
    assert result_of("resume", "run", "--episodes", 4000, "--workers", 2) == whole


def test_an_object_with_notes_on_its_class_plays_in_one_process():
    class Tallier:
        hands = 0

        def act(self, view):
            Tallier.hands += not view.turn
            return CALL

    config = {"game": "poker", "seed": 1, "hands": 5000, "agents": [Tallier(), "always-call"]}
    assert tournaments.run(config, workers=2).episodes == Tallier.hands


IN_ORDER = """
HAND, HANDS = None, 0
class Bot:
    played = 0
    {}
    def act(self, view):
        global HAND
        assert HAND == (view.hole if view.turn else None), "another hand came between"
        HAND = view.hole
        return 0
    def observe(self, outcome):
        global HAND
        assert HAND in (outcome.hole, None)
        HAND, self.played = None, self.played + 1
        assert self.played <= {}, "this instance has outlived its match"
"""
BUILDS = {
    "small": "",
    "large": "def __init__(self): self.table = bytearray(10**8)",
    "locked": "def __init__(self): self.lock = __import__('threading').Lock()",
}


@pytest.mark.parametrize("build", BUILDS)
@pytest.mark.parametrize("isolate", [False, True])
def test_hands_come_in_order_even_to_two_copies_at_one_table(write, build, isolate):
    write("bot.py", IN_ORDER.format(BUILDS[build], 4))
    config = {"game": "poker", "hands": 40, "agents": [BOT | {"copies": 2, "isolate": isolate}]}
    result = tournaments.run(write("c.yaml", config), seed=1, match_length=4, workers=1)
    assert result.details["match_length"] == 4 and "in matches of 4," in repr(result)


def test_a_freezeout_is_a_match(write):
    write("bot.py", IN_ORDER.format("", 10**6))
    config = {"game": "poker", "format": "freezeout", "agents": [BOT, "maniac", "random"]}
    result = tournaments.run(write("c.yaml", config), episodes=30, seed=1, workers=1)
    assert result.deals == 30 and sum(row.score for row in result.standings) == pytest.approx(100)


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.parametrize("held", ["bytearray(10**8)", "dict.fromkeys(range(10**5))", "Lock()"])
def test_a_large_or_locked_bot_is_built_once_and_never_copied(write, tmp_path, duel, held):
    source = f"""
        from threading import Lock
        class Bot:
            def __init__(self):
                self.held, self.hands = {held}, 0
                print("built", file=open({str(tmp_path / "log")!r}, "a"))
            def __deepcopy__(self, memo):
                if not isinstance(self.held, type(Lock())):
                    print("copied", file=open({str(tmp_path / "log")!r}, "a"))
                raise TypeError
            def act(self, view):
                self.hands += not view.turn
                return 0 if self.hands <= 5 else "stale"
        """
    write("bot.py", source)
    duel(BOT, "always-call", episodes=50, match_length=5, luck="adjusted")
    assert (tmp_path / "log").read_text() == "built\n"


def test_breakpoint_reads_from_the_terminal(write, gelt):
    write("bot.py", "class Bot:\n    def act(self, view):\n        breakpoint()\n        return 0")
    write("c.yaml", {"game": "kuhn", "seed": 1, "hands": 2, "agents": [BOT, "always-call"]})
    done = gelt("run", "c.yaml", "--workers", 1, input="p view.pot * 111\nc\n" * 2)
    assert (done.returncode, done.stderr.count("222")) == (0, 2), done.stderr


CLOCK_WATCHER = """
import time
class Bot:
    left = 0.25
    def act(self, view):
        assert view.time_left <= self.left and (self.left < 0.25 or view.time_left == 0.25)
        self.left = view.time_left - {0} / 10
        time.sleep({0})
        return 0
"""


def test_each_match_has_its_own_clock_and_running_out_is_one_fault(write, duel):
    entry, keys = (
        BOT | {"match_time": 0.25},
        {"episodes": 20, "match_length": 10, "on_fault": "forfeit"},
    )
    write("bot.py", CLOCK_WATCHER.format(0.1))
    result = duel(entry, "always-call", **keys)
    (fault,) = result.details["faults"]
    assert fault["count"] == 2 and "ran past its match_time of 0.25 s" in fault["first"]


def test_a_program_is_told_its_time(write, duel, tmp_path):
    write("program.py", PROGRAM.replace('view["board"]', 'view["time_left"]'))
    entry = {"type": "process", "command": ["python", "program.py"], "match_time": 500}
    duel(entry, "always-call", episodes=10, match_length=5)
    left = np.loadtxt(tmp_path / "bot.seen").reshape(2, -1)
    assert (np.diff(left) < 0).all() and ((left > 400) & (left < 500)).all()


def test_the_time_bank_is_for_each_match(write, duel):
    source = """
        import time
        class Bot:
            nap = 0.5
            def act(self, view):
                time.sleep(self.nap)
                self.nap = 0
                return 0
        """
    write("bot.py", source)
    result = duel(BOT | {"time_limit": 0.2, "time_bank": 1.5}, episodes=24, match_length=3)
    assert not any(row.faults for row in result.standings)  # eight overruns of 0.3 s


def test_an_environment_gives_what_a_run_does():
    def in_environment(**keys):
        opponent = agents.make("adaptive")
        env = gymnasium.make_vec("envs:gelt/Poker-v0", 64, seats=2, opponents=opponent, **keys)
        env.reset(seed=1)
        calls, total, hands = (
            np.full(64, env.action_names.index("call")),
            np.zeros(64),
            np.zeros(64),
        )
        while hands.min() < 200:
            _, rewards, ended, *_ = env.step(calls)
            total, hands = total + rewards * (hands < 200), hands + ended
        return 100 * total.sum() / (64 * 200)

    config = {"game": "poker", "agents": ["adaptive", "always-call"], "hands": 20_000, "seed": 1}
    for keys in ({}, {"match_length": 1}):
        caller = tournaments.run(config | keys, workers=1).standings[1]
        assert in_environment(**keys) == pytest.approx(caller.score, abs=250)


def test_an_environments_opponent_is_new_for_each_match_and_the_button_moves():
    seats = {}

    class Watcher:
        def act(self, view):
            return CALL

        def observe(self, outcome):
            seats.setdefault(self, []).append(outcome.seat)

    env = gymnasium.make(
        "envs:gelt/Poker-v0", seats=3, opponents=[Watcher(), agents.make("random")], match_length=5
    )
    for episode in range(20):
        env.reset(seed=None if episode else 1)
        while not env.step(0)[2]:
            pass
    assert [set(np.diff(each) % 3) for each in seats.values()] == [{2}] * 4
    assert [len(each) for each in seats.values()] == [5] * 4


@pytest.mark.parametrize("line", ["", "stateless = True"])
def test_watch_shows_the_hand_that_was_played(write, command, tmp_path, line):
    source = f"""
        import random
        SEEN = []
        class Bot:
            {line}
            def act(self, view):
                SEEN.append({not line})
                return view.raise_pot(random.choice([0.5, 1, 2]) + sum(SEEN) % 3)
        """
    write("bot.py", source)
    write("c.yaml", {"game": "poker", "seed": 1, "hands": 2000, "agents": [BOT, "always-call"]})
    assert command("run", "c.yaml", "--history", "h.phhs").returncode == 0
    for hand in list(tomllib.loads((tmp_path / "h.phhs").read_text()).values())[7::450]:
        told = command("watch", "c.yaml", "--deal", hand["_deal"], "--rotation", hand["_rotation"])
        bets = re.findall(r"(?:bets|raises to) ([\d,]+)", told.stdout)
        played = [each.split()[-1] for each in hand["actions"] if " cbr " in each]
        assert [bet.replace(",", "") for bet in bets] == played != []


def test_watch_refuses_a_bot_that_does_not_repeat_itself(write, command):
    write(
        "bot.py", "import os\nclass Bot:\n    act = lambda s, v: v.raise_to(os.urandom(1)[0] * 9)"
    )
    write("c.yaml", {"game": "poker", "seed": 1, "agents": [BOT, "always-call"]})
    done = command("watch", "c.yaml")
    assert (done.returncode, done.stdout) == (2, "") and "does not play alike twice" in done.stderr


def test_a_fault_prints_its_hand_and_a_command_that_repeats_it(write, command):
    write(
        "bot.py", "import random\nclass Bot:\n    act = lambda s, v: 0 // (random.random() > 0.002)"
    )
    write("c.yaml", {"game": "poker", "seed": 1, "agents": [BOT, "random"]})
    done = command("run", "c.yaml", "--hands", 3000)
    again = command(*shlex.split(done.stderr.splitlines()[-1])[1:])
    story = done.stderr.partition("The hand so far:\n")[2].partition("To see")[0]
    assert again.returncode == 1 and story.split() == again.stdout.partition("\n")[2].split() != []


def test_exploit_reports_what_its_reply_really_wins():
    class Sleeper:
        decisions = 0

        def act(self, view):
            self.decisions += 1
            return 0 if self.decisions > 300 else -1

    class Caller:
        stateless = False

        def act(self, view):
            return 0

    found = tournaments.exploit(Sleeper(), game="leduc", seed=1, hands=10_000, progress=False)
    assert not found.exact and found.low <= 1  # no reply wins more than the ante of one who folds
    played = tournaments.exploit(Caller(), game="leduc", seed=1, hands=10_000, progress=False)
    Caller.stateless = True
    exact = tournaments.exploit(Caller(), game="leduc", progress=False)
    assert exact.exact and not played.exact and played.low < exact.exploitability < played.high


def test_long_matches_without_memory_keep_the_intervals_of_single_hands():
    assert matches.width_of_long_matches(matches.STYLES, 56_000) == pytest.approx(1, abs=0.3)


class Moody:
    """For a whole match it loses nothing to a raiser on average, or else its ante every hand."""

    calls = None

    def act(self, view):
        if self.calls is None:
            self.calls = random.random() < 0.5
        return 0 if self.calls else -1


def test_the_interval_allows_for_a_style_that_is_chosen_for_each_match():
    """A match scores 0 with a variance of 4 / 100, or else -1. So the mean of 100 is -0.5, with a
    standard error of sqrt(0.25 + 0.02) / 10. Single hands would make that 0.015."""
    config = {"game": "kuhn", "agents": [Moody(), "always-raise"], "hands": 10_000}
    rows = [tournaments.run(config, seed=seed).standings[1] for seed in range(8)]
    assert np.mean([row.high - row.score for row in rows]) == pytest.approx(2.05 * 0.052, rel=0.1)
    assert sum(row.low < -0.5 < row.high for row in rows) >= 6
    few = tournaments.run(config, seed=1, match_length=1000, stop={"precision": 10})
    assert few.details["few_matches"] and "about the matches that were played" in repr(few)
    assert few.stopped == "episodes"


def test_the_interval_allows_for_a_style_that_is_seldom_chosen():
    """Five matches in 100 score 1, and the rest 0. Their variance is 0.0475, and two more such
    matches would add two fifths to it."""
    by_match = np.repeat([1.0, 0.0], [5, 95])[:, None, None]
    members, ones = np.zeros((100, 1), np.int64), np.ones(100, np.int64)
    tally = Tally.empty(1, 1)
    tally.add_samples(members, *[by_match[:, 0]] * 3)
    tally.sums |= intervals.scatter_sums(
        1, members, members[:, 0], by_match.repeat(10, 1), by_match, ones
    )
    variance = intervals.score_moments(intervals.by_deal(tally, 10)).variance[0]
    assert variance == pytest.approx(1.4 * 0.0475 / 99, rel=0.05)
