"""Heads-up dreidel, played perfectly."""

import numpy as np

from agents.base import CompiledAgent
from agents.dreidel.chain import Chain, refuse_end_after
from agents.solutions import solved
from envs.core.engine import Move
from envs.core.game import Game
from envs.core.policy import Policy
from envs.dreidel.spinning import Table
from envs.inputs.errors import InputError
from envs.native.compiler import Array, kernel
from envs.native.records import Row


def solve(game: Game) -> Array:
    return Chain(game).best_choices().ravel()


@kernel
def decide(table: Table, choices: Row[Move]) -> Move:
    """Look up the best choice. Banks are scaled if the table has other coins than the rules."""
    side, cell = round(np.sqrt(len(choices) / 2)), table.actor
    coins = table.banks[0] + table.banks[1] + table.pot
    for seat in range(2):
        cell = cell * side + table.banks[seat] * (side - 1) // coins
    return choices[cell]


class OptimalAgent(CompiledAgent):
    """Heads-up dreidel, from the exact solution. Solved on first use, and cached."""

    games = ("dreidel",)

    def build_policy(self, game: Game) -> Policy:
        refuse_end_after(game)
        if game.seats != 2:
            raise InputError(
                '"optimal" plays dreidel at two seats. For more seats there is "planner"'
            )
        try:
            return Policy(decide, solved(solve, game))
        except InputError as error:
            raise InputError(f'{error.cause}. For more coins there is "planner"') from None
