"""The network's choice at a real table, for the actor's hand or for all that it could hold."""

import numpy as np

from agents.poker.champion.choices import list_moves
from agents.poker.champion.hand_inputs import BOARD, Board, describe_holding, read_board
from agents.poker.champion.network import (
    CHOICES,
    EMBEDDING,
    HAND_WIDTH,
    SITUATION_WIDTH,
    Network,
    as_int64,
    find_logits,
    forward_hand,
    forward_situation,
    softmax,
)
from agents.poker.champion.situation_inputs import describe_situation
from envs.core.chance import uniform
from envs.core.engine import Move
from envs.native.compiler import Array, entry, kernel
from envs.native.intrinsics import scratch
from envs.native.records import Row
from envs.native.vectors import LANES, store
from envs.poker.cards.holdings import HOLDING_CARDS, HOLDING_SETS, HOLDINGS
from envs.poker.rules.table import Table

LEAST_CHANCE = 0.01
"""Training keeps every move alive. In play, those rarer than this are dropped."""

_HANDS, _CHANCES = EMBEDDING * LANES, CHOICES * LANES


@kernel
def _read_table(
    table: Table, network: Network, situation: Array, board: Board, moves: Row[Move]
) -> int:
    describe_situation(table, 0.0, situation)
    forward_situation(network, situation)
    read_board(table, table.street, board)
    return list_moves(table, 0.0, moves)


@entry
def _choose(situation: Array, hands: Array, legal: int, count: int, chances: Array) -> None:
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
def weigh(table: Table, networks: Row[Network], moves: Row[Move], weights: Row[float]) -> None:
    situation, hand = scratch(SITUATION_WIDTH, np.float32), scratch(HAND_WIDTH, np.float32)
    hands, chances = scratch(_HANDS, np.float32), scratch(_CHANCES, np.float32)
    network, board, hole = networks[table.street], scratch(1, BOARD)[0], table.hole[table.actor]
    legal = _read_table(table, network, situation, board, moves)
    describe_holding(as_int64(hole[0]), as_int64(hole[1]), board, hand)
    forward_hand(network, hand)
    for index in range(EMBEDDING):
        store(hands, index * LANES, hand[index])
    _choose(situation, hands, legal, as_int64(1), chances)
    for choice in range(CHOICES):
        weights[choice] = chances[choice * LANES]


@kernel
def decide(table: Table, networks: Row[Network]) -> Move:
    moves, weights = scratch(CHOICES, np.int64), scratch(CHOICES, np.float64)
    weigh(table, networks, moves, weights)
    roll, chosen = uniform(table.dice, 0) * weights.sum(), 0
    for choice in range(CHOICES):
        if roll >= 0 and weights[choice]:
            roll, chosen = roll - weights[choice], choice
    move: Move = moves[chosen]
    return move


@kernel
def weigh_holdings(table: Table, networks: Row[Network], moves: Row[Move], out: Array) -> None:
    situation, hand = scratch(SITUATION_WIDTH, np.float32), scratch(HAND_WIDTH, np.float32)
    hands, chances = scratch(_HANDS, np.float32), scratch(_CHANCES, np.float32)
    network, board, held = networks[table.street], scratch(1, BOARD)[0], scratch(LANES, np.int64)
    legal, count = _read_table(table, network, situation, board, moves), 0
    for holding in range(HOLDINGS):
        if not HOLDING_SETS[holding] & board.cards:
            describe_holding(HOLDING_CARDS[holding, 0], HOLDING_CARDS[holding, 1], board, hand)
            forward_hand(network, hand)
            for index in range(EMBEDDING):
                hands[index * LANES + count] = hand[index]
            held[count], count = holding, count + 1
        if count == LANES or holding == HOLDINGS - 1:
            _choose(situation, hands, legal, count, chances)
            for choice in range(CHOICES):
                for lane in range(count):
                    out[choice, held[lane]] = chances[choice * LANES + lane]
            count = 0
