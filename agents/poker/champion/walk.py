"""The state of one walk through a hand's betting, in which every seat holds a whole range."""

import numpy as np

from agents.poker.champion.network import CHOICES, SITUATION_WIDTH
from agents.poker.champion.sample import HANDS, Sample, sum_beaten, sum_possible
from envs.core.chance import Key, uniform
from envs.core.engine import MAX_SEATS, Seat
from envs.native.compiler import Array, entry, kernel
from envs.native.intrinsics import lowest_bit, scratch
from envs.native.records import record_dtype, stored_as
from envs.native.vectors import LANES, filled, load, maximum, multiply_add, store, total
from envs.poker.rules.pots import final_pots
from envs.poker.rules.table import STREETS, Table, has

MAX_DEPTH = 160
"""Actions in a hand. At this depth nobody may raise."""
LEAST_WEIGHT = 1e-4
"""Of a holding, in a range whose mean is 1. It keeps the sums clear of rounding errors."""


class Walk:
    ranges: Array = stored_as("f4", MAX_SEATS, HANDS)
    possible: Array = stored_as("f4", MAX_SEATS, HANDS)  # `sum_possible` of each opponent's range
    learner: Seat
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
