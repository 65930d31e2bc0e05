"""Side pots, and who wins them."""

from typing import Any

import numpy as np

from envs.native.compiler import Array, kernel
from envs.native.intrinsics import count_bits, scratch
from envs.poker.ranking import rank_cards
from envs.poker.table import RIVER, Table, board_set, has, hole_set, players_left
from envs.settings import MAX_SEATS


@kernel
def split_into_pots(
    paid: Array, seats: Any, live: Any, total: Any, pots: Array, claims: Array
) -> Any:
    """Fill in each pot's chips and the set of seats that can win it. Returns how many there are.

    Chips in `total` that nobody `paid` are dead money, and go to the main pot. An uncalled bet
    is a last pot that only its owner can win.
    """
    dead = total
    for seat in range(seats):
        dead -= paid[seat]
    count, floor = 0, 0
    while live:
        level = total
        for seat in range(seats):
            if has(live, seat):
                level = min(level, paid[seat])
        pots[count], claims[count] = dead, live
        for seat in range(seats):
            pots[count] += max(min(paid[seat], level) - floor, 0)
            live &= ~((paid[seat] <= level) << seat)
        total -= pots[count]
        count, floor, dead = count + 1, level, 0
    pots[count - 1] += total
    return count


@kernel
def best_hands(ranks: Array, seats: Any, among: Any) -> Any:
    """The set of seats, out of `among`, that hold the best hand."""
    best, winners = -1, 0
    for seat in range(seats):
        rank = ranks[seat] if has(among, seat) else -2
        winners = (winners if rank <= best else 0) | (rank >= best) << seat
        best = max(best, rank)
    return winners


@kernel
def award_pots(table: Table, ranks: Array, won: Array) -> None:
    """Add each seat's winnings to `won`. Odd chips go to the winners nearest the button's left."""
    pots, claims = scratch(MAX_SEATS, np.int64), scratch(MAX_SEATS, np.int64)
    for pot in range(split_into_pots(table.paid, table.seats, table.live, table.pot, pots, claims)):
        winners = best_hands(ranks, table.seats, claims[pot])
        share, odd_chips = divmod(pots[pot], count_bits(winners))
        for seat in range(table.seats):
            if has(winners, seat):
                won[seat] += share + (odd_chips > 0)
                odd_chips -= 1


@kernel
def pay_out(table: Table, won: Array) -> None:
    for seat in range(table.seats):
        table.stacks[seat] += won[seat]
        table.payoff[seat] = won[seat] - table.paid[seat]


@kernel
def settle(table: Table) -> None:
    won, ranks = scratch(MAX_SEATS, np.int64), scratch(MAX_SEATS, np.int64)
    if players_left(table) == 1:
        for seat in range(table.seats):
            won[seat] = table.pot * has(table.live, seat)
    else:
        board = board_set(table, RIVER)
        for seat in range(table.seats):
            won[seat] = 0
            if has(table.live, seat):
                ranks[seat] = rank_cards(board | hole_set(table, seat))
        award_pots(table, ranks, won)
    pay_out(table, won)
