"""One learner at many tables, as a Gymnasium vector environment."""

from numbers import Integral
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from envs.adapters.arguments import METADATA, LearnerOptions, read_arguments
from envs.adapters.episodes import Episodes
from envs.adapters.single import seed_of
from envs.inputs.errors import InputError, shorten
from envs.inputs.settings import plain_word
from envs.jit import Array

MAX_ENVS = 2**20


class BatchedEnv(VectorEnv[Any, Any, Any]):
    """Plays the episodes that `num_envs` single environments would, in one compiled call a step."""

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        game: str,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        **arguments: Any,
    ) -> None:
        if not isinstance(num_envs, Integral) or not 1 <= num_envs <= MAX_ENVS:
            raise InputError(f"expected 1 to {MAX_ENVS:,}, got {shorten(num_envs)}", ("num_envs",))
        encoding, own = read_arguments(game, arguments, LearnerOptions)
        self.num_envs = int(num_envs)
        self.autoreset_mode: AutoresetMode = _read_mode(autoreset_mode)
        self.metadata = METADATA | {"autoreset_mode": self.autoreset_mode}
        self.render_mode = own.render_mode
        self._mask_in_observation: bool = own.mask_in_observation
        self.single_observation_space = encoding.observation_space(
            with_mask=own.mask_in_observation
        )
        self.single_action_space = encoding.action_space()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.action_names = encoding.choices
        self.observation_slices = encoding.slices
        is_rendered = own.render_mode is not None
        self.episodes: Episodes = Episodes(encoding, own, self.num_envs, logged=is_rendered)
        self._has_begun: bool = False
        self._max_steps: int = _read_max_steps(max_episode_steps)
        self._steps: Array = np.zeros(self.num_envs, np.int64)

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        """Table `i` gets `seed + i`, or `seed[i]`. `options["reset_mask"]` picks the tables."""
        episodes, options = self.episodes, dict(options or {})
        chosen = self._read_reset_mask(options.pop("reset_mask", None))
        if seed is None and not self._has_begun:
            seed = seed_of(self)
        rows, seeds = np.flatnonzero(chosen).tolist(), self._read_seeds(seed)
        episodes.seed(rows, [seeds[row] for row in rows])
        if chosen.all():
            observations = episodes.blank_observations()
            if seed is not None:
                episodes.forget()
        else:
            views = episodes.tables.views(range(self.num_envs), episodes.state["seat"])
            observations = episodes.encoding.encode(views)[0]
        episodes.restart(rows, options, observations)
        self._has_begun, self._steps[chosen] = True, 0
        return self.present(observations), self._info(chosen, episodes.news())

    def step(self, actions: Any) -> tuple[Any, Array, Array, Array, dict[str, Any]]:
        if self.autoreset_mode == AutoresetMode.DISABLED and self._finished().any():
            raise ResetNeeded('An episode is over: call reset(options={"reset_mask": ...}) first.')
        observations, rewards, terminated, truncated = self.play(actions)
        everyone, news = np.ones(self.num_envs, np.bool_), self.episodes.news()
        info = self._info(everyone, news)
        if self.autoreset_mode == AutoresetMode.SAME_STEP and (done := self._finished()).any():
            finals = np.full(self.num_envs, None, object)
            final_info = self._info(done, {key: _where(done, news[key], 0) for key in news})
            finals[done] = np.fromiter(self.restart(done, observations), object)
            fresh = self.episodes.news()
            news = {key: _where(done, fresh[key], news[key]) for key in news}
            info = self._info(everyone, news)
            info |= {"final_obs": finals, "_final_obs": done}
            info |= {"final_info": final_info, "_final_info": done.copy()}
        return self.present(observations), rewards, terminated, truncated, info

    def play(self, actions: Any) -> tuple[Array, Array, Array, Array]:
        """The first half of `step`: flat observations, rewards, terminations and truncations."""
        if not self._has_begun:
            raise ResetNeeded("No episode has begun: call reset() before step().")
        episodes, state = self.episodes, self.episodes.state
        choices, sizes = episodes.encoding.read_actions(actions, (self.num_envs,))
        episodes.requests[:] = choices
        if episodes.encoding.has_free_sizes:
            state["size"] = sizes
        observations = episodes.blank_observations()
        if self._max_steps:  # the step that restarts a finished episode does not count
            self._steps = np.where(self._finished(), 0, self._steps + 1)
        episodes.step(observations)
        if self._max_steps:
            state["truncated"] |= self._steps >= self._max_steps
        rewards, terminated, truncated = state["reward"], state["terminated"], state["truncated"]
        return observations, rewards.copy(), terminated.copy(), truncated.copy()

    def restart(self, done: Array, observations: Array) -> Any:
        """Start new episodes where `done`. Returns the last observation of each old one."""
        finals: Any = observations[done]
        if self._mask_in_observation:
            pairs = zip(finals, self.episodes.masks[done], strict=True)
            finals = [{"observation": row, "action_mask": mask} for row, mask in pairs]
        self.episodes.restart(np.flatnonzero(done), None, observations)
        self._steps[done] = 0
        return finals

    def present(self, observations: Array) -> Any:
        if self.render_mode == "human":
            self.render()
        if self._mask_in_observation:
            return {"observation": observations, "action_mask": self.episodes.masks.copy()}
        return observations

    def action_masks(self) -> Array:
        return self.episodes.masks.astype(np.bool_)

    def set_opponent_pool(self, pool: list[Any]) -> None:
        """Draw opponents from another list from now on, as self-play does."""
        self.episodes.set_pool(pool)

    def render(self) -> Any:
        return tuple(self.episodes.render(self.render_mode)) or None

    def close_extras(self, **_: Any) -> None:
        if hasattr(self, "episodes"):
            self.episodes.forget()

    def _finished(self) -> Array:
        return np.array(self.episodes.state["terminated"] | self.episodes.state["truncated"])

    def _info(self, rows: Array, news: dict[str, Array]) -> dict[str, Any]:
        masks, illegal = self.episodes.masks.copy(), self.episodes.state["illegal"] & rows
        info = {"action_mask": masks if rows.all() else masks * rows[:, None]}
        info |= {"illegal_action": illegal, **news}
        return info | {f"_{key}": rows.copy() for key in info}

    def _read_reset_mask(self, mask: Any) -> Array:
        if mask is None:
            return np.ones(self.num_envs, np.bool_)
        chosen = np.asarray(mask)
        if chosen.dtype != np.bool_ or chosen.shape != (self.num_envs,):
            raise InputError(f"expected {self.num_envs} truth values", ("reset_mask",))
        if not self._has_begun and not chosen.all():
            raise ResetNeeded("The first reset() must be of every table.")
        return chosen

    def _read_seeds(self, seed: Any) -> list[int | None]:
        if isinstance(seed, Integral) and int(seed) >= 0:
            super().reset(seed=int(seed))
            return [int(seed) + row for row in range(self.num_envs)]
        # As objects, since NumPy makes floats of a list that holds a seed past 2**63.
        seeds = [None] * self.num_envs if seed is None else np.array(seed, object).ravel().tolist()
        is_seed = [
            each is None or (isinstance(each, Integral) and int(each) >= 0) for each in seeds
        ]
        if len(seeds) != self.num_envs or not all(is_seed):
            raise InputError(f"expected an integer from 0, or a list of {self.num_envs}", ("seed",))
        return [None if each is None else int(each) for each in seeds]


def _where(rows: Array, chosen: Array, others: Array | int) -> Array:
    return np.where(rows.reshape(-1, *[1] * (chosen.ndim - 1)), chosen, others).astype(chosen.dtype)


def _read_max_steps(steps: Any) -> int:
    """0 for no limit, which `gymnasium.make` writes as None or -1."""
    if steps is None or steps == -1:
        return 0
    if not isinstance(steps, Integral) or int(steps) < 1:
        raise InputError(f"expected at least 1, got {shorten(steps)}", ("max_episode_steps",))
    return min(int(steps), 2**62)


def _read_mode(mode: Any) -> AutoresetMode:
    for known in AutoresetMode:
        if mode is known or plain_word(mode).replace("-", "") == known.value.lower():
            return known
    cause = f'expected next-step, same-step or disabled, got "{shorten(mode)}"'
    raise InputError(cause, ("autoreset_mode",))
