"""The games, and their environments. Importing this registers them with Gymnasium."""

from typing import TYPE_CHECKING, Any

import gymnasium

from envs.inputs.errors import import_extra
from envs.registry import GAMES

if TYPE_CHECKING:
    from envs.adapters.aec import TurnsEnv
    from envs.adapters.openspiel import SpielGame
    from envs.adapters.sb3 import BaselinesEnv
    from envs.adapters.self_play import SelfPlay
    from envs.core.views import View, Views
    from envs.jit import Array

__all__ = ["encode", "multiagent", "self_play", "to_openspiel", "to_sb3"]

# Users keep these entry points, in the JSON of an `EnvSpec`.
for _game in GAMES:
    gymnasium.register(
        f"gelt/{_game.capitalize()}-v0",
        entry_point="envs.adapters.single:SingleEnv",
        vector_entry_point="envs.adapters.vector:BatchedEnv",
        kwargs={"game": _game},
    )


def multiagent(game: str, **settings: Any) -> "TurnsEnv":
    """A PettingZoo AEC environment, in which the caller plays every seat.

    It needs the extra `multiagent`, and takes an environment's arguments but for `opponents`,
    `opponent_pool` and `seat`. `player_0` starts each match in seat 0. `state()`, which lies in
    `state_space`, is the actor's observation and then all that it hides. In a match of several
    hands, `info` tells of the latest one to have ended since the agent last acted.
    """
    import_extra("pettingzoo", "multiagent")
    from envs.adapters.aec import TurnsEnv

    return TurnsEnv(game, **settings)


def self_play(
    game: str, num_envs: int = 1, *, seed: int | None = None, **settings: Any
) -> "SelfPlay":
    """`num_envs` tables at which the caller plays every seat, as a `SelfPlay`.

    It takes the rules, the options of `encode`, `hands_per_episode` and `match_length`.
    """
    from envs.adapters.self_play import make_self_play

    return make_self_play(game, settings | {"num_envs": num_envs, "seed": seed})


def encode(views: "View | Views", **options: Any) -> "tuple[Array, Array]":
    """The observations and boolean masks that an environment with these options would give.

    `views` is what `act_batch` gets. A single view, as `act` gets it, is a batch of one. The
    options are `features`, `history`, `summary`, `raise_sizes`, `levels` and `payouts`.
    """
    from envs.adapters.arguments import encode_views

    return encode_views(views, options)


def to_openspiel(game: str, **settings: Any) -> "SpielGame":
    """The game as a `pyspiel.Game`, with the actions, observations and rewards of its env.

    It needs the extra `openspiel`, and takes the rules, `features`, `summary` and `raise_sizes`.
    Hold'em needs a list of sizes and fixed stacks.

    - There is a chance node for each card as it is dealt, and for each spin after the choice.
    - An information state holds the player's cards, the board and every action, and its tensor is
      the observation with `history`. In dreidel it is the position, whatever led to it, and a game
      that reaches `max_spins` is shared evenly.
    - `state.view()` is the actor's view, to ask one of Gelt's agents. Its random numbers come from
      Python's `random`.
    - `game.state_of(view)` is a state with the unseen cards drawn at random, and no `history()`.
    """
    import_extra("pyspiel", "openspiel")
    from envs.adapters.openspiel import make_spiel_game

    return make_spiel_game(game, settings)


def to_sb3(env: "gymnasium.vector.VectorEnv[Any, Any, Any]") -> "BaselinesEnv":
    """Present what `gymnasium.make_vec` made as a Stable-Baselines3 `VecEnv`."""
    import_extra("stable_baselines3", "rl")
    from envs.adapters.sb3 import BaselinesEnv

    return BaselinesEnv(env)
