"""The blueprint as an agent."""

import functools
from pathlib import Path

from pydantic import Field

from agents.base import CompiledAgent, FilePath
from agents.poker.blueprint.files import read_strategy
from agents.poker.blueprint.playing import decide
from agents.poker.blueprint.ranges import RangeStrategy
from agents.poker.blueprint.tree import require_heads_up_no_limit
from envs.core.game import Game
from envs.core.policy import Policy
from envs.inputs.errors import under
from envs.inputs.settings import Settings
from envs.native.compiler import Array

SHIPPED = Path(__file__).with_name("gelt-1-100bb.npz")


class BlueprintOptions(Settings):
    path: FilePath | None = Field(
        None, description="a strategy from `gelt solve`; by default the one for 100 big blinds"
    )


class BlueprintAgent(CompiledAgent):
    """Heads-up no-limit poker, from a strategy solved with Monte Carlo CFR."""

    options_type = BlueprintOptions
    games = ("poker",)

    def default_name(self) -> str:
        return self.files()[0].stem if self.options.path else "blueprint"

    def files(self) -> list[Path]:
        return [self.folder / self.options.path] if self.options.path else []

    def build_policy(self, game: Game) -> Policy:
        require_heads_up_no_limit(game)
        with under("path"):
            nodes = read_strategy(*self.files()) if self.options.path else _shipped()
        return Policy(decide, nodes, weigh_holdings=RangeStrategy(nodes))


@functools.cache
def _shipped() -> Array:
    return read_strategy(SHIPPED)
