"""Forecast what an agent's decisions will gain from a situation on, by its earlier hands.

Most of what varies between hands is whether the agent meets a situation that it plays badly. The
forecast at each decision, less what it was expected to be one decision before, measures that luck.
It has mean zero however poor the forecast, provided that it was fitted on other hands.
"""

import math

import numpy as np

from agents.valuation.cards import HiddenCards
from envs.core.views import Views
from envs.native.compiler import Array

_GAINS, _STAKES, _COUNT = range(3)
_PRIOR_DECISIONS = 4
"""A cell's rate is drawn towards that of the wider cell, which counts as this many decisions."""


class Forecast:
    """A gain in proportion to the stakes, at a rate for each player and cell of situations."""

    def __init__(self, cards: HiddenCards, players: int, earlier: Array) -> None:
        self._cards = cards
        self.sums = np.zeros((players, 3, math.prod(cards.cells)))
        """What `add` has been shown. A later forecast takes the total of these as `earlier`."""
        self.is_fitted = earlier.shape == self.sums.shape
        self._rates = _fit(earlier, cards.cells) if self.is_fitted else self.sums[:, _GAINS] * 0

    def of(self, views: Views, players: Array) -> Array:
        cells, stakes = self._cards.locate(views)
        return np.array(self._rates[players, cells] * stakes)

    def add(self, views: Views, players: Array, gains: Array) -> None:
        """Note what the players gained from these views to the end of the hand."""
        cells, stakes = self._cards.locate(views)
        for column, values in ((_GAINS, gains), (_STAKES, stakes), (_COUNT, 1)):
            np.add.at(self.sums[:, column], (players, cells), values)


def _fit(sums: Array, shape: tuple[int, ...]) -> Array:
    """Split the situations by one feature after another, so that rare cells borrow from others."""
    rates = np.zeros((len(sums), 1))
    for depth, size in enumerate(shape, 1):
        by_cell = sums.reshape(len(sums), 3, math.prod(shape[:depth]), -1).sum(axis=3)
        gains, stakes, count = by_cell.swapaxes(0, 1)
        rates, trust = rates.repeat(size, axis=1), count / (count + _PRIOR_DECISIONS)
        rates += trust * (gains / np.where(count, stakes, 1) - rates)
    return rates
