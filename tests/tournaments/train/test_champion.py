"""The champion's training: its values against plain enumeration, and its checkpoints."""

from pathlib import Path
from signal import SIGINT, raise_signal

import numpy as np
import pytest
import torch
from phevaluator import evaluate_cards

from agents.poker.champion.inputs import FOLDING
from agents.poker.champion.lessons import choose_bettors
from agents.poker.champion.network import THRESHOLD, read_weights
from agents.poker.champion.traversal import visit
from agents.poker.champion.walk import HANDS, pay_out, prepare_samples, sum_possible
from envs.core.engine import NOBODY
from envs.core.tables import Tables
from envs.jit import entry
from envs.poker import CALL, FOLD
from envs.poker.cards.deck import CARD_BITS
from envs.registry import make_game
from tournaments.train.champion import ChampionLearner, Soap, deal_boards, resume

SAMPLE = Path(__file__).with_name("champion-1") / "weights.npz"


@entry
def _visit_root(space, walk, sample):
    visit(space, walk, sample, 0)


class Spot:
    """A learner on one board, with who can meet whom and who wins, by an outside evaluator."""

    def __init__(self, stacks):
        self.learner = learner = ChampionLearner(1)
        boards, holdings = deal_boards(np.random.default_rng(2), len(learner.samples))
        game = make_game("poker", {"seats": len(stacks), "stack": stacks})
        setup = game.blank_records(len(boards))
        setup["board"] = boards
        self.tables = Tables(game, setup, logged=False).begin(0, 0)
        prepare_samples(self.tables.records, holdings, learner.samples, learner.holdings)
        self.sample, self.walk = learner.samples[0], learner.walk[0]
        sets = CARD_BITS[holdings[0]].sum(axis=1)
        ranks = np.array([evaluate_cards(*map(int, [*boards[0], *pair])) for pair in holdings[0]])
        self.can_meet = sets[:, None] & sets == 0
        self.share = (np.sign(ranks - ranks[:, None]) + 1) / 2

    def give_ranges(self, ranges):
        for seat, weights in enumerate(ranges):
            self.walk["ranges"][seat] = weights
            sum_possible(self.sample, self.walk["ranges"][seat], self.walk["possible"][seat])

    def equity(self, weights):
        return (self.can_meet * self.share) @ weights / (self.can_meet @ weights)


def test_side_pots_are_paid_by_equity_against_each_rival():
    spot, ranges = Spot([1000, 300, 700]), np.random.default_rng(3).random((3, HANDS)) ** 4
    spot.give_ranges(ranges)
    for action in (700, CALL, CALL):
        spot.tables.apply(0, action)
    found = np.zeros(HANDS, np.float32)
    pay_out(spot.walk, spot.sample, spot.tables.records[0], found)
    short, deep = spot.equity(ranges[1]), spot.equity(ranges[2])
    assert found == pytest.approx(900 * short * deep + 800 * deep - 700, abs=0.05)


@pytest.mark.parametrize("seat", [0, 1])
def test_sampled_walks_average_to_the_value_of_the_whole_tree(seat):
    """With 2 big blinds the only raise is all-in, so the tree is small and has no jitter."""
    spot, dice = Spot([200, 200]), np.random.default_rng(4)
    space, hands = spot.learner.space, dice.normal(0, 1, (4, HANDS)).astype(np.float32)
    # One path through the network makes the logits of folding and shoving -hand and +hand.
    space.networks["situation"] = 0
    space.networks["situation"][:, :, 0, 0] = 4096
    space.networks["situation"][:, -1, 0, [0, -32]] = -4096, 4096
    spot.sample["hands"][:, 0] = hands
    logits = hands * (1 - THRESHOLD / 192**0.5) ** 3

    def value(tables, reach):
        record = tables.records[0]
        if record["actor"] == NOBODY:
            won = spot.share if record["live"] == 3 else record["live"] >> seat & 1
            return (spot.can_meet * (won * record["pot"] - record["paid"][seat])) @ reach
        (view,), logit, total = tables.views(0), logits[record["street"]], 0
        weights = {CALL: np.ones(HANDS)}
        weights |= {FOLD: np.exp(-logit)} if view.to_call else {}
        weights |= {view.max_raise_to: np.exp(logit)} if view.can_raise else {}
        for move, weight in weights.items():
            after, chance = tables.copy(), weight / sum(weights.values())
            after.apply(0, move)
            total += (
                chance * value(after, reach) if view.seat == seat else value(after, reach * chance)
            )
        return total

    spot.give_ranges(np.ones((2, HANDS)))
    spot.walk["learner"], space.tables[0], found = seat, spot.tables.records[0], []
    for _ in range(3000):
        _visit_root(space, spot.walk, spot.sample)
        found.append(space.nodes["value"][0].copy())
    expected = value(spot.tables, np.ones(HANDS)) / spot.can_meet.sum(axis=1)
    errors = np.std(found, axis=0) / len(found) ** 0.5
    assert errors.max() < 2.5 and (abs(np.mean(found, axis=0) - expected) < 4 * errors + 0.1).all()


