"""Local best response to an agent that gives the probabilities of every holding."""

import numpy as np
import pytest

import tournaments
from agents.poker.bounds import replies_to
from agents.poker.exact.range_probe import RangeProbe
from agents.poker.local_best_response import ScoredHand
from envs.core.engine import NOBODY
from envs.core.policy import Probabilities
from envs.players.protocol import Player
from envs.poker import CALL, FOLD
from envs.poker.cards.deck import HOLDING_CARDS, HOLDINGS
from envs.registry import make_game
from tournaments.play.trial import first_decision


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


class AnswersByHighCard(Player):
    """Much the same, but it only answers."""

    stateless = True

    def act_batch(self, views):
        height, roll = views.hole.max(axis=1) / 52, views.random()
        return np.where(roll > height, FOLD, views.raise_pot(0.5) * (roll < height**4 / 2))


def scored_hand(game, street, deal, agent=ByHighCard):
    return ScoredHand(game, RangeProbe(game, agent()), street, 1, deal)


def test_a_player_who_always_folds_loses_the_blinds():
    found = tournaments.exploit(Folder(), hands=200, seed=1, workers=1)
    first = found.responses[0]
    assert (first["from"], first["hands"]) == ("preflop", 100)
    assert first["score"] == pytest.approx(75, abs=10)


@pytest.mark.parametrize("agent", ["champion", "tight-aggressive"])
def test_nothing_is_won_where_the_blinds_put_both_players_all_in(agent):
    found = tournaments.exploit(agent, rules={"stack": 50}, hands=40, seed=1, workers=1)
    assert [reply["score"] for reply in found.responses] == pytest.approx([0, 0], abs=1)


def test_a_range_is_used_though_the_first_deal_has_no_decision():
    game = make_game("poker", {"seats": 2, "stack": "1..300", "ante": 20})
    assert game.deal(0, 0).actors[0] == NOBODY
    assert not isinstance(replies_to(game, ByHighCard(), first_decision(game, 0), 6)[0].way, Player)


def test_the_reply_sees_neither_the_opponents_cards_nor_those_to_come():
    game, moves = make_game("poker", {"seats": 2, "stack": "12bb"}), set()
    for deal in range(40):
        hand, other = (scored_hand(game, 0, deal) for _ in range(2))
        if hand.record["actor"] == hand.seat:
            hole, board = other.record["hole"][1 - hand.seat], other.record["board"]
            hole[:], board[:2] = board[:2].copy(), hole.copy()
            moves.add(move := hand.reply())
            assert other.reply() == move
    assert len(moves) > 1


def test_the_reply_does_not_share_the_answers_by_which_its_opponent_plays():
    game = make_game("poker", {"seats": 2})
    hand = scored_hand(game, 0, 0, AnswersByHighCard)
    assert np.count_nonzero(hand.reader.weights) == 50 * 49 / 2


@pytest.mark.parametrize("agent", [ByHighCard, AnswersByHighCard])
def test_taking_luck_out_leaves_the_mean_and_cuts_the_variance(agent):
    game = make_game("poker", {"seats": 2, "stack": "4bb..9bb", "big_blind_ante": 100})
    scores, payoffs = np.zeros((2, 600))
    for deal in range(len(scores)):
        hand = scored_hand(game, 2, deal, agent)
        scores[deal], payoffs[deal] = hand.play(), hand.table.payoffs[0, deal % 2]
    luck = payoffs - scores
    assert abs(luck.mean()) < 3 * luck.std() / len(luck) ** 0.5
    assert scores.var() < payoffs.var() / 4
    assert scored_hand(game, 2, 5, agent).play() == scores[5]
