"""A lower bound on exploitability at any table: train a reply to the agent, and measure it."""

import contextlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from envs.core.encoding import encoding_type
from envs.core.game import Game
from envs.inputs.errors import InputError, import_extra, under
from envs.players.generators import seeded_run
from envs.players.protocol import Player
from tournaments.analyses.exploitability import Exploitability, Play, Response, from_responses
from tournaments.stats.intervals import MIN_SAMPLES
from tournaments.train.folder import TrainingFolder
from tournaments.train.mmd import MmdLearner
from tournaments.train.networks import Layers, as_agent, on_one_thread
from tournaments.train.plan import Plan, check_plan
from tournaments.train.progress import Progress
from tournaments.train.trainer import Trainer

_DEFAULT_STEPS = {"poker": 12_000_000, "kuhn": 2_000_000, "leduc": 2_000_000}
_OTHERWISE_STEPS = 6_000_000
_SIZES = (0.2, 0.4, 0.7, 1.3, 2.5, 5.0)
"""They lie between and beyond the usual sizes, which an agent is least likely to have met."""
_SETTINGS = {
    "magnet": 0,
    "barrier": 0,
    "learn_from": 1,
    "ent_coef": 0.03,
    "final_ent_coef": 0,
    "n_envs": 1024,
    "n_steps": 16,
}


def measure_learned(
    game: Game,
    agent: Player,
    hands: int,
    play: Play,
    *,
    seed: int,
    steps: int | None = None,
    out: Path | None = None,
    report: Callable[[int, int], None] = lambda done, total: None,
) -> Exploitability:
    """What the reply wins beyond what the agent itself does, in one seat among its copies."""
    if hands < (fewest := MIN_SAMPLES * game.seats):
        raise InputError(f"an interval at {game.seats} seats needs at least {fewest}", ("hands",))
    steps = steps or _DEFAULT_STEPS.get(game.name, _OTHERWISE_STEPS)
    reply = train_reply(game, agent, seed, steps, out, report)
    config = {"game": game.name, "rules": dict(game.rules), "format": "gauntlet"}
    field = {"challengers": [reply, agent], "agents": [agent] * (game.seats - 1)}
    pair = play(config | field | {"episodes": 2 * hands}, "learned reply").pair(0, 1)
    if pair.low is None or pair.high is None:
        raise InputError(f"{hands:,} {game.episode_word}s are too few for an interval")
    response = Response(
        steps=steps, hands=hands, score=pair.difference, low=pair.low, high=pair.high
    )
    return from_responses(game, agent, "learned", [response], seed)


def train_reply(
    game: Game,
    agent: Player,
    seed: int,
    steps: int,
    out: Path | None,
    report: Callable[[int, int], None],
) -> Player:
    """A greedy policy for one seat, against the frozen agent in all the others.

    With `out`, it is kept there as `train` would keep it.
    """
    config: dict[str, Any] = {
        "game": game.name,
        "rules": dict(game.rules),
        "algorithm": "mmd",
        "mmd": _SETTINGS,
    }
    config |= {"steps": steps, "evaluate": {"against": []}}
    if "raise_sizes" in encoding_type(game).options_type.key_names():
        config["raise_sizes"] = _SIZES
    plan = replace(check_plan(config, Path()), opponents=[agent], seed=seed)
    # The caller may be evaluating with gradients off.
    with torch.inference_mode(False), torch.enable_grad(), on_one_thread(), seeded_run(seed):
        layers = _train_in(out, plan, report) if out else _train(plan, report)
    return as_agent(layers, plan.encoding, "learned reply", greedy=True)


def _train(plan: Plan, report: Callable[[int, int], None]) -> Layers:
    with contextlib.closing(MmdLearner(plan, progress := Progress({}), "cpu")) as learner:
        learner.start()
        while progress.steps < plan.config.steps:
            learner.learn()
            report(progress.steps, plan.config.steps)
    return learner.layers()


def _train_in(out: Path, plan: Plan, report: Callable[[int, int], None]) -> Layers:
    for module in ("onnx", "matplotlib"):
        import_extra(module, "rl")
    (agent,), folder = plan.opponents, TrainingFolder(out)
    with under("out"), folder.lock():
        if folder.checkpoint.exists() or folder.policy.exists():
            raise InputError(f"{out} already holds a policy. Choose another folder")
        trainer = Trainer(replace(plan, ladder={str(agent.name): agent}), folder, resume=False)
        trainer.train(lambda: report(trainer.progress.steps, plan.config.steps))
    return trainer.layers()