@pytest.mark.parametrize("folds", [0.0, 0.95])
def test_the_exploiter_bets_for_value_into_a_caller_and_bluffs_a_folder(folds):
    spot = Spot([2000, 2000])
    for _ in range(6):  # to the river
        spot.tables.apply(0, CALL)
    before, (bettor, answer) = spot.tables.copy(), spot.learner.space.nodes[:2]
    spot.tables.apply(0, 1900)
    spot.walk["full_weight"], spot.walk["by_share"] = 2, 0.5
    bettor["range"] = answer["range"] = 1
    answer["chances"][FOLDING] = answer["shares"][FOLDING] = folds
    choose_bettors(
        spot.walk, spot.sample, before.records[0], bettor, spot.tables.records[0], answer
    )
    weights, equities = spot.walk["ranges"][0], spot.equity(np.ones(HANDS))
    # A bet of 9.5 pots wins (1 - folds) * (20 * equity - 9.5) + folds pots, and a check the equity.
    gains = (1 - folds) * (20 * equities - 9.5) + folds - equities - 0.8 * equities**16
    assert weights[gains > 0.4].min() > 20 * weights[gains < -1].max(initial=0)
    assert (gains[:20] > 0.4).all() == bool(folds) != (gains[-20:] > 0.4).all()
    assert (spot.walk["weight"] / 2) ** 2 == pytest.approx(np.mean(gains > 0), abs=0.05)


@pytest.mark.parametrize("recipe", ["champion", "champion-2"])
def test_a_run_that_is_interrupted_within_a_step_ends_as_an_unbroken_one(
    command, monkeypatch, recipe
):
    words, step = ["champion", "--recipe", recipe, "--steps", 3, "--out"], Soap.step
    with monkeypatch.context() as patch:
        patch.setattr(Soap, "step", lambda *given: (step(*given), raise_signal(SIGINT)))
        assert command(*words, "parts.npz").returncode == 130
    halfway = read_weights(Path("parts.npz")).tobytes()
    assert command(*words, "parts.npz", "--resume").returncode == 0
    assert command(*words, "whole.npz").returncode == 0
    parts, whole = (read_weights(Path(name)).tobytes() for name in ("parts.npz", "whole.npz"))
    assert parts == whole != halfway


def test_the_command_writes_weights_that_play_and_never_overwrites(command, request):
    request.addfinalizer(lambda: torch.set_num_threads(1))
    torch.set_num_threads(2)
    assert "Trained for 1 steps" in command("champion", "--out", "w.npz", "--steps", 1).stdout
    assert torch.get_num_threads() == 2
    assert command("ask", "{type: champion, path: w.npz}", "--hole", "AsAh").returncode == 0
    assert "exists" in command("champion", "--out", "w.npz").stderr
    assert (
        "seed 1, and not 2" in command("champion", "--out", "w.npz", "--resume", "--seed", 2).stderr
    )
    other = command("champion", "--out", "w.npz", "--resume", "--recipe", "champion-2")
    assert "recipe champion, and not champion-2" in other.stderr


def test_files_of_format_1_open():
    """In these samples every weight is a quarter, so that they are small."""
    assert (read_weights(SAMPLE)["hand"] == 1024).all()
    resume(learner := ChampionLearner(1), Path(f"{SAMPLE}.checkpoint"))
    assert learner.steps == 7 and learner.magnets.tobytes() == read_weights(SAMPLE).tobytes()


@pytest.mark.parametrize("words", [["champion"], ["solve"], ["train", "train-leduc"]])
def test_a_job_that_was_killed_before_its_first_checkpoint_is_told_to_start_afresh(command, words):
    done = command(*words, "--out", "job", "--resume")
    assert (done.returncode, "leave out --resume" in done.stderr) == (2, True), done.stderr
