"""A hand's expected share of the pot against random holdings."""

from typing import Any

import numpy as np

from envs.core.chance import Key, branch, draw_into
from envs.native.compiler import Array, entry, kernel
from envs.native.intrinsics import count_bits, scratch
from envs.poker.cards.deck import DECK_SIZE, card_bit, hole_class
from envs.poker.cards.preflop import PREFLOP_EQUITY
from envs.poker.cards.ranking import rank_cards
from envs.poker.rules.hand import fill_deck
from envs.poker.rules.table import PREFLOP, Table, board_set, hole_set

SAMPLES = 256
"""Run-outs behind a view's equity after the flop: a standard error of at most 0.031."""

_EQUITY_DICE = -2  # no draw of `view.random()` has this number
_BLOCK = 64


@kernel
def _draw_sets(deck: Array, count: Any, first: Any, size: Any, key: Key) -> Any:
    cards = 0
    for place in range(first, first + size):
        cards |= card_bit(draw_into(deck, place, count, key))
    return cards


@kernel
def sample_equity(hole: Any, board: Any, opponents: Any, samples: Any, key: Key) -> float:
    """`samples` is rounded up to whole blocks, which are ranked with vector instructions."""
    deck = scratch(DECK_SIZE, np.int64)
    count, to_come = fill_deck(deck, hole | board), 5 - count_bits(board)
    hands = scratch(640, np.int64)  # a block for the hand, and one for each opponent
    blocks, total = (samples + _BLOCK - 1) // _BLOCK, 0.0
    for block in range(blocks):
        for sample in range(_BLOCK):
            dice = branch(key, block * _BLOCK + sample)
            full_board = board | _draw_sets(deck, count, 0, to_come, dice)
            hands[sample] = full_board | hole
            for other in range(opponents):
                theirs = _draw_sets(deck, count, to_come + 2 * other, 2, dice)
                hands[(other + 1) * _BLOCK + sample] = full_board | theirs
        for index in range((opponents + 1) * _BLOCK):
            hands[index] = rank_cards(hands[index])
        for sample in range(_BLOCK):
            beaten, sharing = False, 1
            for other in range(1, opponents + 1):
                beaten |= hands[other * _BLOCK + sample] > hands[sample]
                sharing += hands[other * _BLOCK + sample] == hands[sample]
            total += (not beaten) / sharing
    return float(total / (blocks * _BLOCK))


@kernel
def seat_equity(table: Table, seat: Any) -> Any:
    opponents = count_bits(table.live & ~(1 << seat))
    if opponents == 0:
        return 1.0
    if table.street == PREFLOP:
        return PREFLOP_EQUITY[hole_class(table.hole[seat, 0], table.hole[seat, 1]), opponents - 1]
    board, key = board_set(table, table.street), branch(table.dice, _EQUITY_DICE)
    return sample_equity(hole_set(table, seat), board, opponents, SAMPLES, key)


@entry
def view_equities(views: Array, equities: Array) -> None:
    for row in range(len(views)):
        equities[row] = seat_equity(views[row], views[row].viewer)
