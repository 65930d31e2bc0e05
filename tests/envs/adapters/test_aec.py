import copy
import warnings

import numpy as np
import pytest
from pettingzoo.test import api_test, seed_test

import envs
from envs.registry import GAMES


@pytest.mark.parametrize(
    ("game", "rules"),
    [
        *((game, {}) for game in GAMES),
        ("poker", {"seats": 2, "stack": 50}),
        ("poker", {"seats": 3, "ante": 100, "stack": 100}),
        ("poker", {"raise_sizes": [0.3, 2], "features": True}),
        ("dreidel", {"seats": 4, "bank": 2}),
        ("dreidel", {"max_spins": 9}),
    ],
)
def test_pettingzoos_own_tests_pass_without_a_warning(game, rules):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        api_test(envs.multiagent(game, **rules), num_cycles=150)
        seed_test(lambda: envs.multiagent(game, **rules), num_cycles=30)


def returns(env, choose):
    totals = {}
    for agent in env.agent_iter():
        _, reward, terminated, truncated, info = env.last()
        totals[agent] = totals.get(agent, 0) + reward
        env.step(None if terminated or truncated else choose(info["action_mask"]))
    return [totals[agent] for agent in env.possible_agents]


def test_everyone_is_paid():
    env = envs.multiagent("poker", seats=3, mask_in_observation=True)
    env.reset(seed=0, options={"hole": "AhKh", "board": "Qh Jh Th"})
    assert (env.agent_selection, env.view.hole) == ("player_2", ("Ah", "Kh"))
    assert env.observe("player_2")["action_mask"].tolist() == [1] * 5
    assert returns(copy.deepcopy(env), lambda mask: 1) == [-0.5, 0.5, 0]
    assert returns(env, lambda mask: np.flatnonzero(mask)[-1] // 4 * 4) == [-100, -100, 200]


def test_blinds_that_put_everyone_all_in_still_pay():
    env = envs.multiagent("poker", seats=2, stack=50)
    env.reset(seed=0, options={"hole": "AhKh", "board": "Qh Jh Th"})
    assert returns(env, lambda mask: 0) == [0.5, -0.5]


def test_one_player_wins_each_game_of_dreidel():
    env = envs.multiagent("dreidel", seats=4, bank=3)
    for seed in range(20):
        env.reset(seed=seed)
        assert sorted(returns(env, lambda mask: 2)) == [0, 0, 0, 1]
