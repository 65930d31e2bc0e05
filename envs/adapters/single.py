"""One learner at one table, as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded

from envs.adapters.arguments import METADATA, LearnerOptions, read_arguments
from envs.adapters.episodes import RESTART, Episodes
from envs.jit import Array

_INTEGERS = (int, np.int64, np.int32)


def seed_of(env: Any) -> int:
    """The seed that Gymnasium reports, so that `reset(seed=env.np_random_seed)` replays."""
    is_known = env.np_random_seed >= 0  # it is -1 after a generator has been assigned
    return int(env.np_random_seed if is_known else env.np_random.integers(2**63))


class SingleEnv(gymnasium.Env[Any, Any]):
    """One learner against `opponents`. See docs/reference/environments.md.

    Actions: `action_names` lists them. A masked one becomes the nearest legal one.
    Observations: a flat box, seen from the learner's seat; `observation_slices` names its parts.
    Rewards: the payoff when a hand or game ends. In a freezeout, the prize.
    Episode end: with the hand or game, or when the learner is out of it.
    Arguments: the game's rules, `opponents` or `opponent_pool`, `seat`, `features`, `raise_sizes`,
    `match_length`, `hands_per_episode`, `levels`, `payouts`, `mask_in_observation` and
    `render_mode`.
    """

    metadata = METADATA

    def __init__(self, game: str, **arguments: Any) -> None:
        encoding, own = read_arguments(game, arguments, LearnerOptions)
        self.render_mode = own.render_mode
        self.observation_space = encoding.observation_space(with_mask=own.mask_in_observation)
        self.action_space = encoding.action_space()
        self.action_names = encoding.choices
        self.observation_slices = encoding.slices
        self._episodes = Episodes(encoding, own, 1, logged=True)
        self._mask_in_observation = own.mask_in_observation
        self._plain_actions = 0 if encoding.has_free_sizes else len(encoding.choices)
        self._has_begun = self._is_under_way = False
        self._link_arrays()

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._link_arrays()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        episodes, self._is_under_way = self._episodes, False
        if seed is not None or not self._has_begun:
            super().reset(seed=seed)
            episodes.seed([0], [seed_of(self)])
            episodes.forget()
        if options is None:
            episodes.requests[0] = RESTART
            episodes.step(self._observations)
        else:
            episodes.restart([0], options, self._observations)
        self._has_begun = self._is_under_way = True
        return self._present(illegal=False)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        episodes = self._episodes
        if not self._is_under_way:
            state = "The episode is over" if self._has_begun else "No episode has begun"
            raise ResetNeeded(f"{state}: call reset() before step().")
        if type(action) not in _INTEGERS or not 0 <= action < self._plain_actions:
            (action,), episodes.state["size"] = episodes.encoding.read_actions(action, ())
        episodes.requests[0] = action
        self._is_under_way = False  # and stays so if an opponent faults
        episodes.step(self._observations)
        reward, terminated, truncated, illegal = self._outcome.item()
        self._is_under_way = not (terminated or truncated)
        observation, info = self._present(illegal)
        return observation, reward, terminated, truncated, info

    def action_masks(self) -> Array:
        return self._mask.astype(np.bool_)

    @property
    def view(self) -> Any:
        """What the learner's seat may know, as an agent in a tournament would see it."""
        if not self._has_begun:
            raise ResetNeeded("No episode has begun: call reset() first.")
        return self._episodes.view(0)

    def action_for(self, move: int) -> Any:
        """The legal action nearest to a move of the game, such as an agent's `act(env.view)`."""
        return self._episodes.encoding.action_for(self.view, move)

    def render(self) -> Any:
        if self.render_mode and not self._has_begun:
            raise ResetNeeded("No episode has begun: call reset() first.")
        return next(iter(self._episodes.render(self.render_mode)), None)

    def close(self) -> None:
        self._episodes.forget()

    def _link_arrays(self) -> None:
        """Take NumPy views of the arrays that each step writes. A copied env needs new ones."""
        self._observations = self._episodes.blank_observations()
        self._observation: Array = self._observations[0]
        self._mask: Array = self._episodes.masks[0]
        self._outcome: Any = self._episodes.state[["reward", "terminated", "truncated", "illegal"]]

    def _present(self, illegal: bool) -> tuple[Any, dict[str, Any]]:
        observation: Any = self._observation.copy()
        if self._mask_in_observation:
            observation = {"observation": observation, "action_mask": self._mask.copy()}
        if self.render_mode == "human":
            self.render()
        info = {"action_mask": self._mask.copy(), "illegal_action": illegal}
        if self._episodes.is_telling:
            for key, (value,) in self._episodes.news().items():
                info[key] = value if value.ndim else bool(value)
        return observation, info
