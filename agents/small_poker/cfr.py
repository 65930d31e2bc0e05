"""Kuhn and Leduc poker, solved with discounted CFR (Brown and Sandholm, 2019)."""

import numpy as np

from agents.base import CompiledAgent
from agents.small_poker.tree import INFOSETS, START, Tree, infoset_of
from agents.solutions import solved
from envs.core.engine import Move
from envs.core.game import Game
from envs.core.policy import Policy
from envs.native.compiler import Array, kernel
from envs.native.records import Row
from envs.small_poker.hand import Table, play_by_weights, weigh_moves

ITERATIONS = 3000


def solve(game: Game) -> Array:
    tree = Tree(game)
    regrets, average = np.zeros((INFOSETS, 3)), np.zeros((INFOSETS, 3))
    strategy = _in_proportion(regrets, tree.legal)
    by_seat = [tree.infosets(seat) for seat in range(2)]
    for iteration in range(1, ITERATIONS + 1):
        growth = iteration * np.sqrt(iteration)
        for seat, infosets in enumerate(by_seat):
            average += iteration**2 * tree.reach(strategy, seat)[:START].reshape(INFOSETS, 3)
            moves = tree.values(strategy, seat)[:START].reshape(INFOSETS, 3)[infosets]
            expected = (moves * strategy[infosets]).sum(axis=1, keepdims=True)
            own = regrets[infosets] + moves - expected
            regrets[infosets] = own * np.where(own > 0, growth / (growth + 1), 0.5)
            strategy[infosets] = _in_proportion(own, tree.legal[infosets])
    return _in_proportion(average, tree.legal).ravel()


def _in_proportion(weights: Array, legal: Array) -> Array:
    """Chances in proportion to the positive weights of legal moves, or else even."""
    weights = np.maximum(weights, 1e-300) * legal
    return np.array(weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300))


@kernel
def decide(table: Table, strategy: Array) -> Move:
    first = 3 * infoset_of(table)
    return play_by_weights(table, strategy[first : first + 3])


@kernel
def weigh(table: Table, strategy: Array, moves: Row[Move], found: Row[float]) -> None:
    first = 3 * infoset_of(table)
    weigh_moves(table, strategy[first : first + 3], moves, found)


class CfrAgent(CompiledAgent):
    """Kuhn and Leduc poker, all but unbeatably. Solved on first use, and cached."""

    games = ("kuhn", "leduc")

    def build_policy(self, game: Game) -> Policy:
        return Policy(decide, solved(solve, game), weigh=weigh)
