"""A training config, checked."""

import contextlib
import functools
import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from envs.adapters.arguments import encode_own_game
from envs.core.encoding import Encoding, encoding_type
from envs.core.game import Game
from envs.inputs.errors import InputError, Place, shorten, under
from envs.inputs.settings import Real, Settings, Share, Whole, as_list, one_of, plain_word
from envs.players.generators import derive_seed
from envs.players.protocol import Player
from envs.registry import GAMES, game_type
from tournaments.config.entrants import Entrant, check_entrants, expand
from tournaments.config.loading import read_config

MAX_OPPONENTS = 50
MAX_SNAPSHOTS = 50
MAX_ROLLOUT = 2**22

Steps = Annotated[Whole, Field(ge=1, le=10**13)]


Layers = Annotated[
    list[Annotated[Whole, Field(ge=1, le=4096)]], BeforeValidator(as_list), Field(max_length=8)
]
Weight = Annotated[Real, Field(ge=0, le=100)]
_LADDER = ("random", "tight-aggressive", "blueprint", "survivor", "optimal", "cfr")
_SELF_PLAY_SIZES = (0.33, 0.5, 0.75, 1.0, 2.0)


class _Rollouts(Settings):
    n_envs: Annotated[Whole, Field(ge=1, le=65536)] = 1024
    n_steps: Annotated[Whole, Field(ge=2, le=65536)] = 32

    @model_validator(mode="after")
    def _rollout_fits(self) -> Self:
        if self.n_envs * self.n_steps > MAX_ROLLOUT:
            raise InputError(f"n_envs times n_steps may be at most {MAX_ROLLOUT:,}", ("n_steps",))
        return self


class Ppo(_Rollouts):
    """The keys after `network` are Stable-Baselines3's own."""

    network: Layers = Field([64, 64])
    batch_size: Annotated[Whole, Field(ge=2)] = 2048
    n_epochs: Annotated[Whole, Field(ge=1, le=100)] = 2
    learning_rate: Annotated[Real, Field(gt=0, le=1)] = 0.002
    gamma: Share = 1.0
    gae_lambda: Share = 0.9
    clip_range: Annotated[Share, Field(gt=0)] = 0.2
    ent_coef: Weight = 0.01


class Mmd(_Rollouts):
    """docs/training.md explains each."""

    network: Layers = Field([128, 128, 128])
    n_envs: Annotated[Whole, Field(ge=1, le=65536)] = 2048
    learning_rate: Annotated[Real, Field(gt=0, le=1)] = 0.0015
    critic: Layers | None = None
    critic_learning_rate: Annotated[Real, Field(gt=0, le=1)] = 0.0015
    gae_lambda: Share = 0.8
    clip_range: Annotated[Share, Field(gt=0)] = 0.2
    ent_coef: Weight = 0.08
    final_ent_coef: Weight = 0.005
    magnet: Weight = 0.15
    barrier: Weight = 0.0
    average_over: Annotated[Share, Field(gt=0)] = 0.05
    momentum: Annotated[Share, Field(lt=1)] = 0.9
    jitter: Annotated[Share, Field(lt=1)] = 0.15
    learn_from: Annotated[Share, Field(ge=0.01)] = 0.3


_TABLE = {"network": [], "learning_rate": 0.02, "momentum": 0, "n_envs": 1024, "n_steps": 12}
_TABLE |= {"critic": [32, 32], "critic_learning_rate": 0.003, "gae_lambda": 1, "barrier": 0.0055}
_TABLE |= {
    "ent_coef": 0.03,
    "final_ent_coef": 0,
    "magnet": 0.4,
    "average_over": 0.3,
    "learn_from": 1,
}
_MMD_DEFAULTS: dict[str, dict[str, Any]] = {
    "dreidel": {"network": [64, 64], "gae_lambda": 0.3, "ent_coef": 0.03, "final_ent_coef": 0}
    | {"learn_from": 1},
    "kuhn": _TABLE,
    "leduc": _TABLE,
}
"""Where a game needs others than hold'em. Deep networks circle round Leduc's equilibrium."""


def _read_entries(value: Any) -> Any:
    return [value] if isinstance(value, Mapping) else as_list(value)


Entries = Annotated[list[Any], BeforeValidator(_read_entries)]


