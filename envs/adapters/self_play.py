"""Many tables at which the caller plays every seat, in one compiled call a step."""

import functools
import secrets
from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from envs.adapters.arguments import MatchOptions, read_arguments
from envs.adapters.stepping import Stepper, compile_steps, seat_everyone
from envs.adapters.vector import MAX_ENVS
from envs.core.encoding import Codec, Encoding, loops
from envs.core.engine import MAX_SEATS, NOBODY, Engine
from envs.core.views import Views
from envs.inputs.errors import InputError
from envs.inputs.settings import Whole
from envs.jit import Array, entry
from envs.jit.intrinsics import Bundle, scratch, unbundle

_MOST_REDEALS = 10_000
_NO_CHOICE = -1


class _Options(MatchOptions):
    num_envs: Annotated[Whole, Field(ge=1, le=MAX_ENVS)] = 1
    seed: Annotated[Whole, Field(ge=0, lt=2**64)] | None = None


class Step:
    """Arrays with a row for each table, which a later step never overwrites.

    `states` and `views` are built when you read them, which must be before the next step.

    - `seats` is who is to act. A player keeps its number through a match, while the button moves.
    - `observations` is what that seat sees, and `masks` its legal actions as truth values.
    - `done` is whether the action ended an episode, or `max_spins` cut it short. The arrays above
      are then of the next one. `hand_ended` and `match_ended` are alike.
    - `rewards` has every player's reward for a hand or game that has just ended, or else zeros.
    """

    def __init__(self, env: "SelfPlay") -> None:
        count, encoding = env.num_envs, env.encoding
        self.observations = np.empty((count, encoding.size), np.float32)
        self.masks = np.empty((count, len(encoding.choices)), np.bool_)
        self.seats, self._endings = np.empty(count, np.int64), np.zeros((3, count), np.bool_)
        self.hand_ended, self.done, self.match_ended = self._endings
        self.rewards = np.zeros((count, encoding.game.seats), np.float32)
        self._env: SelfPlay | None = env

    @functools.cached_property
    def states(self) -> Array:
        """The observations, and then all that they hide, for a critic.

        Hold'em adds 52 flags for each other seat's cards, from the actor's left, and 17 for each
        board card that is still to come. With `summary` it adds eight numbers for each seat, with
        its equity. Kuhn and Leduc add the ranks of the other card and the board.
        """
        env = self._still_at("states")
        hidden = env.encoding.appraise(env.tables.records, env.actors()).hidden
        return np.hstack([self.observations, hidden])

    @functools.cached_property
    def views(self) -> Views:
        """What each table's actor may know, as `act_batch` gets it."""
        return self._still_at("views").views()

    def outcome(self, seat: int) -> tuple[Array, Array]:
        """One player's `last_observation` and `shown`, at the tables where its hand just ended."""
        env = self._still_at("outcomes")
        if not len(env.finished):
            raise RuntimeError("outcomes are kept only where a match has more than one hand")
        if not 0 <= seat < self.rewards.shape[1]:
            raise InputError(f"seats run from 0 to {self.rewards.shape[1] - 1}, got {seat}")
        records = env.finished
        is_seated = np.arange(MAX_SEATS) < records["seats"][:, None]
        rows, seats = np.nonzero((records["labels"] == seat) & is_seated & self.hand_ended[:, None])
        last = np.zeros_like(self.observations)
        shown = np.full_like(env.encoding.cards_of(records), -1)
        last[rows], shown[rows] = env.outcomes(records.take(rows), seats.copy())
        return last, shown

    def _still_at(self, wanted: str) -> "SelfPlay":
        if not self._env:
            raise RuntimeError(
                f"{wanted} are built when they are read: read them before the next step"
            )
        return self._env


