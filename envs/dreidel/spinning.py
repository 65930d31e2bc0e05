"""The rules of dreidel."""

from typing import Any, TypeAlias

import numpy as np

from envs.core.chance import branch
from envs.core.engine import MAX_SEATS, NOBODY, Engine, Rulebook, first_after, table_dtype
from envs.native.compiler import Record, kernel
from envs.native.intrinsics import count_bits, lowest_bit

CHOICES = ("plain", "careful", "bold")
PLAIN, CAREFUL, BOLD = range(3)
FACES = ("nun", "gimel", "hey", "shin")

# By choice and face: halves of the pot taken, single coins paid, and shins paid.
_HALVES = np.array([[0, 2, 1, 0], [0, 1, 1, 0], [0, 2, 2, 0]])
_COINS = np.array([[0, 0, 0, 0], [1, 0, 0, 1], [1, 0, 0, 0]])
_SHINS = np.array([[0, 0, 0, 1], [0, 0, 0, 0], [0, 0, 0, 1]])

Table: TypeAlias = Record

TABLE = table_dtype(
    ("ante", "i8"),
    ("shin", "i8"),
    ("max_spins", "i8"),
    ("choices", "?"),
    ("pot", "i8"),
    ("spins", "i8"),
    ("live", "i8"),  # the seats with coins, one bit each
    ("banks", "i8", MAX_SEATS),
    ("out_at", "i8", MAX_SEATS),  # orders the exits: twice the spins, and one more for an ante
    ("chosen", "i4", (MAX_SEATS, len(CHOICES))),
    # Coins won beyond the average of the four faces, and the share of that which came out of
    # each player's stake in the pot. A seat's luck is the first less the second.
    ("windfalls", "f8", MAX_SEATS),
    ("windfall_share", "f8"),
)


@kernel
def winnings(choice: Any, face: Any, pot: Any, bank: Any, shin: Any) -> Any:
    """The coins that a spin moves from the pot to the spinner. Half is rounded up."""
    owed = _COINS[choice, face] + _SHINS[choice, face] * shin
    return ((_HALVES[choice, face] * pot + 1) >> 1) - min(owed, bank)


@kernel
def total_winnings(choice: Any, pot: Any, bank: Any, shin: Any) -> Any:
    """Over the four faces. Each choice has a branch of its own, in which the tables fold away."""
    if choice == PLAIN:
        return _over_faces(PLAIN, pot, bank, shin)
    if choice == CAREFUL:
        return _over_faces(CAREFUL, pot, bank, shin)
    return _over_faces(BOLD, pot, bank, shin)


@kernel
def _over_faces(choice: Any, pot: Any, bank: Any, shin: Any) -> Any:
    total = 0
    for face in range(len(FACES)):
        total += winnings(choice, face, pot, bank, shin)
    return total


@kernel
def players_left(table: Table) -> Any:
    return count_bits(table.live)


@kernel
def _put_out(table: Table, seat: Any, moment: Any) -> None:
    table.live &= ~(1 << seat)
    table.out_at[seat] = moment
    table.windfalls[seat] -= table.windfall_share


@kernel
def _collect_antes(table: Table) -> None:
    ante, pot, broke = table.ante, 0, 0
    for seat in range(MAX_SEATS):
        coins = min(ante, table.banks[seat])
        table.banks[seat] -= coins
        pot += coins
        broke |= (table.banks[seat] == 0) << seat
    table.pot = pot
    while broke & table.live:
        _put_out(table, lowest_bit(broke & table.live), 2 * table.spins + 1)


@kernel
def pass_turn(table: Table, seat: Any) -> None:
    """Take the ante if it is due, and then find the winner or the next spinner after `seat`."""
    if table.pot == 0:
        _collect_antes(table)
    if players_left(table) <= 1:
        table.actor = NOBODY
        for other in range(table.seats):
            table.payoff[other] = table.banks[other] > 0
    elif table.spins >= table.max_spins:
        table.actor, table.truncated = NOBODY, True
    else:
        table.actor = first_after(table.live, seat)


@kernel
def start(table: Table) -> None:
    for seat in range(table.seats):
        table.live |= (table.banks[seat] > 0) << seat
    pass_turn(table, -1)


@kernel
def land(table: Table, choice: Any, face: Any) -> None:
    """The actor's spin has come up `face`."""
    seat = table.actor
    coins = winnings(choice, face, table.pot, table.banks[seat], table.shin)
    windfall = coins - total_winnings(choice, table.pot, table.banks[seat], table.shin) / 4
    table.windfalls[seat] += windfall
    table.windfall_share += windfall / players_left(table)
    table.banks[seat] += coins
    table.pot -= coins
    table.spins += 1
    table.chosen[seat, choice] += 1
    if table.banks[seat] == 0:
        _put_out(table, seat, 2 * table.spins)
    pass_turn(table, seat)


@kernel
def apply(table: Table, choice: Any) -> Any:
    """A seat's nth spin shows the same face whoever sits there, and whatever the others did."""
    spin = table.turns[table.actor] * MAX_SEATS + table.actor
    face = np.int64(branch(table.chance, spin) >> np.uint64(62))
    land(table, choice, face)
    return face


@kernel
def is_legal(table: Table, action: Any) -> Any:
    return PLAIN <= action <= BOLD * table.choices


@kernel
def nearest_legal(table: Table, action: Any) -> Any:
    return action if is_legal(table, action) else PLAIN


@kernel
def conceal(table: Table, viewer: Any) -> None:
    """Only the spins to come are hidden, and the engine blanks those."""


RULEBOOK = Rulebook("dreidel", TABLE, start, nearest_legal, is_legal, apply, conceal)
ENGINE = Engine(RULEBOOK)
