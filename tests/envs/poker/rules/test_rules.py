"""The rules of hold'em, case by case. Blinds are 50/100."""

import numpy as np
import pytest
from scipy.stats import chisquare

from envs.core.engine import NOBODY
from envs.core.tables import Tables
from envs.inputs.errors import InputError
from envs.poker import CALL, FOLD, situation
from envs.poker.analysis.situations import give_cards, play_actions
from envs.registry import make_game

DRY_BOARD = "2c 7d 9h Js 3s"


def played(stacks, holes=(), board="", actions="", **rules):
    game = make_game("poker", {"seats": len(stacks), "stack": stacks, **rules})
    setup = game.setup(1)
    give_cards(setup[0], dict(enumerate(holes)), board)
    tables = Tables(game, setup).begin(0, 0)
    play_actions(tables, actions)
    return tables


def finishing_stacks(stacks, *arguments, **rules):
    tables = played(stacks, *arguments, **rules)
    assert tables.actors[0] == NOBODY
    return (tables.payoffs[0] + stacks).tolist()


@pytest.mark.parametrize(
    ("board", "holes", "stacks"),
    [
        ("5h 6c 7d 8s 9h", ["AsKd", "2c2d"], [1000, 1000]),
        ("Kh Jh 9h 2h 3c", ["8hKs", "4hAc"], [2000, 0]),
        ("9h Ts Td 3c 3h", ["9c2d", "AsQd"], [2000, 0]),
        ("Ah Ad Kc Qs Jd", ["3c2c", "9s8s"], [1000, 1000]),
    ],
)
def test_the_best_hand_wins(board, holes, stacks):
    assert finishing_stacks([1000, 1000], holes, board, "all-in, call") == stacks


def test_each_side_pot_goes_to_the_best_hand_that_paid_into_it():
    holes = ["AhAd", "KhKd", "QhQd"]
    stacks = finishing_stacks([200, 500, 1000], holes, DRY_BOARD, "all-in, call, call")
    assert stacks == [600, 600, 500]


def test_odd_chips_go_one_each_to_the_left_of_the_button():
    actions = "call, call, fold, check" + ", check" * 9
    holes = ["2c3c", "2d3d", "2h3h", "4c4d"]
    assert finishing_stacks([1000] * 4, holes, "Ts Js Qs Ks As", actions) == [950, 1017, 1017, 1016]


def test_a_stack_short_of_the_ante_wins_only_what_it_matched():
    holes = ["KhKd", "QhQd", "AhAd"]
    stacks = finishing_stacks([1000, 1000, 10], holes, DRY_BOARD, "fold", ante=25)
    assert stacks == [925, 1055, 30]


def test_an_uncalled_bet_goes_back():
    assert finishing_stacks([1000] * 3, (), "", "raise 600, fold, fold") == [950, 900, 1150]


def test_a_short_stack_may_raise_all_in_for_less():
    view = situation(stacks=[250, 1000], actions="call, check, check, raise 100")
    assert (view.seat, view.min_raise_to, view.max_raise_to) == (0, 150, 150)


def test_nobody_raises_a_player_who_is_all_in():
    view = situation(stacks=[2000, 3000], actions="raise 300, all-in")
    assert (view.seat, view.to_call, view.can_raise) == (1, 1700, False)


def test_the_big_blind_keeps_the_option():
    view = situation(seats=3, actions="fold, call")
    assert (view.seat, view.to_call, view.can_raise) == (1, 0, True)


def test_the_only_raise_may_be_all_in():
    view = situation(stacks=[1200, 1200], actions="raise 300, raise 900")
    assert (view.min_raise_to, view.max_raise_to) == (1200, 1200)


def test_a_short_big_blind_costs_the_full_blind_to_call():
    assert situation(stacks=[1000, 30, 1000]).to_call == 100


def test_short_all_in_does_not_reopen_the_betting():
    view = situation(stacks=[1000, 1000, 1000, 150], actions="call, all-in, call, call")
    assert (view.to_call, view.can_raise) == (50, False)


def test_a_short_bet_does_not_let_a_checker_raise():
    view = situation(stacks=[1000, 140, 1000], actions="call, call, check, check, all-in, call")
    assert (view.seat, view.to_call, view.can_raise) == (0, 40, False)


def test_short_all_ins_that_add_up_reopen_the_betting():
    actions = "raise 200, all-in, all-in, all-in, fold, call"
    view = situation(stacks=[1000, 1000, 1000, 250, 300, 350], actions=actions)
    assert (view.seat, view.can_raise, view.min_raise_to) == (2, True, 450)


def test_the_board_is_run_out_when_the_big_blind_owes_nothing_and_others_are_all_in():
    assert played([40, 1000, 80], actions="call").actors[0] == NOBODY


def test_limit_allows_four_bets_with_the_blind_as_the_first():
    view = situation(seats=2, betting="limit", actions="raise 200, raise 300, raise 400")
    assert (view.to_call, view.can_raise) == (100, False)


def test_a_short_all_in_is_not_counted_towards_the_cap():
    actions = "raise 200, all-in, raise 350"
    view = situation(stacks=[1000, 1000, 1000, 250], betting="limit", actions=actions)
    assert (view.min_raise_to, view.max_raise_to) == (450, 450)


def test_limit_bets_double_on_the_turn():
    flop = situation(seats=2, betting="limit", actions="call, check")
    turn = situation(seats=2, betting="limit", actions="call, check, check, check")
    assert (flop.max_raise_to, turn.min_raise_to, turn.max_raise_to) == (100, 200, 200)


def test_pot_raises_count_the_call():
    view = situation()
    assert (view.raise_pot(1), view.raise_pot(0.5), view.raise_pot(0.01)) == (350, 225, 200)
    assert situation(betting="pot-limit").max_raise_to == 350


def test_heads_up_the_button_acts_first_and_then_last():
    first, later = situation(seats=2), situation(seats=2, actions="call, check")
    assert (first.seat, first.position, first.bets) == (1, "button", (100, 50))
    assert (later.seat, later.position, later.street) == (0, "bb", "flop")


@pytest.mark.parametrize(
    ("seats", "positions"),
    [
        (3, "sb bb button"),
        (6, "sb bb early middle cutoff button"),
        (7, "sb bb early early middle cutoff button"),
        (8, "sb bb early early middle middle cutoff button"),
    ],
)
def test_positions(seats, positions):
    views = make_game("poker", {"seats": seats}).deal(0, 0).views([0] * seats, range(seats))
    assert [view.position for view in views] == positions.split()


def test_a_free_fold_is_a_check():
    tables = played([1000, 1000], actions="call")
    tables.apply(0, FOLD)
    assert tables.events(0)[-1].action == CALL
    assert tables.views(0)[0].street == "flop"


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


@pytest.mark.parametrize(
    "rules", [{"blinds": [100, 50]}, {"seats": 11}, {"stack": [100]}, {"stack": 0}, {"ante": -1}]
)
def test_impossible_rules_are_refused(rules):
    with pytest.raises(InputError, match=next(iter(rules))):
        make_game("poker", rules)


def test_a_hand_that_wins_without_a_showdown_is_not_shown():
    tables = make_game("poker", {"seats": 2}).deal(1, 0)
    tables.apply(0, FOLD)
    assert tables.views(0, 1)[0].shown[0] == ()
