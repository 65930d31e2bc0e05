"""A poker agent that counts how each opponent folds and raises, and plays against that."""

import pickle

import numpy as np

from agents.player import ConfiguredAgent
from envs.core.engine import Move, Seat
from envs.core.faults import Faults
from envs.core.game import Game
from envs.core.views import Views
from envs.jit import Array, entry, kernel
from envs.players.instances import PlayerFactory, PlayerInstances
from envs.poker.rules.betting import raise_by_pot, to_call
from envs.poker.rules.table import CALL, FOLD, PREFLOP, Street, Table, has
from envs.poker.views import seat_equity

_FOLDED, _FACED, _RAISED, _PLAYED = range(4)
_PRIOR_FOLDS, _PRIOR_RAISES = 0.4, 0.3
"""How often an unknown opponent is taken to fold to a bet, and to raise on a street."""
_PRIOR_WEIGHT = 4.0
_SIZES = (0.5, 1.0, 3.0)
_RANGE_POWER = 0.75
_MEMORY = 0.5


class AdaptiveAgent(ConfiguredAgent):
    """Poker: learns how each opponent folds and raises during a match, and exploits it."""

    games = ("poker",)
    goes_by_type = False
    is_trusted = True

    def make_factory(self, game: Game) -> PlayerFactory:
        return _OpponentModels()


class _OpponentModels(PlayerFactory, PlayerInstances):
    def __init__(self) -> None:
        self.close()

    def instances(self) -> PlayerInstances:
        return _OpponentModels()

    def observes(self) -> bool:
        return True

    def close(self) -> None:
        self._counts = np.zeros((0, 0, 2, 4), np.float32)
        """By table, label, before or after the flop, and kind."""

    def begin_matches(self, *, lasting: bool) -> None:
        self._counts[:] = 0

    def restart(self, tables: Array) -> None:
        self._counts[tables[tables < len(self._counts)]] = 0

    def act(self, views: Views) -> tuple[Array, Faults]:
        actions = np.empty(len(views), np.int64)
        _decide_all(views.records, views.tables, self._counts_for(views), actions)
        return actions, {}

    def observe(self, outcomes: Views) -> Faults:
        _count_all(outcomes.records, outcomes.tables, self._counts_for(outcomes))
        return {}

    def get_memory(self) -> bytes:
        return self._counts.dumps()

    def set_memory(self, memory: bytes) -> None:
        self._counts = pickle.loads(memory)

    def _counts_for(self, views: Views) -> Array:
        needed = np.array([views.tables.max(), views.records["labels"].max(), 0, 0]) + 1
        if (lacking := np.maximum(needed - self._counts.shape, 0)).any():
            self._counts = np.pad(self._counts, [(0, more) for more in lacking])
        return self._counts


@kernel
def _rate(counts: Array, table: Table, seat: Seat, street: Street, kind: int) -> float:
    """How often a seat folds or raises when it can, drawn towards the prior."""
    seen = counts[table.labels[seat], min(street, 1)]
    prior = _PRIOR_FOLDS if kind == _FOLDED else _PRIOR_RAISES
    return float((seen[kind] + _PRIOR_WEIGHT * prior) / (seen[kind + 1] + _PRIOR_WEIGHT))


@kernel
def _share_held(counts: Array, table: Table, seat: Seat) -> float:
    """The share of all hands that fit a seat's bets and calls. Earlier streets count for less."""
    share = 1.0
    for street in range(table.street + 1):
        share **= _MEMORY
        share *= _rate(counts, table, seat, street, _RAISED) ** table.raises[street, seat]
        share *= (1 - _rate(counts, table, seat, street, _FOLDED)) ** table.calls[street, seat]
    return share


@kernel
def _equity_against(equity: float, share: float) -> float:
    """Roughly the equity against the best `share` of hands, from that against all of them."""
    return float(equity ** (max(share, 0.02) ** -_RANGE_POWER))


@kernel
def _decide(table: Table, counts: Array) -> Move:
    seat, price = table.actor, to_call(table, table.actor)
    held, all_fold, calls = 1.0, 1.0, 0.0
    for other in range(table.seats):
        if other != seat and has(table.live, other):
            held = min(held, _share_held(counts, table, other))
            can_fold = has(table.with_chips, other)
            folds = _rate(counts, table, other, table.street, _FOLDED) * can_fold
            folds *= 0.5 ** table.raises[table.street, other]
            all_fold, calls = all_fold * folds, max(calls, 1 - folds)
    equity = seat_equity(table, seat)
    best, value = CALL, _equity_against(equity, held) * (table.pot + price) - price
    if value < 0:
        best, value = FOLD, 0.0
    for size in _SIZES:
        total = raise_by_pot(table, size)
        if total != CALL:
            risk, increase = total - table.bets[seat], total - table.bet
            # A bigger bet is called only by better hands, unless the caller calls with anything.
            calling_share = held * calls ** max(increase / (table.pot + price), 1.0)
            called = _equity_against(equity, calling_share)
            outcome = called * (table.pot + risk + increase) - risk
            worth = all_fold * table.pot + (1 - all_fold) * outcome
            if worth > value:
                best, value = total, worth
    return best


@entry
def _decide_all(views: Array, tables: Array, counts: Array, actions: Array) -> None:
    for row in range(len(views)):
        actions[row] = _decide(views[row], counts[tables[row]])


@entry
def _count_all(outcomes: Array, tables: Array, counts: Array) -> None:
    for row in range(len(outcomes)):
        hand = outcomes[row]
        for street in range(hand.last_betting_street + 1):
            for seat in range(hand.seats):
                if street == PREFLOP or has(hand.live_after[street - 1], seat):
                    seen = counts[tables[row], hand.labels[seat], min(street, 1)]
                    folded = not has(hand.live_after[street], seat)
                    raised = hand.raises[street, seat] > 0
                    raised_back = raised and hand.raise_count[street] > 1
                    seen[_FOLDED] += folded
                    seen[_FACED] += folded or hand.calls[street, seat] > 0 or raised_back
                    seen[_RAISED] += raised
                    seen[_PLAYED] += 1
