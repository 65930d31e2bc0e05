"""What a critic may see of a hand of hold'em, and what checking it down would be worth."""

import numpy as np

from envs.core.engine import MAX_SEATS, NOBODY, Seat
from envs.native.compiler import Array, kernel
from envs.native.intrinsics import scratch
from envs.native.records import record_dtype
from envs.poker.cards.deck import DECK_SIZE
from envs.poker.cards.preflop import PERCENTILE
from envs.poker.cards.strength import count_outs, made_strength
from envs.poker.learning.observation import Numbers
from envs.poker.learning.summary import log_scale
from envs.poker.rules.pots import final_pots
from envs.poker.rules.table import (
    PREFLOP,
    Table,
    board_set,
    board_size,
    has,
    hole_set,
    starting_hand,
)
from envs.poker.scoring.runouts import Runouts, Undealt, forget_deal, share_pot

SUMMARY_BY_SEAT = 8
CARD_TO_COME = 17
_UNDEALT, _RUNOUTS = record_dtype(Undealt), record_dtype(Runouts)


@kernel
def _check_down(table: Table, values: Array, scales: Array, equities: Array) -> None:
    """Share the pot by equity. An all-in is paid so too, since its run-out is only luck."""
    undealt, streets = scratch(1, _UNDEALT)[0], scratch(4, _RUNOUTS)
    pots, claims = scratch(MAX_SEATS, np.int64), scratch(MAX_SEATS, np.int64)
    shares, street, count = scratch(MAX_SEATS, np.float64), table.street, 1
    forget_deal(undealt, streets)
    if table.actor == NOBODY:
        street = table.last_betting_street
        count = final_pots(table, pots, claims)
    else:  # a rough value will do, so side pots are ignored and only an uncalled bet goes back
        most = second = top = 0
        for seat in range(table.seats):
            top = seat if table.bets[seat] > most else top
            most, second = max(most, table.bets[seat]), max(second, min(most, table.bets[seat]))
        pots[0], claims[0], values[top] = table.pot - most + second, table.live, most - second
    for pot in range(count):
        for seat in range(MAX_SEATS):
            shares[seat] = 0
        unseen = 0 if claims[pot] & claims[pot] - 1 else claims[pot]
        share_pot(table, street, claims[pot], unseen, 1.0, shares, undealt, streets)
        for seat in range(table.seats):
            values[seat] += shares[seat] * pots[pot]
            equities[seat] = equities[seat] if pot else shares[seat]
    for seat in range(table.seats):
        values[seat] -= table.paid[seat]
        scales[seat] = has(table.live, seat) * np.sqrt(float(table.pot) * table.big_blind)


@kernel
def reveal_cards(
    table: Table, seat: Seat, numbers: Numbers, row: Array, values: Array, scales: Array
) -> None:
    """The other seats' cards, from the viewer's left, and the rank and suit of each to come."""
    _check_down(table, values, scales, scratch(MAX_SEATS, np.float64))
    for place in range(1, table.seats):
        for index in range(2):
            row[(place - 1) * DECK_SIZE + table.hole[(seat + place) % table.seats, index]] = 1
    for index in range(board_size(table.street), 5):
        at, card = (numbers.seats - 1) * DECK_SIZE + index * CARD_TO_COME, table.board[index]
        row[at + (card >> 2)] = row[at + 13 + (card & 3)] = 1


@kernel
def reveal_summary(
    table: Table, seat: Seat, numbers: Numbers, rows: Array, values: Array, scales: Array
) -> None:
    """For the viewer and then each seat to its left: how good its hand is, and its chips."""
    equities, board = scratch(MAX_SEATS, np.float64), board_set(table, table.street)
    _check_down(table, values, scales, equities)
    for place in range(table.seats):
        other, row = (seat + place) % table.seats, rows[SUMMARY_BY_SEAT * place :]
        if has(table.live, other):
            strength = 1 - PERCENTILE[starting_hand(table, other)]
            if table.street != PREFLOP:
                strength = made_strength(hole_set(table, other), board)
                row[0] = min(count_outs(hole_set(table, other), board) / 15, 1)
            row[1], row[2], row[3], row[4] = 1, equities[other], strength, strength**6
            row[5], row[6] = (
                log_scale(table.stacks[other] / table.pot, 100),
                other == table.aggressor,
            )
            row[7] = table.bets[other] / max(table.bet, 1)
