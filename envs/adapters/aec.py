"""A game in which the caller plays every seat, as a PettingZoo AEC environment."""

import functools
import secrets
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from pettingzoo import AECEnv

from envs.adapters.arguments import METADATA, EnvOptions, read_arguments, render_views
from envs.adapters.stepping import Stepper, compile_steps, seat_everyone
from envs.core.encoding import Codec, Encoding, loops
from envs.core.engine import MAX_SEATS, NOBODY, Engine, Seat, SeatSet, log_is_full
from envs.core.views import Views
from envs.jit import Array, entry
from envs.jit.intrinsics import Bundle, scratch, unbundle

_INTEGERS = frozenset([int, np.int64, np.int32])
_DEAL, _LOOK, _NEXT_HAND = -1, -2, -3
"""What the loop can be asked for, other than a choice."""
_SPARE_EVENTS = 512


class TurnsEnv(AECEnv):  # type: ignore[misc]
    """`player_0` starts a match in seat 0. Spaces and rewards are those of the Gymnasium env."""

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
        highs = [np.full(block.size, block.high) for block in encoding.layout]
        high = np.concatenate([*highs, np.ones(encoding.hidden_size)], dtype=np.float32)
        self.state_space = gymnasium.spaces.Box(np.float32(0), high)
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self._choices = range(0 if encoding.has_free_sizes else len(encoding.choices))
        self._no_rewards = dict.fromkeys(self.possible_agents, 0.0)
        self._no_ends = dict.fromkeys(self.possible_agents, False)
        self._table = _OneTable(encoding, own, secrets.randbits(63))
        self._is_telling = self._table.has_long_matches
        self._news: dict[str, dict[str, Any]] = {}
        """For `info`: the latest hand that has ended since each agent last acted."""
        self._infos: dict[str, dict[str, Any]] = {}
        """Those that have been read since the last move."""
        self._offender: str | None = None
        """Who chose a masked action in the last step."""
        self._leaving: list[str] = []
        """The agents whose episode is over, and who have yet to take their last step."""

    def observation_space(self, agent: str) -> gymnasium.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> gymnasium.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """`hole` goes to whoever acts first. PettingZoo's rule is to ignore unknown options."""
        if seed is not None:
            self._table.seed(seed)
        if options and any(options.get(key) is not None for key in self._encoding.situation_keys):
            self._table.set_situation(options)
        else:
            self._table.deal()
        self.agents = self.possible_agents.copy()
        self.rewards, self._cumulative_rewards = self._no_rewards.copy(), self._no_rewards.copy()
        self.terminations, self.truncations = self._no_ends.copy(), self._no_ends.copy()
        self._infos, self._offender, self._leaving, self._news = {}, None, [], {}
        self._select_actor()
        if self.render_mode == "human":
            self.render()

    def step(self, action: Any) -> None:
        if self._leaving:
            return self._leave(action)
        if not self.agents:
            raise ResetNeeded("No episode is under way: call reset() before step().")
        agent, table = self.agent_selection, self._table
        if type(action) in _INTEGERS and (choice := int(action)) in self._choices:
            size = 0.0
        else:
            choices, sizes = self._encoding.read_actions(action, ())
            choice, size = int(choices[0]), float(np.ravel(sizes)[0])
        is_legal = table.masks[self._seats[agent]][choice]
        self._infos, self._offender = {}, None if is_legal else agent
        if self._is_telling:
            self._news.pop(agent, None)
            self.rewards = dict.fromkeys(self.agents, 0.0)
        # A hand that was over before anyone could act still takes one step, which pays it.
        table.play(choice, size)
        self._cumulative_rewards[agent] = 0.0
        self._select_actor()
        if self.render_mode == "human":
            self.render()
        if table.finished:
            self._score()
        return None

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        agent = self.agent_selection
        return (
            self.observe(agent) if observe else None,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self._info(agent),
        )

    def agent_iter(self, max_iter: int = 2**63) -> Iterator[str]:
        while self.agents and (max_iter := max_iter - 1) >= 0:
            yield self.agent_selection

    @property
    def infos(self) -> dict[str, dict[str, Any]]:
        """Built when read, since the usual loop needs only the one that `last` gives."""
        if len(self._infos) < len(self.agents):
            self._infos = {agent: self._info(agent) for agent in self.agents}
        return self._infos

    @infos.setter
    def infos(self, infos: dict[str, dict[str, Any]]) -> None:
        self._infos = infos

    def observe(self, agent: str) -> Any:
        seat = self._seats[agent]
        observation = self._table.observation(seat)
        if self._mask_in_observation:
            return {"observation": observation, "action_mask": self._table.masks[seat].copy()}
        return observation

    def state(self) -> Array:
        """For a critic: the observation of the agent whose turn it is, then all that it hides."""
        if not hasattr(self, "agent_selection"):
            raise ResetNeeded("No episode has begun: call reset() before state().")
        table, player = self._table, self._seats[self.agent_selection]
        hidden = np.zeros(self._encoding.hidden_size, np.float32)
        if player not in table.gone:
            hidden = self._encoding.appraise(table.tables.records, table.seats[[player]]).hidden[0]
        return np.concatenate([table.observation(player), hidden])

    def action_masks(self) -> Array:
        return np.array(self._table.masks[self._seats[self.agent_selection]], np.bool_)

    @property
    def view(self) -> Any:
        """The view of the agent whose turn it is."""
        return self._table.views_of(self._seats[self.agent_selection])[0]

    def render(self) -> Any:
        names = [self.possible_agents[label] for label in self.view.labels]
        frames = render_views([(self.view, names)], self.render_mode)
        return frames[0] if frames else None

    def close(self) -> None:
        """It holds nothing open."""

    def _info(self, agent: str) -> dict[str, Any]:
        if agent not in self._infos:
            mask = self._table.masks[self._seats[agent]].copy()
            self._infos[agent] = {"action_mask": mask, "illegal_action": agent == self._offender}
            if self._is_telling:
                self._infos[agent] |= self._news.get(agent) or self._table.news(None)
        return self._infos[agent]

    def _select_actor(self) -> None:
        actor = self._table.actor
        self.agent_selection = self.agents[0] if actor == NOBODY else self.possible_agents[actor]

    def _score(self) -> None:
        """Pay those whose hand has just ended, and give the next turns to any who now leave."""
        table, per_payoff = self._table, self._encoding.reward_per_payoff
        paid, truncated, payoffs = table.finished, table.truncated, table.payoffs.tolist()
        players = [(agent, at) for agent in self.agents if paid >> (at := self._seats[agent]) & 1]
        if self._is_telling:
            self._news |= {agent: table.news(player) for agent, player in players}
        staying = table.next_hand() if self._is_telling else 0
        for agent, player in players:
            self.rewards[agent] = reward = payoffs[player] * per_payoff
            self._cumulative_rewards[agent] += reward
            if not staying >> player & 1:
                (self.truncations if truncated >> player & 1 else self.terminations)[agent] = True
                self._leaving.append(agent)
                if self._is_telling:
                    self._news[agent]["match_ended"] = bool(table.ends_match()[0])
        if staying:
            due = table.actor if table.actor != NOBODY else staying.bit_length() - 1
            self.agent_selection = self.possible_agents[due]
        if self._leaving:
            self._next_in_turn, self.agent_selection = self.agent_selection, self._leaving[0]

    def _leave(self, action: Any) -> None:
        """PettingZoo's `_was_dead_step`, without its searches."""
        if action is not None:
            raise ValueError("when an agent is dead, the only valid action is None")
        agent = self._leaving.pop(0)
        self.agents.remove(agent)
        del self.terminations[agent], self.truncations[agent], self._cumulative_rewards[agent]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._infos.pop(agent, None)
        self.agent_selection = self._leaving[0] if self._leaving else self._next_in_turn


