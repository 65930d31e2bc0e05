"""Episodes and matches of several hands, and whole freezeouts, in all three kinds of env."""

import itertools

import gymnasium
import numpy as np
import pytest
from pettingzoo.test import api_test

import agents
import envs
import tournaments
from envs.poker.cards.deck import CARD_NAMES
from tests.envs.adapters.test_self_play import at_random

LEVELS = [{"blinds": [10, 20], "hands": 2}, {"blinds": [50, 100], "ante": 10}]
FREEZEOUT = {"seats": 4, "stack": 400, "levels": LEVELS, "payouts": [50, 30, 20], "summary": True}
PRIZES = [0.5, 0.3, 0.2, 0]
CALL, ALL_IN = 0, 4


def plain_icm(stacks):
    worth = np.zeros(len(stacks))
    for order in itertools.permutations(range(len(stacks))):
        left = np.array(stacks)[list(order)]
        worth[list(order)] += np.prod(left / left[::-1].cumsum()[::-1]) * np.array(PRIZES)
    return worth


def learner(**settings):
    return gymnasium.make("envs:gelt/Poker-v0", **settings).unwrapped


def test_a_freezeout_shows_what_the_stack_is_worth():
    env, stacks = learner(**FREEZEOUT), [100, 700, 300, 500]
    for seat in range(4):
        observation, _ = env.reset(seed=1, options={"stacks": stacks, "seat": seat})
        assert observation[env.observation_slices["prizes"]] == pytest.approx(
            [plain_icm(stacks)[seat], 0]
        )
        shares = 1600 * observation[env.observation_slices["chip_shares"]] ** 2
        assert shares == pytest.approx(np.roll(stacks, -seat), abs=0.01)
    assert (env.view.level, env.view.payouts) == (1, (50, 30, 20))


def test_those_who_bust_together_rank_by_their_stacks_and_equals_share():
    env = envs.multiagent("poker", **FREEZEOUT)
    cards = {"hole": "AhAd", "board": "As Ac 2d 7h 9s"}  # for seat 2, who acts first
    env.reset(seed=1, options={"stacks": [100, 100, 700, 300], **cards})
    won = {}
    for agent in env.agent_iter():
        _, won[agent], done, _, info = env.last()
        env.step(None if done else ALL_IN * info["action_mask"][ALL_IN])
    assert [won[agent] for agent in env.possible_agents] == pytest.approx([0.1, 0.1, 0.5, 0.3])


def test_self_play_raises_the_blinds_and_pays_each_prize_once():
    env, dice = envs.self_play("poker", 64, seed=1, **FREEZEOUT), np.random.default_rng(0)
    step, totals, hands, ended = env.reset(), np.zeros((64, 4)), np.zeros(64), 0
    for _ in range(200):
        assert (step.views.big_blind == np.where(hands < 2, 20, 100))[hands != 1].all()
        assert (step.views.labels[np.arange(64), step.views.seat] == step.seats).all()
        assert (totals[np.arange(64), step.seats] == 0).all()
        step = env.step(at_random(step.masks, dice))
        totals, hands = totals + step.rewards, hands + step.hand_ended
        assert totals[step.done].sum(axis=1) == pytest.approx(1)
        assert totals[step.done].max(axis=1) == pytest.approx(0.5)
        assert (step.match_ended == step.done).all()
        totals[step.done], hands[step.done], ended = 0, 0, ended + step.done.sum()
    assert ended > 300


def test_the_critic_takes_only_luck_from_the_worth_of_the_stacks():
    settings = FREEZEOUT | {"stack": [100, 700, 300, 500], "levels": LEVELS[:1]}
    env, dice = envs.self_play("poker", 3000, seed=2, **settings), np.random.default_rng(0)
    step, found, plain = env.reset(), [], []
    for _ in range(8):
        step = env.step(at_random(step.masks, dice))
        records = env.finished[step.hand_ended]
        records = records[(records["seats"] == 4) & ((records["stacks"][:, :4] == 0).sum(1) < 2)]
        found += [*env.encoding.appraise(records, np.zeros(len(records), np.int64)).values]
        plain += [plain_icm(stacks + 1e-9) for stacks in records["stacks"][:, :4]]
    errors = np.subtract(found, plain)
    assert abs(errors.sum(axis=1)).max() < 1e-6 and (abs(errors).max(axis=1) < 1e-6).sum() > 100
    assert np.var(found) < np.var(plain)


