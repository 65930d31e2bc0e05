"""Local best response (Lisý and Bowling, 2017).

It works out the opponent's range by asking what it would have done with each holding, and then
makes the move that is best if the hand is checked down afterwards. It sees neither the opponent's
cards nor its dice, so whatever it wins is a lower bound on what a perfect reply would.

A `Reader` makes its moves. `LocalBestResponse` seats one at any table. Against a stateless
opponent, `ScoredHand` also takes most of the luck out of the result.
"""

from typing import Any

import numpy as np

from agents.poker.exact.range_probe import RangeProbe
from agents.poker.hand_start import restart_hand
from agents.probe import any_dice
from envs.core.chance import Key, branch
from envs.core.engine import MAX_SEATS, NOBODY, Move, Seat
from envs.core.faults import Faults
from envs.core.game import Game
from envs.core.tables import Tables, copy_records
from envs.core.views import Views
from envs.jit import Array, Record, entry
from envs.jit.intrinsics import count_bits, scratch
from envs.players.instances import PlayerFactory, PlayerInstances
from envs.players.protocol import Player
from envs.poker.cards import deck
from envs.poker.cards.deck import (
    DECK_SIZE,
    HOLDING_OF,
    HOLDING_SETS,
    HOLDINGS,
    CardSet,
    card_set,
)
from envs.poker.cards.ranking import RANK_LANES, rank_cards, rank_sets
from envs.poker.rules.betting import nearest_legal
from envs.poker.rules.hand import apply
from envs.poker.rules.pots import final_pots
from envs.poker.rules.table import CALL, FLOP, FOLD, PREFLOP, STREETS, Table, board_size, has
from envs.poker.views import PokerView

_SIZES = (0.35, 0.75, 1.5, 4.0, 1e12)
"""In pots, up to all-in. They lie between the usual sizes, where a solved opponent is weakest."""
_RUN_OUTS = 128
_ROOM = HOLDINGS + RANK_LANES


def equities_against(hole: CardSet, board: CardSet, weights: Array, key: Key) -> Array:
    """The share of the pot against each holding that has weight. From the turn on it is exact."""
    possible, equities = np.flatnonzero(weights), np.zeros(HOLDINGS)
    found = np.zeros((2, len(possible)))
    _add_shares(hole, board, np.resize(HOLDING_SETS[possible], _ROOM), key, *found)
    equities[possible] = found[0] / np.maximum(found[1], 1)
    return equities


@entry
def _add_shares(
    hole: CardSet, board: CardSet, holdings: Array, key: Key, shares: Array, run_outs: Array
) -> None:
    """Add up the pots won against each holding, on every river or some longer run-outs."""
    unseen, to_come = scratch(DECK_SIZE, np.int64), 5 - count_bits(board)
    count, ranks = deck.fill_deck(unseen, hole | board), scratch(_ROOM, np.int32)
    for run_out in range(_RUN_OUTS if to_come > 1 else count if to_come else 1):
        full = board | deck.card_bit(unseen[run_out]) if to_come == 1 else board
        full |= deck.draw_cards(unseen, count, 0, 5 - count_bits(full), branch(key, run_out))
        own = rank_cards(hole | full)
        rank_sets(holdings, full, len(shares), ranks)
        for index in range(len(shares)):
            theirs, is_possible = ranks[index], holdings[index] & full == 0
            shares[index] += is_possible * ((own > theirs) + (own >= theirs)) / 2
            run_outs[index] += is_possible


_FIRST_QUESTIONS, _MORE_QUESTIONS, _ENOUGH_MATCHES = 256, 3000, 40
_QUESTIONS_A_SIZE, _GLANCE = 128, 12
_DECOYS = 0.25
"""As a share of all holdings."""
_OTHER_SIZE = 0.001
"""The weight of a raise to another amount, for opponents who seldom repeat one."""


