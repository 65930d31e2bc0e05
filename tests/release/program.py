"""A user's program, written against the first release. It uses all that was public there.

It must run unchanged on every later release. Run it in an empty folder, since it writes a bot.
"""

import contextlib
import copy
import io
import pickle
import re
from pathlib import Path

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from pypokerengine.players import BasePokerPlayer
from pytest import approx, raises
from stable_baselines3.common.vec_env import VecEnv

import agents
import envs
import tournaments
from envs import dreidel, small_poker
from envs.poker import (
    CALL,
    FOLD,
    PokerView,
    PokerViews,
    best_hand,
    equities,
    rank_hands,
    situation,
)

SAMPLES = Path(__file__).parent / "format-1"


def has(thing, **expected):
    found = {name: getattr(thing, name) for name in expected}
    assert found == expected, found


def same(found, expected):
    assert found == expected, found


def duel(agent, game="poker", rival="always-call", **keys):
    config = {"game": game, "agents": [agent, rival], "seed": 1, "luck": "duplicate"}
    return tournaments.run(config | {"episodes": 200} | keys, workers=1)


def scores(result):
    return [standing.score for standing in result.standings]


def make(game, **arguments):
    return gymnasium.make(f"envs:gelt/{game}-v0", **arguments)


def rewards(env, episodes=20):
    """Of seeded episodes in which the learner always takes action 0."""
    total = 0
    for seed in range(episodes):
        env.reset(seed=seed)
        terminated = truncated = False
        while not (terminated or truncated):
            _, reward, terminated, truncated, _ = env.step(0)
            total += reward
    return round(float(total), 4)


def constants():
    same((FOLD, CALL), (-1, 0))
    same((dreidel.PLAIN, dreidel.CAREFUL, dreidel.BOLD), (0, 1, 2))
    same((small_poker.FOLD, small_poker.CALL, small_poker.RAISE), (-1, 0, 1))
    assert re.match(r"\d+\.\d+", tournaments.__version__)


def cards():
    wheel = best_hand("Ah 2c 3d 4s 5h Kd Kc")
    has(wheel, category="straight", cards=("5h", "4s", "3d", "2c", "Ah"))
    assert wheel > best_hand("Kh Kd Kc 9s 2d")
    aces, kings = rank_hands([[51, 50, 0, 5, 10], [47, 46, 0, 5, 10]])
    assert aces > kings
    same(round(equities(["AhAs", "KdKc"]).equity[0], 4), 0.8126)
    same(list(equities(["AhKh", "QsQd"], board="Qh 8c 5h 2d").equity), approx([7 / 44, 37 / 44]))


def results():
    result = tournaments.run("poker-heads-up", workers=1, episodes=4000, seed=2)
    best, pair, data = result.standings[0], result.pairs[3], result.to_dict()
    has(best, rank=1, episodes=1600, faults=0, disqualified=False)
    same(
        (best.name, round(best.score, 3), round(best.raw_score, 3)),
        ("loose-passive", 274.014, 232.83),
    )
    same((round(best.share_won, 3), round(best.details["vpip"], 3)), (0.434, 0.934))
    assert best.low < best.score < best.high
    same((len(result.standings), len(result.pairs)), (5, 10))
    last = result.standings[-1]
    has(pair, a=best.name, b=last.name, difference=approx(best.score - last.score))
    assert 0 < pair.low < pair.difference < pair.high and pair.better == best.name
    same((data["seed"], data["unit"], data["standings"][0]["score"]), (2, "bb/100", best.score))
    frame = result.to_pandas()
    same(list(frame.index), [standing.name for standing in result.standings])
    same(list(frame.loc[best.name, ["score", "vpip"]]), [best.score, best.details["vpip"]])
    Path("duel.yaml").write_text("game: poker\nagents: [always-raise, always-fold]\n", "utf-8")
    same(scores(tournaments.run("duel.yaml", hands=20, luck="duplicate", seed=1)), [75, -75])


