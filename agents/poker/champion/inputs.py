"""What the network is told, of the hand and of all that the players see, and what it may choose.

Chips that the actor could not win are left out, so a shove counts for what it can call of it.
"""

import numpy as np

from agents.poker.champion.network import HAND_WIDTH, SITUATION_WIDTH
from envs.core.engine import NOBODY, Chips, Move, Seat, SeatSet
from envs.jit import Array, Row, entry, kernel, record_dtype, stored_as
from envs.jit.intrinsics import bit_length, count_bits, lowest_bit
from envs.poker.cards.deck import Card, CardSet, card_bit, hole_class
from envs.poker.cards.hand_classes import completing_ranks, straight_draws
from envs.poker.cards.hand_strength import MOST_RANKED, rank_holdings, share_beaten
from envs.poker.cards.preflop import PREFLOP_EQUITY
from envs.poker.cards.ranking import rank_cards, ranks_present, straights, suit_ranks, with_low_ace
from envs.poker.learning.summary import (
    describe_board,
    describe_hand,
    describe_starting_hand,
    log_scale,
)
from envs.poker.rules.betting import (
    all_in_total,
    largest_callable,
    may_raise,
    nearest_raise,
    pot_raise,
    smallest_raise,
    to_call,
)
from envs.poker.rules.table import (
    CALL,
    FLOP,
    FOLD,
    PREFLOP,
    Street,
    Table,
    big_blind_seat,
    board_set,
    has,
)

CALLING, FOLDING, FIRST_SIZE, ALL_IN = 0, 1, 2, 6

_PREFLOP_SIZES, _SIZES = np.array([0.375, 0.75, 1.5, 3.0]), np.array([0.33, 0.67, 1.33, 2.67])
_DOUBLINGS_DOWN, _DOUBLINGS_UP = np.array([2.0, 0.5, 0.5, 0.5]), np.array([0.5, 0.5, 0.5, 2.0])
"""How far jitter moves each size. Together they cover every bet from 0.08 to 10 pots."""
_LARGEST_SHARE = 0.6
"""Of the stack, for a raise that is not all-in."""


@kernel
def list_moves(table: Table, jitter: float, moves: Row[Move]) -> int:
    """Fill in the move of each choice, and return the set of the choices that are open.

    `jitter`, from -1 to 1, shifts the sizes in training. In play it is 0.
    """
    seat = table.actor
    for choice in range(ALL_IN + 1):
        moves[choice] = CALL
    legal = 1 << CALLING
    if to_call(table, seat) > 0:
        moves[FOLDING], legal = FOLD, legal | 1 << FOLDING
    if not may_raise(table, seat):
        return legal
    moves[ALL_IN] = nearest_raise(table, seat, largest_callable(table, seat))
    share = min(_LARGEST_SHARE + abs(jitter), 1.0)
    limit, previous = table.bet + share * (moves[ALL_IN] - table.bet), 0
    for index in range(len(_SIZES)):
        fraction = _PREFLOP_SIZES[index] if table.street == PREFLOP else _SIZES[index]
        if jitter:
            fraction *= 2 ** (jitter * (_DOUBLINGS_UP if jitter > 0 else _DOUBLINGS_DOWN)[index])
        total = max(pot_raise(table, seat, fraction), smallest_raise(table, seat))
        if previous < total < limit:
            moves[FIRST_SIZE + index] = previous = total
            legal |= 1 << FIRST_SIZE + index
    return legal | 1 << ALL_IN


_BOARD, _HOLE, _DRAWS, _CONSTANT = 22, 35, 53, HAND_WIDTH - 1


class Board:
    """What is worked out once for all the hands on a board."""

    inputs: Array = stored_as("f4", HAND_WIDTH)
    cards: CardSet
    earlier: CardSet  # a street ago; on the flop, the flop
    count: int
    ranks: Array = stored_as("i4", MOST_RANKED)
    ways: Array = stored_as("i4", MOST_RANKED)


BOARD = record_dtype(Board)


@entry
def read_board(table: Table, street: Street, board: Board) -> None:
    board.cards, board.earlier = board_set(table, street), board_set(table, max(street - 1, FLOP))
    for index in range(HAND_WIDTH):
        board.inputs[index] = index == _CONSTANT
    if street != PREFLOP:
        board.count = rank_holdings(0, board.cards, board.ranks, board.ways)
        describe_board(board.cards, board.cards ^ board.earlier, board.inputs[_BOARD:])


@kernel
def _describe_card(rank: int, board: CardSet, row: Array) -> None:
    shared = ranks_present(board)
    above, is_paired = count_bits(shared >> rank + 1), shared >> rank & 1
    row[0], row[1] = rank / 12, above / 4
    row[2], row[3], row[4] = is_paired * (above == 0), is_paired * (above == 1), is_paired
    row[5], row[6] = rank == 12, rank == 11


