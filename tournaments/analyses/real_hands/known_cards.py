"""The finished hands of some PHH files, and the luck that their known cards show without bias.

Cards that a history shows only at a showdown are known because of how the hand went. Luck that was
measured in just those hands would not average zero. So a correction is used only if the histories
allow it as a rule, and since that is clear only at the end, every one is summed.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from envs.core.engine import MAX_SEATS
from envs.core.parts import Counts
from envs.core.tables import Tables
from envs.inputs.errors import InputError
from envs.inputs.files import read_pieces
from envs.jit import Array
from envs.poker.game import Poker
from envs.poker.histories.reader import Entry, read_recording, stream_hands
from envs.poker.histories.results import HandResult, result_of
from tournaments.stats.luck import PILOT_SAMPLES, fit_weights, pilot_sums
from tournaments.stats.tally import add_counts

_SUFFIXES = (".phh", ".phhs")
_OTHER_SUFFIXES = (".txt", ".log")
_MOST_NAMED = 10


class RealHand(NamedTuple):
    file: Path
    entry: Entry
    players: list[str]
    """By seat. An unknown player has "", unless all are unknown: then each has its seat's name."""
    result: HandResult


def are_histories(paths: Sequence[Path]) -> bool:
    """Whether the paths name hand histories, and not one run folder."""
    is_text = paths[0].suffix.lower() in (*_SUFFIXES, *_OTHER_SUFFIXES)
    return len(paths) > 1 or (is_text and not paths[0].is_dir())


class Reader:
    """Reads the hands of some files. `warn` is told of the first that cannot be replayed."""

    def __init__(self, files: Sequence[Path], warn: Callable[[str], None]) -> None:
        seen = set()
        for file in files:
            if file.suffix.lower() in _OTHER_SUFFIXES:
                advice = "Turn it into PHH first, as docs/poker.md shows"
                raise InputError(f"{file}: only .phh and .phhs files are read. {advice}")
            if file.suffix.lower() not in _SUFFIXES or file.is_dir():
                raise InputError(f"{file}: expected .phh or .phhs files, or else one run folder")
            if not file.exists():
                raise InputError(f"{file}: no such file")
            if os.path.realpath(file) in seen:
                raise InputError(f"{file}: given twice, which would count its hands twice")
            seen.add(os.path.realpath(file))
        self.files, self._warn = files, warn
        self.unreadable = self.unfinished = 0

    def hands(self) -> Iterator[RealHand]:
        for file in self.files:
            for entry in stream_hands(read_pieces(file)):
                try:
                    recording = read_recording(entry)
                    result = result_of(recording)
                except InputError as error:
                    self.unreadable += 1
                    if self.unreadable <= _MOST_NAMED:
                        self._warn(f"error: {file}:{entry.line}: hand {entry.label}: {error}")
                    continue
                if result:
                    named = zip(recording.players, recording.is_named, strict=True)
                    players = [name * is_named for name, is_named in named]
                    yield RealHand(
                        file, entry, players if any(players) else recording.players, result
                    )
                else:
                    self.unfinished += 1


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
