"""Poker at any table: opening ranges by position, then equity against the implied ranges."""

import numpy as np

from agents.base import CompiledAgent
from agents.poker.implied_ranges import implied_equity, opening_range
from envs.core.chance import branch, uniform
from envs.core.engine import Move
from envs.core.game import Game
from envs.core.policy import Policy
from envs.native.compiler import Array, kernel
from envs.native.intrinsics import count_bits
from envs.poker.cards.preflop import PERCENTILE
from envs.poker.cards.strength import count_outs
from envs.poker.rules.betting import nearest_legal, raise_by_pot, to_call
from envs.poker.rules.table import CALL, FOLD, PREFLOP, Table, board_set, hole_set, starting_hand

_WIDENING = 1.6  # of the opening ranges, when others have limped
_OVERLIMP = 0.55  # the share of hands that join limpers
# An edge is 0 for a fair share of the pot, and 1 for all of it.
_EDGE_TO_RERAISE, _EDGE_TO_BET, _EDGE_TO_RAISE, _EDGE_TO_OVERBET = 0.15, 0.2, 0.55, 0.5
_BET, _OVERBET = 0.7, 2.0  # in pots
_BLUFF = 0.3
_EQUITY_DICE = -3
_HOPELESS = 0.75  # beyond this percentile, a starting hand folds to a costly raise


@kernel
def _call_or_fold(table: Table, equity: float) -> Move:
    """Call if `equity` pays for it. Only the chips that it can win count towards the pot odds."""
    seat, price, pot = table.actor, to_call(table, table.actor), table.pot
    for other in range(table.seats):
        pot -= max(table.bets[other] - table.bets[seat] - price, 0)
    return CALL if equity * (pot + price) > price else FOLD


@kernel
def _open(table: Table, percentile: float) -> Move:
    has_limpers = table.acted & table.live != 0
    share = opening_range(table.actor, table.seats)
    if percentile < share * (_WIDENING if has_limpers else 1):
        return raise_by_pot(table, 1.0 if has_limpers else 0.65)
    return CALL if has_limpers and percentile < _OVERLIMP else FOLD


@kernel
def _bet_or_check(table: Table, edge: float, rivals: int) -> Move:
    if edge > _EDGE_TO_BET:
        return raise_by_pot(table, _OVERBET if edge > _EDGE_TO_OVERBET else _BET)
    has_draw = count_outs(hole_set(table, table.actor), board_set(table, table.street)) >= 8
    is_last = table.waiting == 1 << table.actor
    may_bluff = rivals == 1 and edge < -0.2 and (is_last or table.aggressor == table.actor)
    if (has_draw or may_bluff) and uniform(table.dice, 0) < _BLUFF * (1 + has_draw):
        return raise_by_pot(table, _BET)
    return CALL


@kernel
def _choose(table: Table) -> Move:
    seat, rivals = table.actor, table.live & ~(1 << table.actor)
    if table.street == PREFLOP:
        percentile = PERCENTILE[starting_hand(table, seat)]
        if table.raise_count[PREFLOP] == 0:
            return _open(table, percentile)
        is_costly = 4 * to_call(table, seat) > table.pot
        if is_costly and percentile > _HOPELESS:
            return FOLD
        rivals &= table.acted
    count = count_bits(rivals)
    equity = implied_equity(table, rivals, branch(table.dice, _EQUITY_DICE))
    edge = (equity * (count + 1) - 1) / count
    if to_call(table, seat) == 0:
        return _bet_or_check(table, edge, count)
    if edge > (_EDGE_TO_RERAISE if table.street == PREFLOP else _EDGE_TO_RAISE):
        return raise_by_pot(table, 1.0)
    return _call_or_fold(table, equity)


@kernel
def decide(table: Table, unused: Array) -> Move:
    return nearest_legal(table, _choose(table))


class SharkAgent(CompiledAgent):
    """Poker at any table: opens by position, then plays its equity against implied ranges."""

    games = ("poker",)

    def build_policy(self, game: Game) -> Policy:
        return Policy(decide, np.zeros(1))