def test_a_learner_wins_the_prizes_that_a_tournament_gives():
    rules, field = {"seats": 4, "stack": 400}, "tight-aggressive"
    many = gymnasium.make_vec("envs:gelt/Poker-v0", 2000, opponents=agents.make(field), **FREEZEOUT)
    many.reset(seed=1)
    won, is_over = np.zeros(2000), np.zeros(2000, bool)
    while not is_over.all():
        _, rewards, done, _, _ = many.step(np.full(2000, CALL))
        assert not rewards[~done].any()
        won, is_over = won + rewards * ~is_over, is_over | done
    config = {"game": "poker", "format": "freezeout", "rules": rules, "levels": LEVELS, "seed": 1}
    config |= {"payouts": [50, 30, 20], "agents": ["always-call", *[field] * 3], "episodes": 8000}
    (row,) = (r for r in tournaments.run(config, workers=1).standings if r.name == "always-call")
    assert 100 * won.mean() == pytest.approx(row.score, abs=1.5) and abs(row.score - 25) > 3


def test_the_learner_is_told_how_each_hand_ended():
    lengths = {"hands_per_episode": 2, "match_length": 4}
    env, seen = learner(seats=2, history=True, opponents=agents.make("always-call"), **lengths), []
    for episode in range(3):
        _, info = env.reset(seed=None if episode else 1)
        assert not info["hand_ended"] and (info["shown"] == -1).all()
        done = False
        while not done:
            hole = env.view.hole
            _, _, done, _, info = env.step(CALL)
            if info["hand_ended"]:
                seen.append((done, info["match_ended"]))
                assert tuple(CARD_NAMES[card] for card in info["shown"][0]) == hole
                assert (info["shown"][1] >= 0).all()
                last, parts = info["last_observation"], env.observation_slices
                assert (last[parts["board"]].sum(), last[parts["history"]].sum()) == (5, 8)
    assert seen == [(False, False), (True, False), (False, False), (True, True), *seen[:2]]


def test_folded_cards_are_not_shown():
    env = learner(seats=3, hands_per_episode=5, opponents=agents.make("always-fold"))
    info = env.reset(seed=1)[1]
    while not info["hand_ended"]:
        info = env.step(ALL_IN)[4]
    assert (info["shown"][0] >= 0).all() and (info["shown"][1:] == -1).all()


def test_in_a_match_of_self_play_the_button_moves_and_rewards_follow_the_players():
    env = envs.self_play("leduc", 3, seed=1, match_length=3)
    step, openers, ends = env.reset(), [], []
    for _ in range(6):
        opener = step.seats[0]
        env.step([2] * 3)
        step = env.step([1] * 3)
        last, shown = step.outcome(opener)
        openers.append(opener)
        assert step.done.all() and (step.rewards[:, opener] == 1).all()
        assert (shown[:, 0] >= 0).all() and (shown[:, 1] == -1).all() and (last[:, 1] == 1).all()
        ends.append(step.match_ended[0])
    assert openers == [0, 1, 0] * 2 and ends == [False, False, True] * 2


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "settings", [FREEZEOUT, {"seats": 3, "stack": 300, "hands_per_episode": 6, "match_length": 9}]
)
def test_pettingzoo_accepts_several_hands(settings):
    api_test(env := envs.multiagent("poker", mask_in_observation=True, **settings), 300)
    for seed in range(30):
        env.reset(seed=seed)
        total = 0
        for agent in env.agent_iter():
            _, reward, done, _, info = env.last()
            assert env.view.labels[env.view.seat] == env.possible_agents.index(agent)
            assert info["hand_ended"] or not done
            total += reward
            env.step(None if done else env.action_space(agent).sample(info["action_mask"]))
        assert total == pytest.approx(1 if "payouts" in settings else 0)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"payouts": [1, 1, 1], "seats": 2}, "payouts: 3 places are paid"),
        ({"levels": ["10/20", "x"]}, r"^levels\[1\].blinds: expected two blinds"),
        ({"payouts": 1, "match_length": 2}, "match_length: with levels or payouts"),
    ],
)
def test_a_bad_freezeout_is_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        envs.self_play("poker", **settings)
