"""Masked PPO on the batched environment, a rollout at a time."""

from typing import Any

from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecEnvWrapper
from torch.nn import ReLU

import agents
import envs
from agents.hosts.learned.policy_file import export
from envs.adapters.vector import BatchedEnv
from tournaments.store.database import write_bytes
from tournaments.train.folder import TrainingFolder
from tournaments.train.networks import Layers, as_arrays
from tournaments.train.plan import Plan
from tournaments.train.progress import Progress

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


class PpoLearner:
    def __init__(self, plan: Plan, folder: TrainingFolder, progress: Progress, device: str) -> None:
        self.plan, self.folder, self.progress = plan, folder, progress
        config, encoding = plan.config, plan.encoding
        settings = {**encoding.game.rules, **encoding.options}
        self._tables = BatchedEnv(config.game, config.ppo.n_envs, **settings)
        typical = encoding.game.swing * encoding.reward_per_payoff * _TYPICAL_SHARE_OF_SWING
        self._env = _Scorekeeper(
            envs.to_sb3(self._tables), 1 if encoding.payouts else 1 / max(typical, 1)
        )
        self._model = MaskablePPO(
            "MlpPolicy",
            self._env,
            policy_kwargs={"net_arch": config.ppo.network, "activation_fn": ReLU},
            # A resumed run must not meet its earlier deals again.
            seed=(plan.seed * config.ppo.n_envs + self.progress.steps) % 2**32,
            device=device,
            **config.ppo.model_dump(exclude={"network", "n_envs"}),
        )
        self._model.set_logger(Logger(None, []))
        self._model.lr_schedule = self._learning_rate

    def start(self) -> None:
        if self.plan.config.self_play and not self.progress.snapshots:
            self._take_snapshot()
        self._seat_opponents()

    def learn(self) -> dict[str, float]:
        """Play a rollout and learn from it."""
        env, config, progress = self._env, self.plan.config, self.progress
        env.total, env.episodes = 0.0, 0
        self._model.learn(1, reset_num_timesteps=False)
        progress.steps += config.ppo.n_envs * config.ppo.n_steps
        if env.episodes:
            score = env.total / env.episodes * self.plan.score_per_reward
            progress.curve.append((progress.steps, env.episodes, score))
        if config.self_play and progress.steps - progress.snapshot_steps >= config.self_play.every:
            self._take_snapshot()
            self._seat_opponents()
        logged = self._model.logger.name_to_value
        return {
            "policy_loss": float(logged["train/policy_gradient_loss"]),
            "value_loss": float(logged["train/value_loss"]),
            "entropy": -float(logged["train/entropy_loss"]),
            "kl": float(logged["train/approx_kl"]),
        }

    def layers(self) -> Layers:
        policy: Any = self._model.policy
        return as_arrays([*policy.mlp_extractor.policy_net, policy.action_net])

    def parts(self) -> dict[str, Any]:
        return {"network": self._model.policy, "optimiser": self._model.policy.optimizer}

    def close(self) -> None:
        self._env.close()

    def _learning_rate(self, _: float) -> float:
        """Falls in a straight line over the whole run, however often that is resumed."""
        config = self.plan.config
        return config.ppo.learning_rate * max(1 - self.progress.steps / config.steps, 0.0)

    def _take_snapshot(self) -> None:
        name = f"snapshots/{self.progress.steps:012}.onnx"
        (self.folder.path / name).parent.mkdir(exist_ok=True)
        write_bytes(
            self.folder.path / name, export(self.layers(), self.plan.encoding, greedy=False)
        )
        self.progress.snapshots.append(name)
        self.progress.snapshot_steps = self.progress.steps

    def _seat_opponents(self) -> None:
        play = self.plan.config.self_play
        recent = self.progress.snapshots[-play.snapshots :] if play else []
        selves = [agents.make({"type": "model", "path": name}, self.folder.path) for name in recent]
        self._tables.set_opponent_pool([*self.plan.opponents, *selves])
