"""All that the champion's training needs to go on."""

from pathlib import Path

from agents.poker.champion.files import FORMAT, HALVES
from envs.inputs.errors import InputError
from envs.native.compiler import Array
from tournaments.training.champion.learner import ChampionLearner


def checkpoint_bytes(learner: ChampionLearner) -> bytes:
    label = {"seed": learner.seed, "steps": learner.steps}
    return FORMAT.write(label, _state(learner), packed=False)


def resume(learner: ChampionLearner, path: Path) -> None:
    state = _state(learner)
    label, stored = FORMAT.read(path, state)
    if label.get("seed") != learner.seed:
        raise InputError(
            f"{path} was trained with seed {label.get('seed')}, and not {learner.seed}"
        )
    for own, saved in zip(state.values(), stored, strict=True):
        if (own.shape, own.dtype) != (saved.shape, saved.dtype) or type(
            label.get("steps")
        ) is not int:
            raise FORMAT.damaged(path)
        own[:] = saved
    learner.steps = label["steps"]
    learner.round_weights()


def _state(learner: ChampionLearner) -> dict[str, Array]:
    """Arrays that share their memory with the learner's tensors."""
    return {
        f"{half}_{name}": tensor.numpy()
        for half in HALVES
        for name, tensor in {
            "weights": learner.weights[half],
            "averages": learner.averages[half],
            **learner.optimisers[half].state,
        }.items()
    }
