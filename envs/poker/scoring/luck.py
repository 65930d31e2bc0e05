"""Measures of the luck in a hand, each with mean zero however the players play.

Each is what a deal of cards did to some value, less what it was expected to do, with the stakes
as they stood before those cards. These are the chance corrections of MIVAT (White and Bowling,
2009), which need no knowledge of anyone's strategy.
"""

import numpy as np

from envs.core.engine import MAX_SEATS, SeatSet
from envs.core.tables import Tables
from envs.native.compiler import Array, entry, kernel
from envs.native.intrinsics import lowest_bit, prefetch, same_array_at, scratch
from envs.poker.cards.preflop import COMBINATIONS, PERCENTILE, PREFLOP_EQUITY
from envs.poker.rules.hand import reached_showdown
from envs.poker.rules.pots import best_hands, final_pots, rank_live_hands
from envs.poker.rules.table import FLOP, PREFLOP, RIVER, STREETS, Table, has, starting_hand
from envs.poker.scoring.runouts import Undealt, forget_deal, share_evenly, share_pot, workspace


def _hole_luck() -> Array:
    """By starting hand, some measures of its quality less their means over all holdings."""
    measures = np.column_stack(
        [PREFLOP_EQUITY[:, 1], *(share > np.asarray(PERCENTILE) for share in (0.03, 0.08, 0.2))]
    )
    return np.ascontiguousarray(measures - np.average(measures, 0, COMBINATIONS))


_HOLE_LUCK = _hole_luck()
_HOLE_TERMS = _HOLE_LUCK.shape[1]

_REACH = 5
"""About the most that ordinary bets go on to add, in pots. Deeper chips are out of reach."""

# The terms: the showdown; each street's change in equity, times the pot and times the chips within
# reach; and the hole cards.
_SHOWDOWN, _BY_POT, _BY_REACH, _HOLE = 0, 1, 4, 7
WEIGHTS = {
    "showdown": 1.0,
    **{f"{street}_by_pot": 1.0 for street in STREETS[FLOP:]},
    **{f"{street}_by_reach": 0.15 for street in STREETS[FLOP:]},
    **dict.fromkeys(["hole_equity", "hole_top_3", "hole_top_8", "hole_top_20"], 0.0),
}


def add_luck(rotations: list[Tables], ignores_cards: Array, owners: Array, totals: Array) -> None:
    addresses = np.array([tables.records.ctypes.data for tables in rotations])
    _add_all(rotations[0].records, addresses, ignores_cards, owners, totals, *workspace())


@kernel
def _showdown_luck(
    table: Table, unseen: SeatSet, owners: Array, terms: Array, undealt: Undealt, streets: Array
) -> None:
    """Add the luck after the last decision: an all-in's run-out, and cards never looked at."""
    pots, claims = scratch(MAX_SEATS, np.int64), scratch(MAX_SEATS, np.int64)
    luck = scratch(MAX_SEATS, np.float64)
    street, ranks = table.last_betting_street, scratch(MAX_SEATS, np.int64)
    # Odd chips favour some seats, which is no luck. So split pots are shared again, unrounded.
    for seat in range(MAX_SEATS):
        luck[seat] = (table.payoff[seat] + table.paid[seat]) * (not table.has_split_pot)
    if table.has_split_pot:
        rank_live_hands(table, ranks)
    for pot in range(final_pots(table, pots, claims)):
        if table.has_split_pot:
            share_evenly(best_hands(ranks, claims[pot]), float(pots[pot]), luck)
        # A pot that only one seat can win needs no run-outs, so its cards can go unseen too.
        ignored = unseen if claims[pot] & claims[pot] - 1 else claims[pot]
        share_pot(table, street, claims[pot], ignored, -float(pots[pot]), luck, undealt, streets)
    for seat in range(table.seats):
        terms[owners[seat], _SHOWDOWN] += luck[seat]


@kernel
def _street_luck(
    table: Table, unseen: SeatSet, owners: Array, terms: Array, undealt: Undealt, streets: Array
) -> None:
    """Add each change in equity from a street that was dealt with betting still to come."""
    before, after = scratch(MAX_SEATS, np.float64), scratch(MAX_SEATS, np.float64)
    behind = scratch(MAX_SEATS, np.int64)
    pot = table.pot
    for seat in range(table.seats):
        behind[seat] = table.stacks[seat] - table.payoff[seat] - table.paid[seat]
    known = 0  # the seats among which `after` holds the shares on this street
    for street in range(table.last_betting_street, FLOP - 1, -1):
        live, deepest, second = table.live_after[street - 1], 0, 0
        for seat in range(table.seats):
            pot -= table.street_bets[street, seat]
            behind[seat] += table.street_bets[street, seat]
            stack = behind[seat] * has(live, seat)
            deepest, second = max(deepest, stack), max(second, min(deepest, stack))
            after[seat], before[seat] = before[seat] if live == known else 0.0, 0.0
        for earlier in range(live == known, 2):
            shares = before if earlier else after
            share_pot(table, street - earlier, live, unseen, 1.0, shares, undealt, streets)
        known = live
        for seat in range(table.seats):
            gain, own = after[seat] - before[seat], terms[owners[seat]]
            own[_BY_POT + street - FLOP] += gain * pot
            own[_BY_REACH + street - FLOP] += gain * min(behind[seat], second, _REACH * pot)


@kernel
def _hole_card_luck(table: Table, seeing: SeatSet, owners: Array, terms: Array) -> None:
    while seeing:
        seat, seeing = lowest_bit(seeing), seeing & seeing - 1
        cell = starting_hand(table, seat)
        for term in range(_HOLE_TERMS):
            terms[owners[seat], _HOLE + term] += _HOLE_LUCK[cell, term] * table.big_blind


@entry
def _add_all(
    first: Array,
    addresses: Array,
    ignores_cards: Array,
    owners: Array,
    totals: Array,
    undealt: Array,
    streets: Array,
) -> None:
    """Add every hand's luck to `totals`, deal by deal, so that rotations share their run-outs."""
    for row in range(len(first)):
        forget_deal(undealt[0], streets)
        for rotation in range(len(addresses)):
            tables = same_array_at(first, addresses[rotation])
            prefetch(tables, row + 1, 1)
            table, seating, unseen = tables[row], owners[rotation, row], 0
            for seat in range(table.seats):
                unseen |= ignores_cards[rotation, row, seat] << seat
            is_settled = table.last_betting_street == RIVER and not unseen & table.live
            if reached_showdown(table) and not is_settled:
                _showdown_luck(table, unseen, seating, totals[row], undealt[0], streets)
            if table.live_after[PREFLOP] & ~unseen:  # random hands are even on every street
                _street_luck(table, unseen, seating, totals[row], undealt[0], streets)
            _hole_card_luck(table, (1 << table.seats) - 1 & ~unseen, seating, totals[row])
