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
    n_envs: Annotated[Whole, Field(ge=1, le=65536)] = Field(
        1024, description="tables that are played at once"
    )
    n_steps: Annotated[Whole, Field(ge=2, le=65536)] = Field(
        32,
        description="steps between updates. With `n_envs` it may make 4,194,304 decisions, "
        "which in hold'em take 4 GB with `mmd` and 7 GB with `ppo`",
    )

    @model_validator(mode="after")
    def _rollout_fits(self) -> Self:
        if self.n_envs * self.n_steps > MAX_ROLLOUT:
            raise InputError(f"n_envs times n_steps may be at most {MAX_ROLLOUT:,}", ("n_steps",))
        return self


class Ppo(_Rollouts):
    """The keys after `network` are Stable-Baselines3's own."""

    network: Layers = Field([64, 64], description="the sizes of the hidden layers")
    batch_size: Annotated[Whole, Field(ge=2)] = Field(
        2048, description="decisions for each gradient step"
    )
    n_epochs: Annotated[Whole, Field(ge=1, le=100)] = Field(
        2, description="passes over each rollout"
    )
    learning_rate: Annotated[Real, Field(gt=0, le=1)] = Field(0.002, description="at the start")
    gamma: Share = Field(1.0, description="the discount")
    gae_lambda: Share = Field(0.9, description="trades the bias of advantages against their noise")
    clip_range: Annotated[Share, Field(gt=0)] = Field(
        0.2, description="how far an update may move an action's probability"
    )
    ent_coef: Weight = Field(0.01, description="the weight of the entropy bonus")


class Mmd(_Rollouts):
    """The defaults are hold'em's. `MMD_DEFAULTS` has the other games'."""

    network: Layers = Field(
        [128, 128, 128],
        description="the sizes of the hidden layers. With none, the policy is a table",
    )
    n_envs: Annotated[Whole, Field(ge=1, le=65536)] = Field(
        2048, description="tables that are played at once"
    )
    learning_rate: Annotated[Real, Field(gt=0, le=1)] = Field(
        0.0015, description="the policy's, at the start"
    )
    critic: Layers | None = Field(
        None, description="the critic's hidden layers; by default those of `network`"
    )
    critic_learning_rate: Annotated[Real, Field(gt=0, le=1)] = Field(
        0.0015, description="the critic's, at the start"
    )
    gae_lambda: Share = Field(0.8, description="as in PPO")
    clip_range: Annotated[Share, Field(gt=0)] = Field(0.2, description="as in PPO")
    ent_coef: Weight = Field(0.08, description="the weight of the entropy bonus at the start")
    final_ent_coef: Weight = Field(0.005, description="the weight of the entropy bonus at the end")
    magnet: Weight = Field(
        0.15, description="the weight of the KL divergence from the running average of the policy"
    )
    barrier: Weight = Field(
        0.0,
        description="the weight of a bonus for the logarithm of every legal action's chance, "
        "which keeps rare bluffs alive",
    )
    average_over: Annotated[Share, Field(gt=0)] = Field(
        0.05, description="the share of the run so far that the average remembers"
    )
    momentum: Annotated[Share, Field(lt=1)] = Field(0.9, description="of the policy's Adam")
    jitter: Annotated[Share, Field(lt=1)] = Field(
        0.15, description="in self-play at hold'em, each raise is changed by up to this share"
    )
    learn_from: Annotated[Share, Field(ge=0.01)] = Field(
        0.3,
        description="the share of the decisions that an update draws. It favours large "
        "advantages, and weighs each by one over its chance, so the mean gradient "
        "is the same. A resumed run keeps its own",
    )


