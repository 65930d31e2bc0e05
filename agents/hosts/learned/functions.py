"""A function of observations and masks, as an agent."""

import pickle
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from agents.player import Agent
from envs.core.encoding import Encoding, make_encoding
from envs.core.faults import Fault, Faults
from envs.core.game import Game
from envs.core.policy import Probabilities
from envs.core.views import Views
from envs.inputs.errors import InputError, under
from envs.inputs.settings import whole_number
from envs.jit import Array
from envs.players.instances import PlayerFactory, PlayerInstances
from envs.players.protocol import Player

_SLACK = 1e-2
"""How far from 1 a row of probabilities may sum, as in half precision."""


def are_probabilities(rows: Array) -> bool:
    return bool((rows >= 0).all() and (abs(rows.sum(axis=1) - 1) < _SLACK).all())


def sample_choices(encoding: Encoding, views: Views, weights: Array) -> Array:
    """The actions for choices that are drawn in proportion to `weights`, by each view's dice."""
    totals = weights.cumsum(axis=1)
    return encoding.decode(views, (totals <= views.draw(0)[:, None] * totals[:, -1:]).sum(axis=1))


def choice_probabilities(encoding: Encoding, views: Views, weights: Array) -> Probabilities:
    moves = [encoding.decode(views, np.full(len(views), n)) for n in range(weights.shape[1])]
    return Probabilities.by_weight(np.column_stack(moves), weights.astype(np.float64))


def softmax(logits: Array, masks: Array) -> Array:
    legal = np.where(masks, logits, -np.inf)
    weights = np.exp(legal - legal.max(axis=1, keepdims=True))
    return np.array(weights / weights.sum(axis=1, keepdims=True))


class PolicyAgent(Agent, Player):
    """Gets an environment's observations. As there, a masked action becomes the nearest legal."""

    stateless = True

    def __init__(
        self, policy: Callable[[Array, Array], Any], options: Mapping[str, Any], name: str
    ):
        self.policy = policy
        self.options = dict(options)
        self.name = name
        self._encodings: dict[Any, Encoding] = {}
        self._masked = 0

    def check(self, game: Game) -> None:
        self._encoding(game)

    def act_batch(self, views: Views) -> Array:
        encoding, masks, actions = self._ask(views)
        choices, sizes = encoding.read_actions(actions, (len(views),))
        self._masked += int((masks[np.arange(len(views)), choices] == 0).sum())
        return encoding.decode(views, choices, sizes)

    def take_masked_actions(self) -> int:
        count, self._masked = self._masked, 0
        return count

    def _encoding(self, game: Game) -> Encoding:
        if (key := (game.name, game.rules)) not in self._encodings:
            self._encodings[key] = make_encoding(game, self.options)
        return self._encodings[key]

    def _ask(self, views: Views) -> tuple[Encoding, Array, Any]:
        encoding = self._encoding(views.game)
        observations, masks = encoding.encode(views)
        answer = self.policy(observations, masks.astype(np.bool_))
        return encoding, masks, _from_tensor(answer)


class SamplingAgent(PolicyAgent):
    """Its function returns probabilities. Those of masked actions go to the legal ones."""

    def act_batch(self, views: Views) -> Array:
        encoding, weights, legal_share = self._weights(views)
        self._masked += int((views.draw(1) > legal_share + _SLACK).sum())
        return sample_choices(encoding, views, weights)

    def probabilities(self, views: Views) -> Probabilities:
        encoding, weights, _ = self._weights(views)
        return choice_probabilities(encoding, views, weights)

    def _encoding(self, game: Game) -> Encoding:
        if (encoding := super()._encoding(game)).has_free_sizes:
            cause = "probabilities need a list of sizes, such as [0.5, 1]"
            raise InputError(cause, ("raise_sizes",))
        return encoding

    def _weights(self, views: Views) -> tuple[Encoding, Array, Array]:
        encoding, masks, answer = self._ask(views)
        chances = np.array(answer, np.float64)
        if chances.shape != masks.shape:
            raise InputError(f"expected probabilities of shape {masks.shape}, got {chances.shape}")
        if not are_probabilities(chances):
            raise InputError("each row of probabilities must sum to 1. For logits, take a softmax")
        legal_share = (chances * masks).sum(axis=1)
        return encoding, np.where(legal_share[:, None] > 0, chances, 1) * masks, legal_share


