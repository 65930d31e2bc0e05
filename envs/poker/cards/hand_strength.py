"""The exact strength of a hand on the board as it stands. Stored strategies depend on it."""

import numpy as np

from envs.native.compiler import Array, kernel
from envs.native.intrinsics import count_bits, lowest_bit, scratch
from envs.poker.cards.deck import CardSet
from envs.poker.cards.ranking import rank_cards, suit_ranks

_DEUCES = 0x0001_0001_0001_0001
_MOST_KINDS = 26
_MOST_HOLDINGS = 352


@kernel
def _unseen_kinds(hole: CardSet, board: CardSet, kinds: Array) -> int:
    """Group the unseen cards that rank alike, and count the groups. Only a flush suit matters."""
    flush_suit, count = 0, 0
    for suit in range(4):
        flush_suit |= (0x1FFF << 16 * suit) * (count_bits(suit_ranks(board, suit)) >= 3)
    for rank in range(13):
        unseen = _DEUCES << rank & ~(hole | board)
        for cards in (unseen & flush_suit, unseen & ~flush_suit):
            if cards:
                kinds[count] = cards
                count += 1
    return count


@kernel
def hand_strength(hole: CardSet, board: CardSet) -> float:
    """The share of all other holdings that this one beats on the board as it is. A tie is half."""
    kinds = scratch(_MOST_KINDS, np.int64)
    hands, ways = scratch(_MOST_HOLDINGS, np.int64), scratch(_MOST_HOLDINGS, np.int64)
    count = 0
    for first in range(_unseen_kinds(hole, board, kinds)):
        card, alike = 1 << lowest_bit(kinds[first]), count_bits(kinds[first])
        for second in range(first):
            hands[count] = card | kinds[second] & -kinds[second]
            ways[count] = alike * count_bits(kinds[second])
            count += 1
        if alike > 1:
            hands[count] = card | 1 << lowest_bit(kinds[first] ^ card)
            ways[count] = alike * (alike - 1) // 2
            count += 1
    own, points, total = rank_cards(hole | board), 0, 0
    for index in range(count):
        theirs = rank_cards(hands[index] | board)
        points += ways[index] * ((own > theirs) + (own >= theirs))
        total += ways[index]
    return points / (2 * total)