class Evaluate(Settings):
    against: Entries | None = None
    every: Steps | None = None
    episodes: Annotated[Whole, Field(ge=100, le=10**9)] | None = None


class SelfPlay(Settings):
    snapshots: Annotated[Whole, Field(ge=1, le=MAX_SNAPSHOTS)] = 5
    every: Steps = 200_000


def _read_self_play(value: Any) -> Any:
    return {"true": {}, "yes": {}, "false": None, "no": None}.get(str(value).lower(), value)


def _read_device(value: Any) -> str:
    if not re.fullmatch(r"cpu|auto|mps|cuda(:\d{1,3})?", word := plain_word(value)):
        raise InputError(f'expected cpu, cuda, cuda:N, mps or auto, got "{shorten(value)}"')
    return word


class TrainingConfig(Settings):
    game: Annotated[str, one_of("game", GAMES)]
    rules: dict[str, Any] = Field({})
    algorithm: Annotated[str, one_of("algorithm", ["ppo", "mmd"])] = "mmd"
    device: Annotated[str, BeforeValidator(_read_device)] = "cpu"
    opponents: Entries = Field([])
    self_play: Annotated[SelfPlay | None, BeforeValidator(_read_self_play)] = None
    features: bool = True
    history: bool = False
    summary: bool | None = None
    raise_sizes: Any = None
    levels: Any = None
    payouts: Any = None
    steps: Steps = 2_000_000
    checkpoint_every: Steps | None = None
    keep_every: Steps | None = None
    evaluate: Evaluate | None = None
    seed: Annotated[Whole, Field(ge=0, lt=2**31)] | None = None
    ppo: Ppo = Field(default_factory=lambda: Ppo.read({}))
    mmd: Mmd = Field(default_factory=lambda: Mmd.read({}))

    @model_validator(mode="after")
    def _keys_suit_the_algorithm(self) -> Self:
        for other in self.model_fields_set & {"ppo", "mmd"} - {self.algorithm}:
            raise InputError(f'these settings need "algorithm: {other}"', (other,))
        if self.algorithm == "mmd" and self.self_play and self.opponents:
            raise InputError(
                "mmd plays either itself or its opponents, and not both", ("opponents",)
            )
        if self.algorithm == "ppo" and not self.opponents and self.self_play is None:
            raise InputError('give "opponents", such as [random], or "self_play: true"')
        return self


@dataclass(frozen=True)
class Plan:
    config: TrainingConfig
    encoding: Encoding
    opponents: list[Player]
    ladder: dict[str, Player]
    """The opponents of each evaluation, by name."""
    seed: int

    @property
    def is_greedy(self) -> bool:
        """Against fixed opponents the likeliest action is best. Self-play needs its mixing."""
        return bool(self.opponents) and self.config.self_play is None

    @property
    def unit(self) -> str:
        return "prize%" if self.encoding.payouts else self.encoding.game.unit

    @property
    def score_per_reward(self) -> float:
        encoding = self.encoding
        per_payoff = 100 if encoding.payouts else encoding.game.score_per_payoff
        return per_payoff / encoding.reward_per_payoff

    def evaluation(self, policy: Player, opponent: Player) -> dict[str, Any]:
        """The config of a run against copies of an opponent, on deals that it never learns."""
        config, game = self.config, self.encoding.game
        field, episodes = [opponent] * (game.seats - 1), (config.evaluate or Evaluate()).episodes
        run: dict[str, Any] = {"game": game.name, "rules": dict(game.rules)}
        run |= {"seed": derive_seed(self.seed, "evaluation")}
        if self.encoding.payouts:
            levels = self.encoding.options.as_stored().get("levels", [])
            run |= {"format": "freezeout", "levels": levels, "payouts": self.encoding.payouts}
            return run | {"agents": [policy, *field], "episodes": episodes or 1200}
        run |= {"format": "gauntlet", "challengers": [policy]}
        return run | {"agents": field, "episodes": episodes or 20_000}

    def identity(self) -> dict[str, Any]:
        """What must not change when a run is resumed."""
        config = self.config
        of_mmd = {f"mmd.{key}": config.mmd[key] for key in ("critic", "learn_from")}
        return {
            "algorithm": config.algorithm,
            "game": config.game,
            "rules": self.encoding.game.rules.model_dump(mode="json"),
            **self.encoding.options.as_stored(),
            "observation_version": self.encoding.version,
            f"{config.algorithm}.network": config[config.algorithm].network,
            **(of_mmd if config.algorithm == "mmd" else {}),
        }


