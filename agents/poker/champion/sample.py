"""A board with a sample of the holdings that it leaves, and sums over ranges of them.

A range is a weight for each holding of the sample. Sums leave out the holdings that share a card
with the one that they are for. Cards that two opponents' ranges share are ignored.
"""

import numpy as np

from agents.poker.champion.hand_inputs import BOARD, describe_holding, read_board
from agents.poker.champion.network import EMBEDDING
from envs.native.compiler import Array, entry
from envs.native.intrinsics import scratch
from envs.native.records import Row, record_dtype, stored_as
from envs.native.vectors import LANES, store
from envs.poker.cards.deck import card_bit
from envs.poker.cards.ranking import rank_cards
from envs.poker.cards.strength import count_outs
from envs.poker.rules.table import RIVER, STREETS, board_set

HANDS = 256
"""More would cost in proportion, and add less than another board does."""


class Sample:
    """Holdings run from the weakest at showdown to the strongest."""

    # By street: the outputs of the hand's half, those of the magnet's, and the loss's gradient.
    hands: Array = stored_as("f4", len(STREETS), EMBEDDING, HANDS)
    magnet_hands: Array = stored_as("f4", len(STREETS), EMBEDDING, HANDS)
    gradients: Array = stored_as("f4", len(STREETS), EMBEDDING, HANDS)
    # By street: the share of holdings that each beats so far, and roughly its chance to improve.
    strengths: Array = stored_as("f4", len(STREETS), HANDS)
    draws: Array = stored_as("f4", len(STREETS), HANDS)
    cards: Array = stored_as("u1", HANDS, 2)
    ties_end: Array = stored_as("u2", HANDS)  # the first holding that is stronger


SAMPLE = record_dtype(Sample)


@entry
def prepare_samples(tables: Array, holdings: Array, samples: Row[Sample], inputs: Array) -> None:
    """From sorted `holdings` on each table's board. `inputs` is by street, sample and holding."""
    board, ranks = scratch(1, BOARD)[0], scratch(HANDS, np.int64)
    for row in range(len(samples)):
        sample, full = samples[row], board_set(tables[row], RIVER)
        for hand in range(HANDS):
            first, second = holdings[row, hand, 0], holdings[row, hand, 1]
            ranks[hand] = rank_cards(full | card_bit(first) | card_bit(second))
            sample.cards[hand, 0], sample.cards[hand, 1] = first, second
        end = HANDS
        for hand in range(HANDS - 1, -1, -1):
            end = end if ranks[hand] == ranks[end - 1] else hand + 1
            sample.ties_end[hand] = end
        for street in range(len(STREETS)):
            read_board(tables[row], street, board)
            for hand in range(HANDS):
                first, second = holdings[row, hand, 0], holdings[row, hand, 1]
                describe_holding(first, second, board, inputs[street, row, hand])
                outs = count_outs(card_bit(first) | card_bit(second), board.cards)
                sample.strengths[street, hand] = inputs[street, row, hand, 0]
                sample.draws[street, hand] = (RIVER - street) * (outs + 2) / 50


@entry
def sum_possible(sample: Sample, weights: Array, sums: Array) -> None:
    """By holding, the weight of all that an opponent can hold beside it."""
    by_card, cards, total = scratch(LANES, np.float32), sample.cards, np.float32(0)
    store(by_card, 0, 0)
    for hand in range(HANDS):
        total += weights[hand]
        by_card[cards[hand, 0]] += weights[hand]
        by_card[cards[hand, 1]] += weights[hand]
    for hand in range(HANDS):
        sums[hand] = total - by_card[cards[hand, 0]] - by_card[cards[hand, 1]] + weights[hand]


@entry
def sum_beaten(sample: Sample, weights: Array, sums: Array) -> None:
    """By holding, twice the weight of the possible holdings that it beats, plus its ties'."""
    by_card, cards, total = scratch(LANES, np.float32), sample.cards, np.float32(0)
    store(by_card, 0, 0)
    start = np.uint64(0)
    while start < HANDS:
        end = np.uint64(sample.ties_end[start])
        for hand in range(start, end):
            sums[hand] = total - by_card[cards[hand, 0]] - by_card[cards[hand, 1]]
        for hand in range(start, end):
            total += weights[hand]
            by_card[cards[hand, 0]] += weights[hand]
            by_card[cards[hand, 1]] += weights[hand]
        for hand in range(start, end):
            sums[hand] += total - by_card[cards[hand, 0]] - by_card[cards[hand, 1]] + weights[hand]
        start = end
