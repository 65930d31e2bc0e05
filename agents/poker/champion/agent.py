"""The champion as an agent."""

import functools
from pathlib import Path

from pydantic import Field

from agents.base import CompiledAgent, FilePath
from agents.poker.champion.caching import with_cache
from agents.poker.champion.files import read_weights
from agents.poker.champion.playing import decide, weigh
from agents.poker.champion.ranges import RangeStrategy
from envs.core.game import Game
from envs.core.policy import Policy
from envs.inputs.errors import InputError, under
from envs.inputs.settings import Settings
from envs.native.compiler import Array

SHIPPED = Path(__file__).with_name("gelt-2.npz")


class ChampionOptions(Settings):
    path: FilePath | None = Field(
        None, description="weights from `gelt champion`; by default the bundled ones"
    )


class ChampionAgent(CompiledAgent):
    """No-limit poker at any table, from a network trained by self-play over whole ranges."""

    options_type = ChampionOptions
    games = ("poker",)

    def default_name(self) -> str:
        return self.files()[0].stem if self.options.path else "champion"

    def files(self) -> list[Path]:
        return [self.folder / self.options.path] if self.options.path else []

    def build_policy(self, game: Game) -> Policy:
        return champion_policy(game, *self.files())


def champion_policy(game: Game, path: Path | None = None) -> Policy:
    if game.rules.betting != "no-limit":
        raise InputError(f'it plays no-limit, and not {game.rules.betting}. Try "tight-aggressive"')
    with under("path"):
        networks = with_cache(read_weights(path).tobytes()) if path else _shipped()
    return Policy(decide, networks, weigh=weigh, weigh_holdings=RangeStrategy(networks))


@functools.cache
def _shipped() -> Array:
    return with_cache(read_weights(SHIPPED).tobytes())
