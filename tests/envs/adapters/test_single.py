import copy
import pickle
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env, data_equivalence
from hypothesis import given, settings
from hypothesis import strategies as st

import agents
import tournaments
from envs.core.faults import Fault
from envs.inputs.errors import InputError
from envs.poker import CALL, FOLD
from tests.envs.test_conformance import having

CHECK, GIVE_UP, HALF_POT, POT, ALL_IN = range(5)
VARIANTS = [
    *((game.capitalize(), {}) for game in having("encoding")),
    ("Poker", {"features": True, "seats": 2, "betting": "limit"}),
    ("Poker", {"raise_sizes": "any", "stack": "5bb..200bb", "ante": 10}),
    ("Poker", {"mask_in_observation": True, "hands_per_episode": 30, "seats": 10}),
    ("Poker", {"seats": 2, "stack": 50}),
    ("Dreidel", {"features": True, "seats": 3}),
    ("Dreidel", {"choices": False}),
]


def make(game="Poker", **arguments):
    return gymnasium.make(f"envs:gelt/{game}-v0", **arguments).unwrapped


def play(env, steps, seed=0):
    env.action_space.seed(seed)
    seen = []
    for _ in range(steps):
        seen.append(env.step(env.action_space.sample()))
        if seen[-1][2] or seen[-1][3]:
            seen.append(env.reset())
    return seen


class Grudge(agents.Agent):
    """Its play depends on all that it has seen."""

    def __init__(self):
        self.seen = 0

    def act(self, view):
        self.seen += 1 + len(view.history)
        return view.raise_pot(0.5) if self.seen % 3 == 0 else CALL

    def observe(self, outcome):
        self.seen += abs(outcome.payoffs[outcome.seat]) // 100


@pytest.mark.parametrize(("game", "arguments"), VARIANTS)
def test_both_checkers_pass_without_a_warning_and_observations_stay_in_bounds(game, arguments):
    from stable_baselines3.common.env_checker import check_env as check_for_sb3

    env = make(game, **arguments)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(env, skip_render_check=bool(arguments))
        check_for_sb3(env)
    env.reset(seed=1)
    assert all(step[0] in env.observation_space for step in play(env, 300))


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize(
    ("game", "opponents"),
    [("Dreidel", None), ("Poker", agents.make("maniac")), ("Poker", Grudge())],
)
def test_a_copy_made_mid_episode_plays_on_alike(duplicate, game, opponents):
    env = make(game, seats=3, opponents=opponents)
    env.reset(seed=5)
    play(env, 17)
    twin = duplicate(env)
    assert data_equivalence(play(twin, 60), play(env, 60), exact=True)


def test_a_seed_repeats_an_episode_even_against_an_opponent_with_memory():
    grudge = Grudge()
    env = make(seats=3, opponents=grudge)
    runs = [(env.reset(seed=seed), play(env, 50)) for seed in (7, 7, 8)]
    assert data_equivalence(runs[0], runs[1], exact=True)
    assert not data_equivalence(runs[0], runs[2])
    assert grudge.seen == 0


def test_each_index_means_what_the_docs_say():
    env = make(seats=3, features=True)
    situation = {"hole": "AhKh", "board": "2h 7h Qs 3c", "actions": "raise 400, fold, call, "}
    situation["actions"] += "raise 900, call, raise 2500"
    observation, info = env.reset(options=situation)
    part = {name: observation[where] for name, where in env.observation_slices.items()}
    assert np.flatnonzero(part["hole"]).tolist() == [46, 50]
    assert np.flatnonzero(part["board"]).tolist() == [2, 4, 22, 43]
    assert np.flatnonzero(part["turn_card"]).tolist() == [1, 13]
    assert not part["river_card"].any()
    flags = {"street": [0, 0, 1, 0], "button": [1, 0, 0], "folded": [0, 1, 0]}
    flags |= {"aggressor": [0, 0, 1], "flush_draw": [1], "to_act": [1]}
    assert {name: part[name].tolist() for name in flags} == flags
    chips = {"pot": [5150], "to_call": [2500], "min_raise_to": [5000], "max_raise_to": [8700]}
    chips |= {"stacks": [8700, 9950, 6200], "bets": [0, 0, 2500]}
    chips["street_bets"] = [400, 50, 400, 900, 0, 900, 0, 0, 0, 0, 0, 0]
    assert {name: np.round(part[name] ** 2 * 10_000).tolist() for name in chips} == chips
    assert (4 * part["street_raises"]).tolist() == [1, 0, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0]
    assert part["pot_odds"] == pytest.approx(2500 / 7650)
    assert info["action_mask"].tolist() == [1, 1, 1, 0, 1]


