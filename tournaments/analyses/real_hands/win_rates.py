"""Add up real hands by player, a batch at a time, into win rates with their intervals."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

import numpy as np

from envs.core.engine import MAX_SEATS
from envs.core.parts import Counts
from envs.jit import Array
from envs.poker.game import Poker
from envs.poker.histories.reader import Entry
from envs.poker.rules.table import TABLE
from envs.poker.scoring import style
from tournaments.analyses.real_hands.known_cards import (
    ADJUSTED,
    ALL_IN,
    CORRECTIONS,
    RAW,
    Luck,
    Reader,
    RealHand,
)
from tournaments.recording.highlights import Biggest
from tournaments.result import Standing
from tournaments.stats.intervals import CONFIDENCE, Estimates, estimate_sums
from tournaments.stats.tally import add_counts
from tournaments.version import __version__

_MOST_POINTS = 256


class PlayerTotals:
    """One player's sums, in big blinds, for each of the `CORRECTIONS`."""

    def __init__(self) -> None:
        self.hands = self.wins = 0
        self.at_stake = 0.0
        self.sums, self.squares = np.zeros((2, len(CORRECTIONS)))
        self.counts: Counts = {}

    def add(self, scores: Array, at_stake: Array) -> None:
        self.hands += len(scores)
        self.wins += int((scores[:, RAW] > 0).sum())
        self.at_stake += float(at_stake.sum())
        self.sums += scores.sum(axis=0)
        self.squares += (scores * scores).sum(axis=0)


def win_rates(players: list[PlayerTotals], correction: int) -> Estimates:
    """Each player's bb/100. The error allows for a rare loss of its usual effective stack."""
    hands = np.array([each.hands for each in players])
    sums, squares, at_stake = np.array(
        [(each.sums[correction], each.squares[correction], each.at_stake) for each in players]
    ).T
    return estimate_sums(100 * sums, 100**2 * squares, hands, 100 * at_stake / hands)


class BigHand(NamedTuple):
    won: float
    file: Path
    entry: Entry
    seat: int


class PlayerHighlights:
    """What a report shows of a player: running totals, and the biggest wins and losses."""

    def __init__(self) -> None:
        self.curve = np.zeros((1, 1 + len(CORRECTIONS)))
        """At every `_stride`th hand: its number, and the big blinds won so far."""
        self.biggest = Biggest[BigHand](1)
        self.shows_all_cards = True
        self._stride = 1

    def extend_curve(self, before: PlayerTotals, scores: Array) -> None:
        numbers = before.hands + 1 + np.arange(len(scores))
        points = np.column_stack([numbers, before.sums + scores.cumsum(axis=0)])
        while numbers[-1] > _MOST_POINTS * self._stride:
            self._stride *= 2
        curve = np.concatenate([self.curve, points])
        self.curve = curve[curve[:, 0] % self._stride == 0]

    def note(self, hand: RealHand, seat: int) -> None:
        won = hand.result.won[seat]
        self.shows_all_cards &= bool(hand.result.hand.holes[seat])
        self.biggest.offer(0, won, lambda: BigHand(won, hand.file, hand.entry, seat))


BATCH = 500
_FINE = 10**6
"""Chips to a big blind, where winnings have to be whole chips."""
_MOST_HIDDEN = 0.02
"""The share of all-ins that may have hidden cards. With more, it may be losers who hide them."""


