"""The network of one street, in two halves.

One half reads the situation, which all players see, and the other reads the hand. The logit of a
choice is the dot product of their outputs. So a whole range costs one pass of the larger half.
"""

import numpy as np

from envs.native.compiler import Array, entry, kernel
from envs.native.intrinsics import prefetch, scratch
from envs.native.records import record_dtype, stored_as
from envs.native.vectors import (
    LANES,
    Vector,
    exp,
    filled,
    load,
    maximum,
    multiply_add,
    store,
    total,
)

CHOICES = 7
EMBEDDING = 32
"""How many numbers the hand's half gives."""
HAND_WIDTH = 64
SITUATION_WIDTH = (CHOICES - 1) * EMBEDDING
"""The first choice has the logit 0, since only differences matter."""
WEIGHT_UNIT = 2.0**-12
"""Weights are 16-bit multiples of this, since fetching them takes longer than multiplying."""
THRESHOLD = 0.7
"""In the situation's half, a unit passes on what it has above this share of its layer's root mean
square. Only a quarter of them do, which makes it twice as quick as with plain ReLU."""

_LOWEST_LOGIT = -25.0


class Network:
    """By layer, input and output. ReLU comes between layers, and a constant input is the bias."""

    situation: Array = stored_as("i2", 4, SITUATION_WIDTH, SITUATION_WIDTH)
    hand: Array = stored_as("i2", 3, HAND_WIDTH, HAND_WIDTH)


NETWORK = record_dtype(Network)


@kernel
def _forward(layers: Array, width: int, threshold: float, values: Array) -> None:
    """Replace inputs, none of them negative, by outputs. Units that are off are skipped."""
    rows, inputs = scratch(SITUATION_WIDTH, np.int64), scratch(SITUATION_WIDTH, np.float32)
    least = np.float32(0)
    for layer in range(len(layers)):
        count, squares = np.uint64(0), filled(0)
        for row in range(width):
            rows[count], inputs[count] = (layer * width + row) * width, values[row] - least
            count += np.uint64(values[row] > least)
        if width > LANES:  # the small half stays in the cache
            for index in range(count):
                prefetch(layers, rows[index], SITUATION_WIDTH)
        for at in range(0, width, LANES):
            sums = filled(0)
            for index in range(count):
                sums = multiply_add(inputs[index], load(layers, rows[index] + at), sums)
            sums *= WEIGHT_UNIT
            store(values, at, sums)
            squares = multiply_add(sums, sums, squares)
        least = np.float32(threshold * np.sqrt(total(squares) / width)) if threshold else least


@entry
def forward_situation(network: Network, values: Array) -> None:
    _forward(network.situation, SITUATION_WIDTH, THRESHOLD, values)


@entry
def forward_hand(network: Network, values: Array) -> None:
    _forward(network.hand, HAND_WIDTH, 0.0, values)


@kernel
def find_logits(
    situation: Array, hands: Array, count: int, legal: int, logits: Array, zeros: Vector
) -> None:
    """From the halves' outputs. `hands` and `logits` have rows of `count`, one for each hand.

    `zeros` gives the width of the vectors: `LANES`, or 1 for a single hand.
    """
    for at in range(0, count, LANES):
        store(logits, at, zeros)
        for choice in range(1, CHOICES):
            sums, first = zeros, np.uint64((choice - 1) * EMBEDDING)
            if legal >> choice & 1:
                for index in range(EMBEDDING):
                    factor = situation[first + np.uint64(index)]
                    sums = multiply_add(factor, load(hands, index * count + at, zeros), sums)
            store(logits, choice * count + at, sums)


@kernel
def softmax(logits: Array, count: int, legal: int, chances: Array, zeros: Vector) -> None:
    """For each of `count` hands, over the choices in the set `legal`."""
    for at in range(0, count, LANES):
        highest = sums = zeros
        for choice in range(CHOICES):
            highest = maximum(highest, load(logits, choice * count + at, zeros))
        for choice in range(CHOICES):
            weights, place = zeros, choice * count + at
            if legal >> choice & 1:
                weights = exp(maximum(load(logits, place, zeros) - highest, _LOWEST_LOGIT))
            store(chances, place, weights)
            sums += weights
        share = 1 / sums
        for choice in range(CHOICES):
            store(chances, choice * count + at, load(chances, choice * count + at, zeros) * share)
