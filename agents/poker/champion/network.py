"""The network of one street in two halves, its weights in a file, and a cache of its outputs.

One half reads the situation, which all players see, and the other reads the hand. The logit of a
choice is the dot product of their outputs. So a whole range costs one pass of the larger half.
"""

import functools
from pathlib import Path
from typing import Any

import numpy as np

from agents.poker.archives import ArchiveFormat
from envs.jit import Array, entry, kernel, record_dtype, stored_as
from envs.jit.intrinsics import prefetch, scratch
from envs.jit.vectors import (
    CACHE_LINE,
    LANES,
    Vector,
    aligned_zeros,
    exp,
    filled,
    load,
    maximum,
    multiply_add,
    store,
    total,
)
from envs.poker.cards.deck import HOLE_CLASSES
from envs.poker.rules.table import PREFLOP, STREETS, Street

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


FORMAT = ArchiveFormat("champion", 1)
HALVES = ("situation", "hand")


def blank_networks() -> Array:
    return aligned_zeros(len(STREETS), NETWORK)


def weights_bytes(networks: Array, label: dict[str, Any]) -> bytes:
    return FORMAT.write(label, {half: networks[half] for half in HALVES}, packed=True)


def read_weights(path: Path) -> Array:
    networks = blank_networks()
    for half, layers in zip(HALVES, FORMAT.read(path, HALVES)[1], strict=True):
        if (layers.shape, layers.dtype) != (networks[half].shape, networks[half].dtype):
            raise FORMAT.damaged(path)
        networks[half] = layers
    return networks


_BEFORE_FLOP, _AFTER_FLOP = 512, 32
"""How many are kept. After the flop they recur soon or never, and few stay in the cache."""
_HASH = np.random.default_rng(0).uniform(0, 2**16, SITUATION_WIDTH).astype(np.float32)


class CachedNetwork(Network):
    inputs: Array = stored_as("f4", _BEFORE_FLOP, SITUATION_WIDTH)
    outputs: Array = stored_as("f4", _BEFORE_FLOP, SITUATION_WIDTH)
    starting_hands: Array = stored_as("f4", HOLE_CLASSES, HAND_WIDTH)  # the outputs of their half
    has_starting_hand: Array = stored_as("i1", 3 * CACHE_LINE)  # padded, to keep the alignment


@functools.cache
def with_cache(weights: bytes) -> Array:
    """Equal networks share one array, since rollouts tell equal policies by their bytes."""
    return with_empty_cache(np.frombuffer(weights, NETWORK))


def with_empty_cache(networks: Array) -> Array:
    cached = aligned_zeros(len(networks), record_dtype(CachedNetwork))
    for half in HALVES:
        cached[half] = networks[half]
    return cached


@kernel
def cached_forward(network: CachedNetwork, street: Street, values: Array) -> None:
    """As `forward_situation`. No situation's inputs are all zero, so a blank row matches none."""
    sums = filled(0)
    for at in range(0, SITUATION_WIDTH, LANES):
        sums = multiply_add(load(values, at), load(_HASH, at), sums)
    row = int(total(sums)) & (_BEFORE_FLOP if street == PREFLOP else _AFTER_FLOP) - 1
    inputs, outputs, is_known = network.inputs[row], network.outputs[row], True
    for index in range(SITUATION_WIDTH):
        is_known &= inputs[index] == values[index]
    if not is_known:
        for at in range(0, SITUATION_WIDTH, LANES):
            store(inputs, at, load(values, at))
            store(outputs, at, load(values, at))
        forward_situation(network, outputs)
    for at in range(0, SITUATION_WIDTH, LANES):
        store(values, at, load(outputs, at))
