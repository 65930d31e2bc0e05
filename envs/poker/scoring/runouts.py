"""Each seat's share of a pot over the cards to come, for the scoring of finished hands.

The cards that are not out are shuffled into a ring once for a deal. There is one run-out for each
position in the ring, made of the cards at fixed distances from it. So each run-out is a fair draw,
every card is used equally often, and from the turn the river is enumerated exactly.

A player who never looked at its cards might as well have drawn them at the showdown. It is given a
random hand, drawn afresh in each run-out, and so the luck of its real cards averages out.
"""

import numpy as np

from envs.core.chance import branch, draw_into
from envs.core.engine import MAX_SEATS, SeatSet
from envs.native.compiler import Array, kernel
from envs.native.intrinsics import count_bits, lowest_bit, scratch
from envs.native.records import Row, record_dtype, stored_as
from envs.poker.cards.deck import DECK_SIZE, Card, CardSet, card_bit, fill_deck
from envs.poker.cards.ranking import rank_cards, rank_sets
from envs.poker.rules.hand import LUCK_SAMPLES
from envs.poker.rules.table import RIVER, STREETS, Street, Table, board_set, board_size, hole_set

_MOST = DECK_SIZE - 4

# The first five are the board's: a Golomb ruler, so that two boards share at most one card. The
# rest are for the random hands.
_DISTANCES = np.array(
    [0, 1, 4, 9, 11, 17, 23, 6, 20, 14, 2, 22, 7, 19, 12, 3, 24, 15, 8, 21, 5, 18, 10, 13, 16]
)


class Undealt:
    """The cards that no player holds, shuffled."""

    cards: Row[Card] = stored_as("i8", DECK_SIZE)
    count: int  # 0 until they are needed


class Runouts:
    """The ways in which the board may be completed from one street."""

    ring: Array = stored_as("i8", 2 * DECK_SIZE)  # as sets of one card, twice round
    boards: Array = stored_as("i8", _MOST)
    ranks: Array = stored_as("i4", 2 * MAX_SEATS, _MOST)  # by seat, then by random hand
    count: int  # 0 until they are needed
    ranked: int  # the rows of `ranks` that are filled in, one bit each


def workspace() -> tuple[Array, Array]:
    """Room for one deal's undealt cards, and its run-outs from each street."""
    return np.zeros(1, record_dtype(Undealt)), np.zeros(len(STREETS), record_dtype(Runouts))


@kernel
def forget_deal(undealt: Undealt, streets: Array) -> None:
    undealt.count = 0
    for street in range(len(streets)):
        streets[street].count = streets[street].ranked = 0


@kernel
def _shuffle_undealt(table: Table, undealt: Undealt) -> None:
    """Shuffle all but the hole cards. The real board is among them, in no special position."""
    held = 0
    for seat in range(table.seats):
        held |= hole_set(table, seat)
    undealt.count = fill_deck(undealt.cards, held)
    key = branch(table.chance, LUCK_SAMPLES)
    for index in range(undealt.count):
        draw_into(undealt.cards, index, undealt.count, key)


@kernel
def _deal_runouts(table: Table, street: Street, undealt: Undealt, runouts: Runouts) -> None:
    if undealt.count == 0:
        _shuffle_undealt(table, undealt)
    board, ring, count = board_set(table, street), runouts.ring, 0
    for index in range(undealt.count):
        ring[count] = card_bit(undealt.cards[index])
        count += (ring[count] & board) == 0
    for index in range(count):
        ring[count + index] = ring[index]
    runouts.count = count
    for sample in range(_MOST):
        runouts.boards[sample] = board
    for card in range(5 - board_size(street)):
        _add_cards(runouts.boards, runouts.boards, ring[_DISTANCES[card] :])


@kernel
def _add_cards(total: Row[CardSet], sets: Row[CardSet], more: Row[CardSet]) -> None:
    for sample in range(_MOST):
        total[sample] = sets[sample] | more[sample]


@kernel
def _rank_hand(table: Table, street: Street, runouts: Runouts, hand: int) -> None:
    sets, ranks = scratch(_MOST, np.int64), runouts.ranks[hand]
    runouts.ranked |= 1 << hand
    if hand >= MAX_SEATS:
        first = 5 + 2 * (hand - MAX_SEATS)
        _add_cards(sets, runouts.boards, runouts.ring[_DISTANCES[first] :])
        _add_cards(sets, sets, runouts.ring[_DISTANCES[first + 1] :])
        rank_sets(sets, 0, runouts.count, ranks)
    elif street == RIVER:
        rank = rank_cards(runouts.boards[0] | hole_set(table, hand))
        for sample in range(_MOST):
            ranks[sample] = rank
    else:
        rank_sets(runouts.boards, hole_set(table, hand), runouts.count, ranks)


@kernel
def share_evenly(seats: SeatSet, chips: float, shares: Array) -> None:
    each = chips / count_bits(seats)
    while seats:
        shares[lowest_bit(seats)] += each
        seats &= seats - 1


@kernel
def share_pot(
    table: Table,
    street: Street,
    claims: SeatSet,
    unseen: SeatSet,
    chips: float,
    shares: Array,
    undealt: Undealt,
    streets: Array,
) -> None:
    """Add to `shares` what each of `claims` expects of `chips` once `street` is dealt.

    The seats in `unseen` never looked at their cards, and count as holding random hands.
    """
    seeing, random_hands = claims & ~unseen, count_bits(claims & unseen)
    left = chips
    if seeing:
        runouts = streets[street]
        if runouts.count == 0:
            _deal_runouts(table, street, undealt, runouts)
        hands = seeing | ((1 << random_hands) - 1) << MAX_SEATS
        while hands & ~runouts.ranked:
            _rank_hand(table, street, runouts, lowest_bit(hands & ~runouts.ranked))
        left -= _share_runouts(runouts, hands, seeing, chips, shares)
    share_evenly(claims & unseen, left, shares)  # all random hands are equally good


_PARTS = 2520
"""A pot of this many parts splits evenly among any number of seats."""


@kernel
def _share_runouts(
    runouts: Runouts, hands: int, seats: SeatSet, chips: float, shares: Array
) -> float:
    """Add to `shares` what `seats`, some of `hands`, win of `chips`. Returns their total."""
    best, ties = scratch(_MOST, np.int32), scratch(_MOST, np.int32)
    for sample in range(_MOST):
        best[sample] = ties[sample] = 0
    while hands:
        ranks, hands = runouts.ranks[lowest_bit(hands)], hands & hands - 1
        for sample in range(_MOST):
            rank = ranks[sample]
            ties[sample] = (ties[sample] if rank <= best[sample] else 0) + (rank >= best[sample])
            best[sample] = max(best[sample], rank)
    parts, count = ties, np.int32(runouts.count)
    for sample in range(_MOST):
        each = np.int32(np.float32(_PARTS) / np.float32(ties[sample]))
        parts[sample] = each if sample < count else 0
    given = 0.0
    while seats:
        seat, won = lowest_bit(seats), 0
        ranks, seats = runouts.ranks[seat], seats & seats - 1
        for sample in range(_MOST):
            won += parts[sample] & -(ranks[sample] == best[sample])
        share = chips * np.int32(won) / (_PARTS * count)
        shares[seat] += share
        given += share
    return given
