"""Kuhn and Leduc poker for a learner. docs/environments.md lists the numbers."""

from envs.core.encoding import Block, Codec, Encoding, EncodingOptions
from envs.core.engine import Move, Seat
from envs.core.game import Game
from envs.native.compiler import Array, Record, kernel
from envs.small_poker import hand
from envs.small_poker.hand import BOARD, CALL, FOLD, RAISE, RANKS, Table

_CALLING, _FOLDING, _RAISING = range(3)
_HOLE_AT, _BOARD_AT, _BETTING_AT, _PAIR_AT = 3, 6, 9, 15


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
def fill_mask(table: Table, numbers: Record, mask: Array) -> None:
    mask[_FOLDING], mask[_RAISING] = hand.to_call(table, table.actor) > 0, hand.may_raise(table)


@kernel
def move_for(table: Table, numbers: Record, choice: int, size: float) -> Move:
    wish = FOLD if choice == _FOLDING else RAISE if choice == _RAISING else CALL
    return hand.nearest_legal(table, wish)


class SmallPokerEncoding(Encoding):
    codec = Codec("small_poker", observe, fill_mask, move_for)
    choices = ("call", "fold", "raise")

    def __init__(self, game: Game, options: EncodingOptions) -> None:
        super().__init__(game, options)
        self.blocks = [Block("to_act", 1), Block("seat", 2)]
        self.blocks += [Block("hole", RANKS), Block("board", RANKS), Block("betting", 6)]
        if options.features:
            self.blocks.append(Block("pair", 1))