class SelfPlay(Stepper):
    """Every row is a decision. A table whose episode ends is dealt again in the same step.

    A hand in which nobody would have a decision is passed over. The tables can be pickled or
    deep-copied at any step. They have `action_names`, `observation_slices`, `observation_size` and
    `state_size`.
    """

    def __init__(
        self,
        encoding: Encoding,
        lengths: MatchOptions,
        num_envs: int,
        seed: int | None,
        *,
        logged: bool,
    ) -> None:
        super().__init__(encoding, lengths, num_envs, logged=logged)
        self._plan["stride"] = self.num_envs = num_envs
        self.action_names, self.observation_slices = encoding.choices, encoding.slices
        self.observation_size = encoding.size
        self.state_size = encoding.size + encoding.hidden_size
        self.finished = encoding.blank_records(num_envs if self.has_long_matches else 0)
        """With a row for each table, it keeps each one's last finished hand."""
        self._seed(secrets.randbits(63) if seed is None else seed)
        self._latest: Step | None = None

    def reset(self, *, seed: int | None = None) -> Step:
        """Start new matches. Without a seed, the deals go on from where they were."""
        if seed is not None:
            self._seed(_Options.read({"seed": seed}).seed or 0)
        self.state["match_hands"] = 0
        return self.advance(np.full(self.num_envs, _NO_CHOICE), np.zeros(self.num_envs))

    def step(self, actions: ArrayLike) -> Step:
        """Play one action at each table. A masked one becomes the nearest legal one.

        `actions` is a list, or an array or CPU tensor of any integer type.
        """
        if not self._latest:
            raise RuntimeError("No episode has begun: call reset() before step().")
        choices, sizes = self.encoding.read_actions(actions, (self.num_envs,))
        return self.advance(choices.astype(np.int64, copy=False), np.zeros(self.num_envs) + sizes)

    def actors(self) -> Array:
        return self.tables.actors.copy()

    def views(self) -> Views:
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
            (step.observations, step.masks.view(np.int8), step.seats, step._endings, step.rewards),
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
    return SelfPlay(encoding, own, own.num_envs, own.seed, logged=True)


@functools.cache
def _compile(engine: Engine, codec: Codec) -> Callable[..., bool]:
    begin_episode, play, next_hand = compile_steps(engine, codec)
    encode, pay = loops(codec).encode, codec.pay

    @entry
    def play_all(
        arrays: Bundle,
        inputs: tuple[Array, Array, Array],
        outputs: tuple[Array, Array, Array, Array, Array],
    ) -> bool:
        tables, episodes, setup, plans, numbers, log = unbundle(arrays)
        (choices, sizes, finished), plan = inputs, plans[0]
        observations, masks, seats, endings, rewards = outputs
        paid = scratch(MAX_SEATS, np.float64)
        for row in range(len(tables)):
            table, episode, redeals = tables[row], episodes[row], 0
            is_over, is_paying = choices[row] == _NO_CHOICE, False
            if not is_over:
                play(table, numbers[0], choices[row], sizes[row], log)
                is_paying = table.actor == NOBODY
            if is_paying:
                endings[0, row] = True
                if len(finished):
                    finished[row] = tables[row]
            while is_over or table.actor == NOBODY:  # the blinds alone may put everyone all-in
                if is_over:
                    if (redeals := redeals + 1) > _MOST_REDEALS:
                        return False
                    begin_episode(tables, row, episode, plan, setup)
                    seat_everyone(table, episode, plan)
                    endings[2, row] |= endings[1, row] & (episode.match_hands == 1)
                    is_over = is_paying = False
                    for label in range(rewards.shape[1]):
                        episode.owed[label] = 0
                    continue
                pay(table, numbers[0], episode.hands + 1, paid)
                for seat in range(table.seats):
                    episode.owed[table.labels[seat]] += paid[seat] * plan.reward_per_payoff
                is_over = not next_hand(tables, row, episode, plan, setup, numbers[0])
                if is_paying:
                    endings[1, row] = is_over
                    for label in range(rewards.shape[1]):
                        rewards[row, label] += episode.owed[label]
                        episode.owed[label] = 0
            seats[row] = table.labels[table.actor]
            encode(table, table.actor, numbers[0], observations[row], masks[row])
        return True

    return play_all