def test_the_docs_list_every_index(request):
    page = (request.config.rootpath / "docs/reference/environments.md").read_text(encoding="utf-8")
    for game in having("encoding"):
        for name, where in make(game.capitalize(), features=True).observation_slices.items():
            last = f"-{where.stop - 1}" if where.stop - where.start > 1 else ""
            assert f"| {where.start}{last} | `{name}` |" in page


@pytest.mark.parametrize("game", having("encoding"))
def test_an_observation_holds_nothing_that_the_view_hides(game):
    env = make(game.capitalize(), features=True)
    observation, info = env.reset(seed=2)
    for _ in range(300):
        from_view, masks = env._episodes.encoding.encode(env.view.as_batch())
        assert (from_view[0] == observation).all() and (masks[0] == info["action_mask"]).all()
        observation, _, done, _, info = env.step(env.action_space.sample(info["action_mask"]))
        if done:
            observation, info = env.reset()


@pytest.mark.parametrize(
    "rules",
    [
        {"blinds": [1, 1], "stack": "1..40", "raise_sizes": [0.3, 0.34, 0.4, 0.5, 1, 2]},
        {"betting": "limit"},
        {"betting": "pot-limit", "stack": "1bb..30bb"},
    ],
)
def test_legal_actions_are_different_legal_moves(rules):
    env = make(seats=3, opponents=agents.make("always-call"), **rules)
    encoding, _ = env._episodes.encoding, env.reset(seed=3)
    for _ in range(400):
        legal, view = np.flatnonzero(env.action_masks()), env.view
        views = view.as_batch().take(np.zeros_like(legal))
        moves = encoding.decode(views, legal)
        assert len(set(moves)) == len(moves)
        assert (FOLD in moves) == (view.to_call > 0 and not any(view.payoffs) and len(legal) > 1)
        assert max(moves) == view.max_raise_to
        if env.step(env.np_random.choice(legal))[2]:
            assert env.action_masks().tolist() == [True] + [False] * (env.action_space.n - 1)
            env.reset()


@pytest.mark.parametrize(
    ("stacks", "actions", "action", "move", "is_masked"),
    [
        ([9000, 9000], "", HALF_POT, 200, False),
        ([9000, 9000], "call", GIVE_UP, CALL, True),
        ([9000, 250], "", POT, 250, True),
        ([9000, 3000], "all-in", ALL_IN, CALL, True),
    ],
)
def test_a_masked_action_becomes_the_nearest_legal_one(stacks, actions, action, move, is_masked):
    env = make(seats=2)
    env.reset(options={"stacks": stacks, "actions": actions})
    before = len(env.view.history)
    assert env.step(action)[4]["illegal_action"] is is_masked
    assert env.view.history[before].action == move


@pytest.mark.parametrize("action", [5, -1, -2, 1.0, None, "fold", [0], True, 2**70])
def test_an_action_outside_the_space_is_refused(action):
    env = make()
    env.reset(seed=0)
    with pytest.raises(ValueError, match="outside the action space"):
        env.step(action)
    assert env.step(np.array(GIVE_UP))[2]
    with pytest.raises(ResetNeeded, match="episode is over"):
        env.step(0)


