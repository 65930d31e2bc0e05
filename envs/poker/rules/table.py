"""The record of one poker table, and the plain questions about it."""

from typing import Any, TypeAlias

from envs.core.engine import MAX_SEATS, table_dtype
from envs.native.compiler import Record, kernel
from envs.native.intrinsics import count_bits
from envs.poker.cards.deck import card_bit

FOLD = -1
CALL = 0

STREETS = ("preflop", "flop", "turn", "river")
PREFLOP, FLOP, TURN, RIVER = range(4)
POSITIONS = ("sb", "bb", "early", "middle", "cutoff", "button")
SMALL_BLIND, BIG_BLIND, EARLY, MIDDLE, CUTOFF, BUTTON = range(6)
BETTING = ("no-limit", "pot-limit", "limit")
NO_LIMIT, POT_LIMIT, LIMIT = range(3)

Table: TypeAlias = Record

TABLE = table_dtype(
    # The setup.
    ("betting", "i8"),
    ("small_blind", "i8"),
    ("big_blind", "i8"),
    ("ante", "i8"),
    ("stack_spread", "i8"),  # each stack gains a random number of chips up to this
    ("level", "i4"),  # of a freezeout, from 1
    ("entrants_left", "i4"),  # in a freezeout, at all its tables
    # The chips.
    ("stacks", "i8", MAX_SEATS),  # behind; at the end, the finishing stacks
    ("bets", "i8", MAX_SEATS),  # on this street
    ("paid", "i8", MAX_SEATS),  # in the whole hand, antes included
    ("faced", "i8", MAX_SEATS),  # the bet as it stood after the seat's last action
    ("pot", "i8"),  # all that was paid, and any dead money
    ("bet", "i8"),  # the total to match on this street
    ("raise_step", "i8"),
    ("full_bets", "i8"),  # on this street, for limit's cap
    # Sets of seats, one bit each.
    ("live", "i8"),  # has not folded
    ("with_chips", "i8"),  # has not folded and is not all-in
    ("acted", "i8"),  # on this street
    ("waiting", "i8"),  # must still act on this street
    # The hand so far.
    ("street", "i8"),
    ("aggressor", "i8"),  # who last bet or raised, on any street
    ("raise_count", "i8", len(STREETS)),
    ("live_after", "i8", len(STREETS)),  # `live` as each street's betting closed
    ("street_bets", "i8", (len(STREETS), MAX_SEATS)),  # `bets` of the closed streets
    ("raises", "i4", (len(STREETS), MAX_SEATS)),
    ("calls", "i4", (len(STREETS), MAX_SEATS)),  # checks are not counted
    ("could_three_bet", "i8"),
    ("three_bet", "i8"),
    ("last_betting_street", "i8"),
    # The cards. The whole board is dealt at the start, and views hide what is yet to come.
    ("hole", "i1", (MAX_SEATS, 2)),
    ("board", "i1", 5),
    ("has_split_pot", "?"),
)


@kernel
def has(seats: Any, seat: Any) -> Any:
    return (seats >> seat) & 1 == 1


@kernel
def players_left(table: Table) -> Any:
    return count_bits(table.live)


@kernel
def board_size(street: Any) -> Any:
    return 0 if street == PREFLOP else street + 2


@kernel
def board_set(table: Table, street: Any) -> Any:
    """The cards that are face up on a street."""
    cards = 0
    for index in range(board_size(street)):
        cards |= card_bit(table.board[index])
    return cards


@kernel
def hole_set(table: Table, seat: Any) -> Any:
    return card_bit(table.hole[seat, 0]) | card_bit(table.hole[seat, 1])


@kernel
def big_blind_seat(seats: Any) -> Any:
    return 0 if seats == 2 else 1


@kernel
def position_of(seat: Any, seats: Any) -> Any:
    before_button = seats - 1 - seat
    if before_button == 0:
        return BUTTON
    if seat <= 1:
        return BIG_BLIND if seat == big_blind_seat(seats) else SMALL_BLIND
    if before_button == 1:
        return CUTOFF
    return MIDDLE if before_button <= (3 if seats >= 8 else 2) else EARLY
