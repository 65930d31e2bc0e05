"""Ask an agent what it would do, in views of hands and games that are never played."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np

from envs.core.chance import keys_that_draw
from envs.core.engine import NOBODY
from envs.core.faults import Fault
from envs.core.game import Game
from envs.core.views import Views
from envs.inputs.errors import InputError
from envs.native.compiler import Array
from envs.players.dealer import Dealer, Roster
from envs.players.generators import seeded_run
from envs.players.protocol import as_player

_AT_ONCE = 4096
_STEPS = 2**53
"""The values that `view.random()` can take."""
_GRID = np.linspace(0, _STEPS - 1, 33).astype(np.int64)
_PRECISION = 2**10
_SAMPLES_IN_ALL, _FEWEST_SAMPLES, _MOST_SAMPLES = 400_000, 256, 20_000
_TRIAL_DECISIONS = 200


class PolicyProbe:
    """Asks an agent about any views. The answers describe it only if it has no memory."""

    def __init__(self, game: Game, agent: Any) -> None:
        self._player = as_player(agent)
        self._dealer = Dealer(Roster(game, [self._player]))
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

    def seed(self, seed: int, first: int) -> None:
        self._dealer.seed(seed, first)

    def require_no_memory(self) -> None:
        if self._dealer.roster.factories and self._dealer.instances_of(0).observes():
            raise InputError("the agent has an observe method, so it learns as it plays")
        if self._dealer.roster.factories and self._keeps_notes():
            raise InputError(
                "the agent keeps notes between its decisions, so a view alone does not tell how it "
                "plays. Have it work them out from view.history"
            )

    def _keeps_notes(self) -> bool:
        """Whether its answers change when it is asked late turns first, without those before them.

        An agent with dice of its own changes its answers in any order, which shows nothing.
        """
        decisions = list(itertools.islice(self._sample_decisions(), _TRIAL_DECISIONS))
        if [(view, self._answer(view)) for view, _ in decisions] != decisions:
            return False
        decisions.sort(key=lambda decision: -decision[0].turn[0])
        passes = []
        for _ in range(2):
            self._dealer.close()
            try:
                passes.append([(view, self._answer(view)) for view, _ in decisions])
            except Fault:
                return True
        self._dealer.close()
        return passes[0] == passes[1] != decisions

    def _sample_decisions(self) -> Iterator[tuple[Views, int]]:
        """Its views and actions in whole episodes against uniform play, one after the other."""
        game = self._dealer.roster.game
        uniform = game.random_policy()
        for deal in range(_TRIAL_DECISIONS):
            table = game.deal(0, deal)
            while table.actors[0] != NOBODY:
                view = table.views(0)
                if table.actors[0] == deal % game.seats:
                    yield view, (action := self._answer(view))
                    table.apply(0, action)
                else:
                    table.apply(0, uniform.act(view))

    def _answer(self, view: Views) -> int:
        return int(self.answers(view, np.zeros(1, np.int64))[0])

    def answers(self, views: Views, rows: Array, **fields: Array) -> Array:
        """The action in each of `views[rows]`, with `fields` of their records replaced."""
        actions = np.empty(len(rows), np.int64)
        width = min(self._dealer.width, _AT_ONCE)
        for first in range(0, len(rows), width):
            part = slice(first, first + width)
            asked = views.take(rows[part])
            for name, values in fields.items():
                asked.records[name] = values[part]
            actions[part] = self._dealer.answer_alone(0, asked)
        return actions

    def chances(self, views: Views, actions: Sequence[int]) -> Array:
        """By view, the chance of each action.

        A player may give its probabilities. Most others choose by one `view.random()`: the dice
        are set so that it runs from 0 to 1, and bisection finds where the answer changes. Any
        other agent is sampled.
        """
        if known := self._player.probabilities(views):
            return known.of(actions)
        rows, draws = np.repeat(np.arange(len(views)), len(_GRID)), np.tile(_GRID, len(views))
        found = self.answers(views, rows, dice=keys_that_draw(draws))
        if (found != self.answers(views, rows, dice=keys_that_draw(draws, variant=1))).any():
            self.is_exact = False
            return self._sample(views, actions)
        shares, inner = np.zeros((len(views), len(actions))), np.flatnonzero(draws)
        spans = np.array([rows[inner], draws[inner - 1], draws[inner], found[inner - 1]])
        spans = np.vstack([spans, found[inner]])
        while spans.size:
            is_settled = (spans[3] == spans[4]) | (spans[2] - spans[1] <= _PRECISION)
            row, low, high, action, _ = spans[:, is_settled]
            np.add.at(shares, row, (high - low)[:, None] / _STEPS * (action[:, None] == actions))
            row, low, high, below, above = spans[:, ~is_settled]
            middle = (low + high) // 2
            there = self.answers(views, row, dice=keys_that_draw(middle))
            spans = np.hstack([[row, low, middle, below, there], [row, middle, high, there, above]])
        return np.array(shares / shares.sum(axis=1, keepdims=True))

    def _sample(self, views: Views, actions: Sequence[int]) -> Array:
        samples = min(max(_SAMPLES_IN_ALL // len(views), _FEWEST_SAMPLES), _MOST_SAMPLES)
        chance, shares = np.random.default_rng(0), []
        for first in range(0, len(views), _AT_ONCE):
            rows = np.tile(np.arange(len(views))[first : first + _AT_ONCE], samples)
            found = self.answers(views, rows, dice=any_dice(chance, len(rows)))
            shares.append((found.reshape(samples, -1, 1) == actions).mean(axis=0))
        return np.concatenate(shares)


def any_dice(chance: np.random.Generator, count: int) -> Array:
    return chance.integers(2**64, size=count, dtype=np.uint64)