class Reader:
    """The reply in one hand. Before `first_street` it only calls, or bets if all would fold.

    It is given tables, of which it reads only what the reply's seat may see.
    """

    def __init__(self, probe: RangeProbe, first_street: int, hole: CardSet, sampled: bool) -> None:
        self._probe, self._first_street, self._hole = probe, first_street, hole
        self._asks_a_sample, self.weights = sampled, np.ones(HOLDINGS)

    def see_board(self, board: CardSet) -> None:
        self._board, is_possible = board, HOLDING_SETS & (self._hole | board) == 0
        self.weights *= is_possible
        if not self.weights.any():  # the board has shown the few guesses to be wrong
            self.weights += is_possible

    def equities(self) -> Array:
        key = any_dice(self._probe.dice, 1)[0]
        return equities_against(self._hole, self._board, self.weights, key)

    def narrow(self, table: Tables, action: Move) -> None:
        """Bayes's rule, for the opponent's action at `table`."""
        for questions in (_FIRST_QUESTIONS, _MORE_QUESTIONS):
            found = self._probe.moves(table.views(0), self.weights[None], questions)
            fits = (found.moves == action) + _OTHER_SIZE * (np.minimum(found.moves, action) > CALL)
            if fits.sum() >= _ENOUGH_MATCHES:
                break
        if fits.any():
            self.weights *= np.bincount(found.holdings, fits * found.chances, HOLDINGS)
            self.weights /= self.weights.sum()

    def move(self, table: Tables, view: PokerView, equities: Array | None = None) -> Move:
        weights = self.weights / self.weights.sum()
        asked = self._sample(weights) if self._asks_a_sample else weights
        if STREETS.index(view.street) < self._first_street:
            steals = view.can_raise and self._all_fold(table, view.min_raise_to, asked)
            return view.min_raise_to if steals else CALL
        equities, other = self.equities() if equities is None else equities, 1 - view.seat
        pot = view.pot - (view.bets[other] - view.bets[view.seat] - view.to_call)
        worth: dict[Move, Any] = {FOLD: 0.0} if view.to_call else {}
        worth[CALL] = equities @ weights * (pot + view.to_call) - view.to_call
        totals = sorted({view.raise_pot(size) for size in _SIZES} - {CALL})
        for total, folds in zip(totals, self._folds(table, totals, asked), strict=True):
            extra = min(total - view.bets[other], view.stacks[other])
            if_called = equities * (pot + view.to_call + 2 * extra) - view.to_call - extra
            worth[total] = (folds * pot + (1 - folds) * if_called) @ asked
        return max(worth, key=worth.__getitem__)

    def _sample(self, weights: Array) -> Array:
        """By holding, its share of an even sample of the range."""
        totals = weights.cumsum()
        quantiles = (np.arange(_QUESTIONS_A_SIZE) + self._probe.dice.random()) / _QUESTIONS_A_SIZE
        drawn = np.searchsorted(totals, quantiles * totals[-1])
        return np.bincount(drawn, minlength=HOLDINGS) / _QUESTIONS_A_SIZE

    def _all_fold(self, table: Tables, total: Move, weights: Array) -> bool:
        """A few holdings nearly always show that they do not."""
        few = weights * ((weights > 0).cumsum() % _GLANCE == 1)
        asked = (few / few.sum(), weights) if self._asks_a_sample else (weights,)
        return all(self._folds(table, [total], each)[0] @ each > 1 - 1e-6 for each in asked)

    def _folds(self, table: Tables, totals: list[Move], weights: Array) -> Array:
        """By raise and holding, the chance of a fold."""
        rows, folds = np.arange(len(totals)), np.zeros((len(totals), HOLDINGS))
        after = Tables.joined([table] * len(totals)) if totals else table
        after.apply(rows, totals)
        questions = max(int(np.count_nonzero(weights)) - 1, 1)
        found = self._probe.moves(after.views(rows), folds + weights, questions)
        np.add.at(folds, (found.rows, found.holdings), (found.moves == FOLD) * found.chances)
        return folds


class LocalBestResponse(Player):
    name = "local best response"
    is_trusted = True

    def __init__(self, opponent: Player, first_street: int) -> None:
        self.opponent, self.first_street = opponent, first_street

    def make_factory(self, game: Game) -> PlayerFactory:
        return _Responder(self, game)


class _Responder(PlayerFactory, PlayerInstances):
    def __init__(self, player: LocalBestResponse, game: Game) -> None:
        self._player, self._game = player, game
        self._probe = RangeProbe(game, player.opponent, is_lenient=True)
        self._readers: dict[int, tuple[Reader, int]] = {}
        """By table, with the number of events that it has read."""

    def instances(self) -> PlayerInstances:
        return _Responder(self._player, self._game)

    def close(self) -> None:
        self._probe.close()

    def act(self, views: Views) -> tuple[Array, Faults]:
        rows = zip(views.tables.tolist(), views, views.records, strict=True)
        return np.array([self._answer(*row) for row in rows], np.int64), {}

    def _answer(self, number: int, view: PokerView, record: Record) -> Move:
        """Rebuild the hand from the view, and narrow the range by the opponent's new actions."""
        self._probe.dice = np.random.default_rng(record["dice"])
        if view.turn == 0:
            hole = card_set(record["hole"][view.seat].tolist())
            self._readers[number] = Reader(self._probe, self._player.first_street, hole, True), 0
        (reader, read), table = self._readers[number], restart_hand(self._game, record)
        reader.see_board(card_set(record["board"].tolist()))
        for index, event in enumerate(history := view.history):
            if event.seat != view.seat and index >= read:
                reader.narrow(table, event.action)
            table.apply(0, event.action)
        self._readers[number] = reader, len(history)
        return reader.move(table, view)


