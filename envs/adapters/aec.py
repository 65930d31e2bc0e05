"""A game in which the caller plays every seat, as a PettingZoo AEC environment."""

import secrets
from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from pettingzoo import AECEnv

from envs.adapters.arguments import METADATA, EnvOptions, read_arguments, render_views
from envs.core.engine import NOBODY
from envs.native.compiler import Array


class TurnsEnv(AECEnv):  # type: ignore[misc]
    """`player_0` sits in seat 0, and so on. Spaces and rewards are those of the Gymnasium env."""

    def __init__(self, game: str, **arguments: Any) -> None:
        super().__init__()
        self._encoding, own = read_arguments(game, arguments, EnvOptions)
        encoding, name = self._encoding, f"gelt_{self._encoding.game.name}_v0"
        self.metadata = METADATA | {"name": name, "is_parallelizable": False}
        self.render_mode = own.render_mode
        self.possible_agents = [f"player_{seat}" for seat in range(encoding.game.seats)]
        self.agents: list[str] = []
        self._mask_in_observation = own.mask_in_observation
        self.observation_spaces = {
            agent: encoding.observation_space(with_mask=own.mask_in_observation)
            for agent in self.possible_agents
        }
        self.action_spaces = {agent: encoding.action_space() for agent in self.possible_agents}
        self.action_names, self.observation_slices = encoding.choices, encoding.slices
        self._seed, self._deal = secrets.randbits(63), 0

    def observation_space(self, agent: str) -> gymnasium.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> gymnasium.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """`hole` goes to whoever acts first. PettingZoo's rule is to ignore unknown options."""
        if seed is not None:
            self._seed, self._deal = seed, 0
        encoding = self._encoding
        known = {key: (options or {}).get(key) for key in encoding.situation_keys}
        situation = {key: value for key, value in known.items() if value is not None}
        if "actions" in known:
            situation.setdefault("actions", "")
        self._tables, _ = encoding.situation(situation, self._seed, self._deal, 0, is_drawn=True)
        self._deal += 1
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self._skip_agent_selection = None
        self._refresh()

    def step(self, action: Any) -> None:
        if not self.agents:
            raise ResetNeeded("No episode is under way: call reset() before step().")
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        seat = self.possible_agents.index(agent)
        choices, sizes = self._encoding.read_actions(action, ())
        is_illegal = not self._masks[seat, choices[0]]
        # An episode that was over before anyone could act still takes one step, which pays it.
        self._tables.apply(0, self._encoding.decode(self._views.take([seat]), choices, sizes))
        self._cumulative_rewards[agent] = 0.0
        self._refresh()
        self.infos[agent]["illegal_action"] = is_illegal
        self._score()
        self._accumulate_rewards()
        self._deads_step_first()

    def observe(self, agent: str) -> Any:
        seat = self.possible_agents.index(agent)
        observation = self._observations[seat].copy()
        if self._mask_in_observation:
            return {"observation": observation, "action_mask": self._masks[seat].copy()}
        return observation

    def action_masks(self) -> Array:
        return np.array(self._masks[self.possible_agents.index(self.agent_selection)], np.bool_)

    @property
    def view(self) -> Any:
        """The view of the agent whose turn it is."""
        return self._views[self.possible_agents.index(self.agent_selection)]

    def render(self) -> Any:
        frames = render_views([(self.view, self.possible_agents)], self.render_mode)
        return frames[0] if frames else None

    def close(self) -> None:
        """It holds nothing open."""

    def _refresh(self) -> None:
        seats, actor = len(self.possible_agents), int(self._tables.actors[0])
        self._views = self._tables.views([0] * seats, range(seats))
        self._observations, self._masks = self._encoding.encode(self._views)
        self.infos = {
            agent: {"action_mask": self._masks[seat].copy(), "illegal_action": False}
            for seat, agent in enumerate(self.possible_agents)
            if agent in self.agents
        }
        self.agent_selection = self.agents[0] if actor == NOBODY else self.possible_agents[actor]
        if self.render_mode == "human":
            self.render()

    def _score(self) -> None:
        is_over, is_cut = self._tables.actors[0] == NOBODY, self._tables.records["truncated"][0]
        out, payoffs = self._encoding.are_out(self._views), self._tables.payoffs[0].tolist()
        for agent in self.agents:
            seat = self.possible_agents.index(agent)
            self.rewards[agent] = payoffs[seat] * self._encoding.reward_per_payoff
            self.truncations[agent] = bool(is_cut and not out[seat])
            self.terminations[agent] = bool(out[seat] or (is_over and not is_cut))