@kernel
def _describe_draws(hole: CardSet, board: Board, row: Array) -> None:
    own, shared = ranks_present(hole), ranks_present(board.cards)
    held, common = with_low_ace(own | shared), with_low_ace(shared)
    for lowest in range(10):  # each straight's five ranks
        with_own, without = count_bits(held >> lowest & 31), count_bits(common >> lowest & 31)
        row[0] += (with_own == 3 and without < 3) / 4
        row[1] += (without >= 3) * (with_own - without) / 4  # the straights that it blocks
        row[2] += (with_own == 4 and without == 2) / 2
    outs = completing_ranks(own | shared) & ~completing_ranks(shared)
    if outs:
        best = bit_length(straights(own | shared | 1 << bit_length(outs) - 1)) + 2
        row[3] = own >> best & 1  # it would hold the straight's top card
    row[4] = straight_draws(hole, board.earlier) / 2
    for suit in range(4):
        mine, theirs = suit_ranks(hole, suit), suit_ranks(board.cards, suit)
        drawing = count_bits(suit_ranks(board.earlier, suit)) == 2
        row[5] += drawing * count_bits(mine) / 2
        row[6] += (count_bits(theirs) >= 3) * count_bits(mine) / 2
        if count_bits(mine) == 2:
            row[7] = count_bits(theirs) / 3


@entry
def describe_holding(first: Card, second: Card, board: Board, row: Array) -> None:
    for index in range(HAND_WIDTH):
        row[index] = board.inputs[index]
    if not board.cards:
        describe_starting_hand(first, second, row)
        return
    hole, high, low = card_bit(first) | card_bit(second), max(first, second), min(first, second)
    strength = share_beaten(rank_cards(hole | board.cards), board.ranks, board.ways, board.count)
    describe_hand(hole, board.cards, strength, row)
    _describe_card(high >> 2, board.cards, row[_HOLE:])
    _describe_card(low >> 2, board.cards, row[_HOLE + 7 :])
    row[_HOLE + 14], row[_HOLE + 15] = high >> 2 == low >> 2, (1 - strength) ** 8
    row[_HOLE + 16] = PREFLOP_EQUITY[hole_class(first, second), 0]
    row[_HOLE + 17] = 1 - np.sqrt(np.sqrt(1 - strength))  # spreads out the best hands
    _describe_draws(hole, board, row[_DRAWS:])


_CARD_KINDS = 13 * 5
HOLDING_KINDS = 3 * _CARD_KINDS**2


@kernel
def kind_of_holding(first: Card, second: Card, board: CardSet) -> int:
    """A number that is equal only where `describe_holding` is.

    A card's suit matters if two of it are on the board, or if both cards have it.
    """
    kind = shared = 0
    for card in (first, second):
        shared = count_bits(suit_ranks(board, card & 3))
        kind = kind * _CARD_KINDS + (card >> 2) * 5 + (card & 3 if shared >= 2 else 4)
    return 3 * kind + (first & 3 == second & 3) * (1 + (shared > 0))


_BY_BOARD, _BY_STREET, _BY_RIVAL, _RIVALS = 13, 10, 17, 2
_BOARDS, _AMOUNTS, _POSITION, _BETTING, _OTHERS = 3, 57, 79, 99, 139


@kernel
def _boards(table: Table, row: Array) -> None:
    for street in range(FLOP, table.street + 1):
        last = card_bit(table.board[street + 1]) if street > FLOP else 0
        describe_board(board_set(table, street), last, row[_BY_BOARD * (street - FLOP) :])
        if last:
            row[3 * _BY_BOARD + street - 2] = (table.board[street + 1] >> 2) / 12
    ranks = ranks_present(board_set(table, table.street))
    for rank in range(13):
        row[3 * _BY_BOARD + 2 + rank] = ranks >> rank & 1


@kernel
def winnable_pot(table: Table) -> Chips:
    pot, most = table.pot, all_in_total(table, table.actor)
    for seat in range(table.seats):
        pot -= max(table.bets[seat] - most, 0)
    return pot


@kernel
def _amounts(table: Table, pot: Chips, row: Array) -> None:
    seat, blind, price = table.actor, table.big_blind, to_call(table, table.actor)
    behind = max(largest_callable(table, seat) - table.bets[seat] - price, 0)
    depth, size = behind / (pot + price), price / max(pot - price, 1)
    stack = (behind + price + table.paid[seat]) / blind
    row[0], row[1] = log_scale(pot / blind, 1000), log_scale(price / blind, 500)
    row[2], row[3] = price > 0, min(2 * price / (pot + price), 1)
    row[4], row[5], row[6] = log_scale(size, 100), min(size, 0.5) * 2, min(size, 2) / 2
    row[7], row[8] = price / max(price + behind, 1), behind == 0
    row[9], row[10], row[11] = log_scale(depth, 200), min(depth, 1), min(depth, 4) / 4
    row[12], row[13], row[14] = log_scale(stack, 500), min(stack, 20) / 20, min(stack, 60) / 60
    row[15], row[16] = table.bets[seat] / pot, min(pot / blind, 12) / 12
    antes = table.ante * table.seats + table.big_blind_ante
    row[17], row[18] = min(antes / blind, 3) / 2, table.small_blind / blind
    row[19], row[20] = min(price / blind, 4) / 4, min(price / blind, 20) / 20
    row[21] = min(stack, 200) / 200


