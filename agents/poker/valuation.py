"""Hold'em's hidden cards, for scoring by rollouts."""

import functools

import numpy as np

from agents.poker import habits
from agents.valuation.cards import HiddenCards
from agents.valuation.episodes import Step
from agents.valuation.rollouts import RolloutValuer
from envs.core.views import Views
from envs.native.compiler import Array, entry
from envs.poker.cards.deck import CARD_BITS, hole_class
from envs.poker.cards.holdings import HOLDING_CARDS, HOLDING_OF, HOLDING_SETS, HOLDINGS
from envs.poker.cards.preflop import PERCENTILE
from envs.poker.cards.ranking import rank_cards
from envs.poker.cards.strength import count_outs, made_strength
from envs.poker.rules.table import PREFLOP, RIVER, board_set

_BEFORE_THE_FLOP = np.array([-1e6 * PERCENTILE[hole_class(*each)] for each in HOLDING_CARDS], int)
_PLAIN_POT = 8
"""In big blinds: the pot that gets just the number of worlds that is asked for."""
_LEAST_EFFORT, _MOST_EFFORT = 1, 5


class HoleCards(HiddenCards):
    holdings, cells, kinds = HOLDING_SETS, habits.CELLS, habits.KINDS
    imitate = staticmethod(habits.imitate)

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

    def effort(self, step: Step) -> Array:
        """A rollout's spread grows about as the root of the pot does."""
        records = step.views.records
        pots = (records["pot"] + np.maximum(step.actions, 0)) / records["big_blind"]
        return np.array(np.sqrt(pots / _PLAIN_POT).clip(_LEAST_EFFORT, _MOST_EFFORT))

    def locate(self, views: Views) -> Array:
        habits.locate_all(views.records, cells := np.empty(len(views), np.int64))
        return cells

    def kinds_of(self, views: Views, moves: Array) -> Array:
        habits.find_kinds(views.records, moves := moves.copy())
        return moves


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