class ScoredHand:
    """One deal, in which the reply's seat alternates.

    Each of the opponent's moves and each card changes the value of checking down. That change,
    less its mean, is subtracted from the result, which adds no bias.

    An opponent that gives no chances is asked with its holding and some decoys, and plays as it
    answered. Those that answer alike are its true range. They would give it away, so the reply
    asks questions of its own.
    """

    def __init__(
        self, game: Game, probe: RangeProbe, first_street: int, seed: int, deal: int
    ) -> None:
        probe.seed(seed, deal)
        self.table, self.dice, self.seat = game.deal(seed, deal), probe.dice, deal % 2
        self.record = self.table.records[0]
        hole = card_set(self.record["hole"][self.seat].tolist())
        self._probe, self._truth = probe, Reader(probe, first_street, hole, False)
        self.reader, self._held = self._truth, HOLDING_OF[*self.record["hole"][1 - self.seat]]
        if self.record["actor"] != NOBODY and probe.samples(self.table.views(0)) > 1:
            self.reader = Reader(probe, first_street, hole, True)
            self._truth.weights *= self.dice.random(HOLDINGS) < _DECOYS
            self._truth.weights[self._held] = 1
        self._see_board(PREFLOP)

    def play(self) -> float:
        """What the reply wins, in chips."""
        truth = self._truth
        luck = self._value(truth.weights) - self._worth(0.5)
        while self.record["actor"] != NOBODY:
            if self.record["street"] != self.street:
                luck -= self._value(truth.weights)
                self._see_board(int(self.record["street"]))
                luck += self._value(truth.weights)
            if self.record["actor"] == self.seat:
                self.table.apply(0, self.reply())
            else:
                luck += self._let_opponent_move()
        return self._value(truth.weights) - luck

    def reply(self) -> Move:
        # It would favour the moves that sampling flatters, so the score has other samples.
        exact = self.equities if self.street > FLOP and self.reader is self._truth else None
        return self.reader.move(self.table, self.table.views(0)[0], exact)

    def _see_board(self, street: int) -> None:
        for reader in (self.reader, self._truth):
            reader.see_board(card_set(self.record["board"][: board_size(street)].tolist()))
        self.street, self.equities = street, self._truth.equities()

    def _worth(self, equity: float, *moves: Move) -> float:
        """Of checking down after `moves`."""
        table = copy_records(self.table.records)
        return _check_down(table, np.array(moves, np.int64), self.seat, equity)

    def _value(self, weights: Array, *moves: Move) -> float:
        return self._worth(float(self.equities @ weights / weights.sum()), *moves)

    def _let_opponent_move(self) -> float:
        """Returns how much better its move was for the reply than its moves are on average."""
        found = self._probe.moves(self.table.views(0), self._truth.weights[None], questions=1)
        moves, kinds = np.unique(found.moves, return_inverse=True)
        ranges = np.zeros((len(moves), HOLDINGS))
        np.add.at(ranges, (kinds, found.holdings), found.chances)
        ranges *= self._truth.weights
        shares, values = ranges.sum(axis=1), np.zeros(len(moves))
        for index in np.flatnonzero(shares):
            values[index] = self._value(ranges[index], moves[index])
            if moves[index] > CALL:  # which the reply need not call
                values[index] = max(values[index], -self.record["paid"][self.seat])
        own = ranges[:, self._held]
        chosen = self.dice.choice(len(moves), p=own / own.sum())
        before, self._truth.weights = self.table.copy(), ranges[chosen]
        self.table.apply(0, moves[chosen])
        if self.reader is not self._truth and self.record["actor"] != NOBODY:
            self.reader.narrow(before, moves[chosen])
        return float(values[chosen] - np.average(values, weights=shares))


@entry
def _check_down(tables: Array, moves: Array, seat: Seat, equity: float) -> float:
    """Play `moves` and then only calls. Returns the seat's payoff, given its equity."""
    table: Table = tables[0]
    turn = 0
    while table.actor != NOBODY:
        apply(table, nearest_legal(table, moves[turn]) if turn < len(moves) else CALL)
        turn += 1
    pots, claims = scratch(MAX_SEATS, np.int64), scratch(MAX_SEATS, np.int64)
    won = 0.0
    for pot in range(final_pots(table, pots, claims)):
        won += pots[pot] * has(claims[pot], seat) * (equity if claims[pot] == 0b11 else 1.0)
    return won - table.paid[seat]
