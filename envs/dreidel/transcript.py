"""A game of dreidel spin by spin, worked out again from its log by the rules' own kernels."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from envs.core.tables import Tables
from envs.dreidel.spinning import CHOICES, FACES, land, start, winnings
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
    record = tables.records[row]
    events = np.empty(record["spins"], np.int64)
    _list_events(tables.log, record["last_event"], events)
    table = tables.game.setup(1)
    for first in range(0, len(events), _SPINS_AT_ONCE):
        spins = tables.log[events[first : first + _SPINS_AT_ONCE]]
        states = np.empty((len(spins), 2 + tables.game.seats), np.int64)
        _spin_again(table, spins, states)
        for (_, choice, seat, face), state in zip(spins.tolist(), states.tolist(), strict=True):
            yield Turn(seat, CHOICES[choice], FACES[face], state[0], state[1], state[2:])


@entry
def _list_events(log: Array, last: int, events: Array) -> None:
    for index in range(len(events) - 1, -1, -1):
        events[index], last = last, log[last].previous if last else 0


@entry
def _spin_again(tables: Array, spins: Array, states: Array) -> None:
    table = tables[0]
    if table.spins == 0:
        start(table)
    for index in range(len(spins)):
        choice, face = spins[index].action, spins[index].detail
        states[index, 0] = winnings(choice, face, table.pot, table.banks[table.actor], table.shin)
        land(table, choice, face)
        states[index, 1] = table.pot
        for seat in range(table.seats):
            states[index, 2 + seat] = table.banks[seat]
