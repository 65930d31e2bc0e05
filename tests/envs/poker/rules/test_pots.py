import pytest

from tests.envs.poker.rules.hands import DRY_BOARD, finishing_stacks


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


def test_a_short_stack_can_win_all_of_a_big_blind_ante():
    holes, actions = ["3c4d", "KsKd", "AsAd"], "call, fold"
    stacks = finishing_stacks([1000, 1000, 30], holes, DRY_BOARD, actions, big_blind_ante=100)
    assert stacks == [950, 890, 190]


def test_a_big_blind_who_can_only_pay_its_ante_can_only_win_that_back():
    holes, actions = ["KsKd", "AsAd", "QsQd"], "all-in, call"
    stacks = finishing_stacks([500, 80, 500], holes, DRY_BOARD, actions, big_blind_ante="1bb")
    assert stacks == [1000, 80, 0]
