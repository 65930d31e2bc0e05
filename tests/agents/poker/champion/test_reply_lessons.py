"""The lessons from exact replies, against finite differences of what such a reply wins."""

import numpy as np
import pytest

from agents.poker.champion import reply_lessons
from agents.poker.champion.agent import SHIPPED
from agents.poker.champion.network import CHOICES, read_weights
from agents.poker.exact.replies import ExactReply, Lines
from agents.poker.solver.tree import ALL_IN, Sizes
from envs.poker.cards.deck import HOLDING_CARDS, HOLDINGS
from envs.poker.rules.table import RIVER, TURN
from envs.registry import make_game

GAME = make_game("poker", {"seats": 2, "stack": "30bb"})
SIZES = Sizes((0.6, ALL_IN), (ALL_IN,))
BY_HOLDING = HOLDING_CARDS[:, 1] / 52 - 0.3


class OneRiver:
    """Dice that always deal the same river, so that the reply on the turn is the best for it."""

    def random(self, shape):
        return np.full(shape, 0.2)

    def choice(self, cards, count=None):
        return np.full(count or (), cards[7])


@pytest.mark.parametrize(("first", "street"), [(RIVER, RIVER), (TURN, TURN), (TURN, RIVER)])
@pytest.mark.parametrize("choice", [1, 3])
def test_a_lesson_is_the_gradient_of_what_the_reply_wins(monkeypatch, first, street, choice):
    for name in ("_SOFTNESS", "_ANY_HOLDING", "_LEAST_SHARE", "_LEAST_REACH"):
        monkeypatch.setattr(reply_lessons, name, 0)
    monkeypatch.setattr(reply_lessons, "_sizes", lambda dice: SIZES)
    lessons = reply_lessons.ReplyLessons(GAME)
    lessons.play_against(read_weights(SHIPPED))
    slope = 0
    for lesson in lessons.from_street(first, GAME.deal(1, 3), OneRiver()):
        if lesson.street == street:
            forest = lessons._turn if street == TURN else lessons._rivers[0]
            gradient = lesson.gradients[lesson.logits % (CHOICES - 1) == choice - 1].sum(axis=0)
            slope += forest.by_holding(gradient) @ BY_HOLDING
    starts, ranges = Lines(
        GAME.deal(1, 3), lessons._ask, 1, OneRiver(), reply_lessons._TILT
    ).play_to(first, 0)

    class Shifted:
        def of_ranges(self, views, reach):
            moves, chances = lessons._ask(views, reach)
            if views.records["street"][0] == street:
                chances[:, :, choice, :HOLDINGS] *= np.exp(shift * BY_HOLDING)
                chances /= chances.sum(axis=2, keepdims=True)
            return moves, chances

    won, reply = [], ExactReply(GAME, Shifted(), SIZES)
    for shift in (-0.01, 0.01):  # noqa: B007
        given = (starts, ranges) if first == RIVER else (starts, ranges, 2, OneRiver())
        values = (reply.from_river if first == RIVER else reply.from_turn)(*given)
        values /= starts.reach[0].sum(axis=1) * ranges.sum(axis=1)
        won.append(values @ reply_lessons._weights(starts.tables.records))
    slope *= 1 if first == street else 48 / 44  # a sampled river is taught as one of 48 cards
    assert abs(slope) > 1e-4 and slope == pytest.approx((won[1] - won[0]) / 0.02, rel=0.05)
