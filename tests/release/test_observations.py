"""Each number of an observation keeps its place and its meaning, as trained policies need."""

import json
from pathlib import Path

import gymnasium
import numpy as np
import pytest

RECORDED = json.loads((Path(__file__).parent / "observations.json").read_text("utf-8"))
STEPS = 600


def layout(name, arguments):
    """By part, its first index, its end, and a sum of its numbers over seeded play.

    Each step and index has a weight of its own, so that no two numbers can trade places unseen.
    """
    env = gymnasium.make(f"envs:gelt/{name}-v0", **arguments)
    dice = np.random.RandomState(1)  # unlike a Generator's, its draws are fixed for good
    observation, info = env.reset(seed=1)
    seen = [observation]
    for _ in range(STEPS):
        legal = np.flatnonzero(info["action_mask"])
        action = int(dice.choice(legal)) if dice.rand() < 0.4 else 0
        observation, _, terminated, truncated, info = env.step(action)
        seen.append(observation)
        if terminated or truncated:
            observation, info = env.reset()
            seen.append(observation)
    assert observation.dtype == np.float32
    weighed = np.array(seen) * dice.rand(len(seen), len(observation))
    parts = env.unwrapped.observation_slices
    return {part: [at.start, at.stop, weighed[:, at].sum()] for part, at in parts.items()}


@pytest.mark.parametrize(
    "case", RECORDED, ids=lambda case: f"{case['name']} {json.dumps(case['arguments'])}"
)
def test_observations_keep_their_layout(case):
    expected = {part: pytest.approx(value, abs=1e-3) for part, value in case["parts"].items()}
    assert layout(case["name"], case["arguments"]) == expected