@kernel
def _place(table: Table, seat: Seat, row: Array) -> None:
    big, before_button = big_blind_seat(table.seats), table.seats - 1 - seat
    row[0], row[1], row[2] = seat == big, seat == 1 - big, before_button == 0
    row[3] = log_scale(before_button, 7) * (seat >= 2)


@kernel
def _position(table: Table, others: SeatSet, row: Array) -> None:
    seat, rivals = table.actor, count_bits(others)
    _place(table, seat, row)
    row[4], row[5], row[6] = table.seats == 2, table.seats == 3, table.seats / 10
    row[7], row[8], row[9] = rivals >= 2, rivals >= 3, log_scale(rivals - 1, 8)
    row[10], row[11] = others >> seat == 0, others & (1 << seat) - 1 == 0
    row[12] = log_scale(count_bits(others & table.waiting), 9)
    row[13] = log_scale(count_bits(others & table.acted), 9)
    row[14] = log_scale(count_bits(others & ~table.with_chips), 4)
    row[15], row[16] = table.aggressor == seat, has(table.acted, seat)
    row[17], row[18] = others & table.waiting == 0, others & table.acted != 0
    row[19] = log_scale(count_bits(table.live_after[PREFLOP]), 9) * (table.street > PREFLOP)


@kernel
def _betting(table: Table, pot: Chips, rows: Array) -> None:
    seat, most = table.actor, all_in_total(table, table.actor)
    for street in range(table.street, -1, -1):
        row, highest, calls = rows[_BY_STREET * street :], 0, 0
        for other in range(table.seats):
            is_open = street == table.street
            bet = min(table.bets[other], most) if is_open else table.street_bets[street, other]
            pot, highest = pot - bet, max(highest, bet)
            calls += table.calls[street, other] * (other != seat)
        raises, own = table.raise_count[street], table.raises[street, seat]
        row[0], row[1], row[2], row[3] = raises >= 1, raises >= 2, raises >= 3, raises >= 4
        row[4], row[5], row[6] = own > 0, min(table.calls[street, seat], 2) / 2, log_scale(calls, 6)
        size = highest / max(pot, table.big_blind) if street else highest / table.big_blind
        row[7], row[8] = log_scale(size, 20 if street else 200), min(size / (1 if street else 5), 1)
        row[9] = own > 1


@kernel
def _most_committed(table: Table, among: SeatSet) -> Seat:
    """Who has paid most, or of equals raised latest."""
    best, highest = NOBODY, -1
    while among:
        seat, among, raised = lowest_bit(among), among & among - 1, 0
        for street in range(table.street + 1):
            raised |= (table.raises[street, seat] > 0) << street
        claim = table.paid[seat] << 5 | raised << 1 | (seat == table.aggressor)
        if claim > highest:
            best, highest = seat, claim
    return best


@kernel
def _rival(table: Table, rival: Seat, pot: Chips, row: Array) -> None:
    _place(table, rival, row)
    stake = min(all_in_total(table, rival), all_in_total(table, table.actor))
    row[4], row[5] = rival > table.actor, has(table.waiting, rival)
    row[6], row[7] = log_scale(stake / pot, 100), log_scale(stake / table.big_blind, 500)
    row[8] = table.stacks[rival] == 0
    for street in range(table.street + 1):
        row[9 + 2 * street] = min(table.raises[street, rival], 2)
        row[10 + 2 * street] = min(table.calls[street, rival], 2)


@entry
def describe_situation(table: Table, jitter: float, row: Array) -> None:
    for index in range(SITUATION_WIDTH):
        row[index] = 0
    row[0], row[1], row[2] = 1, max(jitter, 0), max(-jitter, 0)
    pot, others = winnable_pot(table), table.live & ~(1 << table.actor)
    _boards(table, row[_BOARDS:])
    _amounts(table, pot, row[_AMOUNTS:])
    _position(table, others, row[_POSITION:])
    _betting(table, pot, row[_BETTING:])
    for index in range(min(_RIVALS, count_bits(others))):
        rival = _most_committed(table, others)
        _rival(table, rival, pot, row[_OTHERS + _BY_RIVAL * index :])
        others ^= 1 << rival
