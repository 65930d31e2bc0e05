"""The exact strength of a hand on the board as it stands. Stored strategies depend on it."""

import numpy as np

from envs.native.compiler import Array, kernel
from envs.native.intrinsics import count_bits, lowest_bit, scratch
from envs.poker.cards.deck import CardSet
from envs.poker.cards.ranking import HandRank, rank_cards, suit_ranks

_DEUCES = 0x0001_0001_0001_0001
_MOST_KINDS = 26
MOST_RANKED = 352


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
def rank_holdings(hole: CardSet, board: CardSet, ranks: Array, ways: Array) -> int:
    """Rank all holdings without `hole`, alike ones once. Returns the count, up to `MOST_RANKED`."""
    kinds, count = scratch(_MOST_KINDS, np.int64), 0
    for first in range(_unseen_kinds(hole, board, kinds)):
        card, alike = 1 << lowest_bit(kinds[first]), count_bits(kinds[first])
        for second in range(first):
            ranks[count] = card | kinds[second] & -kinds[second]
            ways[count] = alike * count_bits(kinds[second])
            count += 1
        if alike > 1:
            ranks[count] = card | 1 << lowest_bit(kinds[first] ^ card)
            ways[count] = alike * (alike - 1) // 2
            count += 1
    for index in range(count):
        ranks[index] = rank_cards(ranks[index] | board)
    return count


@kernel
def share_beaten(own: HandRank, ranks: Array, ways: Array, count: int) -> float:
    """Of what `rank_holdings` listed. A tie is half."""
    points = total = 0
    for index in range(count):
        points += ways[index] * (own > ranks[index]) + ways[index] * (own >= ranks[index])
        total += ways[index]
    return points / (2 * total)


@kernel
def hand_strength(hole: CardSet, board: CardSet) -> float:
    """The share of all other holdings that this one beats on the board as it is."""
    ranks, ways = scratch(MOST_RANKED, np.int64), scratch(MOST_RANKED, np.int64)
    count = rank_holdings(hole, board, ranks, ways)
    return share_beaten(rank_cards(hole | board), ranks, ways, count)
