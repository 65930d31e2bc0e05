import functools

import numpy as np
import pytest

from agents.poker.blueprint.solver import Solver
from envs.poker import CALL, FOLD
from tests.agents.poker.blueprint.asking import frequencies

SHORT = ["solve", "--set", "rules.stack=5bb"]


def test_solving_resumes_exactly_and_finds_short_stack_play(command, tmp_path, monkeypatch):
    iterate = Solver.iterate

    def interrupted(solver, count):
        if solver.iterations:
            raise KeyboardInterrupt
        iterate(solver, count)

    words = [*SHORT, "--iterations", 100_000, "--out"]
    assert command(*words, "whole.npz").returncode == 0
    with monkeypatch.context() as patch:
        patch.setattr(Solver, "iterate", interrupted)
        assert command(*words, "parts.npz").returncode == 130
    assert "--resume" in command(*words, "parts.npz").stderr
    assert "seed: 1, and not 2" in command(*words, "parts.npz", "--resume", "--seed", 2).stderr
    assert command(*words, "parts.npz", "--resume").returncode == 0
    assert (tmp_path / "parts.npz").read_bytes() == (tmp_path / "whole.npz").read_bytes()
    # Calling 4 for a pot of 10 needs 40%: 32o has less against any wide range, and K9o more.
    solved = {"type": "blueprint", "path": tmp_path / "whole.npz"}
    ask = functools.partial(frequencies, board="", actions="all-in", agent=solved, stack=500)
    assert np.mean(ask("3c2d") == FOLD) > 0.95 and np.mean(ask("Kc9d") == CALL) > 0.95


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("rules.seats=3", "at two seats"),
        ("rules.betting=limit", "no-limit"),
        ("rules.stack=501bb", "2 to 500 big blinds"),
        ("rules.stack=[500, 900]", "two equal stacks"),
    ],
)
def test_rules_that_cannot_be_solved_are_refused(command, setting, message):
    done = command("solve", "--out", "x.npz", "--set", setting)
    assert (done.returncode, message in done.stderr) == (2, True)
