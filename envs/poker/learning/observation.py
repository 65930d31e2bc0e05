"""What a learner sees of a hand of hold'em. docs/reference/environments.md lists the numbers."""

import numpy as np

from envs.core.chance import branch
from envs.core.encoding import Block
from envs.core.engine import Chips, Seat
from envs.jit import Array, Row, kernel, stored_as
from envs.poker.cards.deck import DECK_SIZE, hole_class
from envs.poker.cards.equity import sample_equity
from envs.poker.cards.hand_classes import has_flush_draw, made_strength, straight_draws
from envs.poker.cards.preflop import PERCENTILE, PREFLOP_EQUITY
from envs.poker.cards.ranking import CATEGORIES, category_of, rank_cards
from envs.poker.rules.betting import largest_raise, may_raise, smallest_raise, to_call
from envs.poker.rules.table import (
    PREFLOP,
    RIVER,
    STREETS,
    Table,
    board_set,
    board_size,
    has,
    hole_set,
)

MAX_RAISE_SIZES = 32
_MOST_CHIPS = 10.0
_RANK_AND_SUIT = 17
_STREETS = len(STREETS)
_EQUITY_SAMPLES = 128

_CARDS = [
    Block("hole", DECK_SIZE),
    Block("board", DECK_SIZE),
    Block("turn_card", _RANK_AND_SUIT),
    Block("river_card", _RANK_AND_SUIT),
    Block("street", _STREETS),
]
_PRICES = [
    Block("to_act", 1),
    Block("pot", 1, _MOST_CHIPS),
    Block("to_call", 1, _MOST_CHIPS),
    Block("pot_odds", 1),
    Block("min_raise_to", 1, _MOST_CHIPS),
    Block("max_raise_to", 1, _MOST_CHIPS),
]
_FEATURES = [
    Block("equity", 1),
    Block("starting_hand", 1),
    Block("made_strength", 1),
    Block("flush_draw", 1),
    Block("straight_draw", 1),
    Block("category", len(CATEGORIES)),
]
_PRICES_AT = sum(block.size for block in _CARDS)
_SEATS_AT = _PRICES_AT + len(_PRICES)
_BUTTON, _FOLDED, _AGGRESSOR, _STACKS, _BETS, _STREET_BETS = range(6)
_STREET_RAISES = _STREET_BETS + _STREETS
_ROWS_BY_SEAT = _STREET_RAISES + _STREETS


class Numbers:
    """An environment's options, as its kernels read them."""

    sizes: Row[float] = stored_as("f8", MAX_RAISE_SIZES)  # of the raises on offer, in pots
    size_count: int
    seats: int
    per_chip: np.float32  # one over the largest starting stack
    features: bool
    any_size: bool


def layout(seats: int, *, features: bool) -> list[Block]:
    by_seat = [
        *(Block(name, seats) for name in ("button", "folded", "aggressor")),
        *(Block(name, seats, _MOST_CHIPS) for name in ("stacks", "bets")),
        Block("street_bets", _STREETS * seats, _MOST_CHIPS),
        Block("street_raises", _STREETS * seats),
    ]
    return [*_CARDS, *_PRICES, *by_seat, *(_FEATURES if features else [])]


@kernel
def _scaled(chips: Chips, numbers: Numbers) -> np.float32:
    """The square root of a share of the stack, so that a blind is not too small to learn from."""
    root: np.float32 = np.sqrt(np.float32(chips) * numbers.per_chip)
    return min(root, np.float32(_MOST_CHIPS))


@kernel
def _observe_cards(table: Table, seat: Seat, row: Array) -> None:
    row[table.hole[seat, 0]] = row[table.hole[seat, 1]] = 1
    for index in range(board_size(table.street)):
        card = table.board[index]
        row[DECK_SIZE + card] = 1
        if index >= 3:
            first = 2 * DECK_SIZE + (index - 3) * _RANK_AND_SUIT
            row[first + (card >> 2)] = row[first + 13 + (card & 3)] = 1
    row[_PRICES_AT - _STREETS + table.street] = 1


@kernel
def _observe_prices(table: Table, seat: Seat, numbers: Numbers, row: Array) -> None:
    row[_PRICES_AT + 1] = _scaled(table.pot, numbers)
    if table.actor == seat:
        price = to_call(table, seat)
        row[_PRICES_AT] = 1
        row[_PRICES_AT + 2] = _scaled(price, numbers)
        row[_PRICES_AT + 3] = price / (table.pot + price)
        if may_raise(table, seat):
            row[_PRICES_AT + 4] = _scaled(smallest_raise(table, seat), numbers)
            row[_PRICES_AT + 5] = _scaled(largest_raise(table, seat), numbers)


@kernel
def _seat_at(offset: int, viewer: Seat, seats: int) -> Seat:
    return viewer + offset - seats * (viewer + offset >= seats)


@kernel
def _put(row: Array, index: int, value: float | np.float32) -> None:
    row[np.uint64(index)] = value  # unsigned, which spares a test for a negative index


@kernel
def _observe_seats(table: Table, seat: Seat, numbers: Numbers, row: Array) -> None:
    """The learner comes first, and then those to its left. Seats that have emptied come last."""
    width, seats = numbers.seats, table.seats
    rows = row[_SEATS_AT:]
    rows[_BUTTON * width + seats - 1 - seat] = 1
    for offset in range(seats):
        other = _seat_at(offset, seat, seats)
        _put(rows, _FOLDED * width + offset, not has(table.live, other))
        _put(rows, _AGGRESSOR * width + offset, other == table.aggressor)
        _put(rows, _STACKS * width + offset, _scaled(table.stacks[np.uint64(other)], numbers))
        _put(rows, _BETS * width + offset, _scaled(table.bets[np.uint64(other)], numbers))
    for street in range(max(table.street * (table.actor >= 0), table.last_betting_street) + 1):
        bets, raises = table.street_bets[street], table.raises[street]
        for offset in range(seats):
            other, at = _seat_at(offset, seat, seats), street * width + offset
            bet, count = bets[np.uint64(other)], min(raises[np.uint64(other)], 4)
            _put(rows, _STREET_BETS * width + at, _scaled(bet, numbers))
            _put(rows, _STREET_RAISES * width + at, np.float32(count) * np.float32(0.25))
    for offset in range(table.seats, width):
        row[_SEATS_AT + offset + _FOLDED * width] = 1


@kernel
def _observe_strength(table: Table, seat: Seat, row: Array, at: int) -> None:
    first, second = table.hole[seat, 0], table.hole[seat, 1]
    row[at + 1] = 1 - PERCENTILE[hole_class(first, second)]
    if table.street == PREFLOP:
        row[at] = PREFLOP_EQUITY[hole_class(first, second), 0]
        row[at + 5 + (first >> 2 == second >> 2)] = 1
        return
    hole, board = hole_set(table, seat), board_set(table, table.street)
    row[at] = sample_equity(hole, board, 1, _EQUITY_SAMPLES, branch(np.uint64(hole), board))
    row[at + 2] = made_strength(hole, board)
    if table.street < RIVER:
        row[at + 3] = has_flush_draw(hole, board)
        row[at + 4] = min(straight_draws(hole, board), 2) / 2
    row[at + 5 + category_of(rank_cards(hole | board))] = 1


@kernel
def observe(table: Table, seat: Seat, numbers: Numbers, row: Array) -> None:
    _observe_cards(table, seat, row)
    _observe_prices(table, seat, numbers, row)
    _observe_seats(table, seat, numbers, row)
    if numbers.features:
        _observe_strength(table, seat, row, _SEATS_AT + _ROWS_BY_SEAT * numbers.seats)
