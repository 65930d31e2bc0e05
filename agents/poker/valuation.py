"""Hold'em's hidden cards, for scoring by rollouts."""

import functools

import numpy as np

from agents.valuation.cards import HiddenCards
from agents.valuation.episodes import Step
from agents.valuation.rollouts import RolloutValuer
from envs.core.views import Views
from envs.native.compiler import Array, entry
from envs.poker.cards.deck import CARD_BITS, hole_class
from envs.poker.cards.hand_strength import hand_strength
from envs.poker.cards.holdings import HOLDING_CARDS, HOLDING_OF, HOLDING_SETS, HOLDINGS
from envs.poker.cards.preflop import PERCENTILE
from envs.poker.cards.ranking import rank_cards
from envs.poker.cards.strength import count_outs, made_strength
from envs.poker.rules.betting import nearest_legal
from envs.poker.rules.table import FOLD, PREFLOP, RIVER, board_set, hole_set, starting_hand

_BEFORE_THE_FLOP = np.array([-1e6 * PERCENTILE[hole_class(*each)] for each in HOLDING_CARDS], int)
_PLAIN_POT = 6
"""In big blinds: the pot that gets just the number of worlds that is asked for."""
_LEAST_EFFORT, _MOST_EFFORT = 0.5, 6
_STREETS, _FACED, _GRADES, _SIZES, _FINER_GRADES, _DRAWS = 4, 3, 4, 4, 3, 2
_STRENGTH_BOUNDS = np.array([0.15, 0.3, 0.4, 0.5, 0.6, 0.7, 0.78, 0.85, 0.9, 0.95, 0.98])
_POT_BOUNDS = np.array([5, 15, 50])
"""In big blinds."""


class HoleCards(HiddenCards):
    holdings, fold = HOLDING_SETS, FOLD
    cells = _STREETS, _FACED, _GRADES, _SIZES, _FINER_GRADES, _DRAWS

    def held(self, records: Array, seats: Array) -> Array:
        return np.array(HOLDING_OF[*records["hole"][np.arange(len(records)), seats].T])

    def give(self, records: Array, seats: Array, holdings: Array) -> None:
        records["hole"][np.arange(len(records)), seats] = HOLDING_CARDS[holdings]

    def board(self, views: Views) -> Array:
        return np.array(CARD_BITS[views.records["board"]].sum(axis=1))

    def strengths(self, views: Views) -> Array:
        strengths = np.tile(_BEFORE_THE_FLOP, (len(views), 1))
        _rank_on_boards(views.records, HOLDING_SETS, strengths)
        return strengths

    def nearest_legal(self, views: Views, moves: Array) -> Array:
        _make_legal(views.records, moves := moves.copy())
        return moves

    def effort(self, step: Step) -> Array:
        """A rollout's spread grows about as the root of the pot does."""
        records = step.views.records
        pots = (records["pot"] + np.maximum(step.actions, 0)) / records["big_blind"]
        return np.array(np.sqrt(pots / _PLAIN_POT).clip(_LEAST_EFFORT, _MOST_EFFORT))

    def locate(self, views: Views) -> tuple[Array, Array]:
        _locate_all(views.records, cells := np.empty(len(views), np.int64))
        return cells, views.records["pot"]


VALUER = functools.partial(RolloutValuer, HoleCards())


@entry
def _rank_on_boards(views: Array, sets: Array, strengths: Array) -> None:
    for row in range(len(views)):
        street = views[row].street
        board = board_set(views[row], street)
        for holding in range(HOLDINGS * (street != PREFLOP)):
            hole, rough = sets[holding], 0
            if street != RIVER:
                rough = int(30 * made_strength(hole, board)) + count_outs(hole, board)
            strengths[row, holding] = rough << 32 | rank_cards(hole | board)


@entry
def _locate_all(views: Array, cells: Array) -> None:
    for row in range(len(views)):
        view, grade, size = views[row], 0, 0
        if view.street == PREFLOP:
            strength = 1 - PERCENTILE[starting_hand(view, view.actor)]
            has_draw = view.bets[view.actor] > view.small_blind  # or rather, is priced in
        else:
            hole, board = hole_set(view, view.actor), board_set(view, view.street)
            strength, has_draw = hand_strength(hole, board), count_outs(hole, board) >= 8
        for bound in _STRENGTH_BOUNDS:
            grade += strength >= bound
        for pot in _POT_BOUNDS:
            size += view.pot >= pot * view.big_blind
        cell = view.street * _FACED + min(view.raise_count[view.street], _FACED - 1)
        cell = (cell * _GRADES + grade // _FINER_GRADES) * _SIZES + size
        cells[row] = (cell * _FINER_GRADES + grade % _FINER_GRADES) * _DRAWS + has_draw


@entry
def _make_legal(views: Array, moves: Array) -> None:
    for row in range(len(views)):
        for column in range(moves.shape[1]):
            moves[row, column] = nearest_legal(views[row], moves[row, column])
