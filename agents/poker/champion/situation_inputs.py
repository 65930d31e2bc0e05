"""What the network is told of all that the players see: the board, the chips and the betting.

Chips that the actor could not win are left out, so a shove counts for what it can call of it.
"""

from agents.poker.champion.network import SITUATION_WIDTH
from envs.core.engine import NOBODY, Chips, Seat, SeatSet
from envs.native.compiler import Array, entry, kernel
from envs.native.intrinsics import count_bits, lowest_bit
from envs.poker.cards.deck import card_bit
from envs.poker.cards.ranking import ranks_present
from envs.poker.learning.summary import describe_board, log_scale
from envs.poker.rules.betting import all_in_total, largest_callable, to_call
from envs.poker.rules.table import FLOP, PREFLOP, Table, big_blind_seat, board_set, has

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
