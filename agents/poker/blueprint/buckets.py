"""Hands that the blueprint plays alike: by strength now, by draw, and by the kind of board.

A stored strategy depends on these numbers. Changing one needs a new `FORMAT_VERSION`.
"""

import numpy as np

from envs.core.engine import Seat
from envs.native.compiler import kernel
from envs.native.intrinsics import count_bits
from envs.poker.cards.deck import CardSet
from envs.poker.cards.hand_strength import hand_strength
from envs.poker.cards.ranking import ranks_present
from envs.poker.cards.strength import completing_ranks, has_flush_draw, longest_suit, straight_draws
from envs.poker.rules.table import PREFLOP, Street, Table, board_set, hole_set, starting_hand

_EDGES = np.array([100, 200, 300, 380, 460, 540, 610, 680, 740, 790, 840, 880, 910, 935, 955])
_EDGES = np.append(_EDGES, [970, 982, 991, 997]) / 1000
"""The bounds between levels of strength. They crowd at the top, where the big pots are decided."""
_STRENGTHS, _TEXTURES, _DRAWS = len(_EDGES) + 1, 6, 4
BUCKETS = _STRENGTHS * _TEXTURES * _DRAWS

_KING = 11


@kernel
def _texture(board: CardSet) -> int:
    ranks, suited = ranks_present(board), longest_suit(board)
    if count_bits(board) == 3:
        kind = 1 if suited == 3 else 2 * (ranks >> _KING != 0)
    else:
        kind = 2 if suited >= 4 or completing_ranks(ranks) else 1 * (suited == 3)
    return 2 * kind + (count_bits(ranks) < count_bits(board))


@kernel
def _draw(hole: CardSet, board: CardSet) -> int:
    """0 for no draw, 1 for a gutshot, 2 for an open-ended straight draw, 3 for a flush draw."""
    if count_bits(board) == 5:
        return 0
    return 3 if has_flush_draw(hole, board) else min(straight_draws(hole, board), 2)


@kernel
def bucket_of(table: Table, seat: Seat, street: Street) -> int:
    if street == PREFLOP:
        return starting_hand(table, seat)
    hole, board = hole_set(table, seat), board_set(table, street)
    strength, level = hand_strength(hole, board), 0
    for index in range(_STRENGTHS - 1):
        level += strength >= _EDGES[index]
    return (_draw(hole, board) * _TEXTURES + _texture(board)) * _STRENGTHS + level
