"""Magnetic mirror descent (Sokota et al., 2023): PPO with a pull towards an average of itself.

One network plays every seat. Plain self-play goes round in circles, since each strategy has a
counter. The pull, or magnet, damps that, and the average is the policy that is kept.

The critic sees every card. It starts from the game's own rough value of a position, such as that of
checking a hand down, and learns only the difference, which sums to zero over the seats.
In hold'em, advantages are divided by the root of the pot, so that big pots do not drown small ones.

Each hand is an episode here. In a freezeout its reward is what the stacks are then worth in prizes.
"""

import copy
import functools
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from envs.adapters.arguments import LearnerOptions, MatchOptions
from envs.adapters.episodes import Episodes
from envs.adapters.self_play import SelfPlay
from envs.core.encoding import Appraisal, Encoding
from envs.jit import Array
from envs.players.generators import derive_seed
from envs.players.protocol import Player
from tournaments.train.networks import Layers, as_arrays, make_network
from tournaments.train.plan import Plan
from tournaments.train.progress import Progress


class Decisions(NamedTuple):
    """One at each table."""

    observations: Array
    masks: Array
    seats: Array
    appraisal: Appraisal


class Endings(NamedTuple):
    """The hands or games that a step has ended."""

    rows: Array
    values: Array
    """For each of those rows, every seat's reward with the luck that is known taken out."""


class Experience(Protocol):
    def reset(self) -> Decisions: ...

    def step(self, choices: Array, jitter: Array) -> tuple[Endings, Decisions]:
        """Each raise is enlarged by the share `jitter`. Finished tables are dealt again."""

    def close(self) -> None: ...


class AllSeats:
    def __init__(self, encoding: Encoding, tables: int, seed: int) -> None:
        self._env = SelfPlay(encoding, MatchOptions(), tables, seed, logged=False)
        self._env.finished = encoding.blank_records(tables)

    def reset(self) -> Decisions:
        step = self._env.reset()
        return self._decisions(step.observations, step.masks)

    def step(self, choices: Array, jitter: Array) -> tuple[Endings, Decisions]:
        step = self._env.advance(choices, jitter)
        rows = np.flatnonzero(step.hand_ended)
        values = self._env.encoding.appraise(self._env.finished.take(rows), 0 * rows).values
        return Endings(rows, values), self._decisions(step.observations, step.masks)

    def close(self) -> None:
        pass

    def _decisions(self, observations: Array, masks: Array) -> Decisions:
        env, seats = self._env, self._env.actors()
        return Decisions(
            observations, masks, seats, env.encoding.appraise(env.tables.records, seats)
        )


class _Episodes(Episodes):
    """Notes what each hand was worth as it ended, in place of the news for `info`."""

    def note_hands(self, rows: Array) -> None:
        values = self.encoding.appraise(self.tables.records.take(rows), 0 * rows).values
        self.endings.append(Endings(rows, values))

    def take_endings(self) -> Endings:
        if not self.is_telling:  # then a hand is an episode, and is still on its table
            self.note_hands(np.flatnonzero(self.state["terminated"] | self.state["truncated"]))
        none = Endings(np.zeros(0, np.int64), np.zeros((0, self.encoding.game.seats)))
        endings = Endings(*map(np.concatenate, zip(none, *self.endings, strict=True)))
        self.endings.clear()
        return endings

    @functools.cached_property
    def endings(self) -> list[Endings]:
        return []


