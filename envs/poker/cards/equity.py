"""A hand's expected share of the pot against random holdings, by Monte Carlo."""

import numpy as np

from envs.core.chance import Key, branch
from envs.core.engine import MAX_SEATS
from envs.native.compiler import kernel
from envs.native.intrinsics import count_bits, scratch
from envs.native.records import Row
from envs.poker.cards.deck import DECK_SIZE, CardSet, draw_cards, fill_deck
from envs.poker.cards.ranking import HandRank, rank_sets

BLOCK = 64
"""Hands are ranked this many at a time, with vector instructions."""
ALL_BLOCKS = MAX_SEATS * BLOCK


@kernel
def showdown(ranks: Row[HandRank], first: int, step: int, players: int) -> tuple[HandRank, int]:
    """The best rank, and how many players hold it. Theirs lie `step` apart, from `first`."""
    best, winners = ranks[first], 1
    for player in range(1, players):
        rank = ranks[np.uint64(first + player * step)]  # unsigned spares a test for below 0
        best, winners = max(best, rank), winners * (rank <= best) + (rank >= best)
    return best, winners


@kernel
def sample_equity(hole: CardSet, board: CardSet, opponents: int, samples: int, key: Key) -> float:
    """The mean share of the pot over `samples` random deals, rounded up to whole blocks."""
    deck = scratch(DECK_SIZE, np.int64)
    count, to_come = fill_deck(deck, hole | board), 5 - count_bits(board)
    # A block for the hand, and one for each opponent.
    hands, ranks = scratch(ALL_BLOCKS, np.int64), scratch(ALL_BLOCKS, np.int32)
    blocks, total = (samples + BLOCK - 1) // BLOCK, 0.0
    for block in range(blocks):
        for sample in range(BLOCK):
            dice = branch(key, block * BLOCK + sample)
            full_board = board | draw_cards(deck, count, 0, to_come, dice)
            hands[sample] = full_board | hole
            for other in range(opponents):
                theirs = draw_cards(deck, count, to_come + 2 * other, 2, dice)
                hands[(other + 1) * BLOCK + sample] = full_board | theirs
        rank_sets(hands, 0, (opponents + 1) * BLOCK, ranks)
        for sample in range(BLOCK):
            best, winners = showdown(ranks, sample, BLOCK, opponents + 1)
            total += (ranks[sample] == best) / winners
    return float(total / (blocks * BLOCK))
