"""The solvers, beside OpenSpiel's compiled CFR+ where it has the same game."""

from collections.abc import Iterator

import pyspiel

from agents.poker.blueprint.solver import Solver
from agents.small_poker import cfr
from benchmarks.measure import Row, rates
from envs.registry import make_game


def leduc() -> int:
    cfr.solve(make_game("leduc"))
    return cfr.ITERATIONS


def open_spiel_leduc(iterations: int = 30) -> int:
    solver = pyspiel.CFRPlusSolver(pyspiel.load_game("leduc_poker"))
    for _ in range(iterations):
        solver.evaluate_and_update_policy()
    return iterations


def measure() -> Iterator[Row]:
    ours, theirs = rates(leduc, open_spiel_leduc)
    yield Row("Leduc CFR", ours, "iterations/s", "OpenSpiel", theirs)
    solver = Solver(make_game("poker", {"seats": 2}), 1)
    (first,) = rates(lambda: solver.iterate(50_000) or 50_000)
    yield Row("blueprint, first 200,000 iterations", first, "iterations/s")