class OneSeat:
    def __init__(self, encoding: Encoding, tables: int, seed: int, opponents: list[Player]) -> None:
        options = LearnerOptions.read({"opponent_pool": opponents})
        self._episodes = _Episodes(encoding, options, tables, logged=False)
        self._episodes.seed(range(tables), range(seed, seed + tables))
        self._episodes.forget()

    def reset(self) -> Decisions:
        return self._decisions(
            self._episodes.blank_observations(), np.arange(len(self._episodes.state))
        )

    def step(self, choices: Array, jitter: Array) -> tuple[Endings, Decisions]:
        """Sizes stay as they are, since the opponents' answers to just those are to be learned."""
        episodes, state = self._episodes, self._episodes.state
        episodes.requests[:] = choices
        episodes.step(observations := episodes.blank_observations())
        endings, done = episodes.take_endings(), state["terminated"] | state["truncated"]
        return endings, self._decisions(observations, np.flatnonzero(done))

    def close(self) -> None:
        self._episodes.forget()

    def _decisions(self, observations: Array, to_restart: Array) -> Decisions:
        episodes = self._episodes
        episodes.restart(to_restart, None, observations)
        seats = episodes.state["seat"].copy()
        appraisal = episodes.encoding.appraise(episodes.tables.records, seats)
        return Decisions(observations, episodes.masks.astype(np.bool_), seats, appraisal)


_MASKED = -1e9
_LARGEST_GRADIENT = 1.0
_LEAST_SURPRISE = 0.2
"""Added to the size of each advantage, so that no decision gets a great weight by chance."""
_LOGGED = ("policy_loss", "value_loss", "entropy", "kl", "magnet_kl")


class Rollout:
    """Tensors by step. They have one step more than is played, for its value.

    Except in `states`, the tables are the last axis: torch is slow along one of a few numbers.
    """

    def __init__(self, encoding: Encoding, steps: int, tables: int, device: str) -> None:
        def zeros(count: int, dtype: torch.dtype = torch.float32) -> Tensor:
            return torch.zeros(steps + 1, count, tables, dtype=dtype, device=device)

        seats, self.size = encoding.game.seats, encoding.size
        self.states = zeros(self.size + encoding.hidden_size).view(steps + 1, tables, -1)
        self.penalties = zeros(len(encoding.choices))  # added to the logits, to mask actions
        self.seats, self.actions = zeros(1, torch.int64), zeros(1, torch.int64)
        self.chances, self.done = zeros(1), zeros(1)
        # By seat: the game's rough value, the size of its error, and the reward.
        self.rough, self.scales, self.rewards = (zeros(seats) for _ in range(3))
        self.criticisms = zeros(seats)  # the critic's outputs, which list the actor's seat first

    def put(self, step: int, decisions: Decisions) -> None:
        hidden, rough, scales = map(torch.from_numpy, decisions.appraisal)
        self.states[step, :, : self.size] = torch.from_numpy(decisions.observations)
        self.states[step, :, self.size :] = hidden
        self.penalties[step] = torch.from_numpy(~decisions.masks.T.copy() * np.float32(_MASKED))
        self.seats[step, 0] = torch.from_numpy(decisions.seats)
        self.rough[step], self.scales[step] = rough.T, scales.T


class Lessons(NamedTuple):
    """What the updates need of some decisions, which are the last axis."""

    penalties: Tensor
    actions: Tensor
    chances: Tensor
    advantages: Tensor
    places: Tensor
    """By seat, which of the critic's outputs is about it."""
    is_open: Tensor
    """By seat, 1 unless its payoff is settled."""
    targets: Tensor


def _corrections(criticisms: Tensor, places: Tensor, is_open: Tensor) -> Tensor:
    """By seat, to the rough value. They sum to zero."""
    outputs = criticisms.gather(-2, places) * is_open
    mean = outputs.sum(dim=-2, keepdim=True) / is_open.sum(dim=-2, keepdim=True).clamp(min=1)
    return outputs - mean * is_open


def chances_to_learn(advantages: Tensor, share: float) -> Tensor:
    """A chance for each decision, in proportion to its surprise, with a mean of about `share`."""
    if share == 1:
        return torch.ones_like(advantages)
    chances = advantages.abs() + _LEAST_SURPRISE
    for _ in range(4):  # what the cap takes from some is given to the others
        chances = (chances * (share / chances.mean())).clamp(max=1)
    return chances


