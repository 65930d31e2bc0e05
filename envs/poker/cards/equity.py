"""A hand's expected share of the pot against random holdings or a range, by Monte Carlo."""

import numpy as np

from envs.core.chance import Key, below, branch, uniform
from envs.core.engine import MAX_SEATS
from envs.jit import Array, Row, kernel
from envs.jit.intrinsics import count_bits, scratch
from envs.jit.vectors import LANES, filled, load, store, where
from envs.poker.cards.deck import (
    DECK_SIZE,
    HOLDING_SETS,
    HOLDINGS,
    CardSet,
    card_bit,
    complete_board,
    fill_deck,
)
from envs.poker.cards.ranking import HandRank, rank_sets

BLOCK = LANES
"""Hands are ranked this many at a time, with vector instructions."""
ALL_BLOCKS, _ALL_DEALT = MAX_SEATS * BLOCK, (5 + 2 * MAX_SEATS) * BLOCK


@kernel
def showdown(ranks: Row[HandRank], first: int, step: int, players: int) -> tuple[HandRank, int]:
    """The best rank, and how many players hold it. Theirs lie `step` apart, from `first`."""
    best, winners = ranks[first], 1
    for player in range(1, players):
        rank = ranks[np.uint64(first + player * step)]  # unsigned spares a test for below 0
        best, winners = max(best, rank), winners * (rank <= best) + (rank >= best)
    return best, winners


@kernel
def _deal_block(deck: Array, count: int, cards: int, key: Key, first: int, dealt: Array) -> None:
    """Draw some `cards` for each sample of a block, as `draw_into` would, into rows of `dealt`.

    The random numbers come first, since vector instructions can work those out.
    """
    dice = scratch(BLOCK, np.uint64)
    for sample in range(BLOCK):
        dice[sample] = branch(key, first + sample)
    for place in range(cards):
        row = dealt[place * BLOCK :]
        for sample in range(BLOCK):
            row[sample] = place + below(dice[sample], place, count - place)
    for sample in range(BLOCK):
        for place in range(cards):
            at, here = np.uint64(place * BLOCK + sample), np.uint64(place)
            other = np.uint64(dealt[at])
            dealt[at] = drawn = deck[other]
            deck[here], deck[other] = drawn, deck[here]


@kernel
def _add_shares(ranks: Array, players: int, won: float) -> float:
    """Add the first player's share of each showdown in a block, to what it has `won`."""
    own, winners = load(ranks, 0), filled(1)
    for player in range(1, players):
        theirs = load(ranks, player * BLOCK)
        winners = where(theirs > own, np.inf, where(theirs == own, winners + 1, winners))
    counts = scratch(BLOCK, np.float32)
    store(counts, 0, winners)
    for sample in range(BLOCK):
        won += 1.0 / float(counts[sample])
    return won


@kernel
def sample_equity(hole: CardSet, board: CardSet, opponents: int, samples: int, key: Key) -> float:
    """The mean share of the pot over `samples` random deals, rounded up to whole blocks."""
    deck, dealt = scratch(DECK_SIZE, np.int64), scratch(_ALL_DEALT, np.int64)
    count, to_come = fill_deck(deck, hole | board), 5 - count_bits(board)
    for index in range(count):
        deck[index] = card_bit(deck[index])
    # A block for the hand, and one for each opponent.
    hands, ranks = scratch(ALL_BLOCKS, np.int64), scratch(ALL_BLOCKS, np.int32)
    blocks, won = (samples + BLOCK - 1) // BLOCK, 0.0
    for block in range(blocks):
        _deal_block(deck, count, to_come + 2 * opponents, key, block * BLOCK, dealt)
        boards = load(dealt, 0) & 0 | board
        for card in range(to_come):
            boards |= load(dealt, card * BLOCK)
        store(hands, 0, boards | hole)
        for other in range(opponents):
            at = (to_come + 2 * other) * BLOCK
            store(hands, (other + 1) * BLOCK, boards | load(dealt, at) | load(dealt, at + BLOCK))
        rank_sets(hands, 0, (opponents + 1) * BLOCK, ranks)
        won = _add_shares(ranks, opponents + 1, won)
    return float(won / (blocks * BLOCK))


_BLOCKS = 16
"""That is 1,024 deals: a standard error of at most 0.016."""
_TRIES = 64
"""For a holding that no other opponent's cards rule out."""


@kernel
def _holding_at(totals: Row[float], share: float) -> CardSet:
    """The holding at a share of the way through the running `totals` of a range's weights."""
    low, high, wanted = 0, HOLDINGS - 1, share * totals[HOLDINGS - 1]
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if totals[middle] > wanted else (middle + 1, high)
    return int(HOLDING_SETS[low])


@kernel
def _draw_holding(totals: Row[float], taken: CardSet, dice: Key) -> CardSet:
    """From the range, or any two cards if it has none left that are not `taken`."""
    for attempt in range(_TRIES * (totals[HOLDINGS - 1] > 0)):
        holding = _holding_at(totals, uniform(dice, attempt))
        if not holding & taken:
            return holding
    holding, draws = 0, _TRIES
    while count_bits(holding) < 2:
        holding |= card_bit(below(dice, draws, DECK_SIZE)) & ~taken
        draws += 1
    return holding


@kernel
def equity_against(
    hole: CardSet, board: CardSet, opponents: int, weights: Row[float], key: Key
) -> float:
    """Each opponent draws from a range, which has one of the `weights` for each holding."""
    totals, total = scratch(HOLDINGS, np.float64), 0.0
    for holding in range(HOLDINGS):
        total += weights[holding] * (HOLDING_SETS[holding] & (hole | board) == 0)
        totals[holding] = total
    hands, ranks, won = scratch(ALL_BLOCKS, np.int64), scratch(ALL_BLOCKS, np.int32), 0.0
    for block in range(_BLOCKS):
        for sample in range(BLOCK):
            dice, taken = branch(key, block * BLOCK + sample), hole | board
            hands[sample] = hole
            for other in range(1, opponents + 1):
                hands[other * BLOCK + sample] = _draw_holding(totals, taken, branch(dice, other))
                taken |= hands[other * BLOCK + sample]
            full_board = complete_board(board, taken, branch(dice, 0), 0)
            for player in range(opponents + 1):
                hands[player * BLOCK + sample] |= full_board
        rank_sets(hands, 0, (opponents + 1) * BLOCK, ranks)
        won = _add_shares(ranks, opponents + 1, won)
    return float(won / (_BLOCKS * BLOCK))