_TABLE = {"network": [], "learning_rate": 0.02, "momentum": 0, "n_envs": 1024, "n_steps": 12}
_TABLE |= {"critic": [32, 32], "critic_learning_rate": 0.003, "gae_lambda": 1, "barrier": 0.0055}
_TABLE |= {
    "ent_coef": 0.03,
    "final_ent_coef": 0,
    "magnet": 0.4,
    "average_over": 0.3,
    "learn_from": 1,
}
MMD_DEFAULTS: dict[str, dict[str, Any]] = {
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
    against: Entries | None = Field(
        default=None,
        description="entries, copies of which fill the other seats; by default `random` and the "
        "strong built-ins of that game and table. A fault of one costs that score, "
        "and training goes on",
    )
    every: Steps | None = Field(
        default=None,
        description="steps between evaluations; by default a tenth of `steps`, and also if it "
        "is beyond them",
    )
    episodes: Annotated[Whole, Field(ge=100, le=10**9)] | None = Field(
        default=None,
        description="for each opponent, on the same deals each time; by default 20,000, or "
        "1,200 freezeouts",
    )


class SelfPlay(Settings):
    snapshots: Annotated[Whole, Field(ge=1, le=MAX_SNAPSHOTS)] = Field(
        5, description="how many of the latest snapshots are opponents"
    )
    every: Steps = Field(200_000, description="steps between snapshots")


def _read_self_play(value: Any) -> Any:
    return {"true": {}, "yes": {}, "false": None, "no": None}.get(str(value).lower(), value)


def _read_device(value: Any) -> str:
    if not re.fullmatch(r"cpu|auto|mps|cuda(:\d{1,3})?", word := plain_word(value)):
        raise InputError(f'expected cpu, cuda, cuda:N, mps or auto, got "{shorten(value)}"')
    return word


class TrainingConfig(Settings):
    game: Annotated[str, one_of("game", GAMES)] = Field(
        description="`poker`, `dreidel`, `kuhn` or `leduc`"
    )
    rules: dict[str, Any] = Field(
        {}, description="as in a tournament, but `seats` defaults to the game's own"
    )
    algorithm: Annotated[str, one_of("algorithm", ["ppo", "mmd"])] = Field(
        "mmd",
        description="`mmd` or `ppo`; by default `mmd`, unless `ppo` is implied by its own keys, "
        "by keys under `self_play`, by `self_play` with `opponents`, or by the "
        "checkpoint that is resumed",
    )
    device: Annotated[str, BeforeValidator(_read_device)] = Field(
        "cpu",
        description="`cpu`, `cuda`, `cuda:N`, `mps`, or `auto` for a GPU if there is one. "
        "Tables are always played on the CPU. Training has never been run on a GPU",
    )
    opponents: Entries = Field(
        [],
        description="entries as in a tournament, from which each match draws. Without any, "
        "`mmd` plays itself",
    )
    self_play: Annotated[SelfPlay | None, BeforeValidator(_read_self_play)] = Field(
        None,
        description="for `ppo`: `true`, or the keys below. Snapshots of the policy join the "
        "opponents",
    )
    features: bool = Field(True, description="as in an environment")
    history: bool = Field(False, description="as in an environment")
    summary: bool | None = Field(
        None, description="as in an environment; by default on with `mmd`, in the poker games"
    )
    raise_sizes: Any = Field(
        None,
        description="as in an environment, but not `any`; by default `[0.33, 0.5, 0.75, 1, 2]` "
        "with `mmd`, and `[0.5, 1]` with `ppo`",
    )
    levels: Any = Field(None, description="makes each episode a freezeout, with these stakes")
    payouts: Any = Field(
        None,
        description="makes each episode a freezeout, with these prizes. The policy plays by "
        "them, whatever those of a later run are",
    )
    steps: Steps = Field(
        2_000_000, description="decisions to learn from. The learning rate falls to zero over them"
    )
    checkpoint_every: Steps | None = Field(
        None,
        description="steps between checkpoints; by default 5,000,000 with `mmd`, and 500,000 "
        "with `ppo`",
    )
    keep_every: Steps | None = Field(
        None, description="steps between the policies that are kept in `kept/`"
    )
    evaluate: Evaluate | None = Field(
        None, description="scores the policy as it learns. `ppo` does so only if this is given"
    )
    seed: Annotated[Whole, Field(ge=0, lt=2**31)] | None = Field(
        None, description="by default drawn. `--resume` keeps a drawn one"
    )
    ppo: Ppo = Field(
        default_factory=lambda: Ppo.read({}), description="settings of sb3-contrib's `MaskablePPO`"
    )
    mmd: Mmd = Field(
        default_factory=lambda: Mmd.read({}), description="settings of magnetic mirror descent"
    )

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
        mmd = Mmd.read(MMD_DEFAULTS.get(config.game, {}) | chosen)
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
