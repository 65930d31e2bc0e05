"""The keys of a config."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from envs.core.chance import MAX_SEED
from envs.inputs.errors import InputError
from envs.inputs.settings import Real, Settings, Whole, one_of
from envs.registry import GAMES
from tournaments.formats import FORMATS

MAX_AGENTS = 500
MAX_EPISODES = 10**13
MAX_MATCH_LENGTH = 100_000
EPISODE_KEYS = ("episodes", "hands", "games")

Episodes = Annotated[Whole, Field(ge=1, le=MAX_EPISODES)]


class Stop(Settings):
    precision: Annotated[Real, Field(ge=1e-9, le=1e15)] | None = None
    decided: bool = False
    margin: Annotated[Real, Field(ge=0, le=1e15)] = 0.0

    @model_validator(mode="after")
    def _margin_needs_decided(self) -> Self:
        if self.margin and not self.decided:
            raise InputError("a margin only applies with decided: true", ("margin",))
        return self

    @property
    def is_early(self) -> bool:
        return self.decided or self.precision is not None


class Config(Settings):
    game: Annotated[str, one_of("game", GAMES)]
    rules: dict[str, Any] = Field({})
    format: Annotated[str, one_of("format", FORMATS)] = "league"
    episodes: Episodes | None = None
    hands: Episodes | None = None
    games: Episodes | None = None
    seed: Annotated[Whole, Field(ge=0, le=MAX_SEED)] | None = None
    agents: list[Any] = Field(min_length=1, max_length=MAX_AGENTS)
    challengers: list[Any] = Field([], max_length=MAX_AGENTS)
    luck: Annotated[str, one_of("luck", ["adjusted", "duplicate", "none"])] = "adjusted"
    stop: Stop = Field(default_factory=Stop)
    match_length: Annotated[Whole, Field(ge=1, le=MAX_MATCH_LENGTH)] = 1
    on_fault: Annotated[str, one_of("on_fault", ["stop", "forfeit"])] = "stop"
    max_faults: Annotated[Whole, Field(ge=1, le=MAX_EPISODES)] = 100
    levels: list[Any] = Field([], max_length=1000)
    payouts: Any = None

    @model_validator(mode="after")
    def _one_count_of_episodes(self) -> Self:
        given = [key for key in EPISODE_KEYS if self[key]]
        if len(given) > 1:
            raise InputError(f'"{given[1]}" is another spelling of "{given[0]}"', (given[1],))
        return self

    @property
    def asked_episodes(self) -> int | None:
        return self.episodes or self.hands or self.games
