"""A spot given as a board, two ranges, a pot and a stack, and solved to a wanted precision."""

from collections.abc import Iterator, Sequence

import numpy as np

from agents.poker.solver.solver import Solver
from agents.poker.solver.tree import Sizes, Tree, build_tree
from envs.core.engine import Chips
from envs.native.compiler import Array
from envs.poker.cards.holdings import HOLDING_CARDS
from envs.poker.cards.ranges import read_range
from envs.poker.rules.table import TABLE

MAX_ITERATIONS = 100_000
_ITERATIONS_BETWEEN_CHECKS = 10
"""A check costs about as much as one iteration."""


def spot_tree(board: Sequence[int], pot: Chips, stack: Chips, sizes: Sizes) -> Tree:
    """No-limit, from four or five cards. Both players have `stack`, and the least bet is 1."""
    tables = np.zeros(1, TABLE)
    table = tables[0]
    table["seats"], table["street"], table["pot"] = 2, len(board) - 2, pot
    table["board"][: len(board)], table["stacks"][:2] = board, stack
    table["big_blind"] = table["raise_step"] = 1
    table["live"] = table["with_chips"] = table["waiting"] = 0b11
    return build_tree(tables, sizes)


def range_weights(written: str) -> Array:
    """A range in the usual notation, as a weight for each holding."""
    return np.asarray(read_range(written)[*HOLDING_CARDS.T])


def improve(solver: Solver, precision: float) -> Iterator[float]:
    """Iterate until the exploitability is this share of the pot. Yields it at every check."""
    while solver.iterations < MAX_ITERATIONS:
        solver.iterate(_ITERATIONS_BETWEEN_CHECKS)
        yield (exploitability := solver.exploitability())
        if exploitability <= precision * solver.tree.pot:
            return


def range_equities(board: Sequence[int], weights: Array) -> tuple[float, float]:
    """Each player's share of the pot when neither may bet."""
    return Solver(spot_tree(board, 1, 1, Sizes((), ())), weights).values()
