"""The arrays in which one street is solved, with the holdings in order of strength.

Nothing is fused or reordered, so the solver's results are the same on every processor.
"""

from typing import NamedTuple

import numpy as np

from agents.poker.solver.tree import DECISION, FOLDED, SHOWDOWN
from envs.jit import Array, entry, kernel, vectors
from envs.jit.intrinsics import count_bits
from envs.jit.vectors import Vector, aligned_zeros
from envs.poker.cards.deck import DECK_SIZE, HOLDING_CARDS, HOLDING_SETS
from envs.poker.cards.ranking import rank_cards

LANES = 8


@kernel
def load(matrix: Array, row: int, column: int) -> Vector:
    return vectors.load(matrix, row * matrix.shape[1] + column, LANES)


@kernel
def store(matrix: Array, row: int, column: int, vector: Vector) -> None:
    vectors.store(matrix, row * matrix.shape[1] + column, vector)


BLOCKED = 2**40
"""The rank of a holding that the board rules out, and of the columns that pad a row."""


class Street(NamedTuple):
    """Both players share one list of holdings, which each board sorts in its own way.

    A row has a column for each holding. What is kept for an action is in the row of its child.
    """

    nodes: Array
    terminals: Array
    """In rows of `LANES`, the showdowns first. The last row is filled by repeating a node."""
    reach_rows: Array
    """By player and node: the node after that player's last action, or else the root."""
    order: Array
    """By board and column: the place of that holding in the list that the street was made from."""
    open_columns: Array
    """By board: how many columns are not `BLOCKED`. They come first."""
    cards: Array
    """By board and column: the two cards."""
    tie_ends: Array
    """By board and column: the first column with a better hand."""
    weights: Array
    """By board, player and column."""
    regrets: Array
    """By board, node and column."""
    averages: Array
    """By board, node and column: the sum of the strategies so far, not normalised."""
    work: Array
    """By node and column: the opponent's reach on the way down, and then the player's values."""
    lane_reach: Array
    """By column, with a lane for each of a row of `terminals`. So is `lane_values`."""
    lane_values: Array
    lane_cards: Array
    """By card: the reach of the holdings that have it. Two more rows hold each lane's payoffs."""


def street_bytes(nodes: int, boards: int, holdings: int) -> int:
    return 4 * nodes * (2 * boards + 1) * _padded(holdings)


def make_street(nodes: Array, boards: Array, holdings: Array, weights: Array) -> Street:
    """`boards` are sets of cards, and `weights` has a row for each player, by `holdings`."""
    width = _padded(len(holdings))
    ranks = np.full((len(boards), width), BLOCKED)
    _rank(boards, HOLDING_SETS[holdings], ranks)
    order = np.argsort(ranks * width + np.arange(width), axis=1)  # no two keys are equal
    ranks, known = np.take_along_axis(ranks, order, 1), np.minimum(order, len(holdings) - 1)
    is_open = ranks < BLOCKED
    sorted_weights = aligned_zeros((len(boards), 2, width), np.float32)
    sorted_weights[:] = weights[:, known].swapaxes(0, 1) * is_open[:, None]
    reach_rows = np.tile(np.arange(len(nodes)), (2, 1))
    _link_reach(nodes, reach_rows)
    return Street(
        nodes=nodes,
        terminals=list_terminals(nodes),
        reach_rows=reach_rows,
        order=order,
        open_columns=is_open.sum(axis=1),
        cards=HOLDING_CARDS[holdings[known]].astype(np.uint8),
        tie_ends=np.array([np.searchsorted(row, row, "right") for row in ranks]),
        weights=sorted_weights,
        regrets=aligned_zeros((len(boards), len(nodes), width), np.float32),
        averages=aligned_zeros((len(boards), len(nodes), width), np.float32),
        work=aligned_zeros((len(nodes), width), np.float32),
        lane_reach=aligned_zeros((width, LANES), np.float32),
        lane_values=aligned_zeros((width, LANES), np.float32),
        lane_cards=aligned_zeros((DECK_SIZE + 2, LANES), np.float32),
    )


def list_terminals(nodes: Array) -> Array:
    terminals = np.concatenate([np.flatnonzero(nodes["kind"] == k) for k in (SHOWDOWN, FOLDED)])
    last_repeated = np.minimum(np.arange(_padded(len(terminals))), len(terminals) - 1)
    return terminals[last_repeated].reshape(-1, LANES)


def _padded(count: int) -> int:
    return -(-count // LANES) * LANES


@entry
def _rank(boards: Array, holdings: Array, ranks: Array) -> None:
    for row, board in enumerate(boards):
        for column, holding in enumerate(holdings):
            if not board & holding:
                ranks[row, column] = rank_cards(board | holding) if count_bits(board) == 5 else 0


@entry
def _link_reach(nodes: Array, reach_rows: Array) -> None:
    for index, node in enumerate(nodes):
        if node.kind == DECISION:
            for child in range(node.first_child, node.first_child + node.children):
                reach_rows[1 - node.player, child] = reach_rows[1 - node.player, index]
