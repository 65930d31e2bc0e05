"""A short observation of hold'em: how good the hand is, and not which cards it holds.

A network learns from it many times faster than from the cards. It has one size at every table, and
its amounts are in big blinds and pots.
"""

import numpy as np

from envs.core.encoding import Block
from envs.core.engine import Seat
from envs.jit import Array, kernel
from envs.jit.intrinsics import bit_length, count_bits
from envs.poker.cards.deck import Card, CardSet, card_bit, hole_class
from envs.poker.cards.hand_classes import (
    completing_ranks,
    has_flush_draw,
    longest_suit,
    made_strength,
    straight_draws,
)
from envs.poker.cards.hand_strength import hand_strength
from envs.poker.cards.preflop import PERCENTILE, PREFLOP_EQUITY
from envs.poker.cards.ranking import (
    FULL_HOUSE,
    category_of,
    rank_cards,
    ranks_present,
    suit_ranks,
    with_low_ace,
)
from envs.poker.learning.observation import Numbers
from envs.poker.rules.betting import all_in_total, largest_callable, to_call
from envs.poker.rules.table import (
    FLOP,
    PREFLOP,
    STREETS,
    Table,
    big_blind_seat,
    board_set,
    has,
    hole_set,
)

_BY_STREET = 8
BLOCKS = [
    Block("starting_hand", 34),
    Block("hand", 22),
    Block("board", 13),
    Block("street", len(STREETS)),
    Block("amounts", 12),
    Block("position", 11),
    Block("betting", _BY_STREET * len(STREETS)),
]
_HAND, _BOARD, _STREET, _AMOUNTS, _POSITION, _BETTING = np.cumsum([b.size for b in BLOCKS[:-1]])


@kernel
def log_scale(ratio: float, most: float) -> float:
    """From 0 for a ratio of 0 to 1 for `most` or more."""
    return float(min(np.log1p(np.float32(ratio)) / np.log1p(np.float32(most)), 1.0))


@kernel
def describe_starting_hand(first: Card, second: Card, row: Array) -> None:
    high, low, kind = max(first, second) >> 2, min(first, second) >> 2, hole_class(first, second)
    row[high] = row[13 + low] = 1
    row[26], row[27] = high == low, (first & 3) == (second & 3)
    row[28], row[29] = high - low == 1, 1 <= high - low <= 3
    row[30], row[31] = PREFLOP_EQUITY[kind, 0], PREFLOP_EQUITY[kind, 3]
    row[32], row[33] = 1 - PERCENTILE[kind], (1 - PERCENTILE[kind]) ** 12


@kernel
def describe_hand(hole: CardSet, board: CardSet, strength: float, row: Array) -> None:
    own, shared = ranks_present(hole), ranks_present(board)
    row[0], row[1], row[2], row[3] = strength, strength**4, strength**16, strength**64
    row[4] = made_strength(hole, board)
    row[5 + min(category_of(rank_cards(hole | board)), FULL_HOUSE)] = 1
    row[12], row[13] = count_bits(own & shared) / 2, count_bits(own >> bit_length(shared)) / 2
    row[14] = count_bits(own & completing_ranks(shared)) / 2
    if count_bits(board) < 5:
        draws = straight_draws(hole, board)
        row[15], row[16], row[17] = has_flush_draw(hole, board), draws >= 1, draws >= 2
    for suit in range(4):
        mine, theirs = suit_ranks(hole, suit), suit_ranks(board, suit)
        if mine and count_bits(board) == 3 == count_bits(mine | theirs):
            row[18] = 1  # two more of the suit would make a flush
        if mine and count_bits(theirs) >= 2:
            better = 13 - bit_length(mine) - count_bits(theirs >> bit_length(mine))
            height, at = 1 / (1 + better), 19 if count_bits(theirs) == 2 else 20
            row[at] = max(row[at], height)  # the flush that it draws to, or holds or blocks
            row[21] = max(row[21], count_bits(mine) / 2)


