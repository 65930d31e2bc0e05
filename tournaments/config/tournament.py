"""A checked config: everything that is needed to play any chunk of it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from envs.core.game import Game
from tournaments.config.entrants import Entrant
from tournaments.config.keys import Config
from tournaments.formats.base import Format


@dataclass(frozen=True)
class Tournament:
    config: Config
    game: Game
    entrants: list[Entrant]
    format: Format
    seed: int
    episodes: int
    """How many the config asks for. `samples` rounds this up to whole rounds."""
    folder: Path
    """What the config's paths are relative to."""
    written: dict[str, Any]
    """The config with its overrides and seed, from which this tournament can be loaded again."""
    not_entered: list[dict[str, str]]
    """The `file` and the `reason` for each one in a folder of bots that does not play."""

    @cached_property
    def names(self) -> list[str]:
        return [entrant.name for entrant in self.entrants]

    @property
    def samples(self) -> int:
        """The independent samples to play: deals, or matches if those are longer than one deal."""
        per_round = self.format.round * self.format.episodes_per_sample
        return -(-self.episodes // per_round) * self.format.round

    @cached_property
    def is_compiled(self) -> bool:
        policies = (entrant.agent.compiled_policy(self.game) for entrant in self.entrants)
        return not self.game.has_decisions or all(policies)
