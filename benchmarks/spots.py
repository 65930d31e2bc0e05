"""The spot solver: the time to reach 0.5% of the pot, and the cost of a solve on whole ranges."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from agents.poker.solver.spots import Solver, improve, range_weights, spot_tree
from agents.poker.solver.tree import ALL_IN, Sizes
from benchmarks.measure import Row, rates
from envs.poker.cards.deck import HOLDINGS
from envs.poker.cards.notation import read_cards
from tests.agents.poker.solver.reference import SPOTS, Spot

WHOLE_RANGES = np.random.default_rng(1).random((2, HOLDINGS))
BOARD = read_cards("Ah 8c 4d 3s Jd")
TREES = Sizes([0.5, 1, ALL_IN], [ALL_IN]), Sizes([0.33, 0.75, 1.5, ALL_IN], [0.75, ALL_IN], 1)


def solve(spot: Spot) -> int:
    """All that the command does between reading its flags and printing."""
    tree = spot_tree(read_cards(spot.board), spot.pot, spot.stack, Sizes(spot.bets, [ALL_IN]))
    solver = Solver(tree, [range_weights(each) for each in spot.ranges])
    list(improve(solver, 0.005))
    solver.values()
    return 1


def set_up(sizes: Sizes, count: int = 20) -> int:
    for _ in range(count):
        Solver(spot_tree(BOARD, 1000, 9500, sizes), WHOLE_RANGES)
    return count


def iterate(solver: Solver, count: int = 200) -> int:
    solver.iterate(count)
    return count


def measure() -> Iterator[Row]:
    for spot in SPOTS:
        (rate,) = rates(partial(solve, spot))
        yield Row(f"spot {spot.board}, to 0.5% of the pot", 1000 / rate, "ms")
    for sizes in TREES:
        solver = Solver(spot_tree(BOARD, 1000, 9500, sizes), WHOLE_RANGES)
        name = f"river of {solver.tree.size} nodes and 1,081 holdings"
        set_ups, iterations = rates(partial(set_up, sizes), partial(iterate, solver))
        yield Row(f"{name}: setting up", 1000 / set_ups, "ms")
        yield Row(f"{name}: one iteration", 1000 / iterations, "ms")
