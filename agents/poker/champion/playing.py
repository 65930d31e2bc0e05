"""The network's choice at a real table."""

import numpy as np

from agents.poker.champion.caching import CachedNetwork, cached_forward
from agents.poker.champion.choices import list_moves
from agents.poker.champion.hand_inputs import BOARD, describe_holding, read_board
from agents.poker.champion.network import (
    CHOICES,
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
from envs.native.vectors import Vector, filled, load, store, where
from envs.poker.rules.table import PREFLOP, Table, starting_hand

_DROPPED = 0.01
"""Training keeps every move alive. In play, those no likelier than this are dropped."""


@entry
def read_table(table: Table, network: CachedNetwork, situation: Array, moves: Row[Move]) -> int:
    """Fill in the outputs of the situation's half, and the moves. Returns the open choices."""
    describe_situation(table, 0.0, situation)
    cached_forward(network, table.street, situation)
    return list_moves(table, 0.0, moves)


@kernel
def choose(
    situation: Array, hands: Array, legal: int, count: int, chances: Array, zeros: Vector
) -> None:
    """By choice and hand, the chances of as many hands as `zeros` is wide, which is `count`."""
    find_logits(situation, hands, count, legal, chances, zeros)
    softmax(chances, count, legal, chances, zeros)
    total = zeros
    for at in range(0, CHOICES * count, count):
        chance = load(chances, at, zeros)
        kept = where(chance > _DROPPED, chance, zeros)
        store(chances, at, kept)
        total += kept
    for at in range(0, CHOICES * count, count):
        store(chances, at, load(chances, at, zeros) / total)


@kernel
def _read_hand(table: Table, network: CachedNetwork, hand: Array) -> None:
    """Fill in the outputs of the hand's half. Those of a starting hand are worked out once."""
    board, hole = scratch(1, BOARD)[0], table.hole[table.actor]
    kind = starting_hand(table, table.actor)
    if network.has_starting_hand[kind]:
        store(hand, 0, load(network.starting_hands[kind], 0))
        return
    read_board(table, table.street, board)
    describe_holding(hole[0], hole[1], board, hand)
    forward_hand(network, hand)
    if table.street == PREFLOP:
        store(network.starting_hands[kind], 0, load(hand, 0))
        network.has_starting_hand[kind] = True


@kernel
def weigh(
    table: Table, networks: Row[CachedNetwork], moves: Row[Move], weights: Row[float]
) -> None:
    situation, hand = scratch(SITUATION_WIDTH, np.float32), scratch(HAND_WIDTH, np.float32)
    network, chances = networks[table.street], scratch(CHOICES, np.float32)
    legal = read_table(table, network, situation, moves)
    _read_hand(table, network, hand)
    choose(situation, hand, legal, 1, chances, filled(0, 1))
    for choice in range(CHOICES):
        weights[choice] = chances[choice]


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
