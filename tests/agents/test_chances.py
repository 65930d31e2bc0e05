"""`agents.probabilities`, over the actions of an environment."""

import random

import numpy as np
import pytest

import agents
import envs
from envs.poker import CALL, FOLD, situation

CHAMPIONS = ["min", 0.33, 0.375, 0.67, 0.75, 1.33, 1.5, 2.67, 3]


class Mixer:
    """Folds 0.2 of the time, raises by the pot 0.3, and otherwise calls."""

    stateless = True

    def roll(self, view):
        return view.random()

    def act(self, view):
        roll = self.roll(view)
        return FOLD if roll < 0.2 else view.raise_pot(1) if roll < 0.5 else CALL


@pytest.mark.filterwarnings("error")
def test_a_bot_that_rolls_once_is_read_exactly():
    assert agents.probabilities(Mixer(), situation())[0] == pytest.approx([0.5, 0.2, 0, 0.3, 0])
    unopened = situation(seats=2, actions="call")  # where a fold is a check
    assert agents.probabilities(Mixer(), unopened)[0] == pytest.approx([0.7, 0, 0, 0.3, 0])


def test_any_other_is_sampled_with_a_warning():
    class Unseeded(Mixer):
        def roll(self, view):
            return random.random()

    with pytest.warns(UserWarning, match="sampled"):
        (found,) = agents.probabilities(Unseeded(), situation())
    assert found == pytest.approx([0.5, 0.2, 0, 0.3, 0], abs=0.015)


def test_a_rare_move_is_not_missed_in_a_single_view():
    class Rare(Mixer):
        def act(self, view):
            return FOLD if 0.51 < self.roll(view) < 0.52 else CALL

    assert agents.probabilities(Rare(), situation())[0, 1] == pytest.approx(0.01)
    Rare.roll = lambda self, view: random.random()
    with pytest.warns(UserWarning, match="sampled"):
        assert agents.probabilities(Rare(), situation())[0, 1] == pytest.approx(0.01, abs=0.003)


def test_it_says_how_much_it_moved():
    with pytest.warns(UserWarning, match="30.0% of the agent's probability, or 100.0% of its"):
        (found,) = agents.probabilities(Mixer(), situation(), raise_sizes=[0.8, 3])
    assert found == pytest.approx([0.5, 0.2, 0.3, 0, 0])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["champion", "champion-2"])
@pytest.mark.parametrize("rules", [{"seats": 2}, {"seats": 5, "stack": "3bb..150bb"}], ids=str)
def test_the_documented_sizes_hold_all_of_the_champions(name, rules):
    champion, dice = agents.make(name), np.random.default_rng(0)
    env = envs.self_play("poker", 500, seed=1, raise_sizes=CHAMPIONS, **rules)
    step = env.reset()
    for _ in range(12):
        chances = agents.probabilities(champion, step.views, raise_sizes=CHAMPIONS)
        assert chances.sum(axis=1) == pytest.approx(1) and not chances[~step.masks].any()
        step = env.step((dice.random(chances.shape) * step.masks).argmax(axis=1))


def test_an_agent_with_notes_or_a_seat_out_of_turn_is_refused():
    with pytest.raises(ValueError, match="stateless"):
        agents.probabilities(agents.make("adaptive"), situation())
    table = envs.multiagent("kuhn")
    table.reset()
    table.step(0), table.step(0)
    with pytest.raises(ValueError, match="to act"):
        agents.probabilities(agents.make("random"), table.view)
