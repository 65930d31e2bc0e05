"""Ask an agent what it would do, in views of hands and games that are never played."""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any, Self, TypeAlias

import numpy as np

from envs.core.chance import keys_that_draw
from envs.core.faults import Fault
from envs.core.game import Game
from envs.core.policy import Probabilities
from envs.core.views import Views
from envs.inputs.errors import InputError
from envs.jit import Array
from envs.players.dealer import Dealer, Roster, raise_fault
from envs.players.generators import seeded_run
from envs.players.protocol import Player, as_player

_AT_ONCE, _MOST_FAULTS = 4096, 100
_STEPS = 2**53
"""The values that `view.random()` can take."""
_FEWEST_SPANS = 32
_PRECISION = 2**10
_SAMPLES_IN_ALL, _FEWEST_SAMPLES, _MOST_SAMPLES = 400_000, 256, 20_000
Sort: TypeAlias = Callable[[Array, Array], Array]
"""From rows of some views and a legal move in each, to the action that each counts as."""


class PolicyProbe:
    """Asks an agent about any views. The answers describe it only if it is stateless.

    Any other may be confused by questions out of turn. If `is_lenient`, its faults are forfeits,
    and after many it is asked no more until it is closed.
    """

    def __init__(self, game: Game, agent: Any, *, is_lenient: bool = False) -> None:
        self._player, self._faults = as_player(agent), 0
        on_fault = self._count_fault if is_lenient else raise_fault
        self._dealer = Dealer(Roster(game, [self._player]), on_fault)
        self.is_exact = True
        """Whether all `chances` so far were worked out, and none was sampled."""

    def __enter__(self) -> Self:
        """In the block the global generators are seeded, so that sampled answers repeat."""
        self._run = contextlib.ExitStack()
        self._run.enter_context(seeded_run(0))
        self.seed(0, 0)
        return self

    def __exit__(self, *_: object) -> None:
        with self._run:
            self.close()

    def close(self) -> None:
        self._dealer.close()
        self._dealer.roster.close()
        self._faults = 0

    def _count_fault(self, *_: object) -> None:
        self._faults += 1

    def seed(self, seed: int, first: int) -> None:
        self._dealer.begin_matches(seed, first)

    def answers(self, views: Views, rows: Array, **fields: Array) -> Array:
        """The action in each of `views[rows]`, with `fields` of their records replaced."""
        actions = np.zeros(len(rows), np.int64)
        first, width = 0, _AT_ONCE
        while first < len(rows) and self._faults < _MOST_FAULTS:
            part = slice(first, first + width)
            asked = views.take(rows[part])
            for name, values in fields.items():
                asked.records[name] = values[part]
            found = self._dealer.answer_alone(0, asked)  # which stops at a fault
            actions[first : first + len(found)] = found
            first, width = first + len(found), min(2 * len(found), _AT_ONCE)
        return actions

    def chances(
        self, views: Views, actions: Sequence[int], sort: Sort | None = None, rolls: int = 0
    ) -> Array:
        """By view, the chance of each action.

        A player may give its probabilities. Most others choose by one `view.random()`: the dice
        are set so that it runs from 0 to 1, and bisection finds where the answer changes. Any
        other agent is sampled. With more `rolls` to share among few views, rarer moves are seen.
        """

        def ask(rows: Array, dice: Array) -> Array:
            return as_actions(rows, self.answers(views, rows, dice=dice)[:, None])[:, 0]

        def as_actions(rows: Array, moves: Array) -> Array:
            if not sort:
                return moves
            legal = np.array(moves, np.int64, order="C")  # a free fold is a check
            for first in range(0, len(rows), _AT_ONCE):
                part = slice(first, first + _AT_ONCE)
                views.game.engine.make_legal_all(views.records.take(rows[part]), legal[part])
            return sort(rows.repeat(moves.shape[1]), legal.ravel()).reshape(moves.shape)

        if known := given_probabilities(self._player, views):
            return known._replace(moves=as_actions(np.arange(len(views)), known.moves)).of(actions)
        points = 1 + max(rolls // max(len(views), 1), _FEWEST_SPANS)
        grid = np.linspace(0, _STEPS - 1, points).astype(np.int64)
        rows, draws = np.repeat(np.arange(len(views)), points), np.tile(grid, len(views))
        found = ask(rows, keys_that_draw(draws))
        if (found != ask(rows, keys_that_draw(draws, variant=1))).any():
            self.is_exact = False
            return _sample(ask, len(views), actions)
        shares, inner = np.zeros((len(views), len(actions))), np.flatnonzero(draws)
        spans = np.array([rows[inner], draws[inner - 1], draws[inner], found[inner - 1]])
        spans = np.vstack([spans, found[inner]])
        while spans.size:
            is_settled = (spans[3] == spans[4]) | (spans[2] - spans[1] <= _PRECISION)
            row, low, high, action, _ = spans[:, is_settled]
            np.add.at(shares, row, (high - low)[:, None] / _STEPS * (action[:, None] == actions))
            row, low, high, below, above = spans[:, ~is_settled]
            middle = (low + high) // 2
            there = ask(row, keys_that_draw(middle))
            spans = np.hstack([[row, low, middle, below, there], [row, middle, high, there, above]])
        return np.array(shares / shares.sum(axis=1, keepdims=True))


def given_probabilities(agent: Player, views: Views) -> Probabilities | None:
    """A policy runs the user's code or network for these, so an error is a fault, as in play."""
    try:
        return agent.probabilities(views)
    except InputError:
        raise
    except Exception as error:
        raise Fault.from_error(error) from None


def _sample(ask: Callable[[Array, Array], Array], count: int, actions: Sequence[int]) -> Array:
    samples = min(max(_SAMPLES_IN_ALL // count, _FEWEST_SAMPLES), _MOST_SAMPLES)
    chance, shares = np.random.default_rng(0), []
    for first in range(0, count, _AT_ONCE):
        rows = np.tile(np.arange(count)[first : first + _AT_ONCE], samples)
        found = ask(rows, any_dice(chance, len(rows)))
        shares.append((found.reshape(samples, -1, 1) == actions).mean(axis=0))
    return np.concatenate(shares)


def any_dice(chance: np.random.Generator, count: int) -> Array:
    return chance.integers(2**64, size=count, dtype=np.uint64)
