"""Dreidel by looking one spin ahead."""

import numpy as np

from agents.game_support import Heuristic
from envs.core.engine import Move
from envs.dreidel.spinning import (
    BOLD,
    PLAIN,
    Table,
    players_left,
    winnings_at,
)
from envs.jit import Array, kernel

STYLE = np.dtype([("caution", "f8")])
STYLES = {"survivor": (0.3,), "greedy": (0.0,)}


@kernel
def decide(table: Table, styles: Array) -> Move:
    """The choice with the most coins expected, less `caution` times two costs: that of going
    out, and that of emptying the pot, after which it antes and is the last to spin."""
    if not table.choices:
        return PLAIN
    bank, caution = table.banks[table.actor], styles[0].caution
    cost_of_going_out = caution * table.pot / players_left(table)
    cost_of_ante = caution * table.ante * (1 - 1 / players_left(table))
    best, best_value = PLAIN, -np.inf
    for choice in range(BOLD + 1):
        value = 0.0
        for face in range(4):
            coins = winnings_at(table, choice, face, bank)
            must_ante = table.pot - coins <= table.refill_at
            goes_out = bank + coins <= table.ante * must_ante
            value += coins - cost_of_ante * must_ante - cost_of_going_out * goes_out
        if value > best_value:
            best, best_value = choice, value
    return best


HEURISTIC = Heuristic(decide, STYLE, STYLES)
