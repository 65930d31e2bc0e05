"""Kuhn and Leduc poker, solved with discounted CFR (Brown and Sandholm, 2019)."""

from typing import Any

import numpy as np

from agents.base import CompiledAgent
from agents.small_poker.tree import SPOTS, START, Tree, spot_of
from agents.solutions import solved
from envs.core.game import Game
from envs.core.policy import Policy
from envs.native.compiler import Array, kernel
from envs.small_poker.game import play_by_weights
from envs.small_poker.hand import Table

ITERATIONS = 3000


def solve(game: Game) -> Array:
    tree = Tree(game)
    regrets, average = np.zeros((SPOTS, 3)), np.zeros((SPOTS, 3))
    strategy = _in_proportion(regrets, tree.legal)
    by_seat = [tree.spots(seat) for seat in range(2)]
    for iteration in range(1, ITERATIONS + 1):
        growth = iteration * np.sqrt(iteration)
        for seat, spots in enumerate(by_seat):
            average += iteration**2 * tree.reach(strategy, seat)[:START].reshape(SPOTS, 3)
            moves = tree.values(strategy, seat)[:START].reshape(SPOTS, 3)[spots]
            own = regrets[spots] + moves - (moves * strategy[spots]).sum(axis=1, keepdims=True)
            regrets[spots] = own * np.where(own > 0, growth / (growth + 1), 0.5)
            strategy[spots] = _in_proportion(own, tree.legal[spots])
    return _in_proportion(average, tree.legal).ravel()


def _in_proportion(weights: Array, legal: Array) -> Array:
    """Evenly where no legal move has any weight."""
    weights = np.maximum(weights, 1e-300) * legal
    return np.array(weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300))


@kernel
def decide(table: Table, strategy: Array) -> Any:
    first = 3 * spot_of(table)
    return play_by_weights(table, strategy[first : first + 3])


class CfrAgent(CompiledAgent):
    """Kuhn and Leduc poker, all but unbeatably. Solved on first use, and cached."""

    games = ("kuhn", "leduc")

    def default_name(self) -> str:
        return "cfr"

    def build_policy(self, game: Game) -> Policy:
        return Policy(decide, solved(solve, game))
