import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import vector as wrappers

import agents
import envs
from envs.inputs.errors import InputError

POKER, DREIDEL = "envs:gelt/Poker-v0", "envs:gelt/Dreidel-v0"


class Historian(agents.Agent):
    def act(self, view):
        return view.raise_pot(1) if len(view.history) % 4 == 1 and view.random() < 0.7 else 0


def pair(name, mode, kind="sync", count=5, **arguments):
    """The native env, and Gymnasium's own made of single ones."""
    how = {"vectorization_mode": kind, "vector_kwargs": {"autoreset_mode": mode}}
    if kind == "async":
        how["vector_kwargs"]["context"] = "spawn"
    native = gymnasium.make_vec(name, count, autoreset_mode=mode, **arguments)
    return native, gymnasium.make_vec(name, count, **how, **arguments)


def require_same(native, theirs, steps):
    seen = [[env.reset(seed=4)] for env in (native, theirs)]
    native.action_space.seed(0)
    for _ in range(steps):
        actions = native.action_space.sample()
        for env, outcomes in zip((native, theirs), seen, strict=True):
            outcomes.append(env.step(actions))
    # Compared only now, so that an array which a later step overwrote would show.
    assert data_equivalence(*seen, exact=True)


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        (POKER, {}),
        (POKER, {"seats": 3, "opponents": [Historian(), agents.make("maniac")]}),
        (POKER, {"mask_in_observation": True, "hands_per_episode": 3, "raise_sizes": "any"}),
        (DREIDEL, {"seats": 3, "bank": 4, "max_spins": 12}),
    ],
)
def test_it_plays_what_gymnasiums_own_vector_env_plays(name, arguments, mode):
    require_same(*pair(name, mode, **arguments), steps=100)


def test_single_envs_run_in_other_processes():
    native, theirs = pair(
        POKER, AutoresetMode.NEXT_STEP, "async", 1, opponents=agents.make("maniac")
    )
    require_same(native, theirs, steps=20)
    theirs.close()


def test_without_autoreset_the_caller_restarts_finished_tables():
    native, theirs = pair(POKER, AutoresetMode.DISABLED)
    for env in (native, theirs):
        env.reset(seed=0)
        done = env.step([1, 0, 1, 0, 0])[2]
    assert 0 < done.sum() < 5
    with pytest.raises(ResetNeeded):
        native.step([0] * 5)
    restarted = [env.reset(options={"reset_mask": done}) for env in (native, theirs)]
    assert data_equivalence(*restarted, exact=True)


def test_every_table_starts_from_a_chosen_situation():
    native, theirs = pair(POKER, AutoresetMode.NEXT_STEP, seats=3, opponents=Historian())
    options = {"hole": "AsAd", "actions": "raise 3bb, call"}
    assert data_equivalence(*[env.reset(seed=1, options=options) for env in (native, theirs)])
    assert data_equivalence(*[env.step([0] * 5) for env in (native, theirs)])


def test_standard_wrappers_and_copies_work():
    env = gymnasium.make_vec(DREIDEL, 8, seats=2, bank=3, render_mode="ansi")
    wrapped = wrappers.RecordEpisodeStatistics(wrappers.NormalizeObservation(env))
    wrapped.reset(seed=0)
    for _ in range(40):
        wrapped.step(np.zeros(8, int))
    assert set(wrapped.return_queue) == {0, 1}
    assert [frame[:7] for frame in env.render()] == ["Dreidel"] * 8
    twins = [copy.deepcopy(env), pickle.loads(pickle.dumps(env)), env]
    steps = [[twin.step([2] * 8) for _ in range(9)] for twin in twins]
    assert data_equivalence(steps[0], steps[2]) and data_equivalence(steps[1], steps[2])


def test_a_new_pool_takes_over():
    pool = [agents.make("always-call")] * 7
    env = gymnasium.make_vec(POKER, 50, seats=2, seat=1, opponent_pool=pool)
    env.reset(seed=0)
    env.set_opponent_pool([agents.make("always-fold")])
    assert env.step([3] * 50)[1].tolist() == [1] * 50


