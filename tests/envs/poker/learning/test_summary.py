import itertools

import numpy as np
import pytest
from phevaluator import evaluate_cards

import envs
from envs.core.encoding import make_encoding
from envs.poker import situation
from envs.poker.cards.deck import CARD_NAMES


def block(view, name):
    encoding = make_encoding(view.as_batch().game, {"summary": True})
    return envs.encode(view, summary=True)[0][0, encoding.slices[name]]


@pytest.mark.parametrize("seats", [2, 6, 10])
def test_it_has_one_size_stays_in_its_box_and_shows_only_the_view(seats):
    env = envs.self_play(
        "poker", 300, seats=seats, summary=True, stack="1bb..900bb", ante=7, seed=1
    )
    step, dice = env.reset(), np.random.default_rng(0)
    for _ in range(40):
        assert step.observations.shape == (300, 128)
        assert 0 <= step.states.min() <= step.states.max() <= 1
        assert (envs.encode(env.views(), summary=True)[0] == step.observations).all()
        step = env.step((dice.random(step.masks.shape) * step.masks * [3, 1, 1, 1, 0.5]).argmax(1))


def test_strength_is_the_share_of_holdings_beaten_and_the_draw_is_to_the_nuts():
    hole, board = ["Ah", "9h"], ["9c", "Kh", "4h"]
    view = situation(seats=2, hole=hole, board=board, actions="call, check")
    rest = set(CARD_NAMES) - {*hole, *board}
    theirs = np.array([evaluate_cards(*pair, *board) for pair in itertools.combinations(rest, 2)])
    share = (np.sign(theirs - evaluate_cards(*hole, *board)).mean() + 1) / 2
    hand = block(view, "hand")
    assert hand[0] == pytest.approx(share) and hand[15] == hand[19] == 1


def test_suits_and_the_size_of_a_chip_do_not_matter():
    small = situation(hole="AhKh", board="2h7h9c", seats=2, actions="raise 3bb, call, pot")
    big = situation(
        hole="AsKs",
        board="2s7s9d",
        seats=2,
        actions="raise 3bb, call, pot",
        blinds=[500, 1000],
        stack="100bb",
    )
    assert envs.encode(small, summary=True)[0] == pytest.approx(envs.encode(big, summary=True)[0])