def load_plan(
    source: str, overrides: Mapping[str, Any], resumed: Mapping[str, Any] | None = None
) -> Plan:
    """`resumed` is a checkpoint's identity. Its algorithm and `learn_from` become the defaults."""
    return read_config(source, overrides, None, functools.partial(check_plan, resumed=resumed))


def _implied_algorithm(data: dict[str, Any]) -> str:
    """The quicker one, unless the config asks for what only ppo has."""
    self_play = _read_self_play(data.get("self_play"))
    needs_snapshots = self_play or (self_play is not None and data.get("opponents"))
    is_ppo = data.get("ppo") is not None or (needs_snapshots and data.get("mmd") is None)
    return "ppo" if is_ppo else "mmd"


def check_plan(
    data: dict[str, Any], folder: Path, resumed: Mapping[str, Any] | None = None
) -> Plan:
    if "agents" in data:
        cause = 'this is a tournament. A training config lists "opponents", as train-poker does'
        raise InputError(cause, ("agents",))
    resumed = resumed or {}
    algorithm = data.get("algorithm") or resumed.get("algorithm") or _implied_algorithm(data)
    config = TrainingConfig.read(data | {"algorithm": algorithm})
    chosen = config.mmd.model_dump(exclude_unset=True)
    if share := resumed.get("mmd.learn_from"):
        chosen.setdefault("learn_from", share)
    with under("mmd"):
        mmd = Mmd.read(_MMD_DEFAULTS.get(config.game, {}) | chosen)
    config = config.model_copy(update={"mmd": mmd})
    kind = game_type(config.game)
    options = encoding_type(kind).options_type.read(_encoding_options(config, kind))
    with under("rules"):
        game = kind(Settings.spell_keys(config.rules) | options.implied_rules())
    if not game.has_decisions:
        raise InputError("these rules leave no decision to learn", ("rules",))
    encoding = encode_own_game(game, options)
    if encoding.has_free_sizes:
        raise InputError("training needs a list of sizes, such as [0.5, 1]", ("raise_sizes",))
    opponents = [each.agent for each in _entrants(config.opponents, ("opponents",), game, folder)]
    seed = secrets.randbelow(2**31) if config.seed is None else config.seed
    return Plan(config, encoding, opponents, _ladder(config, game, folder), seed)


def _encoding_options(config: TrainingConfig, game: type[Game]) -> dict[str, Any]:
    keys = "features", "history", "summary", "raise_sizes", "levels", "payouts"
    given = {key: config[key] for key in keys if config[key] is not None}
    known = encoding_type(game).options_type.key_names()
    defaults = (
        {"summary": True, "raise_sizes": _SELF_PLAY_SIZES} if config.algorithm == "mmd" else {}
    )
    return {key: value for key, value in defaults.items() if key in known} | given


def _entrants(entries: list[Any], place: Place, game: Game, folder: Path) -> list[Entrant]:
    entrants: list[Entrant] = []
    for index, entry in enumerate(entries):
        with under(*place, index):
            entrants += expand(entry, (*place, index), folder)
            if len(entrants) > MAX_OPPONENTS:
                raise InputError(f"at most {MAX_OPPONENTS} opponents are allowed, copies included")
    for entrant in entrants:
        if entrant.agent.is_metered:
            cause = "training would call a language model millions of times. Use compare afterwards"
            raise InputError(cause, entrant.place)
    check_entrants(entrants, game)
    return entrants


def _ladder(config: TrainingConfig, game: Game, folder: Path) -> dict[str, Player]:
    """Unless the config names them, mmd meets those of `_LADDER` who play by its rules."""
    if config.evaluate and config.evaluate.against is not None:
        entrants = _entrants(config.evaluate.against, ("evaluate", "against"), game, folder)
    else:
        entrants = []
        for name in _LADDER if config.evaluate or config.algorithm == "mmd" else ():
            with contextlib.suppress(InputError):
                entrants += _entrants([name], (), game, folder)
    names = [entrant.name for entrant in entrants]
    return {
        entrant.name + f" {number}" * (names.count(entrant.name) > 1): entrant.agent
        for number, entrant in enumerate(entrants, 1)
    }
