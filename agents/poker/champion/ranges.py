"""How the champion plays a whole range, and so what a move says of a player's cards."""

import numpy as np

from agents.poker.board_cache import BoardCache
from agents.poker.champion.caching import CachedNetwork
from agents.poker.champion.hand_inputs import BOARD, describe_holding, read_board
from agents.poker.champion.network import (
    CHOICES,
    EMBEDDING,
    HAND_WIDTH,
    SITUATION_WIDTH,
    forward_hand,
)
from agents.poker.champion.playing import choose, read_table
from envs.core.engine import Move
from envs.core.policy import Policy, Probabilities
from envs.core.views import Views
from envs.native.compiler import Array, entry
from envs.native.intrinsics import scratch
from envs.native.records import Row
from envs.native.vectors import LANES, filled
from envs.poker.cards.deck import CARD_BITS
from envs.poker.cards.holdings import HOLDING_CARDS, HOLDING_SETS, HOLDINGS
from envs.poker.rules.table import CALL, Table, board_size

_ANY_HOLDING = 0.01
"""The share of a range that is any two cards, for opponents who play otherwise."""
_LEAST_CHANCE = 1e-4
_BLOCKS = -(-HOLDINGS // LANES)


class RangeStrategy:
    def __init__(self, networks: Array) -> None:
        self._networks, self._hands = networks, BoardCache(self._embed)

    def _embed(self, view: Views) -> Array:
        hands = np.zeros((_BLOCKS, EMBEDDING * LANES), np.float32)
        _embed_holdings(view.records, self._networks, hands)
        return hands

    def __call__(self, view: Views) -> Probabilities:
        moves = np.zeros(CHOICES, np.int64)
        blocks = np.zeros((_BLOCKS, CHOICES * LANES), np.float32)
        _weigh_holdings(view.records, self._networks, self._hands(view), moves, blocks)
        board = view.records["board"][0, : board_size(view.records["street"][0])]
        is_possible = HOLDING_SETS & CARD_BITS[board].sum() == 0
        chances = np.hstack([*blocks.reshape(_BLOCKS, CHOICES, LANES)])[:, :HOLDINGS] * is_possible
        is_played = chances.any(axis=1)
        return Probabilities(moves[is_played], chances[is_played].T)


@entry
def _embed_holdings(tables: Row[Table], networks: Row[CachedNetwork], hands: Array) -> None:
    table, board, hand = tables[0], scratch(1, BOARD)[0], scratch(HAND_WIDTH, np.float32)
    read_board(table, table.street, board)
    for holding in range(HOLDINGS):
        if not HOLDING_SETS[holding] & board.cards:
            describe_holding(HOLDING_CARDS[holding, 0], HOLDING_CARDS[holding, 1], board, hand)
            forward_hand(networks[table.street], hand)
            for index in range(EMBEDDING):
                hands[holding // LANES, index * LANES + holding % LANES] = hand[index]


@entry
def _weigh_holdings(
    tables: Row[Table], networks: Row[CachedNetwork], hands: Array, moves: Array, chances: Array
) -> None:
    situation = scratch(SITUATION_WIDTH, np.float32)
    legal = read_table(tables[0], networks[tables[0].street], situation, moves)
    for block in range(_BLOCKS):
        choose(situation, hands[block], legal, LANES, chances[block], filled(0))


def chances_of_move(champion: Policy, view: Views, move: Move) -> Array:
    """By holding, in proportion to its chance. A raise counts as the two nearest in size."""
    known = champion.holding_probabilities(view)
    assert known
    moves, chances = known
    played = np.flatnonzero(chances.any(axis=0) & (moves > CALL))
    shares = 1.0 * (moves == move)
    if move > CALL and len(played):
        sizes = np.log(np.append(moves[played], move) - view.records["bet"][0])
        shares[played] = [np.interp(sizes[-1], sizes[:-1], each) for each in np.eye(len(played))]
    fits = (chances * shares).sum(axis=1)
    return np.asarray(fits + _ANY_HOLDING * fits.mean() + _LEAST_CHANCE)
