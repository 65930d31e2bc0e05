"""What the network is told of a hand: its strength, its draws, and the cards that it blocks."""

import numpy as np

from agents.poker.champion.network import HAND_WIDTH
from envs.native.compiler import Array, entry, kernel
from envs.native.intrinsics import bit_length, count_bits
from envs.native.records import record_dtype, stored_as
from envs.poker.cards.deck import Card, CardSet, card_bit, hole_class
from envs.poker.cards.hand_strength import MOST_RANKED, rank_holdings, share_beaten
from envs.poker.cards.preflop import PREFLOP_EQUITY
from envs.poker.cards.ranking import rank_cards, ranks_present, straights, suit_ranks, with_low_ace
from envs.poker.cards.strength import completing_ranks, straight_draws
from envs.poker.learning.summary import describe_board, describe_hand, describe_starting_hand
from envs.poker.rules.table import FLOP, PREFLOP, Street, Table, board_set

_BOARD, _HOLE, _DRAWS, _CONSTANT = 22, 35, 53, HAND_WIDTH - 1


class Board:
    """What is worked out once for all the hands on a board."""

    inputs: Array = stored_as("f4", HAND_WIDTH)
    cards: CardSet
    earlier: CardSet  # a street ago; on the flop, the flop
    count: int
    ranks: Array = stored_as("i4", MOST_RANKED)
    ways: Array = stored_as("i4", MOST_RANKED)


BOARD = record_dtype(Board)


@entry
def read_board(table: Table, street: Street, board: Board) -> None:
    board.cards, board.earlier = board_set(table, street), board_set(table, max(street - 1, FLOP))
    for index in range(HAND_WIDTH):
        board.inputs[index] = index == _CONSTANT
    if street != PREFLOP:
        board.count = rank_holdings(0, board.cards, board.ranks, board.ways)
        describe_board(board.cards, board.cards ^ board.earlier, board.inputs[_BOARD:])


@kernel
def _describe_card(rank: int, board: CardSet, row: Array) -> None:
    shared = ranks_present(board)
    above, is_paired = count_bits(shared >> rank + 1), shared >> rank & 1
    row[0], row[1] = rank / 12, above / 4
    row[2], row[3], row[4] = is_paired * (above == 0), is_paired * (above == 1), is_paired
    row[5], row[6] = rank == 12, rank == 11


@kernel
def _describe_draws(hole: CardSet, board: Board, row: Array) -> None:
    own, shared = ranks_present(hole), ranks_present(board.cards)
    held, common = with_low_ace(own | shared), with_low_ace(shared)
    for lowest in range(10):  # each straight's five ranks
        with_own, without = count_bits(held >> lowest & 31), count_bits(common >> lowest & 31)
        row[0] += (with_own == 3 and without < 3) / 4
        row[1] += (without >= 3) * (with_own - without) / 4  # the straights that it blocks
        row[2] += (with_own == 4 and without == 2) / 2
    outs = completing_ranks(own | shared) & ~completing_ranks(shared)
    if outs:
        best = bit_length(straights(own | shared | 1 << bit_length(outs) - 1)) + 2
        row[3] = own >> best & 1  # it would hold the straight's top card
    row[4] = straight_draws(hole, board.earlier) / 2
    for suit in range(4):
        mine, theirs = suit_ranks(hole, suit), suit_ranks(board.cards, suit)
        drawing = count_bits(suit_ranks(board.earlier, suit)) == 2
        row[5] += drawing * count_bits(mine) / 2
        row[6] += (count_bits(theirs) >= 3) * count_bits(mine) / 2
        if count_bits(mine) == 2:
            row[7] = count_bits(theirs) / 3


@entry
def describe_holding(first: Card, second: Card, board: Board, row: Array) -> None:
    for index in range(HAND_WIDTH):
        row[index] = board.inputs[index]
    if not board.cards:
        describe_starting_hand(first, second, row)
        return
    hole, high, low = card_bit(first) | card_bit(second), max(first, second), min(first, second)
    strength = share_beaten(rank_cards(hole | board.cards), board.ranks, board.ways, board.count)
    describe_hand(hole, board.cards, strength, row)
    _describe_card(high >> 2, board.cards, row[_HOLE:])
    _describe_card(low >> 2, board.cards, row[_HOLE + 7 :])
    row[_HOLE + 14], row[_HOLE + 15] = high >> 2 == low >> 2, (1 - strength) ** 8
    row[_HOLE + 16] = PREFLOP_EQUITY[hole_class(first, second), 0]
    row[_HOLE + 17] = 1 - np.sqrt(np.sqrt(1 - strength))  # spreads out the best hands
    _describe_draws(hole, board, row[_DRAWS:])