def poker_views():
    actions = "raise 3bb, call, call, check, raise 200"
    view = situation(hole="AhKh", board="2h 7h Qs", stacks=[5000, 4000, 3000], actions=actions)
    assert isinstance(view, PokerView)
    has(view, seat=2, turn=1, position="button", street="flop", labels=(0, 1, 2))
    has(view, hole=("Ah", "Kh"), board=("2h", "7h", "Qs"), pot=1100, to_call=200, stack=2700)
    has(view, stacks=(4700, 3500, 2700), bets=(0, 200, 0), folded=(False, False, False))
    has(view, big_blind=100, can_raise=True, min_raise_to=400, max_raise_to=2700)
    has(view, level=0, players_left=3, payouts=())
    same(len(view.history), 5)
    has(view.history[-1], street="flop", seat=1, action=200)
    same((view.raise_to(1), view.raise_to(999), view.raise_pot(1)), (400, 999, 1500))
    same((round(view.equity(), 4), round(view.random(), 6)), (0.6113, 0.941412))
    shoved = situation(hole="AhAs", seats=2, actions="all-in", seed=3)
    has(shoved, can_raise=False, min_raise_to=0, max_raise_to=0)
    same((shoved.raise_pot(1), shoved.equity()), (CALL, approx(0.852, abs=0.002)))


def other_views():
    env = make("Dreidel", seats=3, bank=8, ante=2, shin=1)
    env.reset(seed=1, options={"banks": [4, 5, 6], "pot": 7, "seat": 0})
    view = env.unwrapped.view
    has(view, seat=0, turn=0, pot=7, bank=4, banks=(4, 5, 6), ante=2, shin=1, labels=(0, 1, 2))
    state = view.sample_state()
    state.apply(dreidel.BOLD)
    has(state.view().history[0], seat=0, action=dreidel.BOLD)
    same(
        (state.view().history[0].face, state.actor, tuple(state.play_out())), ("hey", 1, (1, 0, 0))
    )
    for game in ("Kuhn", "Leduc"):
        env = make(game, seat=1, opponents=agents.make("always-raise"))
        env.reset(seed=1)
        view, bet = env.unwrapped.view, 1 if game == "Kuhn" else 2
        has(view, seat=1, round=0, board=(), pot=2 + bet, to_call=bet, can_raise=game == "Leduc")
        has(view.history[0], seat=0, action=small_poker.RAISE)
    env.step(0)
    has(env.unwrapped.view, round=1, turn=1, pot=10, to_call=4)
    same((env.unwrapped.view.hole, env.unwrapped.view.board), (("Jh",), ("Qh",)))


def search():
    view = situation(hole="AhAs", seats=2, actions="raise 3bb")
    state = view.sample_state()
    same((state.actor, state.view().hole), (view.seat, ("Ah", "As")))
    same(state.view(1 - view.seat).hole, ("3s", "Kd"))
    folded, called = state.clone(), state.clone()
    folded.apply(FOLD)
    same((folded.actor, folded.payoffs[view.seat], state.actor), (None, -100, view.seat))
    same(tuple(called.play_out(agents.make("always-call"))), (300, -300))
    state.apply(10**9)
    same(state.view().to_call, 9700)
    same(tuple(state.play_out()), (10000, -10000))


