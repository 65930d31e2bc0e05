"""A hand as a player would judge and name it at a glance. See docs/reference/scripts.md."""

import numpy as np

from envs.jit import kernel
from envs.jit.intrinsics import bit_length, count_bits
from envs.poker.cards import ranking
from envs.poker.cards.deck import CardSet
from envs.poker.cards.preflop import PERCENTILE
from envs.poker.cards.ranking import RankSet, making_ranks, ranks_present, straights, suit_ranks


@kernel
def has_flush_draw(hole: CardSet, board: CardSet) -> bool:
    """Four of a suit, at least one of them in the hand."""
    found = False
    for suit in range(4):
        found |= (count_bits(suit_ranks(hole | board, suit)) == 4) & (suit_ranks(hole, suit) != 0)
    return found


@kernel
def completing_ranks(ranks: RankSet) -> RankSet:
    """The ranks that would make a straight with four of these."""
    held = ranking.with_low_ace(ranks)
    one_below, one_above = held << 1, held >> 1
    two_below, two_above = one_below & held << 2, one_above & held >> 2
    three_below, three_above = two_below & held << 3, two_above & held >> 3
    gaps = (three_below & (held << 4 | one_above)) | (three_above & (held >> 4 | one_below))
    gaps |= two_below & two_above
    return (gaps >> 1 | (gaps & 1) << 12) & 0x1FFF


@kernel
def straight_draws(hole: CardSet, board: CardSet) -> int:
    """How many ranks would give the hand a straight that is not on the board: 2 is open-ended."""
    ranks = ranks_present(hole | board)
    own = completing_ranks(ranks) & ~completing_ranks(ranks_present(board))
    return count_bits(own) * (straights(ranks) == 0)


@kernel
def count_outs(hole: CardSet, board: CardSet) -> int:
    """The cards that would complete a straight or a flush."""
    if count_bits(board) == 5:
        return 0
    ranks = straight_draws(hole, board)
    return 9 + 3 * ranks if has_flush_draw(hole, board) else 4 * ranks


@kernel
def longest_suit(board: CardSet) -> int:
    longest = 0
    for suit in range(4):
        longest = max(longest, count_bits(suit_ranks(board, suit)))
    return longest


@kernel
def _pair_strength(own_pair: RankSet, own_ranks: RankSet, board_ranks: RankSet) -> float:
    higher_on_board = count_bits(board_ranks >> bit_length(own_pair))
    if higher_on_board:
        return 0.54 if higher_on_board == 1 else 0.44
    is_overpair = own_ranks == own_pair
    return 0.78 if is_overpair else 0.64 + 0.01 * bit_length(own_ranks & ~own_pair)


@kernel
def made_strength(hole: CardSet, board: CardSet) -> float:
    """From 0 to 1: about 0.7 for top pair and 0.9 for a set. The board's own hand is ignored."""
    rank = ranking.rank_cards(hole | board)
    category = ranking.category_of(rank)
    own_ranks, board_ranks = ranks_present(hole), ranks_present(board)
    own_making = making_ranks(rank) & own_ranks
    suited = longest_suit(board)
    if category >= ranking.STRAIGHT:
        if category >= ranking.FULL_HOUSE:
            return 0.98 if own_making else 0.7
        if category == ranking.FLUSH:
            return 0.95 if suited == 3 else 0.6 + 0.025 * bit_length(own_making)
        strength = 0.5 if straights(board_ranks) >= making_ranks(rank) else 0.92
    elif category == ranking.HIGH_CARD or not own_making:
        strength = 0.04 + 0.02 * bit_length(own_ranks)
    elif category == ranking.TRIPS:
        strength = 0.9
    elif category == ranking.TWO_PAIR and own_making == making_ranks(rank):
        strength = 0.84
    else:
        strength = _pair_strength(own_making, own_ranks, board_ranks)
    danger = 0.25 if suited >= 4 else 0.05 * (suited == 3)
    danger += 0.12 * ((category < ranking.STRAIGHT) & (completing_ranks(board_ranks) != 0))
    return strength * (1 - danger)


HAND_CLASSES = (
    *("weak", "medium", "strong", "premium"),
    *("nothing", "draw", "weak pair", "top pair", "two pair or trips", "straight or better"),
)
"""Those before the flop and then those after it, each from the worst."""
NOTHING, DRAW, WEAK_PAIR, TOP_PAIR, TWO_PAIR_OR_TRIPS, STRAIGHT_OR_BETTER = range(4, 10)
_PERCENTILES = np.array([0.55, 0.2, 0.05])
"""Where the medium, strong and premium starting hands begin."""
_OUTS_OF_A_DRAW = 8


@kernel
def made_hand(hole: CardSet, board: CardSet) -> int:
    """The category of the best five cards, whether or not they are all on the board."""
    return ranking.category_of(ranking.rank_cards(hole | board))


@kernel
def outs(hole: CardSet, board: CardSet) -> int:
    """The cards that would improve the hand to a straight or a flush of its own."""
    return count_outs(hole, board) if made_hand(hole, board) < ranking.FLUSH else 0


@kernel
def class_before_the_flop(starting_hand: int) -> int:
    found = 0
    for bound in _PERCENTILES:
        found += PERCENTILE[starting_hand] <= bound
    return found


@kernel
def class_after_the_flop(hole: CardSet, board: CardSet) -> int:
    """What the hole cards add to the board, since everybody holds the board's own hand."""
    rank = ranking.rank_cards(hole | board)
    category = ranking.category_of(rank)
    own = ranking.making_ranks(rank) & ranking.ranks_present(hole)
    if category == ranking.QUADS:
        return STRAIGHT_OR_BETTER if own else NOTHING
    if category >= ranking.STRAIGHT:
        if count_bits(board) < 5 or rank > ranking.rank_cards(board):
            return STRAIGHT_OR_BETTER
    elif category != ranking.HIGH_CARD and own:
        if category == ranking.TRIPS or count_bits(own) == 2:
            return TWO_PAIR_OR_TRIPS
        return WEAK_PAIR if ranking.ranks_present(board) >> bit_length(own) else TOP_PAIR
    return DRAW if outs(hole, board) >= _OUTS_OF_A_DRAW else NOTHING
