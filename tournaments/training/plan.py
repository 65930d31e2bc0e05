"""A training config, checked."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from envs.core.encoding import Encoding, make_encoding
from envs.inputs.errors import InputError, under
from envs.inputs.settings import Real, Settings, Share, Whole, as_list, one_of
from envs.players.protocol import Player
from envs.registry import GAMES, make_game
from tournaments.config.entrants import check_entrants, expand
from tournaments.config.loading import read_config

MAX_OPPONENTS = 50
MAX_SNAPSHOTS = 50
MAX_ROLLOUT = 2**22

Steps = Annotated[Whole, Field(ge=1, le=10**13)]


class Ppo(Settings):
    """The keys after `network` are Stable-Baselines3's own."""

    network: Annotated[
        list[Annotated[Whole, Field(ge=1, le=4096)]], BeforeValidator(as_list), Field(max_length=8)
    ] = Field([64, 64])
    n_envs: Annotated[Whole, Field(ge=1, le=65536)] = 1024
    n_steps: Annotated[Whole, Field(ge=2, le=65536)] = 32
    batch_size: Annotated[Whole, Field(ge=2)] = 2048
    n_epochs: Annotated[Whole, Field(ge=1, le=100)] = 2
    learning_rate: Annotated[Real, Field(gt=0, le=1)] = 0.002
    gamma: Share = 1.0
    gae_lambda: Share = 0.9
    clip_range: Annotated[Share, Field(gt=0)] = 0.2
    ent_coef: Annotated[Real, Field(ge=0, le=100)] = 0.01

    @model_validator(mode="after")
    def _rollout_fits(self) -> Self:
        if self.n_envs * self.n_steps > MAX_ROLLOUT:
            raise InputError(f"n_envs times n_steps may be at most {MAX_ROLLOUT:,}", ("n_steps",))
        return self


class SelfPlay(Settings):
    snapshots: Annotated[Whole, Field(ge=1, le=MAX_SNAPSHOTS)] = 5
    every: Steps = 200_000


def _read_self_play(value: Any) -> Any:
    return {"true": {}, "yes": {}, "false": None, "no": None}.get(str(value).lower(), value)


def _read_opponents(value: Any) -> Any:
    return [value] if isinstance(value, Mapping) else as_list(value)


class TrainingConfig(Settings):
    game: Annotated[str, one_of("game", GAMES)]
    rules: dict[str, Any] = Field({})
    opponents: Annotated[list[Any], BeforeValidator(_read_opponents)] = Field([])
    self_play: Annotated[SelfPlay | None, BeforeValidator(_read_self_play)] = None
    features: bool = True
    raise_sizes: Any = None
    steps: Steps = 2_000_000
    checkpoint_every: Steps = 500_000
    seed: Annotated[Whole, Field(ge=0, lt=2**31)] | None = None
    ppo: Ppo = Field(default_factory=lambda: Ppo.read({}))


@dataclass(frozen=True)
class Plan:
    config: TrainingConfig
    encoding: Encoding
    opponents: list[Player]
    seed: int

    def identity(self) -> dict[str, Any]:
        """What must not change when a run is resumed."""
        config = self.config
        return {
            "game": config.game,
            "rules": self.encoding.game.rules.model_dump(mode="json"),
            **self.encoding.options.model_dump(mode="json"),
            "observation_version": self.encoding.version,
            "ppo.network": config.ppo.network,
        }


def load_plan(source: str, overrides: Mapping[str, Any]) -> Plan:
    return read_config(source, overrides, None, _check)


def _check(data: dict[str, Any], folder: Path) -> Plan:
    if "agents" in data:
        cause = 'this is a tournament. A training config lists "opponents", as train-poker does'
        raise InputError(cause, ("agents",))
    config = TrainingConfig.read(data)
    with under("rules"):
        game = make_game(config.game, config.rules)
    if not game.has_decisions:
        raise InputError("these rules leave no decision to learn", ("rules",))
    sizes = {} if config.raise_sizes is None else {"raise_sizes": config.raise_sizes}
    encoding = make_encoding(game, {"features": config.features, **sizes})
    if encoding.has_free_sizes:
        raise InputError("masked PPO needs a list of sizes, such as [0.5, 1]", ("raise_sizes",))
    entrants = []
    for index, entry in enumerate(config.opponents):
        with under("opponents", index):
            entrants += list(expand(entry, ("opponents", index), folder))
            if len(entrants) > MAX_OPPONENTS:
                raise InputError(f"at most {MAX_OPPONENTS} opponents are allowed, copies included")
    if not entrants and config.self_play is None:
        raise InputError('give "opponents", such as [random], or "self_play: true"')
    check_entrants(entrants, game)
    seed = secrets.randbelow(2**31) if config.seed is None else config.seed
    return Plan(config, encoding, [entrant.agent for entrant in entrants], seed)
