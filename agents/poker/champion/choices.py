"""The moves among which the network chooses: call, fold, four sizes and all-in."""

import numpy as np

from envs.core.engine import Move
from envs.native.compiler import kernel
from envs.native.records import Row
from envs.poker.rules.betting import (
    largest_callable,
    may_raise,
    nearest_raise,
    pot_raise,
    smallest_raise,
    to_call,
)
from envs.poker.rules.table import CALL, FOLD, PREFLOP, Table

CALLING, FOLDING, FIRST_SIZE, ALL_IN = 0, 1, 2, 6

_PREFLOP_SIZES, _SIZES = np.array([0.375, 0.75, 1.5, 3.0]), np.array([0.33, 0.67, 1.33, 2.67])
_DOUBLINGS_DOWN, _DOUBLINGS_UP = np.array([2.0, 0.5, 0.5, 0.5]), np.array([0.5, 0.5, 0.5, 2.0])
"""How far jitter moves each size. Together they cover every bet from 0.08 to 10 pots."""
_LARGEST_SHARE = 0.6
"""Of the stack, for a raise that is not all-in."""


@kernel
def list_moves(table: Table, jitter: float, moves: Row[Move]) -> int:
    """Fill in the move of each choice, and return the set of the choices that are open.

    `jitter`, from -1 to 1, shifts the sizes in training. In play it is 0.
    """
    seat = table.actor
    for choice in range(ALL_IN + 1):
        moves[choice] = CALL
    legal = 1 << CALLING
    if to_call(table, seat) > 0:
        moves[FOLDING], legal = FOLD, legal | 1 << FOLDING
    if not may_raise(table, seat):
        return legal
    moves[ALL_IN] = nearest_raise(table, seat, largest_callable(table, seat))
    share = min(_LARGEST_SHARE + abs(jitter), 1.0)
    limit, previous = table.bet + share * (moves[ALL_IN] - table.bet), 0
    for index in range(len(_SIZES)):
        fraction = _PREFLOP_SIZES[index] if table.street == PREFLOP else _SIZES[index]
        if jitter:
            fraction *= 2 ** (jitter * (_DOUBLINGS_UP if jitter > 0 else _DOUBLINGS_DOWN)[index])
        total = max(pot_raise(table, seat, fraction), smallest_raise(table, seat))
        if previous < total < limit:
            moves[FIRST_SIZE + index] = previous = total
            legal |= 1 << FIRST_SIZE + index
    return legal | 1 << ALL_IN
