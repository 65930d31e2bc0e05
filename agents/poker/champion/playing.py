"""The network's choice at a real table."""

import numpy as np

from agents.poker.champion.caching import CachedNetwork, cached_forward
from agents.poker.champion.choices import list_moves
from agents.poker.champion.hand_inputs import BOARD, describe_holding, read_board
from agents.poker.champion.network import (
    CHOICES,
    EMBEDDING,
    HAND_WIDTH,
    SITUATION_WIDTH,
    find_logits,
    forward_hand,
    softmax,
)
from agents.poker.champion.situation_inputs import describe_situation
from envs.core.chance import uniform
from envs.core.engine import Move
from envs.native.compiler import Array, entry, kernel
from envs.native.intrinsics import scratch
from envs.native.records import Row
from envs.native.vectors import LANES, store
from envs.poker.rules.table import Table

LEAST_CHANCE = 0.01
"""Training keeps every move alive. In play, those rarer than this are dropped."""

_HANDS, _CHANCES = EMBEDDING * LANES, CHOICES * LANES


@entry
def read_table(table: Table, network: CachedNetwork, situation: Array, moves: Row[Move]) -> int:
    """Fill in the outputs of the situation's half, and the moves. Returns the open choices."""
    describe_situation(table, 0.0, situation)
    cached_forward(network, table.street, situation)
    return list_moves(table, 0.0, moves)


@entry
def choose(situation: Array, hands: Array, legal: int, count: int, chances: Array) -> None:
    """By choice and lane, the chances of the first `count` hands."""
    find_logits(situation, hands, LANES, legal, chances)
    softmax(chances, LANES, legal, chances)
    for lane in range(count):
        total = np.float32(0)
        for at in range(lane, _CHANCES, LANES):
            chances[at] *= chances[at] >= LEAST_CHANCE
            total += chances[at]
        for at in range(lane, _CHANCES, LANES):
            chances[at] /= total


@kernel
def weigh(
    table: Table, networks: Row[CachedNetwork], moves: Row[Move], weights: Row[float]
) -> None:
    situation, hand = scratch(SITUATION_WIDTH, np.float32), scratch(HAND_WIDTH, np.float32)
    hands, chances = scratch(_HANDS, np.float32), scratch(_CHANCES, np.float32)
    network, board, hole = networks[table.street], scratch(1, BOARD)[0], table.hole[table.actor]
    legal = read_table(table, network, situation, moves)
    read_board(table, table.street, board)
    describe_holding(hole[0], hole[1], board, hand)
    forward_hand(network, hand)
    for index in range(EMBEDDING):
        store(hands, index * LANES, hand[index])
    choose(situation, hands, legal, 1, chances)
    for choice in range(CHOICES):
        weights[choice] = chances[choice * LANES]


@kernel
def decide(table: Table, networks: Row[CachedNetwork]) -> Move:
    moves, weights = scratch(CHOICES, np.int64), scratch(CHOICES, np.float64)
    weigh(table, networks, moves, weights)
    roll, chosen = uniform(table.dice, 0) * weights.sum(), 0
    for choice in range(CHOICES):
        if roll >= 0 and weights[choice]:
            roll, chosen = roll - weights[choice], choice
    move: Move = moves[chosen]
    return move
