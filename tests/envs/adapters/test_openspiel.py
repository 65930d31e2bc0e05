"""OpenSpiel's own tests and algorithms on Gelt's games, and its policies as Gelt's agents."""

import pickle
import random

import numpy as np
import pyspiel
import pytest
from open_spiel.python.algorithms import cfr, exploitability, mcts
from open_spiel.python.policy import TabularPolicy, UniformRandomPolicy

import agents
import envs
import tournaments
from envs.poker.cards.deck import CARD_NAMES


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("kuhn", {}),
        ("leduc", {}),
        ("dreidel", {"seats": 3, "bank": 3}),
        ("dreidel", {"seats": 2, "max_spins": 3}),
        ("poker", {"seats": 3, "stack": [80, 500, 900], "raise_sizes": ["min", 1]}),
        ("poker", {"seats": 2, "stack": 50}),
    ],
    ids=str,
)
def test_random_simulations_pass(name, settings):
    game = envs.to_openspiel(name, **settings)
    pyspiel.random_sim_test(game, num_sims=8, serialize=True, verbose=False)
    assert str(pickle.loads(pickle.dumps(game))) == str(game)


def test_an_all_in_is_settled_by_the_cards_that_chance_deals():
    state = envs.to_openspiel("poker", seats=2, stack=1000).new_initial_state()
    deal = [CARD_NAMES.index(card) for card in ("As", "Ah", "7c", "2d")]
    for action in (*deal, 4, 0):
        state.apply_action(action)
    assert "7c" not in state.information_state_string(0) and len(state.chance_outcomes()) == 48
    for last, won in (("7h", -10), ("3s", 10)):
        end = state.clone()
        for card in ("7d", "Kc", "9h", "4s", last):
            end.apply_action(CARD_NAMES.index(card))
        assert end.returns() == [won, -won]


def test_an_agent_that_is_asked_in_a_state_mixes_its_moves():
    state = envs.to_openspiel("kuhn").new_initial_state().child(0).child(1)
    random.seed(1)
    rolls = [state.view().random() for _ in range(400)]
    assert np.mean(np.less(rolls, 0.25)) == pytest.approx(0.25, abs=0.07)


def test_cfr_goes_the_same_way_on_both_leducs():
    found = []
    for game in (envs.to_openspiel("leduc"), pyspiel.load_game("leduc_poker")):
        solver = cfr.CFRSolver(game)
        for _ in range(2):
            solver.evaluate_and_update_policy()
        agent = agents.from_openspiel(solver.average_policy())
        found.append(tournaments.exploit(agent, game="leduc").exploitability)
    theirs = exploitability.exploitability(game, solver.average_policy())
    assert found == pytest.approx([theirs] * 2, abs=1e-9) and theirs < 2.3


@pytest.mark.parametrize("name", ["kuhn", "gelt kuhn", "leduc"])
def test_both_libraries_give_any_policy_one_exploitability(name):
    game = envs.to_openspiel("kuhn") if "gelt" in name else pyspiel.load_game(f"{name}_poker")
    policy = TabularPolicy(game)
    weights = np.random.default_rng(0).random(policy.legal_actions_mask.shape)
    weights *= policy.legal_actions_mask
    policy.action_probability_array = weights / weights.sum(axis=1, keepdims=True)
    ours = tournaments.exploit(agents.from_openspiel(policy), game=name.split()[-1])
    assert ours.exact
    assert ours.exploitability == pytest.approx(exploitability.exploitability(game, policy))


def test_a_policy_from_a_solver_in_cpp_needs_its_game():
    solver = pyspiel.CFRPlusSolver(game := pyspiel.load_game("kuhn_poker"))
    for _ in range(300):
        solver.evaluate_and_update_policy()
    with pytest.raises(ValueError, match="which game"):
        agents.from_openspiel(solver.average_policy())
    agent = agents.from_openspiel(solver.average_policy(), game=game)
    assert tournaments.exploit(agent, game="kuhn").exploitability < 1e-3


def test_mcts_takes_the_only_spin_that_can_win_for_sure():
    """One spin is left, and 3 coins ahead, a careful one cannot lose the lead. Shin costs 3."""
    game = envs.to_openspiel("dreidel", seats=2, bank=6, end_after=2)
    state = game.new_initial_state()
    for action in (0, 3):  # plain, and Shin: the banks are 2 and 5
        state.apply_action(action)
    dice = np.random.RandomState(0)
    bot = mcts.MCTSBot(game, 1, 400, mcts.RandomRolloutEvaluator(1, dice), random_state=dice)
    assert state.action_to_string(bot.step(state)) == "careful"


def test_a_policy_of_dreidel_or_holdem_plays_in_a_run():
    rules = {"seats": 2, "bank": 3}
    agent = agents.from_openspiel(UniformRandomPolicy(envs.to_openspiel("dreidel", **rules)))
    ours, built_in = (
        tournaments.exploit(each, game="dreidel", rules=rules) for each in (agent, "random")
    )
    assert ours.exploitability == pytest.approx(built_in.exploitability)
    with pytest.raises(ValueError, match=r"other rules: bank: 3 \(here 10\)"):
        tournaments.exploit(agent, game="dreidel")

    class Shoves(UniformRandomPolicy):
        def action_probabilities(self, state, player_id=None):
            return {state.legal_actions()[-1] * ("A" in state.information_state_string()): 1}

    agent = agents.from_openspiel(Shoves(envs.to_openspiel("poker", seats=2)))
    views = envs.self_play("poker", 200, seats=2, seed=1).reset().views
    has_aces = ["A" in "".join(view.hole) for view in views]
    assert agents.probabilities(agent, views)[:, -1].tolist() == has_aces and any(has_aces)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: envs.to_openspiel("poker", raise_sizes="any"), "needs a list of sizes"),
        (lambda: envs.to_openspiel("poker", stack="5bb..9bb"), "fixed stacks"),
        (lambda: envs.to_openspiel("kuhn").new_initial_state().apply_action(3), "not legal"),
        (
            lambda: agents.from_openspiel(UniformRandomPolicy(pyspiel.load_game("pig"))),
            "not of pig",
        ),
        (
            lambda: agents.from_openspiel(
                UniformRandomPolicy(pyspiel.load_game("kuhn_poker(players=3)"))
            ),
            "default parameters",
        ),
    ],
)
def test_bad_input_is_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make()
