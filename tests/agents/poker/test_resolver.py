import numpy as np
import pytest

import agents
from envs.core.engine import NOBODY
from envs.poker import CALL, FOLD, situation
from envs.registry import make_game

CHECKED_DOWN = "raise 250, call, check, check, check, check"


def river(hole, *actions, board="Ks 9h 6d Jc 4c"):
    line = ", ".join([CHECKED_DOWN, *actions])
    return situation(hole=hole, board=board, stacks=[10_000, 8000], actions=line).as_batch()


@pytest.mark.parametrize("options", [{}, {"base": "champion-2"}])
def test_before_the_river_it_is_the_champion(options):
    champion = agents.make(options.get("base", "champion"))
    resolver = agents.make({"type": "resolver"} | options)
    tables = make_game("poker", {"seats": 2}).deal(1, range(300))
    while len(rows := np.flatnonzero((tables.actors != NOBODY) & (tables.records["street"] < 3))):
        actions = champion.act_batch(tables.views(rows))
        assert (resolver.act_batch(tables.views(rows)) == actions).all()
        tables.apply(rows, actions)


@pytest.mark.parametrize("line", [["raise 100"], ["raise 777"], ["check", "raise 123", "all-in"]])
def test_whatever_the_size_it_keeps_the_nuts_and_never_calls_with_the_worst_hand(line):
    resolver = agents.make("resolver")
    assert resolver.probabilities(river("QsTh", *line)).of([FOLD])[0, 0] < 0.01
    assert resolver.probabilities(river("3s2h", *line)).of([CALL])[0, 0] < 0.01


def test_it_never_folds_when_the_board_is_the_nuts():
    view = river("3s2h", "raise 4321", board="Ks Qs As Js Ts")
    assert agents.make("resolver").probabilities(view).of([FOLD])[0, 0] < 0.01


def test_it_folds_more_to_a_larger_bet():
    resolver, folds = agents.make("resolver"), []
    for bet in (110, 420, 2900):
        moves, chances = resolver.holding_probabilities(river("3s2h", f"raise {bet}"))
        folds.append(chances[:, moves == FOLD].mean())
    assert folds == sorted(folds) and folds[2] > folds[0] + 0.25


def test_what_it_solved_earlier_changes_nothing():
    fresh, used = agents.make("resolver"), agents.make("resolver")
    for line in ([], ["raise 777"], ["check", "raise 450"]):
        used.probabilities(river("9s8s", *line))
    view = river("AdJd", "raise 777", "raise 2000")
    assert np.array_equal(used.probabilities(view), fresh.probabilities(view))
