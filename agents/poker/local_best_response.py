"""Local best response (Lisý and Bowling, 2017), to an opponent that is asked or gives its chances.

It works out the opponent's range by asking what it would have done with each holding, and then
makes the move that is best if the hand is checked down afterwards. It sees neither the opponent's
cards nor its dice, so whatever it wins is a lower bound on what a perfect reply would.

If the opponent gives its chances, its range is known exactly, and a hand is scored with most of its
luck taken out. Each of the opponent's moves and each card changes the value of checking down. That
change, less its mean, is subtracted from the result, which adds no bias.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from agents.poker.hand_start import restart_hand
from agents.probe import PolicyProbe, any_dice
from envs.core.chance import Key, branch
from envs.core.engine import MAX_SEATS, NOBODY, Move, Seat
from envs.core.faults import Faults
from envs.core.game import Game
from envs.core.policy import Probabilities
from envs.core.tables import Tables, copy_records
from envs.core.views import Views
from envs.jit import Array, Record, entry
from envs.jit.intrinsics import count_bits, scratch
from envs.players.instances import PlayerFactory, PlayerInstances
from envs.players.protocol import Player
from envs.poker.cards import deck
from envs.poker.cards.deck import (
    DECK_SIZE,
    HOLDING_CARDS,
    HOLDING_OF,
    HOLDING_SETS,
    HOLDINGS,
    NO_CARD,
    CardSet,
    card_set,
)
from envs.poker.cards.ranking import RANK_LANES, rank_cards, rank_sets
from envs.poker.rules.betting import nearest_legal
from envs.poker.rules.hand import apply
from envs.poker.rules.pots import final_pots
from envs.poker.rules.table import CALL, FLOP, FOLD, PREFLOP, STREETS, Table, board_size, has
from envs.poker.views import PokerView

FIRST_STREETS = ("preflop", "turn")
"""Where a reply may begin to bet. Waiting often wins more, since a greedy early bet ends hands that
would have paid better later."""

Folds: TypeAlias = Callable[[int], tuple[Array, Array, Array | None]]
"""For a raise: some holdings, how likely each is to fold, and their weights unless equal."""

_SIZES = (0.35, 0.75, 1.5, 4.0, 1e12)
"""In pots, up to all-in. They lie between the usual sizes, where a solved opponent is weakest."""
_RUN_OUTS = 128
_ROOM = HOLDINGS + RANK_LANES


def best_move(view: PokerView, weights: Array, equities: Array, folds: Folds) -> int:
    other = 1 - view.seat
    pot = view.pot - (view.bets[other] - view.bets[view.seat] - view.to_call)
    worth: dict[int, Any] = {FOLD: 0.0} if view.to_call else {}
    worth[CALL] = np.average(equities, 0, weights) * (pot + view.to_call) - view.to_call
    for total in sorted({view.raise_pot(size) for size in _SIZES} - {CALL}):
        holdings, chances, shares = folds(total)
        extra = min(total - view.bets[other], view.stacks[other])
        if_called = equities[holdings] * (pot + view.to_call + 2 * extra) - view.to_call - extra
        worth[total] = np.average(chances * pot + (1 - chances) * if_called, 0, shares)
    return max(worth, key=worth.__getitem__)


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


_HOLES = np.full((2, HOLDINGS, MAX_SEATS, 2), NO_CARD, np.int8)
_HOLES[0, :, 0] = _HOLES[1, :, 1] = HOLDING_CARDS
"""By the opponent's seat and holding, the `hole` field of its view."""

_FIRST_QUESTIONS, _MORE_QUESTIONS, _ENOUGH_MATCHES = 256, 3000, 40
_QUESTIONS_A_SIZE = 192
_OTHER_SIZE = 0.001
"""The weight of a raise to another amount, for opponents who seldom repeat one."""


