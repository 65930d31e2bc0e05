"""Local best response (Lisý and Bowling, 2017): a heads-up player that may question its opponent.

It works out the opponent's range by asking what it would have done with each holding, and then
makes the move that is best if the hand is checked down afterwards. It sees neither the opponent's
cards nor its dice, so whatever it wins is a lower bound on what a perfect reply would.
"""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np

from agents.probe import PolicyProbe, any_dice
from envs.core.chance import Key, branch
from envs.core.engine import MAX_SEATS
from envs.core.faults import Faults
from envs.core.game import Game
from envs.core.tables import Tables
from envs.core.views import Views
from envs.native.compiler import Array, Record, entry
from envs.native.intrinsics import count_bits, scratch
from envs.players.instances import PlayerFactory, PlayerInstances
from envs.players.protocol import Player
from envs.poker.cards import deck
from envs.poker.cards.deck import CARD_BITS, DECK_SIZE, NO_CARD, CardSet, card_set
from envs.poker.cards.ranking import rank_cards
from envs.poker.rules.table import CALL, FOLD, STREETS
from envs.poker.views import PokerView

_SIZES = (0.35, 0.75, 1.5, 4.0, 1e12)
"""In pots, up to all-in. They lie between the usual sizes, where a solved opponent is weakest."""
_CARDS = np.array(list(itertools.combinations(range(DECK_SIZE), 2)))
_SETS = CARD_BITS[_CARDS].sum(axis=1)
_HOLES = np.full((2, len(_CARDS), MAX_SEATS, 2), NO_CARD, np.int8)
_HOLES[0, :, 0] = _HOLES[1, :, 1] = _CARDS
"""By the opponent's seat and holding, the `hole` field of its view."""

_FIRST_QUESTIONS, _MORE_QUESTIONS, _ENOUGH_MATCHES = 256, 3000, 40
_QUESTIONS_A_SIZE = 192
_OTHER_SIZE = 0.001
"""The weight of a raise to another amount, for opponents who seldom repeat one."""
_RUN_OUTS = 128


class LocalBestResponse(Player):
    """Before `first_street` it only calls, or bets if the opponent would fold everything. That
    often wins more, since a greedy early bet ends hands that would have paid better later."""

    name = "local best response"

    def __init__(self, opponent: Player, first_street: str) -> None:
        self.opponent, self.first_street = opponent, STREETS.index(first_street)

    def make_factory(self, game: Game) -> PlayerFactory:
        return _Responder(self, game)


def local_replies(opponent: Player) -> dict[str, Player]:
    return {street: LocalBestResponse(opponent, street) for street in ("preflop", "turn")}


@dataclass
class _Range:
    weights: Array
    events_read: int = 0


class _Responder(PlayerFactory, PlayerInstances):
    def __init__(self, player: LocalBestResponse, game: Game) -> None:
        self._player, self._game = player, game
        self._probe = PolicyProbe(game, player.opponent)
        self._ranges: dict[int, _Range] = {}

    def instances(self) -> PlayerInstances:
        return _Responder(self._player, self._game)

    def width(self) -> int:
        return 256

    def close(self) -> None:
        self._probe.close()

    def act(self, views: Views) -> tuple[Array, Faults]:
        actions = np.empty(len(views), np.int64)
        for row, (view, record) in enumerate(zip(views, views.records, strict=True)):
            if view.turn == 0:
                self._ranges[views.tables[row]] = _Range(np.ones(len(_CARDS)))
            self._chance = np.random.default_rng(record["dice"])
            held = self._ranges[views.tables[row]]
            hole = card_set(record["hole"][view.seat].tolist())
            board = card_set(record["board"].tolist())
            held.weights *= _SETS & (hole | board) == 0
            if not held.weights.any():  # the board has shown the few guesses to be wrong
                held.weights += _SETS & (hole | board) == 0
            table = self._replay(view, record, held)
            if record["street"] < self._player.first_street:
                actions[row] = self._steal_or_call(view, table, held.weights)
            else:
                actions[row] = self._best_move(view, table, held.weights, hole, board)
        return actions, {}

    def _replay(self, view: PokerView, record: Record, held: _Range) -> Tables:
        """Rebuild the hand from the view, and narrow the range by the opponent's new actions."""
        setup = self._game.setup(1)
        setup["stacks"], setup["stack_spread"] = record["stacks"] + record["paid"], 0
        for field in ("hole", "board", "labels"):
            setup[field] = record[field]
        table = Tables(self._game, setup).begin(0, 0)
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
            holdings = np.repeat(np.arange(len(_CARDS)), times)
            answers = self._ask(question, holdings)
            fits = (answers == action) + _OTHER_SIZE * (np.minimum(answers, action) > CALL)
            if fits.sum() >= _ENOUGH_MATCHES:
                break
        if fits.any():
            held.weights *= np.bincount(holdings, fits, len(_CARDS)) / np.maximum(times, 1)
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
        possible, equities = np.flatnonzero(weights), np.zeros(len(_CARDS))
        found = np.zeros((2, len(possible)))
        _add_shares(hole, board, _SETS[possible], any_dice(self._chance, 1)[0], *found)
        equities[possible] = found[0] / np.maximum(found[1], 1)
        other, holdings = 1 - view.seat, self._sample(weights)
        pot = view.pot - (view.bets[other] - view.bets[view.seat] - view.to_call)
        worth: dict[int, Any] = {FOLD: 0.0} if view.to_call else {}
        worth[CALL] = np.average(equities, 0, weights) * (pot + view.to_call) - view.to_call
        for total in sorted({view.raise_pot(size) for size in _SIZES} - {CALL}):
            extra = min(total - view.bets[other], view.stacks[other])
            if_called = equities[holdings] * (pot + view.to_call + 2 * extra) - view.to_call - extra
            worth[total] = np.where(self._folds(table, total, holdings), pot, if_called).mean()
        return max(worth, key=worth.__getitem__)


@entry
def _add_shares(
    hole: CardSet, board: CardSet, holdings: Array, key: Key, shares: Array, run_outs: Array
) -> None:
    """Add up the pots won against each holding, on every river or some longer run-outs."""
    unseen, to_come = scratch(DECK_SIZE, np.int64), 5 - count_bits(board)
    count = deck.fill_deck(unseen, hole | board)
    for run_out in range(_RUN_OUTS if to_come > 1 else count if to_come else 1):
        full = board | deck.card_bit(unseen[run_out]) if to_come == 1 else board
        full |= deck.draw_cards(unseen, count, 0, 5 - count_bits(full), branch(key, run_out))
        own = rank_cards(hole | full)
        for index in range(len(holdings)):
            theirs, is_possible = rank_cards(holdings[index] | full), holdings[index] & full == 0
            shares[index] += is_possible * ((own > theirs) + (own >= theirs)) / 2
            run_outs[index] += is_possible
