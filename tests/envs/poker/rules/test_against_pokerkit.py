"""Random hands, played here and in PokerKit. docs/reference/rules.md lists what is exempt."""

import random
from collections import Counter

import pytest
from pokerkit import Automation, FixedLimitTexasHoldem, Mode, NoLimitTexasHoldem, games

from envs.core.engine import NOBODY
from envs.poker import CALL, FOLD
from envs.poker.cards.deck import card_names
from envs.registry import make_game

pytestmark = pytest.mark.filterwarnings("ignore:A card being dealt")
BY_HAND = {Automation.HOLE_DEALING, Automation.BOARD_DEALING, Automation.CARD_BURNING}
AUTOMATIC = tuple(set(Automation) - BY_HAND)


class PotLimitTexasHoldem(
    games.PotLimitPokerMixin, games.TexasHoldemMixin, games.UnfixedLimitHoldem
):
    pass


def pokerkit_state(betting, ante, big_blind_ante, stacks):
    kind = {
        "no-limit": NoLimitTexasHoldem,
        "pot-limit": PotLimitTexasHoldem,
        "limit": FixedLimitTexasHoldem,
    }[betting]
    bets = (100, 200) if betting == "limit" else (100,)
    antes = [ante + big_blind_ante * (place == 1) for place in range(len(stacks))]
    game = kind(AUTOMATIC, not big_blind_ante, antes, (50, 100), *bets, mode=Mode.TOURNAMENT)
    return game(stacks, len(stacks))


def catch_up(state, board):
    while state.can_burn_card("??"):
        state.burn_card("??")
        shown = len(state.board_cards)
        state.deal_board("".join(board[shown : max(shown + 1, 3)]))


def raise_sizes(view, chance):
    low, high = view.min_raise_to, view.max_raise_to
    return [low, high, chance.randint(low, high), chance.randint(low, min(high, 2 * low))]


def play_both(betting, big_blind_ante, chance, seen):
    seats, ante = chance.randint(2, 10), chance.choice([0, 0, 10, 25])
    stacks = [chance.randint(1, chance.choice([300, 1000, 5000])) for _ in range(seats)]
    big_blind = 0 if seats == 2 else 1
    stacks[big_blind] = max(
        stacks[big_blind], ante + big_blind_ante + 100
    )  # exempt: a short big blind
    rules = {"ante": ante, "big_blind_ante": big_blind_ante, "stack": stacks, "betting": betting}
    tables = make_game("poker", {"seats": seats, **rules}).deal(chance.getrandbits(50), 0)
    state = pokerkit_state(betting, ante, big_blind_ante, stacks)
    record = tables.records[0]
    board = card_names(record["board"])
    for seat in range(seats):
        state.deal_hole("".join(card_names(record["hole"][seat])))
    short_all_in_on = None
    while tables.actors[0] != NOBODY:
        catch_up(state, board)
        view = tables.views(0)[0]
        assert (state.actor_index, state.checking_or_calling_amount) == (view.seat, view.to_call)
        if short_all_in_on is None and all(view.stacks):  # PokerKit returns uncalled bets sooner
            assert (tuple(state.stacks), state.total_pot_amount) == (view.stacks, view.pot)
        they_may_raise = state.can_complete_bet_or_raise_to()
        if they_may_raise != view.can_raise:
            is_capped = betting == "limit" and record["full_bets"] == 4
            assert is_capped or short_all_in_on == view.street
            seen["exempt"] += 1
        actions = [CALL] * 4 + [FOLD] * (view.to_call > 0)
        if they_may_raise and view.can_raise:
            sizes = raise_sizes(view, chance)
            check_raise_sizes(state, view, betting)
            seen["sizes"] += 1
            actions += [size for size in sizes if state.can_complete_bet_or_raise_to(size)]
        action = chance.choice(actions)
        if action > CALL:
            if action - record["bet"] < record["raise_step"]:
                short_all_in_on = view.street
            state.complete_bet_or_raise_to(action)
        else:
            state.fold() if action == FOLD else state.check_or_call()
        tables.apply(0, action)
    if state.actor_index is not None:  # exempt: a check with everyone else all-in
        assert state.checking_or_calling_amount == 0
        state.check_or_call()
    catch_up(state, board)
    assert not state.status
    differences = abs(record["stacks"][:seats] - state.stacks)
    pushes = [op for op in state.operations if type(op).__name__ == "ChipsPushing"]
    is_split = any(sum(map(bool, push.amounts)) > 1 for push in pushes)
    assert differences.max() <= seats * is_split  # exempt: odd chips
    seen["side pots"] += len(pushes) > 1
    seen["splits"] += is_split


def check_raise_sizes(state, view, betting):
    """PokerKit also lets a player raise by less, to just what the deepest opponent can call."""
    covered = state.get_effective_stack(view.seat) + view.bets[view.seat]
    smallest = state.min_completion_betting_or_raising_to_amount
    assert smallest in (view.min_raise_to, min(view.min_raise_to, covered))
    largest = state.max_completion_betting_or_raising_to_amount
    assert largest == (smallest if betting == "limit" else view.max_raise_to)


@pytest.mark.parametrize(
    ("betting", "big_blind_ante"),
    [("no-limit", 0), ("pot-limit", 0), ("limit", 0), ("no-limit", 100)],
)
def test_random_hands_agree_with_pokerkit(betting, big_blind_ante):
    chance, seen = random.Random(betting), Counter()
    for _ in range(700):
        play_both(betting, big_blind_ante, chance, seen)
    assert seen["side pots"] > 100 and seen["splits"] > 10 and seen["sizes"] > 5 * seen["exempt"]