def bots():
    prepared, outcomes, views, batches = [], [], [], []

    class Notes(agents.Agent):
        def prepare(self, game, rules):
            prepared.append((game, rules.seats))

        def act(self, view):
            views.append((view.level, view.players_left, view.payouts))
            return CALL

        def observe(self, outcome):
            outcomes.append((sum(outcome.payoffs), list(map(len, outcome.shown)), outcome.labels))

    class Batched(agents.Agent):
        stateless = True

        def act_batch(self, views):
            batches.append(views)
            return np.full(len(views), CALL)

    class Fish(BasePokerPlayer):
        def declare_action(self, valid_actions, hole_card, round_state):
            return "call", valid_actions[1]["amount"]

        def receive_notification(self, message):
            pass

    def call(observations, masks):
        same((observations.shape[1], masks.shape[1]), (189, 4))
        return np.zeros(len(masks), int)

    assert agents.Agent.stateless is False
    expected = scores(duel("always-call", rival="maniac"))
    policy = agents.from_policy(call, name="Mine", features=True, raise_sizes=[1])
    Path("mine").mkdir()
    Path("mine/bot.py").write_text("class Bot:\n    def act(self, view):\n        return 0\n")
    loaded = agents.make({"type": "python", "class": "bot.py:Bot"}, folder="mine")
    for bot in Notes(), Batched(), agents.from_pypokerengine(Fish()), policy, loaded:
        same(scores(duel(bot, rival="maniac")), expected)
    assert "Mine" in [standing.name for standing in duel(policy).standings]
    same(set(prepared), {("poker", 2)})

    outcomes.clear()
    duel(Notes(), match_length=10)
    same(
        [(total, shown, len(set(labels))) for total, shown, labels in outcomes],
        [(0, [2, 2], 2)] * 200,
    )
    views.clear()
    duel(Notes(), rival="maniac", format="freezeout", payouts=[3, 1], episodes=2)
    same(views[0], (1, 2, (75, 25)))

    batches.clear()
    view = situation(hole="2cAs", board="2h 7h Qs", seats=2, actions="call, check, raise 200")
    same(Batched().act(view), CALL)
    (batch,) = batches
    assert isinstance(batch, PokerViews) and batch[0].hole == view.hole
    for field in [
        "seat",
        "turn",
        "pot",
        "to_call",
        "stack",
        "big_blind",
        "can_raise",
        "level",
        "players_left",
    ]:
        same(getattr(batch, field).tolist(), [getattr(view, field)])
    for field in ("stacks", "bets", "folded", "labels"):
        same(getattr(batch, field).tolist(), [list(getattr(view, field))])
    same((batch.min_raise_to.tolist(), batch.max_raise_to.tolist()), ([400], [9900]))
    same((batch.street.tolist(), batch.position.tolist()), ([1], [5]))
    same((sorted(batch.hole[0]), batch.board.tolist()), ([0, 51], [[2, 22, 43, -1, -1]]))
    same(agents.make("always-raise").act_batch(batch).tolist(), [400])

    rock = agents.make({"type": "tight-passive", "range": 0.1})
    for twin in rock, copy.deepcopy(rock), pickle.loads(pickle.dumps(rock)):
        same([twin.act(situation(hole=hole)) for hole in ("AhAd", "7c2d")], [225, -1])


def environments():
    games = ("Poker", "Dreidel", "Kuhn", "Leduc")
    same([rewards(make(game)) for game in games], [203.17, 3.0, -10.0, -6.0])
    same(
        [list(make(game).unwrapped.action_names) for game in games],
        [
            ["call", "fold", "raise 0.5pot", "raise 1pot", "all-in"],
            ["plain", "careful", "bold"],
            ["call", "fold", "raise"],
            ["call", "fold", "raise"],
        ],
    )
    for game in games:
        env = make(game, mask_in_observation=True, render_mode="rgb_array")
        observation, info = env.reset(seed=1)
        assert observation in env.observation_space
        same(set(observation), {"observation", "action_mask"})
        mask = env.get_wrapper_attr("action_masks")()
        same((info["action_mask"].dtype, mask.dtype), (np.int8, bool))
        same(mask.tolist(), observation["action_mask"].astype(bool).tolist())
        same((env.render().dtype, env.render().shape[2]), (np.uint8, 3))
        for twin in copy.deepcopy(env), pickle.loads(pickle.dumps(env)):
            same(
                twin.step(0)[0]["observation"].tolist(),
                copy.deepcopy(env).step(0)[0]["observation"].tolist(),
            )

    rivals = [agents.make("maniac"), agents.make("tight-passive")]
    same(rewards(make("Poker", seats=3, opponents=rivals, betting="limit", ante=10)), -41.05)
    same(
        rewards(make("Poker", opponent_pool=rivals, blinds=[5, 10], stack="20bb..50bb", seat=2)),
        -336.2,
    )
    same(rewards(make("Poker", seats=2, opponents=rivals[1], hands_per_episode=5)), -44.0)
    env = make("Dreidel", choices=False, max_spins=3, seat=0)
    same(env.reset(seed=1)[1]["action_mask"].tolist(), [1, 0, 0])
    _, reward, terminated, truncated, info = env.step(2)
    same((reward, terminated, truncated, info["illegal_action"]), (0, False, True, True))
    with raises(gymnasium.error.ResetNeeded):
        env.step(0)

    spot = {"hole": "AhKh", "board": "2h 7h Qs", "actions": "raise 3bb, call, check"}
    env = make("Poker", seats=2, raise_sizes=[0.5, 1, 2], render_mode="ansi")
    observation, _ = env.reset(seed=1, options=spot | {"stacks": [5000, 5000]})
    has(env.unwrapped.view, hole=("Ah", "Kh"), pot=600, stack=4700)
    same(np.flatnonzero(observation[env.unwrapped.observation_slices["hole"]]).tolist(), [46, 50])
    same([env.unwrapped.action_for(move) for move in (CALL, 310, 1200, 4700)], [0, 2, 4, 5])
    assert "Ah Kh" in env.render()
    with raises(ValueError):
        env.step(6)
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        make("Poker", seats=2, render_mode="human").reset(seed=1, options=spot)
    assert "Ah Kh" in printed.getvalue()
    env = make("Poker", seats=2, raise_sizes="any", opponents=agents.make("always-call"))
    env.reset(seed=1, options=spot)
    env.step(np.array([1, -1], np.float32))
    same((env.action_space.shape, env.unwrapped.view.pot), ((2,), 800))


