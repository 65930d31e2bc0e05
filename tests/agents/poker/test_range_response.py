"""Local best response to an agent that gives the probabilities of every holding."""

import numpy as np
import pytest

import tournaments
from agents.poker.range_response import _Hand, play_local_reply
from envs.core.policy import Probabilities
from envs.players.protocol import Player
from envs.poker import CALL, FOLD
from envs.poker.cards.holdings import HOLDING_CARDS, HOLDINGS
from envs.registry import make_game


class Folder(Player):
    name = "folder"

    def act(self, view):
        return FOLD

    def holding_probabilities(self, view):
        move = FOLD if view[0].to_call else CALL
        return Probabilities(np.array([move]), np.ones((HOLDINGS, 1)))


class ByHighCard(Player):
    """The higher its best card, the more often it raises and the less often it folds."""

    def holding_probabilities(self, view):
        height, (seen,) = HOLDING_CARDS[:, 1] / 52, view
        moves = np.array([FOLD if seen.to_call else CALL, CALL, seen.raise_pot(0.5)])
        return Probabilities(
            moves, np.column_stack([1 - height, height, height**4]) / (1 + height**4)[:, None]
        )


def test_a_player_who_always_folds_loses_the_blinds():
    found = tournaments.exploit(Folder(), hands=200, seed=1, workers=1)
    first = found.responses[0]
    assert (first["from"], first["hands"]) == ("preflop", 100)
    assert first["score"] == pytest.approx(75, abs=10)


def test_taking_luck_out_leaves_the_mean_and_cuts_the_variance():
    game = make_game("poker", {"seats": 2, "stack": "4bb..9bb", "big_blind_ante": 100})
    scores, payoffs = np.zeros((2, 600))
    for deal in range(len(scores)):
        hand = _Hand(game, ByHighCard(), 2, 1, deal)
        scores[deal], payoffs[deal] = hand.play(), hand.table.payoffs[0, deal % 2]
    luck = payoffs - scores
    assert abs(luck.mean()) < 3 * luck.std() / len(luck) ** 0.5
    assert scores.var() < payoffs.var() / 4
    assert play_local_reply(game, ByHighCard(), "turn", 1, 5) == scores[5]