class MmdLearner:
    def __init__(self, plan: Plan, progress: Progress, device: str) -> None:
        self.plan, self.progress, self.settings = plan, progress, plan.config.mmd
        encoding, settings = plan.encoding, plan.config.mmd
        seed = derive_seed(plan.seed, progress.steps)  # a resumed run must meet new deals
        self.dice = np.random.default_rng(seed)
        self.tables: Experience = (
            OneSeat(encoding, settings.n_envs, seed, plan.opponents)
            if plan.opponents
            else AllSeats(encoding, settings.n_envs, seed)
        )
        self.rollout = Rollout(encoding, settings.n_steps, settings.n_envs, device)
        with torch.random.fork_rng([]):
            torch.default_generator.manual_seed(seed)
            self.policy = make_network(encoding.size, settings.network, len(encoding.choices))
            states = encoding.size + encoding.hidden_size
            hidden = settings.network if settings.critic is None else settings.critic
            self.critic = make_network(states, hidden, encoding.game.seats)
        self.magnet = copy.deepcopy(self.policy.to(device)).requires_grad_(False)
        groups: list[dict[str, Any]] = [
            {"params": self.policy.parameters(), "betas": (settings.momentum, 0.999)},
            {"params": self.critic.to(device).parameters()},
        ]
        self.optimiser = torch.optim.Adam(groups, eps=1e-5, fused=device != "mps")

    def start(self) -> None:
        self.decisions = self.tables.reset()

    def learn(self) -> dict[str, float]:
        """Play a rollout, and take one step of the optimiser for each of its steps.

        Most decisions turn out much as was expected, and teach little. So an update draws some by
        their surprise, and weighs each by one over its chance, which leaves its mean as it was.
        """
        self._play()
        lessons, settings, logs = self._estimate_advantages(), self.settings, []
        chances = chances_to_learn(lessons.advantages[:, 0], settings.learn_from)
        for step in self.dice.permutation(settings.n_steps).tolist():
            rows = (self._roll() < chances[step]).nonzero()[:, 0]
            drawn = Lessons(*(each[step].index_select(1, rows) for each in lessons))
            states = self.rollout.states[step].index_select(0, rows)
            logs.append(self._update(states, drawn, 1 / (settings.n_envs * chances[step, rows])))
        return dict(zip(_LOGGED, torch.stack(logs).mean(dim=0).tolist(), strict=True))

    def _roll(self) -> Tensor:
        """From 0 up to 1, for each table."""
        rolls = self.dice.random(self.settings.n_envs, np.float32)
        return torch.from_numpy(rolls).to(self.rollout.states.device)

    @torch.no_grad()
    def _play(self) -> None:
        rollout, settings, device = self.rollout, self.settings, self.rollout.states.device
        rollout.done.zero_(), rollout.rewards.zero_()
        for step in range(settings.n_steps + 1):
            rollout.put(step, self.decisions)
            rollout.criticisms[step] = self.critic(states := rollout.states[step]).T
            if step == settings.n_steps:
                return
            chances = self._logits(self.policy, states, rollout.penalties[step]).softmax(dim=0)
            totals = chances.cumsum(dim=0)
            actions = (totals < (1 - self._roll()) * totals[-1]).sum(dim=0, keepdim=True)
            rollout.actions[step], rollout.chances[step] = actions, chances.gather(0, actions)
            jitter = self.dice.uniform(-settings.jitter, settings.jitter, settings.n_envs)
            endings, self.decisions = self.tables.step(actions[0].numpy(force=True), jitter)
            rows = torch.from_numpy(endings.rows).to(device)
            rollout.done[step, 0, rows] = 1
            rollout.rewards[step, :, rows] = torch.from_numpy(endings.values.T).float().to(device)

    def _estimate_advantages(self) -> Lessons:
        """GAE for every seat at once: the actors' advantages, and the critic's targets."""
        rollout, goes_on = self.rollout, 1 - self.rollout.done[:-1]
        seats = self.plan.encoding.game.seats
        places = torch.arange(seats, device=goes_on.device)[:, None] - rollout.seats
        places, is_open = places + seats * (places < 0), (rollout.scales > 0).float()
        corrections = _corrections(rollout.criticisms, places, is_open)
        values = rollout.rough + rollout.scales * corrections
        gains = rollout.rewards[:-1] + goes_on * values[1:] - values[:-1]
        for step in reversed(range(len(gains) - 1)):
            gains[step] += self.settings.gae_lambda * goes_on[step] * gains[step + 1]
        # In units of each position's stakes, or the big pots would drown the small ones.
        gains *= torch.where(rollout.scales[:-1] > 0, 1 / rollout.scales[:-1], 0)
        advantages = gains.gather(1, rollout.seats[:-1])
        advantages /= advantages.std() + 1e-8
        played = rollout.penalties, rollout.actions, rollout.chances
        return Lessons(*played, advantages, places, is_open, gains + corrections[:-1])

    def _update(self, states: Tensor, lessons: Lessons, weights: Tensor) -> Tensor:
        """Returns the figures of `_LOGGED`."""
        settings, progress = self.settings, self.progress
        left = max(1 - progress.steps / self.plan.config.steps, 0.0)
        ent_coef = settings.final_ent_coef + left * (settings.ent_coef - settings.final_ent_coef)

        logits = self._logits(self.policy, states, lessons.penalties)
        log_probs, weighted = logits.log_softmax(dim=0), logits.softmax(dim=0) * weights
        change = log_probs.gather(0, lessons.actions) - lessons.chances.log()
        ratio, advantages = change.exp(), lessons.advantages * weights
        clipped = ratio.clamp(1 - settings.clip_range, 1 + settings.clip_range)
        policy_loss = -torch.minimum(ratio * advantages, clipped * advantages).sum()
        entropy = -(weighted * log_probs).sum()
        pull = self._logits(self.magnet, states, lessons.penalties).log_softmax(dim=0)
        magnet_kl = -(weighted * pull).sum() - entropy
        corrections = _corrections(self.critic(states).T, lessons.places, lessons.is_open)
        value_loss = ((corrections - lessons.targets).square() * weights).sum() / len(corrections)
        loss = policy_loss - ent_coef * entropy + settings.magnet * magnet_kl + value_loss
        if settings.barrier:  # entropy alone cannot revive an action that has all but died out
            loss -= settings.barrier * (log_probs * (lessons.penalties == 0) * weights).sum()

        policy, critic = self.optimiser.param_groups
        policy["lr"] = settings.learning_rate * left
        critic["lr"] = settings.critic_learning_rate * left
        self.optimiser.zero_grad()
        torch.autograd.backward(loss)
        for group in (policy, critic):
            torch.nn.utils.clip_grad_norm_(group["params"], _LARGEST_GRADIENT)
        self.optimiser.step()

        progress.steps += settings.n_envs
        rate = min(settings.n_envs / (settings.average_over * progress.steps), 1.0)
        with torch.no_grad():
            for old, new in zip(self.magnet.parameters(), policy["params"], strict=True):
                old.lerp_(new, rate)
            kl = ((ratio - 1 - change) * weights).sum()
            return torch.stack([policy_loss, value_loss, entropy, kl, magnet_kl])

    def _logits(self, network: torch.nn.Module, states: Tensor, penalties: Tensor) -> Tensor:
        """By action and table."""
        logits: Tensor = penalties + network(states[:, : self.rollout.size]).T
        return logits

    def layers(self) -> Layers:
        return as_arrays(self.magnet)

    def parts(self) -> dict[str, Any]:
        """What a checkpoint holds."""
        return {name: getattr(self, name) for name in ("policy", "magnet", "critic", "optimiser")}

    def close(self) -> None:
        self.tables.close()