class HandTally:
    def __init__(self, *, with_highlights: bool) -> None:
        self.game = Poker({"seats": 2})
        self.players: dict[str, PlayerTotals] = defaultdict(PlayerTotals)
        self.highlights: dict[str, PlayerHighlights] = defaultdict(PlayerHighlights)
        self.hands: Counter[str] = Counter()
        """How many there are in `all`, and of each kind that the result remarks on."""
        self._with_highlights, self._luck = with_highlights, Luck(self.game)

    @property
    def correction(self) -> int:
        """The strongest that the known cards allow."""
        if not self.hands["with_unknown_cards"]:
            return ADJUSTED
        return ALL_IN if self.hands["hidden_all_in"] < _MOST_HIDDEN * self.hands["all_in"] else RAW

    def add(self, hands: Iterable[RealHand]) -> None:
        waiting = iter(hands)
        while batch := list(itertools.islice(waiting, BATCH)):
            self._add_batch(batch)

    def _add_batch(self, batch: list[RealHand]) -> None:
        results = [hand.result for hand in batch]
        records = np.frombuffer(bytearray().join(each.table.data for each in results), TABLE)
        # Unknown cards are dealt at random, and count only as cards that are out of the deck.
        records["chance"] = self.hands["all"] + np.arange(len(batch))
        self.game.deal_unseen(records)
        won, at_stake = np.zeros((2, len(batch), MAX_SEATS))
        seating, numbers = np.full((len(batch), MAX_SEATS), -1), dict[str, int]()
        for row, hand in enumerate(batch):
            seats = len(hand.players)
            won[row, :seats], at_stake[row, :seats] = hand.result.won, hand.result.at_stake
            seating[row, :seats] = [numbers.setdefault(name, len(numbers)) for name in hand.players]
            self._note(hand)
        scores = self._luck.scores(records, won, np.array([r.knows_showdown for r in results]))
        counts = _count(records, won, seating, len(numbers))
        numbers.pop("", None)  # unknown players are not one person
        for name, number in numbers.items():
            own, totals = seating == number, self.players[name]
            kept = ["style", "positions"]
            if self._with_highlights:
                self.highlights[name].extend_curve(totals, scores[own])
                kept.append("starting_hands")
            totals.add(scores[own], at_stake[own])
            add_counts(totals.counts, [{key: counts[key][[number]] for key in kept}])

    def _note(self, hand: RealHand) -> None:
        result = hand.result
        kinds = {
            "all": True,
            "with_unknown_cards": not result.knows_all_cards,
            "all_in": result.is_all_in,
            "hidden_all_in": result.is_all_in and not result.knows_showdown,
            "raked": result.is_raked,
            "unnamed": hand.players[:2] == ["p1", "p2"],
            "partly_named": "" in hand.players,
            result.hand.betting: True,
        }
        self.hands.update(kind for kind, holds in kinds.items() if holds)
        for seat, name in enumerate(hand.players if self._with_highlights else ()):
            if name:
                self.highlights[name].note(hand, seat)


def _count(records: Array, won: Array, seating: Array, players: int) -> dict[str, Array]:
    """Styles and positions, by the real winnings: those count rake, dead antes and half chips."""
    records["big_blind"], records["payoff"] = _FINE, np.round(won * _FINE)
    return style.count(records, seating, players)


FORMAT_VERSION = 1


class HandDetails(TypedDict):
    """The players who surely win or lose, and three counts of hands."""

    winners: list[str]
    losers: list[str]
    unreadable: int
    unfinished: int
    raked: int


@dataclass(frozen=True)
class HandStandings:
    files: list[str]
    hands: int
    luck: str
    standings: list[Standing]
    details: HandDetails

    unit = Poker.unit

    def to_dict(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "version": __version__,
            "game": Poker.name,
            "format": "histories",
            "files": self.files,
            "luck": self.luck,
            "episodes": self.hands,
            "unit": self.unit,
            "confidence": CONFIDENCE,
            "standings": list(map(asdict, self.standings)),
            "details": self.details,
        }


def make_standings(tally: HandTally, reader: Reader) -> HandStandings:
    names, players = list(tally.players), list(tally.players.values())
    rates = win_rates(players, tally.correction)
    scores, alpha = np.round(rates.mean, 9) + 0.0, 1 - CONFIDENCE
    widths = rates.half_width(alpha)
    # Among many players some look like winners by chance, so a verdict allows for them all.
    joint = np.nan_to_num(rates.half_width(alpha / max(np.isfinite(widths).sum(), 1)), nan=np.inf)
    is_sure, lows, highs = abs(scores) > joint, scores - joint, scores + joint
    best = 1 + np.searchsorted(np.sort(-lows), -highs)
    worst = len(names) - np.searchsorted(np.sort(highs), lows)
    order = np.argsort(-scores, kind="stable").tolist()
    ranks = 1 + np.searchsorted(np.sort(-scores), -scores)

    def standing(index: int) -> Standing:
        totals, score, width = players[index], float(scores[index]), float(widths[index])
        return Standing(
            rank=int(ranks[index]),
            name=names[index],
            episodes=totals.hands,
            score=score,
            low=None if np.isnan(width) else score - width,
            high=None if np.isnan(width) else score + width,
            raw_score=round(100 * float(totals.sums[RAW]) / totals.hands, 9) + 0.0,
            share_won=totals.wins / totals.hands,
            faults=0,
            disqualified=False,
            details=tally.game.describe_agent(totals.counts, 0),
            rank_low=int(best[index]),
            rank_high=int(worst[index]),
        )

    details: HandDetails = {
        "winners": [names[index] for index in order if is_sure[index] and scores[index] > 0],
        "losers": [names[index] for index in order if is_sure[index] and scores[index] < 0],
        "unreadable": reader.unreadable,
        "unfinished": reader.unfinished,
        "raked": tally.hands["raked"],
    }
    files, luck = list(map(str, reader.files)), CORRECTIONS[tally.correction]
    standings = list(map(standing, order))
    return HandStandings(files, tally.hands["all"], luck, standings, details)
