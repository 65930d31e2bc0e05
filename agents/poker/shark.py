"""Poker at any table: opening ranges by position, then equity against the implied ranges."""

from typing import Any

import numpy as np

from agents.base import CompiledAgent
from agents.poker.implied_ranges import BELIEFS, implied_equity, opening_range
from envs.core.chance import branch, uniform
from envs.core.game import Game
from envs.core.policy import Policy
from envs.native.compiler import Array, Record, kernel
from envs.native.intrinsics import count_bits
from envs.poker.cards.deck import hole_class
from envs.poker.cards.preflop import PERCENTILE
from envs.poker.cards.strength import count_outs
from envs.poker.rules.betting import nearest_legal, nearest_raise, pot_raise, to_call
from envs.poker.rules.table import CALL, FOLD, PREFLOP, Table, board_set, hole_set

_NUMBERS = BELIEFS | {
    "widening": 1.6,  # of the opening ranges, when others have limped
    "overlimp": 0.55,  # the share of hands that join limpers
    # An edge is 0 for a fair share of the pot, and 1 for all of it.
    "edge_to_reraise": 0.15,
    "edge_to_bet": 0.2,
    "edge_to_raise": 0.55,
    "edge_to_overbet": 0.5,
    "bet": 0.7,  # in pots
    "overbet": 2.0,
    "bluff": 0.3,
}
_EQUITY_DICE = -3
_HOPELESS = 0.75


@kernel
def _raise_by(table: Table, fraction: float) -> Any:
    return nearest_raise(table, table.actor, pot_raise(table, table.actor, fraction))


@kernel
def _call_or_fold(table: Table, equity: float) -> Any:
    """Only the chips that it can win count towards the pot odds."""
    seat, price, pot = table.actor, to_call(table, table.actor), table.pot
    for other in range(table.seats):
        pot -= max(table.paid[other] - table.paid[seat] - price, 0)
    return CALL if equity * (pot + price) > price else FOLD


@kernel
def _open(table: Table, numbers: Record, percentile: float) -> Any:
    has_limpers = table.acted & table.live != 0
    share = opening_range(table.actor, table.seats)
    if percentile < share * (numbers.widening if has_limpers else 1):
        return _raise_by(table, 1.0 if has_limpers else 0.65)
    return CALL if has_limpers and percentile < numbers.overlimp else FOLD


@kernel
def _bet_or_check(table: Table, numbers: Record, edge: float, rivals: Any) -> Any:
    if edge > numbers.edge_to_bet:
        return _raise_by(table, numbers.overbet if edge > numbers.edge_to_overbet else numbers.bet)
    has_draw = count_outs(hole_set(table, table.actor), board_set(table, table.street)) >= 8
    is_last = table.waiting == 1 << table.actor
    may_bluff = rivals == 1 and edge < -0.2 and (is_last or table.aggressor == table.actor)
    if (has_draw or may_bluff) and uniform(table.dice, 0) < numbers.bluff * (1 + has_draw):
        return _raise_by(table, numbers.bet)
    return CALL


@kernel
def _choose(table: Table, numbers: Record) -> Any:
    seat, rivals = table.actor, table.live & ~(1 << table.actor)
    if table.street == PREFLOP:
        percentile = PERCENTILE[hole_class(table.hole[seat, 0], table.hole[seat, 1])]
        if table.raise_count[PREFLOP] == 0:
            return _open(table, numbers, percentile)
        is_dear = 4 * to_call(table, seat) > table.pot
        if is_dear and percentile > _HOPELESS:
            return FOLD
        rivals &= table.acted
    count = count_bits(rivals)
    equity = implied_equity(table, numbers, rivals, branch(table.dice, _EQUITY_DICE))
    edge = (equity * (count + 1) - 1) / count
    if to_call(table, seat) == 0:
        return _bet_or_check(table, numbers, edge, count)
    if edge > (numbers.edge_to_reraise if table.street == PREFLOP else numbers.edge_to_raise):
        return _raise_by(table, 1.0)
    return _call_or_fold(table, equity)


@kernel
def decide(table: Table, numbers: Array) -> Any:
    return nearest_legal(table, _choose(table, numbers[0]))


class SharkAgent(CompiledAgent):
    """Poker at any table: opens by position, then plays its equity against implied ranges."""

    games = ("poker",)

    def default_name(self) -> str:
        return "shark"

    def build_policy(self, game: Game) -> Policy:
        fields = [(name, "f8") for name in _NUMBERS]
        return Policy(decide, np.array([tuple(_NUMBERS.values())], fields))
