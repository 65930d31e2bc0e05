"""What users' bots are shown, what they remember, and what happens when they fault."""

import asyncio
import copy
import json
import pickle
import shlex
from collections import defaultdict

import numpy as np
import pytest

import tournaments
from envs.poker import CALL, FOLD


def play(bot, *others, **keys):
    config = {"game": "poker", "seed": 1, "agents": [bot, *(others or ["random"])], **keys}
    result = tournaments.run(config, workers=1)
    return result, next(row for row in result.standings if row.name == type(bot).__name__)


def test_an_instance_keeps_one_table_for_a_match_and_never_meets_a_deal_again():
    diaries = defaultdict(list)

    class Watcher:
        stateless = True  # which its `observe` overrules

        def act(self, view):
            return CALL

        def observe(self, outcome):
            diaries[self].append(outcome)

    result, _ = play(Watcher(), "always-call", "always-fold", match_length=9, hands=540)
    assert (len(diaries), result.deals) == (60, 540)
    for outcomes in diaries.values():
        assert len({outcome.board for outcome in outcomes}) == len(outcomes) == 9
        assert len({outcome.labels[outcome.seat] for outcome in outcomes}) == 1
        assert np.diff([outcome.seat for outcome in outcomes]).all()
        folders = {o.labels[seat] for o in outcomes for seat in range(3) if o.folded[seat]}
        assert len(folders) == 1
        for outcome in outcomes:
            assert [not cards for cards in outcome.shown] == list(outcome.folded)


@pytest.mark.parametrize("method", ["prepare", "act", "act_batch", "observe"])
def test_an_error_that_is_no_exception_is_a_fault_but_ctrl_c_is_not(method):
    def raising(error):
        def fail(*_):
            raise error

        return type("Raiser", (), {"act": lambda *_: CALL, method: fail})()

    keys = {"hands": 20, "on_fault": "forfeit", "max_faults": 2}
    assert play(raising(asyncio.CancelledError), **keys)[1].disqualified
    assert play(raising(KeyboardInterrupt), **keys)[0].stopped == "interrupted"


def test_a_slow_bot_is_built_once():
    builds = []

    class Slow:
        def prepare(self, game, rules):
            builds.append(game)

        def act(self, view):
            return CALL

    play(Slow(), hands=2000, match_length=2)
    assert builds == ["poker"]


@pytest.mark.parametrize(
    "answer",
    [None, float("nan"), "call", 10**400, [10**5000], True, 1, -2, np.zeros(2, int)],
    ids=lambda answer: type(answer).__name__,
)
def test_a_bad_answer_is_forfeited_until_the_bot_is_disqualified(answer):
    class Bad:
        def act(self, view):
            return answer

    _, row = play(Bad(), hands=300, on_fault="forfeit", max_faults=7, luck="duplicate")
    config = {"game": "poker", "seed": 1, "hands": 300, "luck": "duplicate"}
    folding = tournaments.run(config, agents=["always-fold", "random"], workers=1).standings
    assert (row.faults, row.disqualified) == (7, True)
    assert row.score == next(each.score for each in folding if each.name == "always-fold")


@pytest.mark.parametrize("game", ["poker", "dreidel"])
def test_a_disqualified_bot_is_not_asked(game):
    asked = []

    class Quitter:
        def act(self, view):
            asked.append(view)
            raise SystemExit

    _, row = play(Quitter(), game=game, episodes=500, on_fault="forfeit", max_faults=5)
    assert len(asked) == row.faults == 5


def test_a_fault_restarts_the_instance():
    class Sulker:
        is_upset = False

        def act(self, view):
            assert not self.is_upset
            self.is_upset = view.street == "river"
            return 1 if self.is_upset else CALL

    _, row = play(Sulker(), "always-call", hands=40, match_length=4, on_fault="forfeit")
    assert row.faults == 40


def test_a_batch_that_fails_is_one_fault_at_the_table_to_blame():
    class Single:
        def act(self, view):
            assert view.hole[0] != "As" or view.turn
            return CALL

    class Batched:
        def act_batch(self, views):
            assert ((views.hole[:, 0] != 51) | (views.turn > 0)).all()
            return np.zeros(len(views), int)

    one, other = (play(bot, hands=2000, on_fault="forfeit")[1] for bot in (Single(), Batched()))
    assert 10 < one.faults == other.faults < 100
    assert one.score == other.score


def test_an_array_of_the_wrong_length_is_a_fault():
    class Short:
        def act_batch(self, views):
            return np.array([FOLD])

    with pytest.raises(RuntimeError, match=r"array of \d+ actions, and answered \(1,\)"):
        play(Short())


def test_a_fault_in_observe_spares_the_other_tables():
    heard = []

    class Touchy:
        def act(self, view):
            return CALL

        def observe(self, outcome):
            heard.append(outcome.payoffs[outcome.seat])
            assert heard[-1] >= 0

    _, row = play(Touchy(), "always-call", hands=60, on_fault="forfeit")
    assert (len(heard), row.faults) == (60, sum(payoff < 0 for payoff in heard))


def test_a_stop_gives_the_name_the_traceback_and_a_command_that_repeats_it(command, write):
    write("bot.py", "class Bot:\n  def act(self, view):\n    return 0 // (view.hole[0] != '7d')")
    entry = {"name": "Mine", "type": "python", "class": "bot.py"}
    done = command("run", write("c.yaml", {"game": "poker", "agents": [entry, "random"]}))
    assert done.returncode == 1
    assert 'the agent "Mine" raised ZeroDivisionError' in done.stderr
    assert 'bot.py", line 3, in act' in done.stderr
    again = command(*shlex.split(done.stderr.splitlines()[-1])[1:])
    assert (again.returncode, "and 7d" in again.stdout) == (1, True)
    assert again.stderr in done.stderr


def test_workers_count_the_same_faults(command, write):
    write("bot.py", "class Bot:\n  def act(self, view):\n    return 0 // (view.hole[0] != '7d')")
    entry = {"type": "python", "class": "bot.py"}
    config = {"game": "poker", "seed": 1, "hands": 6000, "on_fault": "forfeit", "max_faults": 40}
    file = write("c.yaml", config | {"luck": "duplicate", "agents": [entry, "random"]})
    one, two = (command("run", file, "--workers", n, "--json", "-").stdout for n in (1, 2))
    assert json.loads(one)["standings"] == json.loads(two)["standings"]
    assert [row["faults"] for row in json.loads(one)["standings"] if row["disqualified"]] == [40]


def test_copies_of_a_view_keep_what_a_bot_has_set_on_it():
    kept = []

    class Editor:
        stateless = True

        def act(self, view):
            view.pot, view.note = -view.pot, "mine"
            kept.append(view)
            return CALL

    play(Editor(), "always-call", hands=4)
    for view in kept:
        for twin in (copy.copy(view), copy.deepcopy(view), pickle.loads(pickle.dumps(view))):
            assert twin.pot == view.pot < 0
            assert (twin.note, twin.hole, twin.history) == ("mine", view.hole, view.history)
