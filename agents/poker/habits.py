"""The situations and the kinds of move by which a hold'em agent's habits are noted."""

import numpy as np

from agents.valuation.imitation import DEFERS, ask_reference, choose_kind
from envs.core.engine import Move
from envs.native.compiler import Array, entry, kernel
from envs.poker.cards.hand_strength import hand_strength
from envs.poker.cards.preflop import PERCENTILE
from envs.poker.cards.strength import count_outs
from envs.poker.rules.betting import raise_by_pot, to_call
from envs.poker.rules.table import (
    CALL,
    FOLD,
    PREFLOP,
    RIVER,
    Table,
    board_set,
    hole_set,
    players_left,
    starting_hand,
)

_RAISES = np.array([1 / 3, 0.5, 2 / 3, 0.75, 1, 1.5, 2.5, 1e6])
"""In pots. The last is all-in."""
KINDS = 2 + len(_RAISES)
_FACED, _GRADES, _PRICES, _FINER_GRADES = 4, 5, 3, 4
CELLS = 2, _FACED, 2, _GRADES, _FINER_GRADES, _PRICES, 2, 2
_BIG_POT = 25
"""In big blinds."""


@kernel
def _strength(table: Table) -> float:
    """The share of holdings that it beats, with 2% for each out and card to come."""
    if table.street == PREFLOP:
        return 1 - PERCENTILE[starting_hand(table, table.actor)]
    hole, board = hole_set(table, table.actor), board_set(table, table.street)
    now = hand_strength(hole, board)
    return now + (1 - now) * 0.02 * count_outs(hole, board) * (RIVER - table.street)


@kernel
def _cell_of(table: Table) -> int:
    price, is_preflop = to_call(table, table.actor), table.street == PREFLOP
    faced = min(table.raise_count[table.street] + is_preflop, _FACED - 1) * (price > 0)
    cell = (is_preflop * _FACED + faced) * 2 + (players_left(table) > 2 + is_preflop)
    grades = _GRADES * _FINER_GRADES
    cell = cell * grades + min(int(_strength(table) * grades), grades - 1)
    cell = cell * _PRICES + (price > 0.4 * table.pot) + (price > 0.6 * table.pot)
    return (cell * 2 + (table.street == RIVER)) * 2 + (table.pot > _BIG_POT * table.big_blind)


@kernel
def imitate(table: Table, items: Array) -> Move:
    kind = choose_kind(table, items, _cell_of(table), KINDS)
    if kind == DEFERS:
        return ask_reference(table, items)
    return raise_by_pot(table, _RAISES[kind - 2]) if kind > 1 else CALL if kind else FOLD


@entry
def locate_all(views: Array, cells: Array) -> None:
    for row in range(len(views)):
        cells[row] = _cell_of(views[row])


@entry
def find_kinds(views: Array, moves: Array) -> None:
    """Replace each move by its kind. A raise is the smallest of those that come nearest to it."""
    for row in range(len(views)):
        for column in range(moves.shape[1]):
            move, least = moves[row, column], np.inf
            moves[row, column] = move != FOLD
            for size in range(len(_RAISES) * (move > CALL)):
                distance = abs(np.log(max(raise_by_pot(views[row], _RAISES[size]), 1) / move))
                if distance < least:
                    moves[row, column], least = 2 + size, distance
