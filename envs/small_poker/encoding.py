"""Kuhn and Leduc poker for a learner. docs/reference/environments.md lists the numbers."""

from dataclasses import replace

import numpy as np

from envs.core.encoding import (
    NUMBERS_PER_ACTION,
    Block,
    Codec,
    Encoding,
    SummaryOptions,
    write_betting,
)
from envs.core.engine import NOBODY, Move, Seat
from envs.core.game import Game
from envs.jit import Array, Record, kernel
from envs.small_poker import hand
from envs.small_poker.hand import BOARD, CALL, FOLD, RAISE, RANKS, Table, showdown_payoff

_CALLING, _FOLDING, _RAISING = range(3)
_HOLE_AT, _BOARD_AT, _BETTING_AT, _PAIR_AT = 3, 6, 9, 15
_HISTORY_SLOTS = 4
_LINES = 6
"""The ways in which a round can have gone: a check or none, and then up to two raises."""


@kernel
def observe(table: Table, seat: Seat, numbers: Record, row: Array) -> None:
    row[0], row[1 + seat] = table.actor == seat, 1
    row[_HOLE_AT + table.cards[seat] % RANKS] = 1
    if table.round:
        row[_BOARD_AT + table.cards[BOARD] % RANKS] = 1
    for round_ in range(2):
        at, raises = _BETTING_AT + 3 * round_, table.raises[round_]
        row[at], row[at + 1], row[at + 2] = table.checked[round_], raises >= 1, raises >= 2
    if numbers.features:
        row[_PAIR_AT] = hand.has_pair(table, seat)


@kernel
def observe_summary(table: Table, seat: Seat, numbers: Record, row: Array) -> None:
    """One flag for each thing that a seat can know, so that a linear policy is a table."""
    board = 1 + table.cards[BOARD] % RANKS if table.round else 0
    index = table.cards[seat] % RANKS * (RANKS + 1) + board
    for round_ in range(2):
        index = index * _LINES + 2 * table.raises[round_] + table.checked[round_]
    row[index] = 1


@kernel
def fill_mask(table: Table, numbers: Record, mask: Array) -> None:
    mask[_FOLDING], mask[_RAISING] = hand.to_call(table, table.actor) > 0, hand.may_raise(table)


@kernel
def move_for(table: Table, numbers: Record, choice: int, size: float) -> Move:
    wish = FOLD if choice == _FOLDING else RAISE if choice == _RAISING else CALL
    return hand.nearest_legal(table, wish)


@kernel
def recall(table: Table, numbers: Record, log: Array, row: Array) -> None:
    write_betting(table, log, _HISTORY_SLOTS, 1.0, row)


@kernel
def reveal(
    table: Table, seat: Seat, numbers: Record, row: Array, values: Array, scales: Array
) -> None:
    """The ranks of the other seat's card and of the board. A hand is valued as if checked down."""
    row[table.cards[1 - seat] % RANKS] = 1
    if table.rounds > 1:
        row[RANKS + table.cards[BOARD] % RANKS] = 1
    values[0] = table.payoff[0] if table.actor == NOBODY else showdown_payoff(table)
    values[1] = -values[0]
    scales[0] = scales[1] = np.sqrt(table.paid[0] + table.paid[1])


_CODEC = Codec(observe, fill_mask, move_for, recall, reveal)
_SUMMARY_CODEC = replace(_CODEC, observe=observe_summary)


class SmallPokerEncoding(Encoding):
    codec, options_type = _CODEC, SummaryOptions
    choices = ("call", "fold", "raise")
    history_size, hidden_size = 2 * _HISTORY_SLOTS * NUMBERS_PER_ACTION, 2 * RANKS

    def __init__(self, game: Game, options: SummaryOptions) -> None:
        super().__init__(game, options)
        self.blocks = [Block("to_act", 1), Block("seat", 2)]
        self.blocks += [Block("hole", RANKS), Block("board", RANKS), Block("betting", 6)]
        if options.features:
            self.blocks.append(Block("pair", 1))
        if options.summary:
            self.codec = _SUMMARY_CODEC
            self.blocks = [Block("situation", RANKS * (RANKS + 1) * _LINES**2)]

    def cards_of(self, records: Array) -> Array:
        return records["cards"][:, :BOARD, None]
