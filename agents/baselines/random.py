"""The agent that plays by chance."""

from typing import Annotated

from pydantic import Field

from agents.base import CompiledAgent
from envs.core.game import Game
from envs.core.policy import Policy
from envs.inputs.errors import InputError, under
from envs.inputs.settings import Real, Settings


class RandomOptions(Settings):
    weights: dict[str, Annotated[Real, Field(ge=0, le=1e9)]] | None = Field(
        None, description="a weight for each move, such as {fold: 1, call: 3}; others get none"
    )


class RandomAgent(CompiledAgent):
    """Chooses among the legal moves, with equal chances or by `weights`."""

    options_type = RandomOptions

    def build_policy(self, game: Game) -> Policy:
        weights = self.options.weights
        with under("weights"):
            if weights is not None and not any(weights.values()):
                raise InputError("at least one weight must be more than 0")
            return game.random_policy(weights)
