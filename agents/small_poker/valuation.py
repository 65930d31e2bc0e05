"""The hidden cards of Kuhn and Leduc poker, for scoring by rollouts."""

from collections.abc import Sequence

import numpy as np

from agents.valuation.cards import HiddenCards
from agents.valuation.episodes import Step
from agents.valuation.rollouts import RolloutValuer
from envs.core.game import Game
from envs.core.views import Views
from envs.native.compiler import Array, entry
from envs.players.protocol import Player
from envs.small_poker.hand import BOARD, FOLD, NO_CARD, RANKS, nearest_legal


class OneCard(HiddenCards):
    fold = FOLD
    cells = 2, 3, 2, RANKS, 2, 3, RANKS

    def __init__(self, deck: int) -> None:
        self.holdings = 1 << np.arange(deck)

    def held(self, records: Array, seats: Array) -> Array:
        return np.array(records["cards"][np.arange(len(records)), seats], np.int64)

    def give(self, records: Array, seats: Array, holdings: Array) -> None:
        records["cards"][np.arange(len(records)), seats] = holdings

    def board(self, views: Views) -> Array:
        cards = views.records["cards"][:, BOARD]
        return np.where(cards == NO_CARD, 0, self.holdings[cards])

    def strengths(self, views: Views) -> Array:
        return np.tile(np.arange(len(self.holdings)) % RANKS, (len(views), 1))

    def nearest_legal(self, views: Views, moves: Array) -> Array:
        _make_legal(views.records, moves := moves.copy())
        return moves

    def effort(self, step: Step) -> Array:
        return np.ones(len(step.rows))

    def locate(self, views: Views) -> tuple[Array, Array]:
        """The cells tell nearly all situations apart."""
        records = views.records
        rounds, raises = records["round"], records["raises"]
        own, board = self.held(records, views.seat) % RANKS, records["cards"][:, BOARD] % RANKS
        faced, has_pair = raises[np.arange(len(views)), rounds], rounds * (own == board)
        features = rounds, faced, has_pair, own, views.seat, raises[:, 0], board
        return np.ravel_multi_index(features, self.cells), records["paid"].sum(axis=1)


def make_valuer(
    game: Game, players: Sequence[Player], reference: Player, worlds: int
) -> RolloutValuer:
    return RolloutValuer(OneCard(game.setup(1)["deck"][0]), game, players, reference, worlds)


@entry
def _make_legal(views: Array, moves: Array) -> None:
    for row in range(len(views)):
        for column in range(moves.shape[1]):
            moves[row, column] = nearest_legal(views[row], moves[row, column])
