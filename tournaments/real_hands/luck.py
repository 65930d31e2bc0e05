"""The luck in real hands, as far as the known cards allow it to be measured without bias.

Cards that a history shows only at a showdown are known because of how the hand went. Luck that was
measured in just those hands would not average zero. So a correction is used only if the histories
allow it as a rule, and since that is clear only at the end, every one is summed.
"""

import numpy as np

from envs.core.engine import MAX_SEATS
from envs.core.parts import Counts
from envs.core.tables import Tables
from envs.native.compiler import Array
from envs.poker.game import Poker
from tournaments.statistics.luck import PILOT_SAMPLES, fit_weights, pilot_sums
from tournaments.statistics.tally import add_counts

CORRECTIONS = ("none", "all-in", "adjusted")
RAW, ALL_IN, ADJUSTED = range(3)
_FIRST_FIT = 1000
"""Hands. Until then the game's own weights do better than fitted ones."""


class Luck:
    """The weights of the game's luck terms are fitted on earlier batches only, for all players."""

    def __init__(self, game: Poker) -> None:
        self._game, self._hands = game, 0
        self._weights = self._defaults = np.array([[*game.luck_weights.values()]])
        self._showdown = list(game.luck_weights).index("showdown")
        self._sums: Counts = {}

    def scores(self, records: Array, won: Array, knows_showdown: Array) -> Array:
        """By hand, seat and correction: the big blinds `won`, less their luck."""
        is_seated = np.arange(MAX_SEATS) < records["seats"][:, None]
        terms = self._terms(records) * knows_showdown[:, None, None]
        terms -= terms.sum(axis=1, keepdims=True) / records["seats"][:, None, None]
        luck = [0, terms[..., self._showdown], (terms * self._weights).sum(axis=2)]
        if self._hands < PILOT_SAMPLES:
            self._fit(won[is_seated], terms[is_seated], len(records))
        return np.stack([(won - each) * is_seated for each in luck], axis=2)

    def _terms(self, records: Array) -> Array:
        shape = 1, len(records), MAX_SEATS
        owners = np.broadcast_to(np.arange(MAX_SEATS, dtype=np.int16), shape).copy()
        terms = np.zeros((*shape[1:], self._weights.size))
        tables = Tables(self._game, records, logged=False)
        self._game.add_luck([tables], np.zeros(shape, np.bool_), owners, terms)
        return np.asarray(terms / records["big_blind"][:, None, None])

    def _fit(self, won: Array, terms: Array, hands: int) -> None:
        everyone = np.zeros((len(won), 1), np.int64)
        add_counts(self._sums, [pilot_sums(everyone, won[:, None], terms[:, None], 1, False)])
        self._hands += hands
        if self._hands >= _FIRST_FIT:
            self._weights = fit_weights(self._sums, self._defaults)