@pytest.mark.parametrize("actions", [[0], [0, 5], [-1, 0], [0.0, 1.0], None, [[0], [0, 1]]])
def test_actions_outside_the_space_are_refused(actions):
    env = gymnasium.make_vec(POKER, 2)
    env.reset()
    with pytest.raises(InputError, match="outside the action space"):
        env.step(actions)


@pytest.mark.parametrize("arguments", [{"seats": 2}, {"mask_in_observation": True}])
def test_the_sb3_adapter_plays_what_sb3s_own_vec_env_plays(arguments):
    from stable_baselines3.common.vec_env import DummyVecEnv

    ours = envs.to_sb3(gymnasium.make_vec(POKER, 4, **arguments))
    theirs = DummyVecEnv([lambda: gymnasium.make(POKER, **arguments)] * 4)
    seen = []
    for env in (ours, theirs):
        env.seed(3)
        outcomes = [env.reset()]
        for actions in np.random.default_rng(0).integers(5, size=(40, 4)):
            outcomes += [env.step(actions), np.stack(env.env_method("action_masks"))]
        seen.append(outcomes)
    np.testing.assert_equal(*seen)


def test_masks_reach_maskable_ppo_through_subprocesses_and_its_evaluation():
    from sb3_contrib import MaskablePPO
    from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
    from stable_baselines3.common.callbacks import BaseCallback
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.vec_env import SubprocVecEnv, VecMonitor

    illegal = []

    class Witness(BaseCallback):
        def _on_step(self):
            illegal.extend(info["illegal_action"] for info in self.locals["infos"])
            return True

    class Judge(MaskableEvalCallback):
        def _log_success_callback(self, local, _):
            illegal.append(local["info"]["illegal_action"])

    env = make_vec_env(POKER, 1, seed=0, vec_env_cls=SubprocVecEnv)
    judge = Judge(
        VecMonitor(envs.to_sb3(gymnasium.make_vec(POKER, 4))),
        eval_freq=64,
        n_eval_episodes=40,
        deterministic=False,
        verbose=0,
    )
    with pytest.warns(UserWarning, match="not of the same type"):
        MaskablePPO("MlpPolicy", env, n_steps=64, n_epochs=1).learn(64, [Witness(), judge])
    env.close()
    assert len(illegal) >= 104 and not any(illegal)


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.parametrize("name", [POKER, DREIDEL])
def test_a_time_limit_truncates_as_gymnasiums_wrapper_does(name, mode):
    require_same(*pair(name, mode, max_episode_steps=2), steps=40)


def test_a_list_may_hold_any_seed():
    both = pair(POKER, AutoresetMode.NEXT_STEP, count=2)
    assert data_equivalence(*(env.reset(seed=[2**63 + 1, 1]) for env in both), exact=True)


class Gambler(agents.Agent):
    def __init__(self):
        self.dice = np.random.default_rng()

    def act(self, view):
        return view.raise_pot(self.dice.random())


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
def test_the_reported_seed_replays_an_unseeded_reset(make):
    env = make(POKER, opponents=Gambler(), seat=5)
    assert data_equivalence(env.reset(), env.reset(seed=env.unwrapped.np_random_seed), exact=True)


def test_stable_baselines_gets_what_its_own_vector_env_gives():
    vec_env = pytest.importorskip("stable_baselines3.common.vec_env")
    ours = envs.to_sb3(gymnasium.make_vec(POKER, 3, max_episode_steps=2))
    theirs = vec_env.DummyVecEnv([lambda: gymnasium.make(POKER, max_episode_steps=2)] * 3)
    for env in (ours, theirs):
        env.seed(5), env.reset()
    for actions in np.random.default_rng(0).integers(3, size=(30, 3)):
        assert data_equivalence(ours.step(actions)[3], theirs.step(actions)[3])
        assert data_equivalence(ours.reset_infos, theirs.reset_infos)
