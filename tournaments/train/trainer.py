"""The loop around a learner: its evaluations, logs and checkpoints."""

import contextlib
import itertools
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from agents.hosts.learned.policy_file import export
from envs.core.faults import Fault
from tournaments.config.loading import load
from tournaments.play.dealing import AgentFaultError
from tournaments.play.edits import EditedError, WatchedFiles
from tournaments.play.executors import RunError
from tournaments.present.terminal import say
from tournaments.runner import Run
from tournaments.train.folder import TrainingFolder
from tournaments.train.mmd import MmdLearner
from tournaments.train.networks import Layers, as_agent, find_device
from tournaments.train.plan import Evaluate, Plan
from tournaments.train.progress import TensorBoard, draw_curve, write_log

_CHECKPOINT_EVERY = {"ppo": 500_000, "mmd": 5_000_000}
_EVALUATIONS = 10
_TRAINEE = "policy in training"


class Learner(Protocol):
    def start(self) -> None:
        """Get ready to play, once any checkpoint has been loaded."""

    def learn(self) -> dict[str, float]:
        """Learn from one rollout, add its steps to the progress, and return the figures to log."""

    def layers(self) -> Layers:
        """Of the policy that is to be kept."""

    def parts(self) -> dict[str, Any]:
        """The networks and the optimiser, each with a `state_dict`, by name."""

    def close(self) -> None: ...


class Trainer:
    def __init__(self, plan: Plan, folder: TrainingFolder, *, resume: bool) -> None:
        self.folder, device = folder, find_device(plan.config.device)
        self.progress, state = folder.open(plan.identity(), resume=resume)
        if plan.config.seed is None and self.progress.seed is not None:
            plan = replace(plan, seed=self.progress.seed)
        self.plan, self.progress.seed = plan, plan.seed
        self._watched = {name: WatchedFiles(agent) for name, agent in plan.ladder.items()}
        self._learner: Learner
        if plan.config.algorithm == "mmd":
            self._learner = MmdLearner(plan, self.progress, device)
        else:
            from tournaments.train.ppo import PpoLearner  # Stable-Baselines3 is slow to import

            self._learner = PpoLearner(plan, folder, self.progress, device)
        for name, part in self._learner.parts().items() if state else ():
            if name == "optimiser":  # its settings are those of this config and this device
                state[name]["param_groups"] = part.state_dict()["param_groups"]
            part.load_state_dict(state[name])
        self._learner.start()

    def train(self, report: Callable[[], None]) -> None:
        """Train to the config's `steps`, and save a checkpoint and a policy, even after Ctrl-C."""
        config, progress = self.plan.config, self.progress
        evaluate = config.evaluate or Evaluate.read({})
        # An `every` that was chosen for a longer run would leave this one a single point.
        is_reached = evaluate.every and evaluate.every <= config.steps
        evaluate_every = (is_reached and evaluate.every) or -(-config.steps // _EVALUATIONS)
        save_every = config.checkpoint_every or _CHECKPOINT_EVERY[config.algorithm]
        keep_every = config.keep_every or math.inf
        saved, board = progress.steps, TensorBoard(self.folder.tensorboard, progress.steps)
        with contextlib.closing(board), contextlib.closing(self._learner):
            try:
                while (before := progress.steps) < config.steps:
                    row = {**self._learner.learn(), "steps": progress.steps}
                    numbers: list[Any] = [*row.values(), *itertools.chain(*self._learner.layers())]
                    if not all(np.isfinite(each).all() for each in numbers):
                        saved = progress.steps  # the last checkpoint is the better one
                        raise RunError("the training has diverged. Lower the learning_rate")
                    progress.log.append(row)
                    is_due = progress.steps // evaluate_every > before // evaluate_every
                    if is_due or progress.steps >= config.steps:
                        row |= self._evaluate()
                    board.add(row)
                    is_kept = progress.steps // keep_every > before // keep_every
                    if is_kept or progress.steps - saved >= save_every:
                        saved = self._save(is_kept=is_kept)
                    report()
                self._save()
            except Exception:
                if progress.steps > saved:  # an untrained policy would only block the folder
                    self._save()
                raise
            except KeyboardInterrupt:
                self._save()
                raise

    def layers(self) -> Layers:
        return self._learner.layers()

    def _evaluate(self) -> dict[str, float]:
        plan = self.plan
        row: dict[str, float] = {}
        agent = as_agent(self._learner.layers(), plan.encoding, _TRAINEE, greedy=plan.is_greedy)
        for name, opponent in plan.ladder.items():
            try:
                with self._watched[name].unchanged():
                    result = Run(load(plan.evaluation(agent, opponent))).play(workers=1)
            except (AgentFaultError, EditedError, Fault) as fault:  # it must not cost a long run
                say(f"warning: training goes on without a score against {name}: {fault}")
                continue
            if result.stopped == "interrupted":
                raise KeyboardInterrupt
            standing = vars(next(each for each in result.standings if each.name == _TRAINEE))
            for key in ("score", "low", "high"):  # a short evaluation may have no interval
                row[f"{key}/{name}"] = math.nan if standing[key] is None else standing[key]
        return row

    def _save(self, *, is_kept: bool = False) -> int:
        """Returns the steps that are now safe."""
        plan, folder = self.plan, self.folder
        state = {name: part.state_dict() for name, part in self._learner.parts().items()}
        policy = export(self._learner.layers(), plan.encoding, greedy=plan.is_greedy)
        folder.save(self.progress, state, policy)
        if is_kept:
            folder.keep(self.progress.steps, policy)
        write_log(folder.log, self.progress)
        draw_curve(folder.curve, [self.progress], plan)
        return self.progress.steps
