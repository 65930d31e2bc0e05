"""The games: rules, compiled engines and their adapters. Importing this registers the envs."""

from typing import Any

import gymnasium

from envs.inputs.errors import import_extra
from envs.registry import GAMES

__all__ = ["multiagent", "to_sb3"]

for _game in GAMES:
    gymnasium.register(
        f"gelt/{_game.capitalize()}-v0",
        entry_point="envs.adapters.single:SingleEnv",
        vector_entry_point="envs.adapters.vector:BatchedEnv",
        kwargs={"game": _game},
    )


def multiagent(game: str, **settings: Any) -> Any:
    """A PettingZoo AEC environment, in which the caller plays every seat."""
    import_extra("pettingzoo", "multiagent")
    from envs.adapters.aec import TurnsEnv

    return TurnsEnv(game, **settings)


def to_sb3(env: "gymnasium.vector.VectorEnv[Any, Any, Any]") -> Any:
    """Present what `gymnasium.make_vec` made as a Stable-Baselines3 `VecEnv`."""
    import_extra("stable_baselines3", "rl")
    from envs.adapters.sb3 import BaselinesEnv

    return BaselinesEnv(env)
