import json
import math
import shutil
from pathlib import Path

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import agents
import tournaments
from agents.hosts.process import connection, json_lines
from envs.core.faults import Fault
from envs.poker import situation
from tournaments.play import executors

EXAMPLES = Path(__file__).parents[4] / "examples" / "bots"
SAME_IN_PYTHON = """
    class Bot:
        def act(self, view):
            ranks = [card[0] for card in view.hole + view.board]
            has_pair = ranks.count(ranks[0]) > 1 or ranks.count(ranks[1]) > 1
            if has_pair and view.can_raise and view.random() < 0.5:
                return view.raise_to(view.pot)
            return 0 if has_pair or view.to_call <= view.big_blind else -1
"""
TEMPLATE = """
    import json, os, sys, time
    for line in sys.stdin:
        message = json.loads(line)
        if message["type"] == "hello":
            print(json.dumps(%s), flush=True)
        for view in message.get("views", ()):
            action = 0
            %s
            print(json.dumps({"id": view["id"], "action": action}), flush=True)
        for outcome in message.get("outcomes", ()):
            print(json.dumps(outcome | {"pid": os.getpid()}), file=sys.stderr)
            print(json.dumps({"id": outcome["id"]}), flush=True)
"""


@pytest.fixture
def bot(write):
    def entry(statement="pass", hello=None, **keys):
        write("bot.py", TEMPLATE % (hello or {"protocol": 1}, statement))
        return {"type": "process", "command": ["python", "-S", "bot.py"], "log": "bot.log", **keys}

    return entry


def row(result):
    return next(each for each in result.standings if each.name == "Bot")


@pytest.mark.parametrize(("program", "file"), [("python", "bot.py"), ("node", "bot.js")])
def test_the_examples_play_like_the_same_strategy_in_process(duel, write, program, file):
    if program == "node" and not shutil.which("node"):
        pytest.skip("needs node")
    write("same.py", SAME_IN_PYTHON)
    outside = duel({"type": "process", "command": [program, str(EXAMPLES / file)]}, episodes=4000)
    assert (
        outside.standings == duel({"type": "python", "class": "same.py"}, episodes=4000).standings
    )


def test_it_plays_dreidel(as_played, duel, bot):
    outside = duel(bot("action = 2 * (view['pot'] >= 0)"), game="dreidel")
    assert as_played(outside) == as_played(duel({"type": "always-bold"}, game="dreidel"))


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("1 / 0", "(?s)exited with code 1.*ZeroDivisionError"),
        ("print('debug')", "wrote 'debug' in place of a JSON object"),
        ("print('[' * 100000)", "in place of a JSON object"),
        ("view['id'] += 1", "replied to id 1 when 0 was due"),
        ("action = 'fold'", "answered 'fold', but an action is an integer"),
        ("action = float('nan')", "answered nan"),
        ("action = 10**30", "too large"),
        ("action = 7", "illegal action 7"),
        ("time.sleep(60)", r"ran past its time_limit of 0\.2 s"),
        ("while True: print()", "ran past its time_limit"),
        ("while True: sys.stdout.write('x' * 9999)", "flooded its output"),
        ("os.close(1); time.sleep(60)", "closed its connection"),
        ("hoard = b'x' * 10**8; time.sleep(60)", "went over its memory_limit of 50 MB"),
    ],
)
def test_each_kind_of_fault_is_told_apart(duel, bot, statement, cause):
    before = psutil.Process().children(recursive=True)
    bank = 10 * ("hoard" in statement or "flooded" in cause)
    with pytest.raises(RuntimeError, match=cause):
        duel(bot(statement, time_limit=0.2, time_bank=bank, memory_limit="50MB"))
    assert psutil.Process().children(recursive=True) == before


