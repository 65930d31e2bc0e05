"""Learner steps a second at six-seat no-limit against random opponents, observations built.

Only one seat's decisions count, for the peers too. A reset is no step, and neither is the step
that pays a hand in which the learner had no decision. In the rows for self-play every seat's
decisions count.
"""

import random
import warnings
from collections.abc import Callable, Iterator

import gymnasium
import numpy as np

import envs
from benchmarks.measure import Row, rates
from benchmarks.peers import SEATS, open_spiel_game

POKER = "envs:gelt/Poker-v0"
TABLES = 1024
_MASKS = [tuple(bits >> action & 1 for action in range(5)) for bits in range(32)]
_LEGAL = {bytes(mask): np.flatnonzero(mask).tolist() for mask in _MASKS}
_PICKS = np.array([np.resize(np.flatnonzero(mask), 60) for mask in _MASKS], np.int8)
_BITS = 1 << np.arange(5, dtype=np.int8)


def single(hands: int = 20_000) -> int:
    env, steps = gymnasium.make(POKER, seats=SEATS), 0
    env.reset(seed=0)
    for _ in range(hands):
        (_, info), done = env.reset(), False
        while not done:
            legal = _LEGAL[info["action_mask"].tobytes()]
            steps += len(legal) > 1
            _, _, done, _, info = env.step(random.choice(legal))
    return steps


def batched(calls: int = 1500) -> int:
    env, steps = gymnasium.make_vec(POKER, TABLES, seats=SEATS), 0
    _, info = env.reset(seed=0)
    for dice in np.random.default_rng(0).integers(60, size=(calls, TABLES), dtype=np.int8):
        legal = info["action_mask"] @ _BITS
        steps += np.count_nonzero(legal > 1)
        info = env.step(_PICKS[legal, dice])[4]
    return steps


def open_spiel(hands: int = 4000) -> int:
    game, steps = open_spiel_game(), 0
    for hand in range(hands):
        state, learner = game.new_initial_state(), hand % SEATS
        while not state.is_terminal():
            if state.current_player() == learner:
                state.observation_tensor(learner)
                steps += 1
            state.apply_action(random.choice(state.legal_actions()))
        state.returns()
    return steps


def petting_zoo(hands: int = 150) -> int:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        from pettingzoo.classic import texas_holdem_no_limit_v6

        env, steps = texas_holdem_no_limit_v6.env(num_players=SEATS), 0
    env.reset(seed=0)
    for _ in range(hands):
        env.reset()
        for agent in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
            else:
                steps += agent == "player_0"
                env.step(random.choice(np.flatnonzero(observation["action_mask"]).tolist()))
    return steps


def turns(hands: int = 3000) -> int:
    env, decisions = envs.multiagent("poker", seats=SEATS), 0
    env.reset(seed=0)
    for _ in range(hands):
        env.reset()
        for _ in env.agent_iter():
            _, _, terminated, truncated, info = env.last()
            if terminated or truncated:
                env.step(None)
            else:
                decisions += 1
                env.step(random.choice(_LEGAL[info["action_mask"].tobytes()]))
    return decisions


def self_play(calls: int = 1000, game: str = "poker", seats: int = SEATS) -> int:
    tables = envs.self_play(game, TABLES, seats=seats, seed=0)
    step = tables.reset()
    bits = _BITS[: step.masks.shape[1]]
    for dice in np.random.default_rng(0).integers(60, size=(calls, TABLES), dtype=np.int8):
        step = tables.step(_PICKS[step.masks @ bits, dice])
    return calls * TABLES


def open_spiel_self_play(hands: int = 2000) -> int:
    game, decisions = open_spiel_game(), 0
    for _ in range(hands):
        state = game.new_initial_state()
        while not state.is_terminal():
            if (player := state.current_player()) >= 0:
                state.observation_tensor(player)
                decisions += 1
            state.apply_action(random.choice(state.legal_actions()))
        state.returns()
    return decisions


def pgx_self_play(calls: int = 1000) -> Callable[[], int]:
    """Leduc at its quickest: all calls in one compiled loop, with each observation read once."""
    import jax
    import pgx
    from pgx.experimental import act_randomly, auto_reset

    jax.config.update("jax_platforms", "cpu")
    env = pgx.make("leduc_holdem")
    step = jax.vmap(auto_reset(env.step, env.init))

    def call(state, key):
        actions = act_randomly(key, state.legal_action_mask)
        state = step(state, actions, jax.random.split(key, TABLES))
        return state, state.observation.sum()

    @jax.jit
    def play(key):
        state = jax.vmap(env.init)(jax.random.split(key, TABLES))
        return jax.lax.scan(call, state, jax.random.split(key, calls))[1]

    return lambda: len(play(jax.random.key(0)).block_until_ready()) * TABLES


def measure() -> Iterator[Row]:
    spiel, one, zoo, many = rates(open_spiel, single, petting_zoo, batched)
    yield Row("single env", one, "steps/s", "PettingZoo", zoo)
    yield Row("single env", one, "steps/s", "OpenSpiel", spiel)
    yield Row(f"vector env, {TABLES:,} tables", many, "steps/s", "OpenSpiel", spiel)
    spiel, one, many = rates(open_spiel_self_play, turns, self_play)
    yield Row("self-play, PettingZoo env", one, "decisions/s", "OpenSpiel", spiel)
    yield Row(f"self-play, {TABLES:,} tables", many, "decisions/s", "OpenSpiel", spiel)
    ours, theirs = rates(lambda: self_play(4000, "leduc", 2), pgx_self_play())
    yield Row(f"self-play in Leduc, {TABLES:,} tables", ours, "decisions/s", "Pgx", theirs)
