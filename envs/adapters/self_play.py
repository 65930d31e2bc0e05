"""Many tables at which the caller plays every seat, in one compiled call a step."""

import functools
import secrets
from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from envs.adapters.arguments import read_arguments
from envs.adapters.stepping import Stepper, compile_steps
from envs.adapters.vector import MAX_ENVS
from envs.core.encoding import Codec, Encoding, loops
from envs.core.engine import NOBODY, Engine
from envs.core.views import Views
from envs.inputs.errors import InputError
from envs.inputs.settings import Settings, Whole
from envs.jit import Array, entry
from envs.jit.intrinsics import Bundle, unbundle

_MOST_REDEALS = 10_000
_NO_CHOICE = -1


class _Options(Settings):
    num_envs: Annotated[Whole, Field(ge=1, le=MAX_ENVS)] = 1
    seed: Annotated[Whole, Field(ge=0, lt=2**64)] | None = None


class Step:
    """Arrays with a row for each table. docs/environments.md describes them."""

    def __init__(self, env: "SelfPlay") -> None:
        count, encoding = env.num_envs, env.encoding
        self.observations = np.empty((count, encoding.size), np.float32)
        self.masks = np.empty((count, len(encoding.choices)), np.bool_)
        self.seats, self.done = np.empty(count, np.int64), np.zeros(count, np.bool_)
        self.rewards = np.zeros((count, encoding.game.seats), np.float32)
        self._env: SelfPlay | None = env

    @functools.cached_property
    def states(self) -> Array:
        """The observations, and then all that they hide."""
        if not self._env:
            raise RuntimeError(
                "states are built when they are read: read them before the next step"
            )
        hidden = self._env.encoding.appraise(self._env.tables.records, self._env.actors()).hidden
        return np.hstack([self.observations, hidden])


class SelfPlay(Stepper):
    """Every row is a decision. A table whose episode ends is dealt again in the same step."""

    def __init__(self, encoding: Encoding, num_envs: int, seed: int | None) -> None:
        super().__init__(encoding, num_envs, logged=False)
        self._plan["stride"] = self.num_envs = num_envs
        self.action_names, self.observation_slices = encoding.choices, encoding.slices
        self.observation_size = encoding.size
        self.state_size = encoding.size + encoding.hidden_size
        self.finished = self.tables.records[:0].copy()
        """With a row for each table, it keeps each one's last finished episode."""
        self._seed(secrets.randbits(63) if seed is None else seed)
        self._latest: Step | None = None

    def reset(self, *, seed: int | None = None) -> Step:
        """Deal every table afresh. Without a seed, the deals go on from where they were."""
        if seed is not None:
            self._seed(_Options.read({"seed": seed}).seed or 0)
        return self.advance(np.full(self.num_envs, _NO_CHOICE), np.zeros(self.num_envs))

    def step(self, actions: ArrayLike) -> Step:
        """Play one action at each table. A masked one becomes the nearest legal one."""
        if not self._latest:
            raise RuntimeError("No episode has begun: call reset() before step().")
        choices, sizes = self.encoding.read_actions(actions, (self.num_envs,))
        return self.advance(choices.astype(np.int64, copy=False), np.zeros(self.num_envs) + sizes)

    def actors(self) -> Array:
        return self.tables.actors.copy()

    def views(self) -> Views:
        """What each table's actor may know. Their `history` is kept only with that option."""
        return self.tables.views(range(self.num_envs))

    def advance(self, choices: Array, sizes: Array) -> Step:
        """`step` without its checks."""
        tables, encoding = self.tables, self.encoding
        if self._latest:
            self._latest._env = None
        step = self._latest = Step(self)
        if 1 < len(tables.log) <= tables.log["previous"][0] + self.num_envs:
            tables.make_room(self.num_envs)
        if not self._loop(
            self._arrays if tables.log is self._bundled_log else self._bundle(),
            (np.ascontiguousarray(choices), sizes, self.finished),
            (step.observations, step.masks.view(np.int8), step.seats, step.done, step.rewards),
        ):
            self._latest = None
            raise InputError("under these rules episodes end before anyone has a decision")
        encoding.add_history(tables.records, tables.log, step.observations)
        return step

    def _seed(self, seed: int) -> None:
        """The tables share one sequence of deals."""
        self._seed_rows(slice(None), seed)
        self.state["deal"] = np.arange(self.num_envs)

    def _compile_loop(self) -> Callable[..., bool]:
        return _compile(self.encoding.game.engine, self.encoding.codec)


def make_self_play(game: str, arguments: dict[str, Any]) -> SelfPlay:
    encoding, own = read_arguments(game, arguments, _Options)
    return SelfPlay(encoding, own.num_envs, own.seed)


@functools.cache
def _compile(engine: Engine, codec: Codec) -> Callable[..., bool]:
    (begin_episode, play, _), encode = compile_steps(engine, codec), loops(codec).encode

    @entry
    def play_all(
        arrays: Bundle,
        inputs: tuple[Array, Array, Array],
        outputs: tuple[Array, Array, Array, Array, Array],
    ) -> bool:
        tables, episodes, setup, plans, numbers, log = unbundle(arrays)
        (choices, sizes, finished), plan = inputs, plans[0]
        observations, masks, seats, done, rewards = outputs
        for row in range(len(tables)):
            table, redeals = tables[row], 0
            if choices[row] == _NO_CHOICE:
                table.actor = NOBODY
            else:
                play(table, numbers[0], choices[row], sizes[row], log)
                if table.actor == NOBODY:
                    done[row] = True
                    for seat in range(table.seats):
                        rewards[row, seat] = table.payoff[seat] * plan.reward_per_payoff
                    if len(finished):
                        finished[row] = tables[row]
            while table.actor == NOBODY:  # the blinds alone may put everyone all-in
                if (redeals := redeals + 1) > _MOST_REDEALS:
                    return False
                begin_episode(tables, row, episodes[row], plan, setup)
            seats[row] = table.actor
            encode(table, table.actor, numbers[0], observations[row], masks[row])
        return True

    return play_all
