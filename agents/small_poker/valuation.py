"""The hidden cards of Kuhn and Leduc poker, for scoring by rollouts."""

from collections.abc import Sequence

import numpy as np

from agents.valuation.cards import HiddenCards
from agents.valuation.episodes import Step
from agents.valuation.imitation import DEFERS, ask_reference, choose_kind
from agents.valuation.rollouts import RolloutValuer
from envs.core.engine import Move
from envs.core.game import Game
from envs.core.views import Views
from envs.native.compiler import Array, entry, kernel
from envs.players.protocol import Player
from envs.small_poker.hand import (
    BOARD,
    FOLD,
    NO_CARD,
    RANKS,
    Table,
    has_pair,
    visible_board,
)

_FACED = _KINDS = 3


@kernel
def _cell_of(table: Table) -> int:
    """The cells tell nearly all situations apart."""
    cell = (table.round * _FACED + table.raises[table.round]) * 2 + has_pair(table, table.actor)
    cell = (cell * RANKS + table.cards[table.actor] % RANKS) * 2 + table.actor
    return (cell * _FACED + table.raises[0]) * RANKS + max(visible_board(table), 0) % RANKS


@kernel
def _imitate(table: Table, items: Array) -> Move:
    kind = choose_kind(table, items, _cell_of(table), _KINDS)
    return ask_reference(table, items) if kind == DEFERS else FOLD + kind


class OneCard(HiddenCards):
    cells = 2, _FACED, 2, RANKS, 2, _FACED, RANKS
    kinds, imitate = _KINDS, staticmethod(_imitate)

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

    def effort(self, step: Step) -> Array:
        return np.ones(len(step.rows))

    def locate(self, views: Views) -> Array:
        _locate_all(views.records, cells := np.empty(len(views), np.int64))
        return cells

    def kinds_of(self, views: Views, moves: Array) -> Array:
        return moves - FOLD


def make_valuer(
    game: Game, players: Sequence[Player | None], reference: Player, worlds: int
) -> RolloutValuer:
    return RolloutValuer(OneCard(game.setup(1)["deck"][0]), game, players, reference, worlds)


@entry
def _locate_all(views: Array, cells: Array) -> None:
    for row in range(len(views)):
        cells[row] = _cell_of(views[row])