class _Recurrence:
    """Makes a plain policy of a recurrent one, by holding its states round each call."""

    states: Array

    def __init__(self, policy: Callable[..., Any]) -> None:
        self._policy = policy

    def __call__(self, observations: Array, masks: Array) -> Any:
        answer = self._policy(observations, masks, self.states)
        if not isinstance(answer, tuple) or len(answer) != 2:
            raise InputError("with a state_size, a policy returns two things: actions and states")
        states = np.array(_from_tensor(answer[1]), np.float32)
        if states.shape != self.states.shape:
            raise InputError(f"expected states of shape {self.states.shape}, got {states.shape}")
        self.states = states
        return answer[0]


class RecurrentAgent(Agent, Player):
    """Its function also takes and returns a state for each row, which its instances keep."""

    def __init__(self, chooser: PolicyAgent, size: int) -> None:
        self._chooser, self.size, self.name = chooser, size, chooser.name
        self._recurrence = chooser.policy = _Recurrence(chooser.policy)

    def check(self, game: Game) -> None:
        self._chooser.check(game)

    def make_factory(self, game: Game) -> PlayerFactory:
        return _StatesFactory(self)

    def take_masked_actions(self) -> int:
        return self._chooser.take_masked_actions()

    def decide(self, views: Views, states: Array) -> tuple[Array, Array]:
        """The actions, and the next states."""
        self._recurrence.states = states
        return self._chooser.act_batch(views), self._recurrence.states


class _States(PlayerInstances):
    def __init__(self, agent: RecurrentAgent) -> None:
        self._agent = agent
        self._by_table: dict[int, Array] = {}

    def act(self, views: Views) -> tuple[Array, Faults]:
        tables, fresh = views.tables.tolist(), np.zeros(self._agent.size, np.float32)
        states = np.array([self._by_table.get(table, fresh) for table in tables])
        try:
            actions, states = self._agent.decide(views, states)
        except Exception as error:
            raise Fault.from_error(error) from None
        self._by_table.update(zip(tables, states, strict=True))
        return actions, {}

    def begin_matches(self, *, lasting: bool) -> None:
        self.close()

    def restart(self, tables: Array) -> None:
        for table in tables.tolist():
            self._by_table.pop(table, None)

    def get_memory(self) -> bytes:
        return pickle.dumps(self._by_table)

    def set_memory(self, memory: bytes) -> None:
        self._by_table = pickle.loads(memory)

    def close(self) -> None:
        self._by_table.clear()


@dataclass(eq=False)
class _StatesFactory(PlayerFactory):
    agent: RecurrentAgent

    def instances(self) -> PlayerInstances:
        return _States(self.agent)


def _from_tensor(answer: Any) -> Any:
    """A tensor may lie on a GPU, or have a gradient."""
    return answer.tolist() if hasattr(answer, "detach") else answer


def from_policy(
    policy: Callable[..., Any],
    *,
    name: str = "policy",
    probabilities: bool = False,
    state_size: int | None = None,
    **options: Any,
) -> Agent:
    """An agent from `policy(observations, masks)`, which returns one action for each row.

    `options` are those of `envs.encode` that it was trained with. A masked action becomes the
    nearest legal one, and the result warns of it.

    With `probabilities` it returns each action's probability, and Gelt draws among the legal ones.
    A run then follows from its seed, and `exploit` reads the probabilities exactly.

    With a `state_size` it is `policy(observations, masks, states)`, and also returns the next
    states. Gelt keeps a row for each table and seat, which is zero when a match starts, so give a
    run the `match_length` of its training. It is called at decisions only. To see how hands end,
    write a bot with `observe`, and call `envs.encode(outcome)` there.

    An environment deep-copies its opponents. So a method such as `net.choose` plays by frozen
    weights there, and a function or lambda that calls `net` by the live ones.
    """
    if not callable(policy):
        raise TypeError("from_policy takes a function of (observations, masks)")
    agent = (SamplingAgent if probabilities else PolicyAgent)(policy, options, name)
    if state_size is None:
        return agent
    with under("state_size"):
        if (size := whole_number(state_size)) < 1:
            raise InputError(f"expected at least 1, got {size}")
    return RecurrentAgent(agent, size)