class LocalBestResponse(Player):
    """Before `first_street` it only calls, or bets if the opponent would fold everything."""

    name = "local best response"
    is_trusted = True

    def __init__(self, opponent: Player, first_street: str, is_stateless: bool) -> None:
        self.opponent, self.first_street = opponent, STREETS.index(first_street)
        self.is_lenient = not is_stateless

    def is_stateless(self, game: Game) -> bool:
        return not self.is_lenient

    def make_factory(self, game: Game) -> PlayerFactory:
        return _Responder(self, game)


def local_replies(opponent: Player, is_stateless: bool) -> dict[str, Player]:
    return {street: LocalBestResponse(opponent, street, is_stateless) for street in FIRST_STREETS}


@dataclass
class _Range:
    weights: Array
    events_read: int = 0


class _Responder(PlayerFactory, PlayerInstances):
    def __init__(self, player: LocalBestResponse, game: Game) -> None:
        self._player, self._game = player, game
        self._probe = PolicyProbe(game, player.opponent, is_lenient=player.is_lenient)
        self._ranges: dict[int, _Range] = {}

    def instances(self) -> PlayerInstances:
        return _Responder(self._player, self._game)

    def close(self) -> None:
        self._probe.close()

    def act(self, views: Views) -> tuple[Array, Faults]:
        actions = np.empty(len(views), np.int64)
        for row, (view, record) in enumerate(zip(views, views.records, strict=True)):
            if view.turn == 0:
                self._ranges[views.tables[row]] = _Range(np.ones(HOLDINGS))
            self._chance = np.random.default_rng(record["dice"])
            held = self._ranges[views.tables[row]]
            hole = card_set(record["hole"][view.seat].tolist())
            board = card_set(record["board"].tolist())
            held.weights *= HOLDING_SETS & (hole | board) == 0
            if not held.weights.any():  # the board has shown the few guesses to be wrong
                held.weights += HOLDING_SETS & (hole | board) == 0
            table = self._replay(view, record, held)
            if record["street"] < self._player.first_street:
                actions[row] = self._steal_or_call(view, table, held.weights)
            else:
                actions[row] = self._best_move(view, table, held.weights, hole, board)
        return actions, {}

    def _replay(self, view: PokerView, record: Record, held: _Range) -> Tables:
        """Rebuild the hand from the view, and narrow the range by the opponent's new actions."""
        table = restart_hand(self._game, record)
        for index, event in enumerate(history := view.history):
            if event.seat != view.seat and index >= held.events_read:
                self._narrow(held, table.views(0), event.action)
            table.apply(0, event.action)
        held.events_read = len(history)
        return table

    def _narrow(self, held: _Range, question: Views, action: int) -> None:
        """Update the range by Bayes's rule, asking about the likelier holdings more often."""
        for questions in (_FIRST_QUESTIONS, _MORE_QUESTIONS):
            times = np.ceil(questions * held.weights / held.weights.sum()).astype(np.int64)
            holdings = np.repeat(np.arange(HOLDINGS), times)
            answers = self._ask(question, holdings)
            fits = (answers == action) + _OTHER_SIZE * (np.minimum(answers, action) > CALL)
            if fits.sum() >= _ENOUGH_MATCHES:
                break
        if fits.any():
            held.weights *= np.bincount(holdings, fits, HOLDINGS) / np.maximum(times, 1)
            held.weights /= held.weights.sum()

    def _ask(self, question: Views, holdings: Array) -> Array:
        hole, dice = _HOLES[question.seat[0], holdings], any_dice(self._chance, len(holdings))
        answers = self._probe.answers(question, np.zeros_like(holdings), hole=hole, dice=dice)
        return answers if question[0].to_call else np.maximum(answers, CALL)

    def _folds(self, table: Tables, total: int, holdings: Array) -> Array:
        after = table.copy()
        after.apply(0, total)
        return np.array(self._ask(after.views(0), holdings) == FOLD)

    def _sample(self, weights: Array) -> Array:
        totals = weights.cumsum()
        quantiles = (np.arange(_QUESTIONS_A_SIZE) + self._chance.random()) / _QUESTIONS_A_SIZE
        return np.asarray(np.searchsorted(totals, quantiles * totals[-1]))

    def _steal_or_call(self, view: PokerView, table: Tables, weights: Array) -> int:
        if view.can_raise and self._folds(table, view.min_raise_to, self._sample(weights)).all():
            return view.min_raise_to
        return CALL

    def _best_move(
        self, view: PokerView, table: Tables, weights: Array, hole: CardSet, board: CardSet
    ) -> int:
        equities = equities_against(hole, board, weights, any_dice(self._chance, 1)[0])
        asked = self._sample(weights)
        return best_move(
            view, weights, equities, lambda total: (asked, self._folds(table, total, asked), None)
        )


