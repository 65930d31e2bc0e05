"""A trained policy as an agent."""

from pathlib import Path

import numpy as np
from pydantic import Field

from agents.base import ConfiguredAgent, FilePath
from agents.learned.functions import choice_probabilities, sample_choices
from agents.learned.policy_file import Network, read_policy
from envs.core.game import Game
from envs.core.policy import Probabilities
from envs.core.views import Views
from envs.inputs.errors import under
from envs.inputs.settings import Settings
from envs.native.compiler import Array


class ModelOptions(Settings):
    path: FilePath = Field(description="the policy.onnx that `gelt train` wrote")
    greedy: bool | None = Field(
        None, description="always play the likeliest action; by default as the file says"
    )


class ModelAgent(ConfiguredAgent):
    """A policy trained with `gelt train`."""

    options_type = ModelOptions
    stateless = True

    def default_name(self) -> str:
        file = self.files()[0]
        return file.parent.name if file.stem == "policy" and file.parent.name else file.stem

    def files(self) -> list[Path]:
        return [self.folder / self.options.path]

    def check(self, game: Game) -> None:
        with under("path"):
            self._network(game)

    def act_batch(self, views: Views) -> Array:
        return sample_choices(self._network(views.game).encoding, views, self._weights(views))

    def probabilities(self, views: Views) -> Probabilities:
        return choice_probabilities(self._network(views.game).encoding, views, self._weights(views))

    def _weights(self, views: Views) -> Array:
        """By view and choice, in proportion to how often it is played."""
        network = self._network(views.game)
        observations, masks = network.encoding.encode(views)
        logits = network.logits(observations)
        if not np.isfinite(logits).all():
            raise ValueError("the network's output is not finite: its training diverged")
        logits = np.where(masks, logits, -np.inf)
        if network.greedy if self.options.greedy is None else self.options.greedy:
            return np.array(np.eye(logits.shape[1])[logits.argmax(axis=1)])
        return np.array(np.exp(logits - logits.max(axis=1, keepdims=True)))

    def _network(self, game: Game) -> Network:
        return self.load_once(
            game, lambda _: Network(read_policy(self.files()[0]), self.options.path, game)
        )