def test_a_crash_costs_one_decision_and_the_bot_is_restarted(duel, bot, write):
    condition = "view['to_call'] and view['hole'][0] == 'As'"
    crashing = duel(bot(f"assert not ({condition})"), on_fault="forfeit", episodes=400)
    folding = duel(bot(f"if {condition}: action = -1; print(file=sys.stderr)"), episodes=400)
    folds = write("other", "").with_name("bot.log").read_text().split("AssertionError")[-1]
    assert row(crashing).faults == folds.count("\n") - 1 > 0
    assert row(crashing).score == row(folding).score


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"command": ["no-such-program"]}, 'could not be loaded: "no-such-program"'),
        ({"command": ["python", "-c", "pass"]}, "exited with code 0 while it was loading"),
        ({"command": ["python", "-c", "input(); input()"], "load_limit": 0.2}, "load_limit"),
        ({"hello": {"protocol": 2}}, "asked for protocol 2"),
    ],
)
def test_a_bot_that_cannot_load_is_disqualified(duel, bot, keys, cause):
    result = duel(bot(**keys), on_fault="forfeit", max_faults=20)
    assert (row(result).faults, row(result).disqualified) == (20, True)
    assert cause in result.details["faults"][0]["first"]


def test_the_time_bank_absorbs_a_hiccup_and_runs_out(duel, bot):
    limits = {"time_limit": 0.05, "stateless": True}
    assert not row(duel(bot("time.sleep(0.3 * (view['id'] == 5))", **limits))).faults
    with pytest.raises(RuntimeError, match="time_limit"):
        duel(bot("time.sleep(0.2)", **limits, time_bank=0.4))


def test_no_process_observes_a_deal_twice(duel, bot, tmp_path):
    duel(bot(hello={"protocol": 1, "observe": True}), "always-call", match_length=3, episodes=12)
    outcomes = list(map(json.loads, (tmp_path / "bot.log").read_text().splitlines()))
    assert len({(each["pid"], *each["board"]) for each in outcomes}) == len(outcomes) == 12
    assert len({tuple(each["board"]) for each in outcomes}) == 6
    assert all(sum(each["payoffs"]) == 0 and all(each["shown"]) for each in outcomes)


def test_the_log_keeps_only_the_latest_output(duel, bot, tmp_path):
    duel(bot("print('x' * 50000, view['id'], file=sys.stderr)", stateless=True), "always-call")
    assert (
        connection.MAX_LOG_BYTES / 2
        <= (tmp_path / "bot.log").stat().st_size
        <= connection.MAX_LOG_BYTES
    )
    assert (tmp_path / "bot.log").read_text().split()[-1] == str(4 * 60 - 1)


def test_a_command_never_meets_a_shell(bot, tmp_path):
    entry = bot("action = 100 * len(sys.argv[1])")
    entry["command"].append("$HOME; x")
    assert agents.make(entry, tmp_path).act(situation()) == 800
    with pytest.raises(ValueError, match="expected a list of words"):
        agents.make({"type": "process", "command": "node bot.js"})


class Bystander:
    def fault(self, reason):
        return Fault(reason)


def as_reply(action):
    return f'{{"action": {action}}}'.encode()


@settings(max_examples=200)
@given(st.binary(max_size=20) | st.text('-19e.[]"', max_size=6).map(as_reply))
def test_any_line_is_a_reply_or_a_fault(line):
    try:
        reply = json_lines._parse(Bystander(), line, "action")
    except Fault as fault:
        assert "in place of" in fault.reason
    else:
        assert reply == json.loads(line)


def test_workers_are_not_started_without_the_memory_for_their_bots(write, bot, monkeypatch):
    monkeypatch.setattr(executors, "usable_cores", lambda: 2)
    monkeypatch.setattr(executors, "WORTH_WORKERS_SECONDS", -math.inf)
    config = write("c.yaml", {"game": "poker", "hands": 600, "agents": [bot(), "random"]})
    assert tournaments.run(config).timing["workers"] == 2
    monkeypatch.setattr(executors, "memory_available", lambda: 10**6)
    assert tournaments.run(config).timing["workers"] == 1


def test_memory_is_measured_behind_a_launcher(duel, write):
    write("big.py", "import time\nballast = b'x' * 2**27\ntime.sleep(60)\n")
    write("launcher.py", "import subprocess, sys\nsubprocess.run([sys.executable, 'big.py'])\n")
    with pytest.raises(RuntimeError, match="went over its memory_limit"):
        duel({"type": "process", "command": ["python", "launcher.py"], "memory_limit": "80MB"})
