from envs.poker import CALL, FOLD, situation
from tests.envs.poker.rules.hands import played


def test_a_short_stack_may_raise_all_in_for_less():
    view = situation(stacks=[250, 1000], actions="call, check, check, raise 100")
    assert (view.seat, view.min_raise_to, view.max_raise_to) == (0, 150, 150)


def test_nobody_raises_a_player_who_is_all_in():
    view = situation(stacks=[2000, 3000], actions="raise 300, all-in")
    assert (view.seat, view.to_call, view.can_raise) == (1, 1700, False)


def test_the_only_raise_may_be_all_in():
    view = situation(stacks=[1200, 1200], actions="raise 300, raise 900")
    assert (view.min_raise_to, view.max_raise_to) == (1200, 1200)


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


def test_a_free_fold_is_a_check():
    tables = played([1000, 1000], actions="call")
    tables.apply(0, FOLD)
    assert tables.events(0)[-1].action == CALL
    assert tables.views(0)[0].street == "flop"
