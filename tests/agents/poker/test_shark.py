import numpy as np
import pytest
import yaml

import agents
import tournaments
from envs.poker import CALL, FOLD, situation


def test_it_tops_the_bundled_field(request):
    config = yaml.safe_load((request.config.rootpath / "configs/poker6.yaml").read_text())
    result = tournaments.run(config, agents=[*config["agents"], "shark"], hands=42_000, workers=1)
    assert {pair.better for pair in result.pairs[:6]} == {"shark"}


def usual_move(**spot):
    shark = agents.make("shark")
    return np.median([np.sign(shark.act(situation(seed=seed, **spot))) for seed in range(15)])


@pytest.mark.parametrize(
    ("spot", "move"),
    [
        ({"hole": "Kh7h"}, FOLD),
        ({"hole": "Kh7h", "actions": "fold, fold, fold"}, 1),
        ({"hole": "AhAs", "actions": "raise 3bb"}, 1),
        ({"hole": "KhTs", "actions": "raise 3bb, raise 10bb, raise 30bb"}, FOLD),
    ],
)
def test_it_plays_by_position_and_by_the_raises_before_it(spot, move):
    assert usual_move(**spot) == move


def test_a_hand_that_calls_one_bet_gives_up_after_a_war():
    spot = {"seats": 2, "hole": "8h7c", "board": "Ks 8d 2c Qh 3s"}
    quiet = "call, check, check, check, check, check, raise 200"
    war = "raise 3bb, raise 9bb, call, raise 10bb, call, raise 20bb, call, all-in"
    assert (usual_move(actions=quiet, **spot), usual_move(actions=war, **spot)) == (CALL, FOLD)
