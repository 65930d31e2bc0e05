"""A function from observations and masks to actions, as an agent."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from agents.base import Agent
from envs.core.encoding import Encoding, make_encoding
from envs.core.views import Views
from envs.native.compiler import Array
from envs.players.protocol import Player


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

    def act_batch(self, views: Views) -> Array:
        if (key := (views.game.name, views.game.rules)) not in self._encodings:
            self._encodings[key] = make_encoding(views.game, self.options)
        encoding = self._encodings[key]
        observations, masks = encoding.encode(views)
        actions = self.policy(observations, masks.astype(np.bool_))
        choices, sizes = encoding.read_actions(actions, (len(views),))
        self._masked += int((masks[np.arange(len(views)), choices] == 0).sum())
        return encoding.decode(views, choices, sizes)

    def take_masked_actions(self) -> int:
        count, self._masked = self._masked, 0
        return count


def from_policy(
    policy: Callable[[Array, Array], Any], *, name: str = "policy", **options: Any
) -> Agent:
    """An agent from `policy(observations, masks)`, which returns one action for each row.

    `options` are the `features` and `raise_sizes` of the environment that it was trained in.
    """
    if not callable(policy):
        raise TypeError("from_policy takes a function of (observations, masks)")
    return PolicyAgent(policy, options, name)
