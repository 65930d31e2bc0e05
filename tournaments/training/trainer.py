"""Masked PPO on the batched environment, a rollout at a time."""

from collections.abc import Callable
from typing import Any

from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecEnvWrapper
from torch.nn import Linear, ReLU

import agents
import envs
from agents.learned.policy_file import export
from envs.adapters.vector import BatchedEnv
from tournaments.store.files import write_bytes
from tournaments.training.folder import TrainingFolder
from tournaments.training.plan import Plan

_TYPICAL_SHARE_OF_SWING = 0.25


class _Scorekeeper(VecEnvWrapper):
    """Adds up the rewards for the learning curve, and scales them for the value network."""

    def __init__(self, venv: Any, scale: float) -> None:
        super().__init__(venv)
        self.scale, self.total, self.episodes = scale, 0.0, 0

    def reset(self) -> Any:
        return self.venv.reset()

    def step_wait(self) -> Any:
        observations, rewards, done, infos = self.venv.step_wait()
        self.total += float(rewards.sum())
        self.episodes += int(done.sum())
        return observations, rewards * self.scale, done, infos


class Trainer:
    def __init__(self, plan: Plan, folder: TrainingFolder, *, resume: bool) -> None:
        self.plan, self.folder = plan, folder
        self.progress, state = folder.open(plan.identity(), resume=resume)
        config, encoding = plan.config, plan.encoding
        settings = {**encoding.game.rules, **encoding.options}
        self._tables = BatchedEnv(config.game, config.ppo.n_envs, **settings)
        typical = encoding.game.swing * encoding.reward_per_payoff * _TYPICAL_SHARE_OF_SWING
        self._env = _Scorekeeper(envs.to_sb3(self._tables), 1 / max(typical, 1))
        self._model = MaskablePPO(
            "MlpPolicy",
            self._env,
            policy_kwargs={"net_arch": config.ppo.network, "activation_fn": ReLU},
            # A resumed run must not meet its earlier deals again.
            seed=(plan.seed * config.ppo.n_envs + self.progress.steps) % 2**32,
            device="cpu",
            **config.ppo.model_dump(exclude={"network", "n_envs"}),
        )
        self._model.set_logger(Logger(None, []))
        self._model.lr_schedule = self._learning_rate
        if state:
            self._model.policy.load_state_dict(state["network"])
            self._model.policy.optimizer.load_state_dict(state["optimiser"])
        if config.self_play and not self.progress.snapshots:
            self._take_snapshot()
        self._seat_opponents()

    def train(self, report: Callable[[], None]) -> None:
        """Train to the config's `steps`, and save a checkpoint and a policy, even after Ctrl-C."""
        config, progress = self.plan.config, self.progress
        saved, has_failed = progress.steps, False
        try:
            while progress.steps < config.steps:
                self._learn_from_a_rollout()
                play = config.self_play
                if play and progress.steps - progress.snapshot_steps >= play.every:
                    self._take_snapshot()
                    self._seat_opponents()
                if progress.steps - saved >= config.checkpoint_every:
                    saved = progress.steps
                    self._save()
                report()
        except Exception:
            has_failed = True
            raise
        finally:
            self._env.close()
            if progress.steps or not has_failed:  # else an untrained policy would block the folder
                self._save()

    def _learning_rate(self, _: float) -> float:
        """Falls in a straight line over the whole run, however often that is resumed."""
        config = self.plan.config
        return config.ppo.learning_rate * max(1 - self.progress.steps / config.steps, 0.0)

    def _learn_from_a_rollout(self) -> None:
        env, encoding, ppo = self._env, self.plan.encoding, self.plan.config.ppo
        env.total, env.episodes = 0.0, 0
        self._model.learn(1, reset_num_timesteps=False)
        self.progress.steps += ppo.n_envs * ppo.n_steps
        if env.episodes:
            mean_payoff = env.total / env.episodes / encoding.reward_per_payoff
            score = mean_payoff * encoding.game.score_per_payoff
            self.progress.curve.append((self.progress.steps, env.episodes, score))

    def _export(self) -> bytes:
        """The policy as ONNX. It samples after self-play, and else plays its likeliest action."""
        policy: Any = self._model.policy
        linear = [part for part in policy.mlp_extractor.policy_net if isinstance(part, Linear)]
        layers = [
            (layer.weight.detach().numpy(), layer.bias.detach().numpy())
            for layer in [*linear, policy.action_net]
        ]
        return export(layers, self.plan.encoding, greedy=self.plan.config.self_play is None)

    def _take_snapshot(self) -> None:
        name = f"snapshots/{self.progress.steps:012}.onnx"
        (self.folder.path / name).parent.mkdir(exist_ok=True)
        write_bytes(self.folder.path / name, self._export())
        self.progress.snapshots.append(name)
        self.progress.snapshot_steps = self.progress.steps

    def _seat_opponents(self) -> None:
        play = self.plan.config.self_play
        recent = self.progress.snapshots[-play.snapshots :] if play else []
        selves = [agents.make({"type": "model", "path": name}, self.folder.path) for name in recent]
        self._tables.set_opponent_pool([*self.plan.opponents, *selves])

    def _save(self) -> None:
        policy, game = self._model.policy, self.plan.encoding.game
        state = {"network": policy.state_dict(), "optimiser": policy.optimizer.state_dict()}
        self.folder.save(self.progress, state, self._export())
        title = f"Score against the training opponents, {game.name} at {game.seats} seats"
        self.folder.draw_curve(self.progress, title, game.unit)