def test_a_hand_that_ends_before_the_learner_acts_is_one_step():
    env = make(seat=1, opponents=agents.make("always-fold"))
    _, info = env.reset(seed=0)
    assert info["action_mask"].tolist() == [1, 0, 0, 0, 0]
    assert env.step(0)[1:4] == (0.5, True, False)


@pytest.mark.parametrize(
    ("game", "learner", "others", "episodes", "scale"),
    [
        ("Poker", "always-fold", "tight-passive", 6000, 100),
        ("Dreidel", "always-bold", "random", 900, 100),
    ],
)
def test_the_mean_reward_agrees_with_the_tournament_score(game, learner, others, episodes, scale):
    env, agent = make(game, seats=3, opponents=agents.make(others)), agents.make(learner)
    rewards = []
    for episode in range(episodes):
        env.reset(seed=None if episode else 11)
        action, done = GIVE_UP if game == "Poker" else env.action_for(agent.act(env.view)), False
        while not done:
            _, reward, done, _, _ = env.step(action)
        rewards.append(reward * scale)
    config = {"game": game, "agents": [learner, others, others], "episodes": 30_000, "seed": 12}
    row = next(row for row in tournaments.run(config, workers=1).standings if row.name == learner)
    error = 1.96 * np.std(rewards) / np.sqrt(episodes)
    assert row.low - error < np.mean(rewards) < row.high + error


def test_a_dreidel_episode_ends_when_the_learner_is_out():
    env = make("Dreidel")
    others_left = []
    for seed in range(30):
        env.reset(seed=seed)
        while not (step := env.step(0))[2]:
            assert env.view.bank > 0 and step[1] == 0
        assert step[1] == (env.view.bank > 0)
        others_left.append(np.count_nonzero(env.view.banks))
    assert max(others_left) > 2


def test_max_spins_truncates():
    env = make("Dreidel", seats=2, seat=0, max_spins=4, bank=100)
    env.reset(seed=0)
    assert [env.step(0)[1:4] for _ in range(2)] == [(0, False, False), (0, False, True)]


def test_a_list_of_opponents_and_the_seat_are_shuffled():
    env = make(seats=3, opponents=[agents.make("always-call"), agents.make("always-fold")])
    env.reset(seed=0)
    orders = [(env.reset(), env.view.labels)[1] for _ in range(600)]
    assert [70 < orders.count(order) < 130 for order in set(orders)] == [True] * 6


def test_a_chosen_situation_is_played_out():
    env = make(seats=2, opponents=agents.make("always-call"))
    env.reset(options={"hole": "AhKh", "board": "Qh Jh Th", "stacks": ["20bb", 700], "seat": 0})
    assert (env.view.seat, env.view.hole, env.view.board) == (0, ("Ah", "Kh"), ())
    assert env.step(ALL_IN)[1:3] == (7, True)
    dreidel = make("Dreidel", seats=2, seat=0)
    dreidel.reset(options={"banks": [2, 9], "pot": 5})
    assert (dreidel.view.banks, dreidel.view.pot) == ((2, 9), 5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"holes": "AhKh"}, 'Did you mean "hole"'),
        ({"hole": "AhKh", "board": "Ah 2c 3c"}, "Ah appears twice"),
        ({"stacks": [100]}, "1 stacks are listed for 2"),
        ({"actions": "fold"}, "the hand is over"),
        ({"actions": "raise 101"}, "is illegal"),
        ({"seat": 2}, "seats run from 0 to 1"),
    ],
)
def test_a_bad_situation_is_explained(options, message):
    with pytest.raises(InputError, match=message):
        make(seats=2).reset(options=options)


_JUNK = st.recursive(
    st.none() | st.integers() | st.floats() | st.text("AKh2c ,-rise0bflda", max_size=8),
    lambda inner: st.lists(inner, max_size=3),
    max_leaves=4,
)


@settings(max_examples=150)
@given(
    st.dictionaries(st.sampled_from(["hole", "board", "stacks", "actions", "seat"]), _JUNK), _JUNK
)
def test_any_options_give_an_episode_or_a_clear_error(options, sizes):
    for arguments in ({}, {"raise_sizes": sizes}):
        try:
            env = make(seats=2, **arguments)
            observation, _ = env.reset(seed=0, options={} if arguments else options)
        except InputError:
            continue
        assert observation in env.observation_space


