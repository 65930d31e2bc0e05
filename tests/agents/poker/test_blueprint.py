import functools
import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from phevaluator import evaluate_cards

import agents
import tournaments
from agents.poker.blueprint.agent import SHIPPED
from agents.poker.blueprint.buckets import hand_strength
from agents.poker.blueprint.files import read_strategy
from agents.poker.blueprint.solver import Solver
from agents.poker.heuristic import STYLES
from envs.inputs.errors import InputError
from envs.native.compiler import entry
from envs.poker import CALL, FOLD
from envs.poker.analysis.situations import situation_tables
from envs.poker.cards.deck import card_bit, read_cards
from tournaments.commands.solve import ITERATIONS

SHORT = ["solve", "--set", "rules.stack=5bb"]


@entry
def _strength(hole, board):
    return hand_strength(hole, board)


@pytest.mark.parametrize(
    "cards",
    ["AhKd 2c7dJs", "9h8h ThJh2h", "2c2d 2h2sKdKc", "Ah3c 4h9hKhQh5d", "7c2d 3s5s8sTsQs"],
)
def test_hand_strength_is_the_share_of_holdings_beaten(cards):
    hole, board = map(read_cards, cards.split())
    own, rest = evaluate_cards(*hole, *board), sorted(set(range(52)) - {*hole, *board})
    others = np.array([evaluate_cards(*pair, *board) for pair in itertools.combinations(rest, 2)])
    found = _strength(*(sum(map(card_bit, part)) for part in (hole, board)))
    assert found == pytest.approx((others > own).mean() + (others == own).mean() / 2)


@pytest.mark.parametrize("other", [*STYLES, "always-call", "always-raise", "always-fold"])
def test_it_beats_every_heuristic_and_scripted_built_in(other):
    config = {"game": "poker", "agents": ["blueprint", other], "hands": 120_000, "seed": 1}
    assert tournaments.run(config, workers=1).pairs[0].better == "blueprint"


def frequencies(hole, board, actions, agent="blueprint", **rules):
    tables = situation_tables(hole, board, None, actions, 0, {"seats": 2, **rules}, 4000)
    return agents.make(agent).act_batch(tables.views(range(4000)))


def test_a_bet_between_two_sizes_is_met_with_the_pseudo_harmonic_mixture():
    def folds(chips):
        return np.mean(frequencies("", "Ks 8d 2c", f"raise 300, call, raise {chips}") == FOLD)

    half, pot, between = folds(300), folds(600), folds(420)
    as_half = (1 - 0.7) * 1.5 / (0.5 * 1.7)
    assert pot > half + 0.05
    assert between == pytest.approx(as_half * half + (1 - as_half) * pot, abs=0.02)


def test_a_token_bet_wins_few_pots():
    assert np.mean(frequencies("", "", "raise 2500, call, raise 100") == FOLD) < 0.1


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


@pytest.fixture(scope="module")
def small_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("strategy") / "small.npz"
    np.savez_compressed(path, label='{"format_version": 1}', strategy=read_strategy(SHIPPED)[:3])
    return path


@settings(max_examples=200)
@given(st.floats(0, 1, exclude_max=True), st.binary(max_size=4))
def test_a_damaged_strategy_is_refused_or_unchanged(small_file, share, junk):
    content, damaged = small_file.read_bytes(), small_file.with_name("damaged.npz")
    place = int(share * len(content))
    damaged.write_bytes(content[:place] + junk + content[place + len(junk) :] * bool(junk))
    try:
        assert read_strategy(damaged).tobytes() == read_strategy(small_file).tobytes()
    except InputError as error:
        assert "damaged.npz" in str(error)


def test_a_file_of_another_version_is_refused(tmp_path):
    np.savez(tmp_path / "new.npz", label='{"format_version": 2}')
    with pytest.raises(InputError, match="another version"):
        read_strategy(tmp_path / "new.npz")


def test_the_shipped_strategy_is_what_solve_makes_by_default():
    assert SHIPPED.stat().st_size < 10**7
    assert f'"seed": 1, "iterations": {ITERATIONS}}}' in str(np.load(SHIPPED)["label"])
