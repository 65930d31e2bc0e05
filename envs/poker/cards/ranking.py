"""The rank of the best five of five to seven cards. A higher rank is a better hand.

A rank is the category, then the set of ranks that make the hand, then the set of kickers. It is
computed without tables or loops, so loops over many hands compile to vector instructions.
"""

from typing import TypeAlias

import numpy as np

from envs.native.compiler import Array, entry, kernel
from envs.native.intrinsics import bit_length, count_bits
from envs.poker.cards.deck import CARD_BITS, DECK_SIZE, CardSet

CATEGORIES = (
    "high card",
    "pair",
    "two pair",
    "three of a kind",
    "straight",
    "flush",
    "full house",
    "four of a kind",
    "straight flush",
    "royal flush",
)
HIGH_CARD, PAIR, TWO_PAIR, TRIPS, STRAIGHT, FLUSH, FULL_HOUSE, QUADS, STRAIGHT_FLUSH = range(9)

HandRank: TypeAlias = int
RankSet: TypeAlias = int
"""Some of the thirteen card ranks, one bit each, with the deuce lowest."""

_ALL_RANKS = 0x1FFF
_ACE_HIGH = 1 << 9
_BLOCK = 512


@kernel
def category_of(rank: HandRank) -> int:
    return rank >> 26


@kernel
def making_ranks(rank: HandRank) -> RankSet:
    """The set of ranks that make the hand: the pair of a pair, both of two pair, and so on."""
    return (rank >> 13) & _ALL_RANKS


@kernel
def suit_ranks(cards: CardSet, suit: int) -> RankSet:
    return (cards >> (16 * suit)) & _ALL_RANKS


@kernel
def ranks_present(cards: CardSet) -> RankSet:
    return (cards | cards >> 16 | cards >> 32 | cards >> 48) & _ALL_RANKS


@kernel
def with_low_ace(ranks: RankSet) -> RankSet:
    """Shift a set of ranks up by one, with the ace also below the deuce."""
    return ranks << 1 | ranks >> 12


@kernel
def straights(ranks: RankSet) -> int:
    """A bit for each straight among the ranks: bit 0 is five-high, bit 9 ace-high."""
    run = with_low_ace(ranks)
    run &= run >> 1
    run &= run >> 2
    return run & run >> 1


@kernel
def _top(ranks: RankSet) -> RankSet:
    return (1 << bit_length(ranks)) >> 1


@kernel
def _best(ranks: RankSet, keep: int) -> RankSet:
    """The `keep` highest of at most `keep` + 2 ranks."""
    count = count_bits(ranks)
    ranks &= ranks - (count > keep)
    return ranks & ranks - (count > keep + 1)


@kernel
def _ranked(category: int, making: RankSet, kickers: RankSet) -> HandRank:
    """Pack a hand's rank. It is 0 if `making` is empty, so that the hand does not count."""
    return (category << 26 | making << 13 | kickers) * (making != 0)


@kernel
def _if_flush(suited: RankSet) -> RankSet:
    return suited * (count_bits(suited) >= 5)


@kernel
def rank_cards(cards: CardSet) -> HandRank:
    clubs, diamonds = suit_ranks(cards, 0), suit_ranks(cards, 1)
    hearts, spades = suit_ranks(cards, 2), suit_ranks(cards, 3)
    present = clubs | diamonds | hearts | spades
    twice = (clubs & diamonds) | (hearts & spades) | ((clubs | diamonds) & (hearts | spades))
    thrice = (clubs & diamonds & (hearts | spades)) | (hearts & spades & (clubs | diamonds))
    quads = clubs & diamonds & hearts & spades
    suited = _if_flush(clubs) | _if_flush(diamonds) | _if_flush(hearts) | _if_flush(spades)

    pairs = _best(twice, 2)
    paired = count_bits(pairs)
    rank = paired << 26 | pairs << 13 | _best(present ^ pairs, 5 - 2 * paired)

    rank = max(rank, _ranked(STRAIGHT, _top(straights(present)), 0))
    if thrice | suited:  # one hand in nine
        trips = _top(thrice)
        filling = _top(twice ^ trips)
        rank = max(rank, _ranked(TRIPS, trips, _best(present ^ trips, 2)))
        rank = max(rank, _ranked(FLUSH, _best(suited, 5), 0))
        rank = max(rank, _ranked(FULL_HOUSE, trips * (filling != 0), filling))
        rank = max(rank, _ranked(QUADS, quads, _top(present ^ quads)))
        run = _top(straights(suited))
        rank = max(rank, _ranked(STRAIGHT_FLUSH + (run == _ACE_HIGH), run, 0))
    return rank


@entry
def rank_rows(hands: Array, ranks: Array) -> int:
    """Rank rows of any integers. Returns the first that is not of distinct cards, or else -1."""
    for start in range(0, len(hands), _BLOCK):
        block = ranks[start : start + _BLOCK]
        for row in range(len(block)):
            hand, cards = hands[start + row], 0
            for index in range(7):  # a constant count unrolls; a shorter hand repeats its last card
                card = np.uint64(np.int64(hand[min(index, len(hand) - 1)]))
                cards |= CARD_BITS[min(card, np.uint64(DECK_SIZE))]
            if count_bits(cards) != len(hand):
                return start + row
            block[row] = cards
        for row in range(len(block)):
            block[row] = rank_cards(block[row])
    return -1
