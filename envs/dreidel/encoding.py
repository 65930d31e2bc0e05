"""Dreidel for a learner. docs/reference/environments.md lists the numbers."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from envs.core.encoding import Block, Codec, Encoding, EncodingOptions
from envs.core.engine import NOBODY, Chips, Move, Seat
from envs.core.game import Game
from envs.core.tables import Tables
from envs.dreidel.spinning import (
    BOLD,
    CAREFUL,
    CHOICES,
    FACES,
    Table,
    nearest_legal,
    players_left,
    winnings_at,
)
from envs.inputs.errors import InputError
from envs.inputs.settings import ChipCount, Settings, as_list
from envs.jit import Array, Record, kernel

_SMALL = 8
"""Pots and banks up to this many coins also get a flag each: one coin changes the best play."""
_CHOICES = len(CHOICES)
_Bank = Annotated[ChipCount, Field(ge=1)]
_SEATS_AT = 2 + 2 * _SMALL
_HISTORY_ROUNDS, _BY_SPIN = 2, _CHOICES + len(FACES)


class _Situation(Settings):
    banks: Annotated[list[_Bank], BeforeValidator(as_list)] | None = None
    pot: ChipCount = 0


@kernel
def _observe_choices(table: Table, bank: Chips, row: Array, at: int) -> None:
    for choice in range(_CHOICES):
        for face in range(4):
            coins = winnings_at(table, choice, face, bank)
            row[at + choice] += (coins + table.shin + 1) / (table.pot + table.shin + 1) / 4
            row[at + _CHOICES + choice] += (bank + coins == 0) / 4
        row[at + choice] = min(row[at + choice], 1)


@kernel
def observe(table: Table, seat: Seat, numbers: Record, row: Array) -> None:
    seats, bank, coins = table.seats, table.banks[seat], table.pot
    for other in range(seats):
        coins += table.banks[other]
    row[0], row[1] = table.actor == seat, table.pot / coins
    for index in range(_SMALL):
        row[2 + index], row[2 + _SMALL + index] = table.pot > index, bank > index
    row[_SEATS_AT + seat] = 1
    for place in range(seats):
        theirs = table.banks[(seat + place) % seats]
        row[_SEATS_AT + seats + place] = theirs / coins
        row[_SEATS_AT + 2 * seats + place] = theirs > 0
    if numbers.features:
        _observe_choices(table, bank, row, _SEATS_AT + 3 * seats)


@kernel
def fill_mask(table: Table, numbers: Record, mask: Array) -> None:
    mask[CAREFUL] = mask[BOLD] = table.choices


@kernel
def move_for(table: Table, numbers: Record, choice: int, size: float) -> Move:
    return nearest_legal(table, choice)


@kernel
def is_out(table: Table, seat: Seat) -> bool:
    return table.banks[seat] == 0


@kernel
def recall(table: Table, numbers: Record, log: Array, row: Array) -> None:
    """The choice and the face of the latest spins, the last first."""
    event = table.last_event
    for at in range(0, len(row), _BY_SPIN):
        if event:
            row[at + log[event].action] = row[at + _CHOICES + log[event].detail] = 1
            event = log[event].previous


@kernel
def reveal(
    table: Table, seat: Seat, numbers: Record, row: Array, values: Array, scales: Array
) -> None:
    """No card is hidden. A seat is worth about its share of the coins, less its luck so far."""
    coins = table.pot
    for other in range(table.seats):
        coins += table.banks[other]
    for other in range(table.seats):
        is_in = table.banks[other] > 0
        share = (table.banks[other] + is_in * table.pot / max(players_left(table), 1)) / coins
        luck = (table.windfalls[other] - is_in * table.windfall_share) / coins
        is_won = table.actor == NOBODY and not table.truncated
        values[other], scales[other] = (
            (table.payoff[other] if is_won else share) - luck,
            is_in / coins,
        )


class DreidelEncoding(Encoding):
    codec = Codec(observe, fill_mask, move_for, recall, reveal, is_out)
    situation_keys = ("banks", "pot")
    choices, hidden_size = CHOICES, 0

    def __init__(self, game: Game, options: EncodingOptions) -> None:
        super().__init__(game, options)
        self.history_size = _HISTORY_ROUNDS * game.seats * _BY_SPIN
        self.blocks = [
            Block("to_act", 1),
            Block("pot", 1),
            Block("pot_at_least", _SMALL),
            Block("bank_at_least", _SMALL),
            *(Block(name, game.seats) for name in ("seat", "banks", "still_in")),
        ]
        if options.features:
            self.blocks += [Block("mean_winnings", _CHOICES), Block("risk", _CHOICES)]

    def situation(
        self, options: Mapping[str, Any], seed: int, deal: int, seat: int, *, is_drawn: bool
    ) -> tuple[Tables, int]:
        chosen, setup, seats = _Situation.read(options), self.game.blank_records(1), self.game.seats
        setup["pot"] = chosen.pot
        if chosen.banks is not None:
            if len(chosen.banks) != seats:
                raise InputError(f"expected one for each of the {seats} seats", ("banks",))
            setup["banks"][0, :seats] = chosen.banks
        return Tables(self.game, setup).begin(seed, deal), seat
