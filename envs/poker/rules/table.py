"""The record of one poker table, and the plain questions about it."""

from typing import TypeAlias

from envs.core.engine import MAX_SEATS, BaseTable, Chips, Seat, SeatSet
from envs.jit import Grid, Row, kernel, record_dtype, stored_as
from envs.jit.intrinsics import count_bits
from envs.poker.cards.deck import Card, CardSet, card_bit, hole_class

FOLD = -1
CALL = 0

STREETS = ("preflop", "flop", "turn", "river")
PREFLOP, FLOP, TURN, RIVER = range(4)
POSITIONS = ("sb", "bb", "early", "middle", "cutoff", "button")
SMALL_BLIND, BIG_BLIND, EARLY, MIDDLE, CUTOFF, BUTTON = range(6)
BETTING = ("no-limit", "pot-limit", "limit")
NO_LIMIT, POT_LIMIT, LIMIT = range(3)

Street: TypeAlias = int
"""From `PREFLOP` to `RIVER`."""


class Table(BaseTable):
    """One hand of hold'em. Rows are by seat or by street, and grids by street and then seat."""

    # The setup.
    betting: int
    small_blind: Chips
    big_blind: Chips
    ante: Chips
    big_blind_ante: Chips
    stack_spread: Chips  # each stack gains a random number of chips up to this
    level: int = stored_as("i4")  # of a freezeout, from 1
    entrants_left: int = stored_as("i4")  # in a freezeout, at all its tables
    # The chips.
    stacks: Row[Chips] = stored_as("i8", MAX_SEATS)  # behind; at the end, the finishing stacks
    bets: Row[Chips] = stored_as("i8", MAX_SEATS)  # on this street
    paid: Row[Chips] = stored_as("i8", MAX_SEATS)  # in the whole hand, antes included
    faced: Row[Chips] = stored_as("i8", MAX_SEATS)  # `bet` just after the seat's last action
    pot: Chips  # all that was paid, and any dead money
    bet: Chips  # the total to match on this street
    raise_step: Chips  # the least that a full raise adds
    full_bets: int  # on this street, for limit's cap
    # The players.
    live: SeatSet  # has not folded
    with_chips: SeatSet  # has not folded and is not all-in
    acted: SeatSet  # on this street
    waiting: SeatSet  # must still act on this street
    # The hand so far.
    street: Street
    aggressor: Seat  # who last bet or raised, on any street
    raise_count: Row[int] = stored_as("i8", len(STREETS))
    live_after: Row[SeatSet] = stored_as("i8", len(STREETS))  # `live` as each street closed
    street_bets: Grid[Chips] = stored_as("i8", len(STREETS), MAX_SEATS)  # of the closed streets
    raises: Grid[int] = stored_as("i2", len(STREETS), MAX_SEATS)
    calls: Grid[int] = stored_as("i2", len(STREETS), MAX_SEATS)  # checks are not counted
    could_three_bet: SeatSet
    three_bet: SeatSet
    last_betting_street: Street
    # The cards. The whole board is dealt at the start, and views hide what is yet to come.
    hole: Grid[Card] = stored_as("i1", MAX_SEATS, 2)
    board: Row[Card] = stored_as("i1", 5)
    has_split_pot: bool


TABLE = record_dtype(Table)


@kernel
def has(seats: SeatSet, seat: Seat) -> bool:
    return (seats >> seat) & 1 == 1


@kernel
def players_left(table: Table) -> int:
    return count_bits(table.live)


@kernel
def board_size(street: Street) -> int:
    return 0 if street == PREFLOP else street + 2


@kernel
def board_set(table: Table, street: Street) -> CardSet:
    """The cards that are face up on a street."""
    cards = 0
    for index in range(board_size(street)):
        cards |= card_bit(table.board[index])
    return cards


@kernel
def hole_set(table: Table, seat: Seat) -> CardSet:
    return card_bit(table.hole[seat, 0]) | card_bit(table.hole[seat, 1])


@kernel
def starting_hand(table: Table, seat: Seat) -> int:
    """Which of the 169 starting hands a seat holds."""
    return hole_class(table.hole[seat, 0], table.hole[seat, 1])


@kernel
def big_blind_seat(seats: int) -> Seat:
    return 0 if seats == 2 else 1


@kernel
def position_of(seat: Seat, seats: int) -> int:
    before_button = seats - 1 - seat
    if before_button == 0:
        return BUTTON
    if seat <= 1:
        return BIG_BLIND if seat == big_blind_seat(seats) else SMALL_BLIND
    if before_button == 1:
        return CUTOFF
    return MIDDLE if before_button <= (3 if seats >= 8 else 2) else EARLY
