import random

import numpy as np
import pytest

import agents
from agents.probe import PolicyProbe
from agents.solutions import solved
from envs.core.faults import Fault
from envs.registry import make_game

GAME = make_game("dreidel", {"seats": 2})


def chances(decide):
    class Bot(agents.Agent):
        def act(self, view):
            return decide(view)

    with PolicyProbe(GAME, Bot()) as probe:
        return probe.chances(GAME.deal(0, 0).views(0), range(3))[0], probe.is_exact


def test_chances_that_follow_from_one_draw_are_exact_however_small():
    def decide(view):
        roll = view.random()
        return 2 if roll < 1 / 7 else 0 if roll < 1 / 7 + 1e-6 else 1

    found, is_exact = chances(decide)
    assert is_exact and found == pytest.approx([1e-6, 6 / 7 - 1e-6, 1 / 7], abs=1e-12)


def test_other_chances_are_sampled_and_say_so():
    found, is_exact = chances(lambda view: (view.random() < 0.5) + (view.random() < 0.5))
    assert not is_exact and found == pytest.approx([0.25, 0.5, 0.25], abs=0.01)


def test_copies_of_a_seeded_generator_do_not_count_as_many_samples():
    class Gambler:
        dice = None

        def act(self, view):
            self.dice = self.dice or random.Random(1)
            return int(self.dice.random() < 0.5)

    with PolicyProbe(GAME, Gambler()) as probe:
        found = probe.chances(GAME.deal(0, range(400)).views(range(400)), range(3))
    assert found[:, 1] == pytest.approx(0.5, abs=0.1)


def test_an_illegal_answer_is_a_fault():
    with pytest.raises(Fault, match="illegal action 7"):
        chances(lambda view: 7)


def test_a_solution_is_kept_for_its_rules_and_made_again_if_damaged(tmp_path, monkeypatch):
    monkeypatch.setenv("GELT_CACHE_DIR", str(tmp_path))
    calls = []

    def solve(game):
        calls.append(game.seats)
        return np.arange(game.seats)

    for seats in (2, 3, 2):
        assert len(solved(solve, make_game("dreidel", {"seats": seats}))) == seats
    for file in (tmp_path / "solutions").iterdir():
        file.write_bytes(file.read_bytes()[:-1] + b"\x07")
    assert solved(solve, GAME).tolist() == [0, 1]
    assert calls == [2, 3, 2]
