"""Poker at any table: opening ranges by position, then equity against what the betting implies."""

import numpy as np

from agents.player import CompiledAgent
from envs.core.chance import Key, below, branch, uniform
from envs.core.engine import MAX_SEATS, Move, Seat, SeatSet
from envs.core.game import Game
from envs.core.policy import Policy
from envs.jit import Array, kernel
from envs.jit.intrinsics import count_bits, lowest_bit, scratch
from envs.poker.cards.deck import DECK_SIZE, CardSet, card_bit, complete_board, hole_class
from envs.poker.cards.equity import showdown
from envs.poker.cards.hand_classes import count_outs, made_strength
from envs.poker.cards.preflop import PERCENTILE
from envs.poker.cards.ranking import rank_cards
from envs.poker.rules.betting import nearest_legal, raise_by_pot, to_call
from envs.poker.rules.table import (
    CALL,
    FLOP,
    FOLD,
    PREFLOP,
    Table,
    board_set,
    has,
    hole_set,
    position_of,
    starting_hand,
)

OPENING_RANGES = np.array([0.42, 0.14, 0.16, 0.2, 0.28, 0.45])
"""By position, the share of hands that open the pot. The big blind's is for raising limpers."""
HEADS_UP_RANGE = 0.8

_BY_STRENGTH = sorted(
    ((first, second) for first in range(DECK_SIZE) for second in range(first)),
    key=lambda cards: PERCENTILE[hole_class(*cards)],
)
_HOLDINGS = np.array([card_bit(first) | card_bit(second) for first, second in _BY_STRENGTH])
_SAMPLES = 128
_HUGE_BET_POTS = 4
"""Few players bet over this many pots only with their best hands."""

_ANY_TWO = 0.45  # the chance of any two cards, whatever the player did before the flop
_HUGE_BET_ANY_TWO = 0.35  # the same after a huge bet
_HUGE_BET_RANGE = 0.08  # and the share of hands that otherwise make one before the flop
_WEAK_BET = 0.35  # how likely a weak hand is to bet, compared with a strong one
_WEAK_CALL = 0.7  # and to call
_STRONG_CHECK = 0.5  # how likely a strong hand is to check, compared with a weak one


@kernel
def opening_range(seat: Seat, seats: int) -> float:
    return HEADS_UP_RANGE if seats == 2 and seat == 1 else OPENING_RANGES[position_of(seat, seats)]


@kernel
def _preflop_range(table: Table, seat: Seat) -> float:
    raises, looseness = table.raise_count[PREFLOP], 2 if table.seats == 2 else 1
    if table.raises[PREFLOP, seat]:
        if raises == 1 or (raises == 2 and table.aggressor != seat and table.street == PREFLOP):
            return max(opening_range(seat, table.seats), 0.2)
        return looseness * (0.1 if raises == 2 else 0.05)
    if table.calls[PREFLOP, seat]:
        return min(looseness * (0.4 if raises else 0.6), 1.0)
    return 1.0


@kernel
def _is_huge_bet(table: Table, seat: Seat) -> bool:
    """Whether a seat has bet several times the pot, leaving out the calls of that bet."""
    rest = table.pot
    for other in range(table.seats):
        rest -= table.bets[other] * (table.bets[other] * 2 > table.bets[seat])
    return table.bets[seat] > _HUGE_BET_POTS * (rest + 2 * table.big_blind)


@kernel
def _fit_with_the_betting(table: Table, seat: Seat, holding: CardSet, boards: Array) -> float:
    """How likely the seat was to play this holding as it did after the flop."""
    chance = 1.0
    for street in range(FLOP, table.street + 1):
        if street == table.street and not has(table.acted, seat):
            break
        strength, outs = made_strength(holding, boards[street]), count_outs(holding, boards[street])
        if table.raises[street, seat]:
            is_strong = strength >= (0.6 if table.raise_count[street] == 1 else 0.76)
            chance *= 1.0 if is_strong else 0.6 if outs >= 8 else _WEAK_BET
        elif table.calls[street, seat]:
            chance *= 1.0 if strength >= 0.38 or outs >= 8 else _WEAK_CALL
        elif strength >= 0.7:
            chance *= _STRONG_CHECK
    return chance


@kernel
def _draw_holding(share: float, any_two: float, taken: CardSet, key: Key) -> CardSet:
    """Two cards from the best `share` of holdings, or with the chance `any_two` from them all."""
    draws = 0
    while True:
        width = 1.0 if uniform(key, draws) < any_two else share
        holding: CardSet = _HOLDINGS[below(key, draws + 1, len(_HOLDINGS) * width)]
        if not holding & taken:
            return holding
        draws += 2


@kernel
def implied_equity(table: Table, rivals: SeatSet, key: Key) -> float:
    """The actor's share of a showdown against the set of seats `rivals`.

    Holdings are drawn from the ranges before the flop, and weighted by their fit since.
    """
    boards, holdings = scratch(4, np.int64), scratch(MAX_SEATS, np.int64)
    shares, huge = scratch(MAX_SEATS, np.float64), scratch(MAX_SEATS, np.bool_)
    for street in range(table.street + 1):
        boards[street] = board_set(table, street)
    for seat in range(table.seats):
        shares[seat], huge[seat] = _preflop_range(table, seat), _is_huge_bet(table, seat)
        if huge[seat] and table.street == PREFLOP:
            shares[seat] = min(shares[seat], _HUGE_BET_RANGE)
    ranks, players = scratch(MAX_SEATS, np.int64), 1 + count_bits(rivals)
    holdings[0], won, total = hole_set(table, table.actor), 0.0, 0.0
    for sample in range(_SAMPLES):
        dice, board, rest, weight = branch(key, sample), boards[table.street], rivals, 1.0
        taken = holdings[0] | board
        for index in range(1, players):
            seat, rest = lowest_bit(rest), rest & rest - 1
            any_two = _HUGE_BET_ANY_TWO if huge[seat] else _ANY_TWO
            holding = _draw_holding(shares[seat], any_two, taken, branch(dice, -2 - seat))
            holdings[index], taken = holding, taken | holding
            if not huge[seat]:
                weight *= _fit_with_the_betting(table, seat, holding, boards)
        board = complete_board(board, taken, dice, 0)
        for index in range(players):
            ranks[index] = rank_cards(holdings[index] | board)
        best, winners = showdown(ranks, 0, 1, players)
        won, total = won + weight * (ranks[0] == best) / winners, total + weight
    return won / total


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
    """Poker at any table: opens by position, then plays its equity against implied ranges.

    It is tuned for loose tables of three seats or more. The tight styles beat a table of sharks,
    and heads-up it is weak.
    """

    games = ("poker",)

    def build_policy(self, game: Game) -> Policy:
        return Policy(decide, np.zeros(1))
