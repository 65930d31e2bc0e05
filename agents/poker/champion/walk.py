"""The state of one walk through a hand's betting, in which every seat holds a sample of a range.

A range is a weight for each holding of the sample. Sums leave out the holdings that share a card
with the one that they are for. Cards that two opponents' ranges share are ignored.
"""

import numpy as np

from agents.poker.champion.inputs import BOARD, describe_holding, read_board
from agents.poker.champion.network import CHOICES, EMBEDDING, SITUATION_WIDTH
from envs.core.chance import Key, uniform
from envs.core.engine import MAX_SEATS, Seat
from envs.jit import Array, Row, entry, kernel, record_dtype, stored_as
from envs.jit.intrinsics import lowest_bit, scratch
from envs.jit.vectors import LANES, filled, load, maximum, multiply_add, store, total
from envs.poker.cards.deck import card_bit
from envs.poker.cards.hand_classes import count_outs
from envs.poker.cards.ranking import rank_cards
from envs.poker.rules.pots import final_pots
from envs.poker.rules.table import RIVER, STREETS, Table, board_set, has

HANDS = 256
"""More would cost in proportion, and add less than another board does."""


class Sample:
    """Holdings run from the weakest at showdown to the strongest."""

    # By street: the outputs of the hand's half, the magnet's and the rival's; the loss's gradient.
    hands: Array = stored_as("f4", len(STREETS), EMBEDDING, HANDS)
    magnet_hands: Array = stored_as("f4", len(STREETS), EMBEDDING, HANDS)
    rival_hands: Array = stored_as("f4", len(STREETS), EMBEDDING, HANDS)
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


MAX_DEPTH = 160
"""Actions in a hand. At this depth nobody may raise."""
LEAST_WEIGHT = 1e-4
"""Of a holding, in a range whose mean is 1. It keeps the sums clear of rounding errors."""


class Walk:
    ranges: Array = stored_as("f4", MAX_SEATS, HANDS)
    possible: Array = stored_as("f4", MAX_SEATS, HANDS)  # `sum_possible` of each opponent's range
    learner: Seat
    rival_walks: int  # on each board, those in which the other seats play as the rival does
    meets_rival: bool
    key: Key
    draws: int
    decisions: Array = stored_as("i8", len(STREETS))  # how many were noted, by street
    entropy: float  # the weight of its bonus, in pots
    full_weight: float  # of a bet that the exploiter makes with every hand
    by_share: float  # the power of the share that does make it, which multiplies that weight
    weight: float  # of the decisions on the line being followed


class Node:
    """A point of the betting. A walk has one for each depth."""

    inputs: Array = stored_as("f4", SITUATION_WIDTH)
    outputs: Array = stored_as("f4", SITUATION_WIDTH)
    logits: Array = stored_as("f4", CHOICES, HANDS)
    chances: Array = stored_as("f4", CHOICES, HANDS)
    values: Array = stored_as("f4", CHOICES, HANDS)  # to the learner, of each of its choices
    value: Array = stored_as("f4", HANDS)  # to the learner, of the node
    range: Array = stored_as("f4", HANDS)  # the actor's, before it acts
    possible: Array = stored_as("f4", HANDS)
    moves: Array = stored_as("i8", CHOICES)
    legal: int
    shares: Array = stored_as("f8", CHOICES)  # of the actor's range that makes each choice
    followed: Array = stored_as("f8", CHOICES)  # the chance with which it was, or else 0
    exploits: int  # whether the bet being followed is made with the exploiter's range
    spare: int  # keeps a node a whole number of cache lines long


WALK, NODE = record_dtype(Walk), record_dtype(Node)


@kernel
def roll(walk: Walk) -> float:
    walk.draws += 1
    return uniform(walk.key, walk.draws)


@kernel
def copy_hands(source: Array, target: Array) -> None:
    for at in range(0, HANDS, LANES):
        store(target, at, load(source, at))


@kernel
def mean_product(first: Array, second: Array) -> float:
    sums = filled(0)
    for at in range(0, HANDS, LANES):
        sums = multiply_add(load(first, at), load(second, at), sums)
    return float(total(sums) / HANDS)


@entry
def narrow_range(walk: Walk, sample: Sample, node: Node, seat: Seat, choice: int) -> None:
    """Bayes's rule, for a seat that makes a choice at a node."""
    for at in range(0, HANDS, LANES):
        weights = load(node.range, at) * load(node.chances[choice], at) * (1 / node.shares[choice])
        store(walk.ranges[seat], at, maximum(weights, LEAST_WEIGHT))
    if seat != walk.learner:
        sum_possible(sample, walk.ranges[seat], walk.possible[seat])


@entry
def pay_out(walk: Walk, sample: Sample, table: Table, value: Array) -> None:
    """By holding, the learner's payoff in a hand that it has left, or that is over.

    Its share of a pot is the product of its shares against each rival. So it gets a quarter of
    a three-way tie, and not a third.
    """
    for at in range(0, HANDS, LANES):
        store(value, at, -table.paid[walk.learner])
    if not has(table.live, walk.learner):
        return
    pots, claims = scratch(MAX_SEATS, np.int64), scratch(MAX_SEATS, np.int64)
    shares, beaten = scratch(HANDS, np.float32), scratch(HANDS, np.float32)
    counted = 1 << walk.learner
    for at in range(0, HANDS, LANES):
        store(shares, at, 1)
    for pot in range(final_pots(table, pots, claims) - 1, -1, -1):  # each has more rivals
        if has(claims[pot], walk.learner):
            while claims[pot] & ~counted:
                rival = lowest_bit(claims[pot] & ~counted)
                sum_beaten(sample, walk.ranges[rival], beaten)
                for at in range(0, HANDS, LANES):
                    share = load(beaten, at) / (2 * load(walk.possible[rival], at))
                    store(shares, at, load(shares, at) * share)
                counted |= 1 << rival
            for at in range(0, HANDS, LANES):
                store(value, at, multiply_add(pots[pot], load(shares, at), load(value, at)))