def saved_environment():
    """The spec names the class that it was made with, so that name has to keep working."""
    spec = EnvSpec.from_json((SAMPLES / "env-spec.json").read_text("utf-8"))
    env, fresh = gymnasium.make(spec), make("Poker", seats=3, features=True)
    same(env.reset(seed=1)[0].tolist(), fresh.reset(seed=1)[0].tolist())
    same(rewards(env), -210.5)
    many = gymnasium.make_vec(spec, num_envs=2)
    same(many.reset(seed=1)[0][0].tolist(), fresh.reset(seed=1)[0].tolist())


def many_tables():
    for game in ("Poker", "Dreidel", "Kuhn", "Leduc"):
        for mode in ("next-step", "same-step", "disabled"):
            many = gymnasium.make_vec(f"envs:gelt/{game}-v0", num_envs=3, autoreset_mode=mode)
            single = make(game)
            same(many.reset(seed=5)[0][2].tolist(), single.reset(seed=7)[0].tolist())
            same(many.action_masks().shape, (3, single.action_space.n))
            same(many.step(np.zeros(3, int))[1][2], approx(single.step(0)[1]))
    many = gymnasium.make_vec("envs:gelt/Kuhn-v0", num_envs=4, seat=0)
    many.set_opponent_pool([agents.make("always-fold")])
    tables = envs.to_sb3(many)
    assert isinstance(tables, VecEnv)
    same(tables.reset().shape, (4, 15))
    _, won, done, infos = tables.step(np.full(4, 2))
    same((won.tolist(), done.tolist()), ([1] * 4, [True] * 4))
    same(infos[0]["terminal_observation"].shape, (15,))


def every_seat():
    found = []
    poker = {"seats": 3, "features": True, "raise_sizes": [1], "render_mode": "ansi"}
    for game, settings in ("poker", poker), ("dreidel", {"seats": 2}), ("kuhn", {}), ("leduc", {}):
        table, won = envs.multiagent(game, mask_in_observation=True, **settings), {}
        table.reset(seed=1)
        for player in table.agent_iter():
            observation, won[player], terminated, truncated, info = table.last()
            assert observation in table.observation_space(player) and "action_mask" in info
            table.step(None if terminated or truncated else 0)
        found.append([float(won[f"player_{seat}"]) for seat in range(len(won))])
    same(found, [[-1.0, -1.0, 2.0], [0.0, 1.0], [-1.0, 1.0], [1.0, -1.0]])


def errors():
    class Broken(agents.Agent):
        def act(self, view):
            raise KeyError("oops")

    for mistake in (
        lambda: tournaments.run({"game": "chess", "agents": ["random", "random"]}),
        lambda: duel("maniac", game="dreidel", rival="random"),
        lambda: agents.make("nobody"),
        lambda: make("Poker", seats=11),
        lambda: envs.multiagent("chess"),
        lambda: situation(hole="AhAh"),
        lambda: best_hand("Ah Kh"),
        lambda: rank_hands([[0, 1, 2]]),
        lambda: equities(["AhAs"]),
    ):
        with raises(ValueError):
            mistake()
    with raises(RuntimeError):
        duel(Broken())
    with raises(RuntimeError):
        rewards(make("Poker", opponents=Broken()))


if __name__ == "__main__":
    constants()
    cards()
    results()
    poker_views()
    other_views()
    search()
    bots()
    environments()
    saved_environment()
    many_tables()
    every_seat()
    errors()
    print("Everything held.")
