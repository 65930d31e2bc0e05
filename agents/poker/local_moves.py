"""The move that is best against a range if the hand is checked down afterwards."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from envs.core.chance import Key, branch
from envs.native.compiler import Array, entry
from envs.native.intrinsics import count_bits, scratch
from envs.poker.cards import deck
from envs.poker.cards.deck import DECK_SIZE, CardSet
from envs.poker.cards.holdings import HOLDING_SETS, HOLDINGS
from envs.poker.cards.ranking import RANK_LANES, rank_cards, rank_sets
from envs.poker.rules.table import CALL, FOLD
from envs.poker.views import PokerView

FIRST_STREETS = ("preflop", "turn")
"""Where a reply may begin to bet. Waiting often wins more, since a greedy early bet ends hands that
would have paid better later."""

Folds: TypeAlias = Callable[[int], tuple[Array, Array, Array | None]]
"""For a raise: some holdings, how likely each is to fold, and their weights unless equal."""

_SIZES = (0.35, 0.75, 1.5, 4.0, 1e12)
"""In pots, up to all-in. They lie between the usual sizes, where a solved opponent is weakest."""
_RUN_OUTS = 128
_ROOM = HOLDINGS + RANK_LANES


def best_move(view: PokerView, weights: Array, equities: Array, folds: Folds) -> int:
    other = 1 - view.seat
    pot = view.pot - (view.bets[other] - view.bets[view.seat] - view.to_call)
    worth: dict[int, Any] = {FOLD: 0.0} if view.to_call else {}
    worth[CALL] = np.average(equities, 0, weights) * (pot + view.to_call) - view.to_call
    for total in sorted({view.raise_pot(size) for size in _SIZES} - {CALL}):
        holdings, chances, shares = folds(total)
        extra = min(total - view.bets[other], view.stacks[other])
        if_called = equities[holdings] * (pot + view.to_call + 2 * extra) - view.to_call - extra
        worth[total] = np.average(chances * pot + (1 - chances) * if_called, 0, shares)
    return max(worth, key=worth.__getitem__)


def equities_against(hole: CardSet, board: CardSet, weights: Array, key: Key) -> Array:
    """The share of the pot against each holding that has weight. From the turn on it is exact."""
    possible, equities = np.flatnonzero(weights), np.zeros(HOLDINGS)
    found = np.zeros((2, len(possible)))
    _add_shares(hole, board, np.resize(HOLDING_SETS[possible], _ROOM), key, *found)
    equities[possible] = found[0] / np.maximum(found[1], 1)
    return equities


@entry
def _add_shares(
    hole: CardSet, board: CardSet, holdings: Array, key: Key, shares: Array, run_outs: Array
) -> None:
    """Add up the pots won against each holding, on every river or some longer run-outs."""
    unseen, to_come = scratch(DECK_SIZE, np.int64), 5 - count_bits(board)
    count, ranks = deck.fill_deck(unseen, hole | board), scratch(_ROOM, np.int32)
    for run_out in range(_RUN_OUTS if to_come > 1 else count if to_come else 1):
        full = board | deck.card_bit(unseen[run_out]) if to_come == 1 else board
        full |= deck.draw_cards(unseen, count, 0, 5 - count_bits(full), branch(key, run_out))
        own = rank_cards(hole | full)
        rank_sets(holdings, full, len(shares), ranks)
        for index in range(len(shares)):
            theirs, is_possible = ranks[index], holdings[index] & full == 0
            shares[index] += is_possible * ((own > theirs) + (own >= theirs)) / 2
            run_outs[index] += is_possible
