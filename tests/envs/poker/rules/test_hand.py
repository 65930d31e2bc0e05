import numpy as np
import pytest
from scipy.stats import chisquare

from envs.core.engine import NOBODY
from envs.poker import FOLD, situation
from envs.registry import make_game
from tests.envs.poker.rules.hands import played


def test_the_big_blind_keeps_the_option():
    view = situation(seats=3, actions="fold, call")
    assert (view.seat, view.to_call, view.can_raise) == (1, 0, True)


def test_a_short_big_blind_costs_the_full_blind_to_call():
    assert situation(stacks=[1000, 30, 1000]).to_call == 100


def test_the_board_is_run_out_when_the_big_blind_owes_nothing_and_others_are_all_in():
    assert played([40, 1000, 80], actions="call").actors[0] == NOBODY


def test_heads_up_the_button_acts_first_and_then_last():
    first, later = situation(seats=2), situation(seats=2, actions="call, check")
    assert (first.seat, first.position, first.bets) == (1, "button", (100, 50))
    assert (later.seat, later.position, later.street) == (0, "bb", "flop")


def test_hundreds_of_raises_all_stay_in_the_history():
    tables = played([100_000, 100_000], actions=["min-raise"] * 900)
    history = tables.views(0)[0].history
    assert [entry.action for entry in history] == list(range(200, 90_200, 100))


def test_stacks_from_a_range_are_drawn_for_each_seat_and_deal():
    records = make_game("poker", {"stack": "20bb..200bb"}).deal(1, range(2000)).records
    stacks = (records["stacks"] + records["paid"])[:, :6]
    assert 2000 <= stacks.min() < 2100 and 19_900 < stacks.max() <= 20_000
    assert abs(stacks.mean() - 11_000) < 200


def test_every_card_is_equally_likely_in_every_place():

    records = make_game("poker", {"seats": 10}).deal(1, range(26_000), logged=False).records
    cards = np.hstack([records["board"], records["hole"].reshape(-1, 20)])
    assert (np.diff(np.sort(cards), axis=1) > 0).all()
    assert min(chisquare(np.bincount(place)).pvalue for place in cards.T) > 0.001


def test_a_hand_that_wins_without_a_showdown_is_not_shown():
    tables = make_game("poker", {"seats": 2}).deal(1, 0)
    tables.apply(0, FOLD)
    assert tables.views(0, 1)[0].shown[0] == ()


@pytest.mark.parametrize("keys", [{"hands": 60}, {"format": "freezeout", "episodes": 2}])
def test_a_hand_of_endless_raises_is_refused(command, write, keys):
    raisers = [{"type": "scripted", "actions": ["min-raise"], "copies": 2}]
    rules = {"stack": 10**12, "blinds": [1, 2]}
    config = write("deep.yaml", {"game": "poker", "rules": rules, "agents": raisers, **keys})
    done = command("run", config, "--workers", 1)
    assert done.returncode == 2 and "limit of 5,000 decisions in one hand" in done.stderr