class _OneTable(Stepper):
    """Each call observes for the actor and for finished seats. The others wait to be asked.

    All is by player, which is the seat in the first hand of a match.
    """

    actor: Seat = NOBODY
    finished: SeatSet = 0
    """The players whose hand or game is over."""
    truncated: SeatSet = 0
    """Those of them whose episode was cut short."""

    def __init__(self, encoding: Encoding, lengths: EnvOptions, seed: int) -> None:
        super().__init__(encoding, lengths, 1, logged=True)
        self.seats, self.payoffs = np.arange(encoding.game.seats), np.zeros(encoding.game.seats)
        self.gone: dict[int, Views] = {}
        """The last views of those who have no chips, while the others play more hands."""
        self._observations = np.zeros((encoding.game.seats, encoding.size), np.float32)
        self._masks = np.zeros((encoding.game.seats, len(encoding.choices)), np.int8)
        self.seed(seed)
        self._link_arrays()

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._link_arrays()

    def seed(self, seed: int) -> None:
        self._seed = seed
        self._seed_rows(0, seed)

    def deal(self) -> None:
        self.gone = {}
        self.play(_DEAL, 0.0)

    def next_hand(self) -> SeatSet:
        """Deal the episode's next hand if one is due, and return who is in it."""
        if self.actor != NOBODY or self._plan["hands"][0] == 1:
            return 0
        last, deal = self.tables.only(0), self.state["deal"][0]
        self.play(_NEXT_HAND, 0.0)
        if self.state["deal"][0] == deal:
            return 0
        old, new = (
            each["labels"][0, : each["seats"][0]].tolist()
            for each in (last.records, self.tables.records)
        )
        self.gone |= {each: last.views(0, old.index(each)) for each in old if each not in new}
        return sum(1 << player for player in new)

    def news(self, player: int | None) -> dict[str, Any]:
        """For `info`: what a player saw of the hand that has just ended, or that none has."""
        records = self.tables.records
        last = np.zeros_like(self._observations)
        shown = np.full_like(self.encoding.cards_of(records), -1)
        if player is not None:
            last, shown = self.outcomes(records, self.seats[[player]])
        ended = {"hand_ended": player is not None, "match_ended": False}
        return ended | {"last_observation": last[0], "shown": shown[0]}

    def views_of(self, player: int) -> Views:
        return self.gone.get(player) or self.tables.views(0, self.seats[player])

    def set_situation(self, options: Mapping[str, Any]) -> None:
        """Begin the next deal as the options describe it."""
        keys = self.encoding.situation_keys
        situation = {key: options[key] for key in keys if options.get(key) is not None}
        if "actions" in keys:
            situation.setdefault("actions", "")
        self.gone, self.state["match_hands"], self.state["labels"] = {}, 0, np.arange(MAX_SEATS)
        self._begin_situation(0, situation, self._seed, 0, is_drawn=True)
        self.play(_LOOK, 0.0)

    def play(self, choice: int, size: float) -> None:
        """Make the legal move that is nearest to a checked choice, if anyone is to act."""
        if self.tables.log is not self._bundled_log:
            self._bundle()
        has_room, self.actor, self.finished, self.truncated = self._loop(self._arrays, choice, size)
        if not has_room:
            self.tables.make_room(_SPARE_EVENTS)
            self.play(choice, size)

    def observation(self, player: int) -> Array:
        """A new array."""
        if player != self.actor and not self.finished >> player & 1:
            return np.array(self.encoding.encode(self.views_of(player))[0][0])
        row: Array = self._rows[player].copy()
        if self._has_history:
            self.encoding.add_history(self.tables.records, self.tables.log, row[None])
        return row

    def _compile_loop(self) -> Callable[..., tuple[bool, Seat, SeatSet, SeatSet]]:
        return _compile(self.encoding.game.engine, self.encoding.codec)

    def _own_arrays(self) -> tuple[Array, ...]:
        return self._observations, self._masks, self.seats, self.payoffs

    def _link_arrays(self) -> None:
        """Take NumPy views of the arrays that each step writes. A copy needs new ones."""
        self._rows, self.masks = list(self._observations), list(self._masks)


