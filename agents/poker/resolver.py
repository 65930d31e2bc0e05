"""`resolver`: the champion heads-up, which solves each river from the ranges that reach it."""

import functools
from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from agents.player import ConfiguredAgent
from agents.poker.champion.agent import SHIPPED, SHIPPED_HEADS_UP, champion_policy, chances_of_move
from agents.poker.hand_start import restart_hand
from agents.poker.solver.spots import Solver
from agents.poker.solver.tree import ALL_IN, Sizes, build_tree
from envs.core.engine import Move
from envs.core.game import Game
from envs.core.policy import MAX_MOVES, Policy, Probabilities
from envs.core.views import Views
from envs.inputs.errors import InputError
from envs.inputs.settings import Settings, Whole, one_of
from envs.jit import Array
from envs.poker.cards.deck import HOLDING_OF, HOLDINGS
from envs.poker.rules.table import RIVER

_SIZES = Sizes((0.33, 0.67, 1.33, ALL_IN), (0.67, ALL_IN), max_raises=1)
_LEAST_CHANCE = 0.02
"""Rarer moves are mostly left over from the first iterations, and are dropped."""
_RIVERS_KEPT = 64
"""A river is solved once for all the decisions on it, if its next comes soon enough."""
_BASES = {"champion": SHIPPED, "champion-2": SHIPPED_HEADS_UP}


class ResolverOptions(Settings):
    iterations: Whole = Field(
        120, ge=1, le=100_000, description="iterations of CFR, each time that it solves"
    )
    base: Annotated[str, one_of("base", _BASES)] = Field(
        "champion", description="who plays before the river: champion or champion-2"
    )


class ResolverAgent(ConfiguredAgent):
    """Heads-up no-limit poker: the champion, but it solves the river as it plays.

    It gives both players the ranges that the champion would have after this betting, and solves the
    rest as `gelt spot` does. A bet that is not in its tree is added, and the river solved again. It
    trusts those ranges, apart from a hundredth that it leaves for any two cards, so it has no
    guarantee against an opponent who reaches the river with other hands. It shares the champion's
    weakness on the turn.
    """

    options_type = ResolverOptions
    games = ("poker",)
    stateless = True

    def check(self, game: Game) -> None:
        self.load_once(game, self._load)

    def _load(self, game: Game) -> "_Rivers":
        if game.seats != 2:
            raise InputError('the resolver plays at two seats. For more there is "champion"')
        return _Rivers(
            game, champion_policy(game, _BASES[self.options.base]), self.options.iterations
        )

    def holding_probabilities(self, view: Views) -> Probabilities | None:
        rivers = self.load_once(view.game, self._load)
        if view.records["street"][0] == RIVER:
            return rivers.strategy(view)
        return rivers.champion.holding_probabilities(view)

    def probabilities(self, views: Views) -> Probabilities:
        rivers = self.load_once(views.game, self._load)
        known = rivers.champion.probabilities(views)
        assert known
        for row in np.flatnonzero(views.records["street"] == RIVER):
            moves, chances = rivers.strategy(views.take([row]))
            own = chances[HOLDING_OF[*views.records["hole"][row, views.seat[row]]]]
            known.moves[row], known.chances[row] = (
                np.pad(each, (0, MAX_MOVES - len(moves))) for each in (moves, own)
            )
        return known

    def act_batch(self, views: Views) -> Array:
        moves, chances = self.probabilities(views)
        totals = chances.cumsum(axis=1)
        chosen = (totals <= views.draw(0)[:, None] * totals[:, -1:]).sum(axis=1)
        return np.asarray(moves[np.arange(len(views)), chosen])


class _Rivers:
    """A strategy follows from what all players have seen, so keeping one changes no result."""

    def __init__(self, game: Game, champion: Policy, iterations: int) -> None:
        self.game, self.champion, self.iterations = game, champion, iterations
        self._reach_river = functools.lru_cache(_RIVERS_KEPT)(self._reach_river_anew)
        self._solve = functools.lru_cache(_RIVERS_KEPT)(self._solve_anew)

    def strategy(self, view: Views) -> Probabilities:
        """By holding and move. A size that the tree lacks is added, and the river solved again."""
        actions = tuple(event.action for event in view[0].history)
        on_river = sum(event.street == "river" for event in view[0].history)
        earlier, line = actions[: len(actions) - on_river], actions[len(actions) - on_river :]
        start = restart_hand(self.game, view.records[0], own_cards=False).records.tobytes()
        river = self._reach_river(start, earlier)[0]
        solver = self._solve(start, earlier, _needed_in_tree(river, line))
        node = solver.tree.walk(line)
        assert node is not None
        chances = solver.strategy(node)
        chances *= chances >= _LEAST_CHANCE
        chances /= np.maximum(chances.sum(axis=1, keepdims=True), _LEAST_CHANCE)
        return Probabilities(np.array(solver.tree.actions(node)), chances)

    def _reach_river_anew(self, start: bytes, actions: Sequence[Move]) -> tuple[Array, Array]:
        """The table as the river comes, and each seat's range if it plays as the champion does."""
        table, weights = self.game.deal(0, 0), np.ones((2, HOLDINGS))
        table.records[:] = np.frombuffer(start, table.records.dtype)
        for action in actions:
            weights[table.actors[0]] *= chances_of_move(self.champion, table.views(0), action)
            table.apply(0, action)
        return table.records, weights

    def _solve_anew(self, start: bytes, actions: Sequence[Move], line: Sequence[Move]) -> Solver:
        river, weights = self._reach_river(start, actions)
        solver = Solver(build_tree(river, _SIZES, line), weights, keep_all=True)
        solver.iterate(self.iterations)
        return solver


def _needed_in_tree(river: Array, line: tuple[Move, ...]) -> tuple[Move, ...]:
    """The start of the line, up to its last size that a tree would not have by itself."""
    needed, tree = 0, build_tree(river, _SIZES)
    for length in range(1, len(line) + 1):
        if tree.walk(line[:length]) is None:
            needed, tree = length, build_tree(river, _SIZES, line[:length])
    return line[:needed]
