"""The tables that `mmd` learns at: all its own seats, or one seat among fixed opponents."""

from typing import NamedTuple, Protocol

import numpy as np

from envs.adapters.self_play import SelfPlay
from envs.adapters.vector import BatchedEnv
from envs.core.encoding import Appraisal, Encoding
from envs.native.compiler import Array
from envs.players.protocol import Player


class Decisions(NamedTuple):
    """One at each table."""

    observations: Array
    masks: Array
    seats: Array
    appraisal: Appraisal


class Endings(NamedTuple):
    """The episodes that a step has ended."""

    rows: Array
    values: Array
    """For each of those rows, every seat's reward with the luck that is known taken out."""


class Experience(Protocol):
    def reset(self) -> Decisions: ...

    def step(self, choices: Array, jitter: Array) -> tuple[Endings, Decisions]:
        """Each raise is enlarged by the share `jitter`. Finished tables are dealt again."""

    def close(self) -> None: ...


class AllSeats:
    def __init__(self, encoding: Encoding, tables: int, seed: int) -> None:
        self._env, self._encoding = SelfPlay(encoding, tables, seed), encoding
        self._env.finished = encoding.game.setup(tables)

    def reset(self) -> Decisions:
        step = self._env.reset()
        return self._decisions(step.observations, step.masks, step.seats)

    def step(self, choices: Array, jitter: Array) -> tuple[Endings, Decisions]:
        step = self._env.advance(choices, jitter)
        rows = np.flatnonzero(step.done)
        values = self._encoding.appraise(self._env.finished.take(rows), 0 * rows).values
        return Endings(rows, values), self._decisions(step.observations, step.masks, step.seats)

    def close(self) -> None:
        pass

    def _decisions(self, observations: Array, masks: Array, seats: Array) -> Decisions:
        appraisal = self._encoding.appraise(self._env.tables.records, seats)
        return Decisions(observations, masks, seats, appraisal)


class OneSeat:
    def __init__(self, encoding: Encoding, tables: int, seed: int, opponents: list[Player]) -> None:
        settings = {**encoding.game.rules, **encoding.options, "opponent_pool": opponents}
        self._env = BatchedEnv(encoding.game.name, tables, **settings)
        self._encoding, self._seed = encoding, seed

    def reset(self) -> Decisions:
        return self._decisions(self._env.reset(seed=self._seed)[0])

    def step(self, choices: Array, jitter: Array) -> tuple[Endings, Decisions]:
        """Sizes stay as they are, since the opponents' answers to just those are to be learned."""
        observations, _, terminated, truncated = self._env.play(choices)
        rows = np.flatnonzero(done := terminated | truncated)
        records = self._env.episodes.tables.records.take(rows)
        endings = Endings(rows, self._encoding.appraise(records, 0 * rows).values)
        self._env.restart(done, observations)
        return endings, self._decisions(observations)

    def close(self) -> None:
        self._env.close()

    def _decisions(self, observations: Array) -> Decisions:
        episodes = self._env.episodes
        seats = episodes.state["seat"].copy()
        appraisal = self._encoding.appraise(episodes.tables.records, seats)
        return Decisions(observations, self._env.action_masks(), seats, appraisal)
