"""A trained policy as an agent."""

from pathlib import Path

import numpy as np
from pydantic import Field

from agents.base import ConfiguredAgent, FilePath
from agents.learned.policy_file import Network, read_policy
from envs.core.game import Game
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
        network = self._network(views.game)
        observations, masks = network.encoding.encode(views)
        logits = network.logits(observations)
        if not np.isfinite(logits).all():
            raise ValueError("the network's output is not finite: its training diverged")
        logits = np.where(masks, logits, -np.inf)
        if network.greedy if self.options.greedy is None else self.options.greedy:
            return network.encoding.decode(views, logits.argmax(axis=1))
        totals = np.exp(logits - logits.max(axis=1, keepdims=True)).cumsum(axis=1)
        choices = (totals <= views.random()[:, None] * totals[:, -1:]).sum(axis=1)
        return network.encoding.decode(views, choices)

    def _network(self, game: Game) -> Network:
        key = game.name, game.rules
        if key not in self.loaded:
            self.loaded[key] = Network(read_policy(self.files()[0]), self.options.path, game)
        network: Network = self.loaded[key]
        return network
