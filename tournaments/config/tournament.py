"""The keys that every config takes, and a checked config: all that is needed to play any chunk."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from envs.core.chance import MAX_SEED
from envs.core.game import Game
from envs.inputs.errors import InputError, shorten
from envs.inputs.settings import Settings, Whole, one_of, plain_word
from envs.registry import GAMES
from tournaments.config.entrants import Entrant
from tournaments.schedule import FORMATS
from tournaments.schedule.format import MAX_AGENTS, Format, Options
from tournaments.stats.groups import Grouping
from tournaments.stats.verdicts import Stop

MAX_EPISODES = 10**13
MAX_MATCH_LENGTH = 100_000
MAX_ROLLOUTS = 100_000
LUCK = ("adjusted", "duplicate", "none", "rollouts")
EPISODE_KEYS = ("episodes", "hands", "games")

Episodes = Annotated[Whole, Field(ge=1, le=MAX_EPISODES)]


def draw_seed() -> int:
    """A fresh seed, which is small enough for any reader of JSON to hold exactly."""
    return secrets.randbelow(2**53)


def _read_stop(value: Any) -> Any:
    if isinstance(value, Mapping | Stop):
        return value
    if plain_word(value) != "decided":
        raise InputError(
            f'expected decided, or keys such as {{precision: 2}}, got "{shorten(value)}"'
        )
    return {"decided": True}


class Config(Settings):
    game: Annotated[str, one_of("game", GAMES)] = Field(
        description="`poker`, `dreidel`, `kuhn` or `leduc`"
    )
    rules: dict[str, Any] = Field(
        {},
        description="the game's settings. `seats` defaults to the number of agents, or to 6 for "
        "more than 10. `sweep` among them lists values to try",
    )
    format: Annotated[str, one_of("format", FORMATS)] = Field(
        "league", description="`league`, `gauntlet` or `freezeout`"
    )
    episodes: Episodes | None = Field(
        None,
        description="how many hands, games or freezeouts to play in all, rounded up to whole "
        "rounds; by default 60,000, or 6,000 freezeouts",
    )
    hands: Episodes | None = Field(None, description="another spelling of `episodes`")
    games: Episodes | None = Field(None, description="another spelling of `episodes`")
    seed: Annotated[Whole, Field(ge=0, le=MAX_SEED)] | None = Field(
        None,
        description="fixes the result, for any number of workers; by default it is drawn and "
        "reported",
    )
    agents: list[Any] = Field(
        min_length=1,
        max_length=MAX_AGENTS,
        description="the entries that play. Paths in them are relative to the config",
    )
    luck: Annotated[str, one_of("luck", LUCK)] = Field(
        "adjusted",
        description="how luck is removed: `adjusted`, `duplicate`, `none` or `rollouts`; by "
        "default `adjusted`, or with a language model `rollouts` where they apply",
    )
    rollouts: Annotated[Whole, Field(ge=1, le=MAX_ROLLOUTS)] = Field(
        64,
        description="with `luck: rollouts`, how often each decision is played out. In hold'em, "
        "big pots get up to five times as many",
    )
    reference: Any = Field(
        None,
        description="with `luck: rollouts`, the script or built-in without memory that "
        "decisions are measured against; by default `champion` in no-limit hold'em, "
        "`tight-aggressive` in other hold'em, `cfr` in Kuhn and Leduc, and in "
        "dreidel `optimal` where it plays, or else `planner`, or with `end_after` "
        "`survivor`",
    )
    stop: Annotated[Stop, BeforeValidator(_read_stop)] = Field(
        default_factory=Stop,
        description="ends the run early, with `episodes` as the cap. `stop: decided` is short "
        "for `stop: {decided: true}`",
    )
    match_length: Annotated[Whole, Field(ge=1, le=MAX_MATCH_LENGTH)] | None = Field(
        None,
        description="episodes in a row that the same instances play at one table; by default 1 "
        "if all agents are stateless or one is a language model, and otherwise 100, "
        "or less where the run would have under 100 matches or a pairing under "
        "four",
    )
    on_fault: Annotated[str, one_of("on_fault", ["stop", "forfeit"])] = Field(
        "stop",
        description="`stop` ends the run at a bot's first fault, and `forfeit` checks or folds "
        "for it; by default `stop`, but `forfeit` in a season, for submissions and "
        "for language models",
    )
    max_faults: Annotated[Whole, Field(ge=1, le=MAX_EPISODES)] = Field(
        100,
        description="the faults after which a bot is disqualified. Unless this is given, a "
        "language model must also have faulted in a fifth of its decisions",
    )

    @model_validator(mode="after")
    def _one_count_of_episodes(self) -> Self:
        given = [key for key in EPISODE_KEYS if self[key]]
        if len(given) > 1:
            raise InputError(f'"{given[1]}" is another spelling of "{given[0]}"', (given[1],))
        return self

    @property
    def asked_episodes(self) -> int | None:
        return self.episodes or self.hands or self.games


def read_keys(data: dict[str, Any]) -> tuple[Config, Options]:
    """Check a config's keys, and return the common ones and those of its format."""
    owners = {key: name for name, kind in FORMATS.items() for key in kind.options_type.key_names()}
    Settings.require_known(data, [*Config.key_names(), *owners])
    config = Config.read({key: value for key, value in data.items() if key not in owners})
    options_type = FORMATS[config.format].options_type
    own = {key: data[key] for key in options_type.key_names() if key in data}
    for key, owner in owners.items():
        if data.get(key) and key not in own:
            raise InputError(f'this key needs "format: {owner}"', (key,))
    return config, options_type.read(own)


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
    reference: Entrant | None = None
    """With `luck: rollouts`, the strategy that decisions are measured against."""
    same_files: list[list[str]] = field(default_factory=list)
    """In a league, the names of each set of entrants whose files are copies of each other."""

    def files(self) -> list[Path]:
        """The user's files that decide how it is played and scored."""
        everyone = [*self.entrants, *filter(None, [self.reference])]
        return [file for entrant in everyone for file in entrant.files()]

    def stops_at_fault(self, agent: int) -> bool:
        if "on_fault" in self.config.model_fields_set:
            return self.config.on_fault == "stop"
        player = self.entrants[agent].agent
        return player.on_fault == "stop" and not player.is_submission

    @cached_property
    def names(self) -> list[str]:
        return [entrant.name for entrant in self.entrants]

    @cached_property
    def grouping(self) -> Grouping:
        members: dict[str, list[list[int]]] = {}
        for agent, entrant in enumerate(self.entrants):
            if entrant.group and entrant.is_copy:
                members[entrant.group][-1].append(agent)
            elif entrant.group:
                members.setdefault(entrant.group, []).append([agent])
        return Grouping(members, self.format.is_zero_sum, self.format.is_head_to_head)

    @property
    def samples(self) -> int:
        """The independent samples to play: deals, or matches if those are longer than one deal."""
        per_round = self.format.round * self.format.episodes_per_sample
        return -(-self.episodes // per_round) * self.format.round

    @cached_property
    def is_compiled(self) -> bool:
        policies = (entrant.agent.compiled_policy(self.game) for entrant in self.entrants)
        return not self.game.has_decisions or all(policies)
