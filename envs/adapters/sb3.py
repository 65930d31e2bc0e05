"""The batched environment as a Stable-Baselines3 `VecEnv`."""

from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecEnv

from envs.adapters.vector import BatchedEnv
from envs.inputs.errors import InputError
from envs.jit import Array


class BaselinesEnv(VecEnv):
    """Episodes restart in the step that ends them, whatever the env's own `autoreset_mode`."""

    def __init__(self, env: Any) -> None:
        if not isinstance(env, BatchedEnv):
            raise InputError(
                "to_sb3 takes what gymnasium.make_vec returns, with no wrapper and no "
                "vectorization_mode. Put Stable-Baselines3's own wrappers around the result"
            )
        self.env = env
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)
        self.metadata["render_fps"] = env.metadata["render_fps"]

    def reset(self) -> Any:
        seeds = None if self._seeds[0] is None else self._seeds
        observations, _ = self.env.reset(seed=seeds)
        for row in np.flatnonzero(list(map(bool, self._options))):
            only = {"reset_mask": np.arange(self.num_envs) == row}
            observations, _ = self.env.reset(seed=seeds, options=self._options[row] | only)
        self.reset_infos = list(map(_reset_info, self.env.episodes.masks.copy()))
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Any, Array, Array, list[dict[str, Any]]]:
        env = self.env
        observations, rewards, terminated, truncated = env.play(self._actions)
        done, cut_short = terminated | truncated, truncated & ~terminated
        outcomes = env.episodes.masks.copy(), env.episodes.state["illegal"].tolist(), cut_short
        infos = [
            {"action_mask": mask, "illegal_action": illegal, "TimeLimit.truncated": bool(cut)}
            for mask, illegal, cut in zip(*outcomes, strict=True)
        ]
        for key, values in env.episodes.news().items():
            for info, value in zip(infos, values, strict=True):
                info[key] = value
        finals = env.restart(done, observations)
        rows, masks = np.flatnonzero(done).tolist(), env.episodes.masks[done]
        for row, final, mask in zip(rows, finals, masks, strict=True):
            self.reset_infos[row] = _reset_info(mask)
            infos[row]["terminal_observation"] = final
        return env.present(observations), rewards.astype(np.float32), done, infos

    def close(self) -> None:
        self.env.close()

    def get_images(self) -> list[Any]:
        return list(self.env.render())

    def has_attr(self, attr_name: str) -> bool:
        return hasattr(self.env, attr_name)

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        is_space = attr_name in ("observation_space", "action_space")
        value = getattr(self.env, f"single_{attr_name}" if is_space else attr_name)
        return [value for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        self._require_all(indices, attr_name)
        setattr(self.env, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> Any:
        """The tables share one env, so a method is called once. Masks and frames are by table."""
        is_by_table = method_name in ("action_masks", "render")
        if not is_by_table:
            self._require_all(indices, method_name)
        result = getattr(self.env, method_name)(*args, **kwargs)
        return [result[row] if is_by_table else result for row in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def _require_all(self, indices: Any, name: str) -> None:
        if set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise InputError(f'the tables share one env, so "{name}" applies to all of them')


def _reset_info(mask: Array) -> dict[str, Any]:
    return {"action_mask": mask, "illegal_action": False}