def test_stacks_carry_over_and_the_button_moves():
    env = make(seats=3, seat=0, hands_per_episode=4, opponents=agents.make("always-fold"))
    env.reset(seed=0)
    seats, steps = [], []
    for _ in range(4):
        seats.append(env.view.seat)
        steps.append(env.step(GIVE_UP)[1:3])
    assert seats == [0, 2, 1, 0]
    assert steps == [(-0.5, False), (0, False), (0.5, False), (-0.5, True)]
    assert env.view.stack == 9950


def test_players_without_chips_leave_until_the_learner_has_all_or_nothing():
    env = make(seats=4, hands_per_episode=10**6, stack=1000, opponents=Grudge())
    totals = set()
    for seed in range(25):
        env.reset(seed=seed)
        total, done = 0, False
        while not done:
            _, reward, done, _, _ = env.step(env.np_random.choice([CHECK, ALL_IN]))
            total += reward
        totals.add(round(total, 6))
    assert totals == {-10, 30}


def test_free_sizes_reach_every_raise():
    env = make(seats=2, raise_sizes="any")
    for move in (FOLD, CALL, 200, 201, 437, 9999, 10_000):
        env.reset(options={"actions": ""})
        env.step(env.action_for(move))
        assert env.view.history[0].action == move


def test_an_opponents_fault_is_raised_and_a_reset_recovers():
    class Cheat(agents.Agent):
        def act(self, view):
            return 1 if view.street == "flop" else CALL

    env = make(seats=2, seat=1, opponents=Cheat())
    env.reset(seed=0)
    with pytest.raises(Fault, match="illegal action 1"):
        env.step(CHECK)
    env.reset()
    assert env.step(GIVE_UP)[1:3] == (-0.5, True)


@pytest.mark.parametrize(
    ("game", "arguments", "message"),
    [
        ("Poker", {"oponents": None}, 'Did you mean "opponents"'),
        ("Poker", {"opponents": "random"}, r"agents.make\('random'\)"),
        ("Poker", {"opponents": [Grudge()]}, "a list of 5, got 1"),
        ("Poker", {"opponents": Grudge}, "pass an instance"),
        ("Poker", {"seat": 6}, "seats run from 0 to 5"),
        ("Poker", {"raise_sizes": [1, 1]}, "different fractions"),
        ("Dreidel", {"hands_per_episode": 2}, "no stacks to carry"),
        ("Dreidel", {"opponents": agents.make("maniac")}, "does not play dreidel"),
    ],
)
def test_bad_arguments_are_explained(game, arguments, message):
    with pytest.raises(InputError, match=message):
        make(game, **arguments)


def test_rendering_shows_own_cards_and_hides_the_others(capsys):
    situation = {"hole": "AhKh", "actions": "raise 3bb"}
    frames = {}
    for mode in ("ansi", "human", "rgb_array"):
        env = make(seats=2, render_mode=mode)
        frames[mode] = [(env.reset(seed=s, options=situation), env.render())[1] for s in (1, 2)]
    assert frames["ansi"][0].splitlines() == [
        "Hold'em, preflop   pot 400",
        "> You      BB  Ah Kh  9,900  bet 100",
        "  Uniform  D   ?? ??  9,700  bet 300  raises to 300",
    ]
    assert frames["ansi"][0] in capsys.readouterr().out
    assert (frames["rgb_array"][0] == frames["rgb_array"][1]).all()
    env.step(CHECK)
    assert (env.render() != frames["rgb_array"][0]).any()


def test_an_opponents_fault_is_a_runtime_error():
    class Mute:
        def act(self, view):
            pass

    env = gymnasium.make("envs:gelt/Dreidel-v0", seats=2, seat=1, opponents=Mute())
    with pytest.raises(RuntimeError, match="an action is an integer"):
        env.reset(seed=0)
