"""Dreidel by looking one spin ahead."""

from typing import Any

import numpy as np

from envs.dreidel.spinning import BOLD, PLAIN, Table, players_left, winnings
from envs.native.compiler import Array, kernel

STYLE = np.dtype([("caution", "f8")])
STYLES = {"survivor": (1.0,), "greedy": (0.0,)}


@kernel
def decide(table: Table, styles: Array) -> Any:
    """Most coins expected, less `caution` times what going out would forfeit."""
    if not table.choices:
        return PLAIN
    bank = table.banks[table.actor]
    # Whoever stays in can expect a share of the pot, and owes little more on a bad spin.
    cost_of_going_out = styles[0].caution * (table.pot / players_left(table) + table.shin)
    best, best_value = PLAIN, -np.inf
    for choice in range(BOLD + 1):
        value = 0.0
        for face in range(4):
            coins = winnings(choice, face, table.pot, bank, table.shin)
            value += coins - cost_of_going_out * (bank + coins == 0)
        if value > best_value:
            best, best_value = choice, value
    return best