@functools.cache
def _compile(engine: Engine, codec: Codec) -> Callable[..., tuple[bool, Seat, SeatSet, SeatSet]]:
    begin_episode, play, next_hand = compile_steps(engine, codec)
    encode, is_out, pay = loops(codec).encode, codec.is_out, codec.pay

    @entry
    def advance_one(
        arrays: Bundle, choice: int, size: float
    ) -> tuple[bool, Seat, SeatSet, SeatSet]:
        tables, episodes, setup, plans, numbers, log, observations, masks, seats, payoffs = (
            unbundle(arrays)
        )
        table, episode, finished, truncated = tables[0], episodes[0], 0, 0
        if choice == _DEAL:
            begin_episode(tables, 0, episode, plans[0], setup)
            seat_everyone(table, episode, plans[0])
        elif choice == _NEXT_HAND:
            next_hand(tables, 0, episode, plans[0], setup, numbers[0])
        elif choice != _LOOK and table.actor != NOBODY:
            if log_is_full(log):
                return False, NOBODY, finished, truncated
            play(table, numbers[0], choice, size, log)
        paid, actor = scratch(MAX_SEATS, np.float64), NOBODY
        pay(table, numbers[0], episode.hands + 1, paid)
        for seat in range(table.seats):
            player, has_left = int(table.labels[seat]), is_out(table, seat)
            seats[player], payoffs[player] = seat, paid[seat]
            actor = player if seat == table.actor else actor
            finished |= (has_left or table.actor == NOBODY) << player
            truncated |= (table.truncated and not has_left) << player
            if seat == table.actor or finished >> player & 1:
                encode(table, seat, numbers[0], observations[player], masks[player])
            else:
                for other in range(masks.shape[1]):
                    masks[player, other] = other == 0
        return True, actor, finished, truncated

    return advance_one