def play_local_reply(
    game: Game, opponent: Player, first_street: str, seed: int, deal: int
) -> float:
    """What the reply wins in one hand, in chips and without its luck. Its seat alternates."""
    return _Hand(game, opponent, STREETS.index(first_street), seed, deal).play()


class _Hand:
    def __init__(
        self, game: Game, opponent: Player, first_street: int, seed: int, deal: int
    ) -> None:
        self.opponent, self.first_street, self.seat = opponent, first_street, deal % 2
        self.table, self.dice = game.deal(seed, deal), np.random.default_rng([seed, deal])
        self.record = self.table.records[0]
        self.hole = card_set(self.record["hole"][self.seat].tolist())
        self.weights, self.street = np.ones(HOLDINGS), PREFLOP
        self._see_board()

    def play(self) -> float:
        luck = self._value(self.weights) - self._worth(0.5)
        while self.record["actor"] != NOBODY:
            if self.record["street"] != self.street:
                luck -= self._value(self.weights)
                self.street = int(self.record["street"])
                self._see_board()
                luck += self._value(self.weights)
            if self.record["actor"] == self.seat:
                self.table.apply(0, self._reply())
            else:
                luck += self._let_opponent_move()
        return self._value(self.weights) - luck

    def _see_board(self) -> None:
        self.board = card_set(self.record["board"][: board_size(self.street)].tolist())
        self.weights *= HOLDING_SETS & (self.hole | self.board) == 0
        self.equities = self._sample_equities()

    def _sample_equities(self) -> Array:
        return equities_against(self.hole, self.board, self.weights, any_dice(self.dice, 1)[0])

    def _worth(self, equity: float, *moves: Move) -> float:
        """Of checking down after `moves`."""
        table = copy_records(self.table.records)
        return _check_down(table, np.array(moves, np.int64), self.seat, equity)

    def _value(self, weights: Array, *moves: Move) -> float:
        return self._worth(float(self.equities @ weights / weights.sum()), *moves)

    def _ask(self, table: Tables) -> Probabilities:
        known = self.opponent.holding_probabilities(table.views(0))
        assert known
        return known

    def _let_opponent_move(self) -> float:
        """Returns how much better its move was for the reply than its moves are on average."""
        moves, chances = self._ask(self.table)
        ranges = self.weights * chances.T
        shares, values = ranges.sum(axis=1), np.zeros(len(moves))
        for index in np.flatnonzero(shares):
            values[index] = self._value(ranges[index], moves[index])
            if moves[index] > CALL:  # which the reply need not call
                values[index] = max(values[index], -self.record["paid"][self.seat])
        own = chances[HOLDING_OF[*self.record["hole"][1 - self.seat]]].astype(float)
        chosen = self.dice.choice(len(moves), p=own / own.sum())
        self.weights = ranges[chosen]
        self.table.apply(0, moves[chosen])
        return float(values[chosen] - np.average(values, weights=shares))

    def _folds(self, total: Move) -> tuple[Array, Array, Array]:
        after = self.table.copy()
        after.apply(0, total)
        moves, chances = self._ask(after)
        return np.arange(HOLDINGS), chances @ (moves == FOLD), self.weights

    def _reply(self) -> Move:
        if self.street < self.first_street:
            return CALL
        # It would favour the moves that sampling flatters, so the score has other samples.
        equities = self.equities if self.street > FLOP else self._sample_equities()
        return best_move(self.table.views(0)[0], self.weights, equities, self._folds)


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
