"""A game of dreidel spin by spin, worked out again from its log by the rules' own kernels."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from envs.core.tables import Tables
from envs.core.views import log_reader
from envs.dreidel.spinning import CHOICES, FACES, land, start, winnings_at
from envs.native.compiler import Array, entry

_SPINS_AT_ONCE = 4096


class Turn(NamedTuple):
    seat: int
    choice: str
    face: str
    coins: int
    """From the pot to the spinner."""
    pot: int
    banks: list[int]
    """This and the pot are after any ante that followed."""


def opening(tables: Tables) -> tuple[int, list[int]]:
    """The pot and the banks after the first ante."""
    first = tables.game.deal(0, 0, logged=False).records[0]
    return int(first["pot"]), first["banks"][: tables.game.seats].tolist()


def turns(tables: Tables, row: int) -> Iterator[Turn]:
    """The spins of a logged game, worked out in batches so that a long game takes little memory."""
    spins_until = log_reader(tables.log, lambda seat, choice, face: 4 * choice + face)
    spins, table = spins_until(tables.records["last_event"][row]), tables.game.setup(1)
    for first in range(0, len(spins), _SPINS_AT_ONCE):
        batch = np.array(spins[first : first + _SPINS_AT_ONCE])
        states = np.empty((len(batch), 5 + tables.game.seats), np.int64)
        _spin_again(table, batch, states)
        for seat, choice, face, coins, pot, *banks in states.tolist():
            yield Turn(seat, CHOICES[choice], FACES[face], coins, pot, banks)


@entry
def _spin_again(tables: Array, spins: Array, states: Array) -> None:
    table = tables[0]
    if table.spins == 0:
        start(table)
    for index in range(len(spins)):
        (choice, face), state = divmod(spins[index], 4), states[index]
        state[0], state[1], state[2] = table.actor, choice, face
        state[3] = winnings_at(table, choice, face, table.banks[table.actor])
        land(table, choice, face)
        state[4] = table.pot
        for seat in range(table.seats):
            state[5 + seat] = table.banks[seat]