@kernel
def describe_board(board: CardSet, last: CardSet, row: Array) -> None:
    ranks, suited = ranks_present(board), longest_suit(board)
    repeats, top = count_bits(board) - count_bits(ranks), bit_length(ranks)
    row[0], row[1], row[2] = suited >= 2, suited >= 3, suited >= 4
    row[3], row[4] = repeats >= 1, repeats >= 2
    row[5], row[6] = top / 13, bit_length(ranks ^ 1 << top - 1) / 13
    row[7] = bit_length(ranks & -ranks) / 13
    for lowest in range(10):
        row[8] += (count_bits(with_low_ace(ranks) >> lowest & 31) >= 3) / 8
    row[8], row[9] = min(row[8], 1), completing_ranks(ranks) != 0
    if last:
        earlier = ranks_present(board ^ last)
        row[10], row[11] = ranks_present(last) > earlier, ranks == earlier
        row[12] = suited >= 3 and longest_suit(board ^ last) < suited


@kernel
def _amounts(table: Table, seat: Seat, row: Array) -> None:
    price, stack, pot, blind = to_call(table, seat), table.stacks[seat], table.pot, table.big_blind
    shallowest = all_in_total(table, seat)
    for other in range(table.seats):
        if other != seat and has(table.live, other):
            shallowest = min(shallowest, all_in_total(table, other))
    behind = max(largest_callable(table, seat) - table.bets[seat] - price, 0)
    row[0], row[1] = log_scale(pot / blind, 1000), log_scale(price / blind, 500)
    row[2], row[3] = price > 0, min(2 * price / (pot + price), 1)
    row[4], row[5] = log_scale(price / max(pot - price, 1), 10), price / max(price + behind, 1)
    row[6], row[7] = log_scale(behind / (pot + price), 100), log_scale(behind / blind, 500)
    row[8], row[9] = log_scale(shallowest / blind, 500), log_scale(stack / blind, 500)
    row[10], row[11] = behind == 0, min(table.ante * table.seats / (2 * blind), 1)


@kernel
def _position(table: Table, seat: Seat, row: Array) -> None:
    others, seats, big = table.live & ~(1 << seat), table.seats, big_blind_seat(table.seats)
    row[0], row[1], row[2] = seats == 2, seats / 10, table.actor == seat
    row[3], row[4], row[5] = seat == big, seat == 1 - big, log_scale(seats - 1 - seat, 9)
    row[6], row[7] = log_scale(count_bits(others) - (others > 0), 8), others >> seat == 0
    row[8] = log_scale(count_bits(others & table.waiting), 9)
    row[9] = others & ~table.with_chips != 0
    if table.aggressor >= 0:  # how early a seat the last bet came from
        row[10] = log_scale((big - table.aggressor) % seats + 1, 10)


@kernel
def _betting(table: Table, seat: Seat, rows: Array) -> None:
    pot = table.pot
    for street in range(table.street, -1, -1):
        row, is_open = rows[_BY_STREET * street :], street == table.street and table.actor >= 0
        highest = calls = 0
        for other in range(table.seats):
            bet = table.bets[other] if is_open else table.street_bets[street, other]
            pot, highest = pot - bet, max(highest, bet)
            calls += table.calls[street, other] * (other != seat)
        raises, own = table.raise_count[street], table.raises[street, seat]
        row[0], row[1], row[2] = raises >= 1, raises >= 2, min(max(raises - 2, 0) / 2, 1)
        row[3], row[4], row[5] = own > 0, min(table.calls[street, seat] / 2, 1), log_scale(calls, 6)
        row[6] = log_scale(highest / max(pot, table.big_blind), 10 if street else 100)
        row[7] = is_open and table.acted & table.live & ~(1 << seat) != 0


@kernel
def observe_summary(table: Table, seat: Seat, numbers: Numbers, row: Array) -> None:
    describe_starting_hand(table.hole[seat, 0], table.hole[seat, 1], row)
    if table.street != PREFLOP:
        board = board_set(table, table.street)
        last = card_bit(table.board[table.street + 1]) if table.street > FLOP else 0
        hole = hole_set(table, seat)
        describe_hand(hole, board, hand_strength(hole, board), row[_HAND:])
        describe_board(board, last, row[_BOARD:])
    row[_STREET + table.street] = 1
    _amounts(table, seat, row[_AMOUNTS:])
    _position(table, seat, row[_POSITION:])
    _betting(table, seat, row[_BETTING:])
