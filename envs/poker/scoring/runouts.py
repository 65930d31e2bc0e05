"""Each seat's share of a pot over the cards to come, for the scoring of finished hands.

The cards that are not out are shuffled into a ring once for a deal. There is one run-out for each
place in the ring, made of the cards at fixed distances from it. So each run-out is a fair draw,
every card is used equally often, and from the turn the river is enumerated exactly.

A player who never looked at its cards might as well have drawn them at the showdown. It holds a
*ghost* hand, drawn afresh in each run-out, and so the luck of its real cards averages out.
"""

from typing import Any

import numpy as np

from envs.core.chance import branch, draw_into
from envs.core.engine import MAX_SEATS
from envs.native.compiler import Array, Record, kernel
from envs.native.intrinsics import count_bits, lowest_bit, scratch
from envs.poker.cards.deck import DECK_SIZE, card_bit
from envs.poker.cards.ranking import rank_cards
from envs.poker.rules.hand import LUCK_SAMPLES, fill_deck
from envs.poker.rules.pots import best_hands
from envs.poker.rules.table import RIVER, STREETS, Table, board_set, board_size, hole_set

_MOST = DECK_SIZE - 4
_LANES = 16

# The first five are a Golomb ruler, so two boards share at most one card. Ghosts take the rest.
_DISTANCES = np.array(
    [0, 1, 4, 9, 11, 17, 23, 6, 20, 14, 2, 22, 7, 19, 12, 3, 24, 15, 8, 21, 5, 18, 10, 13, 16]
)

_STREET = np.dtype(
    [
        ("ring", "i8", 2 * DECK_SIZE),  # as sets of one card, twice round
        ("boards", "i8", _MOST),
        ("ranks", "i4", (2 * MAX_SEATS, _MOST)),  # of each seat's hand, and then of each ghost
        ("count", "i8"),  # of run-outs; 0 until they are needed
        ("ranked", "i8"),  # the rows of `ranks` that are filled in, one bit each
    ]
)
_STUB = np.dtype([("cards", "i8", DECK_SIZE), ("count", "i8")])


def workspace() -> tuple[Array, Array]:
    """Room for one deal's shuffled stub, and its run-outs from each street."""
    return np.zeros(1, _STUB), np.zeros(len(STREETS), _STREET)


@kernel
def forget_deal(stub: Record, streets: Array) -> None:
    stub.count = 0
    for street in range(len(streets)):
        streets[street].count = streets[street].ranked = 0


@kernel
def _shuffle_stub(table: Table, stub: Record) -> None:
    """The real board is among these cards, and their order says nothing about it."""
    held = 0
    for seat in range(table.seats):
        held |= hole_set(table, seat)
    stub.count = fill_deck(stub.cards, held)
    key = branch(table.chance, LUCK_SAMPLES)
    for place in range(stub.count):
        draw_into(stub.cards, place, stub.count, key)


@kernel
def _padded(count: Any) -> Any:
    """Loops run on to a whole number of vectors, and the surplus is ignored."""
    return (count + _LANES - 1) & -_LANES


@kernel
def _lay_out(table: Table, street: Any, stub: Record, runouts: Record) -> None:
    if stub.count == 0:
        _shuffle_stub(table, stub)
    board, ring, count = board_set(table, street), runouts.ring, 0
    for place in range(stub.count):
        ring[count] = card_bit(stub.cards[place])
        count += (ring[count] & board) == 0
    for place in range(count):
        ring[count + place] = ring[place]
    runouts.count = count
    for sample in range(_MOST):
        runouts.boards[sample] = board
    for card in range(5 - board_size(street)):
        _add_cards(runouts.boards, runouts.boards, ring[_DISTANCES[card] :])


@kernel
def _add_cards(total: Array, sets: Array, more: Array) -> None:
    for sample in range(_MOST):
        total[sample] = sets[sample] | more[sample]


@kernel
def _rank_hand(table: Table, street: Any, runouts: Record, hand: Any) -> None:
    sets, ranks = scratch(_MOST, np.int64), runouts.ranks[hand]
    runouts.ranked |= 1 << hand
    if hand >= MAX_SEATS:
        first = 5 + 2 * (hand - MAX_SEATS)
        _add_cards(sets, runouts.boards, runouts.ring[_DISTANCES[first] :])
        _add_cards(sets, sets, runouts.ring[_DISTANCES[first + 1] :])
    elif street == RIVER:
        rank = rank_cards(runouts.boards[0] | hole_set(table, hand))
        for sample in range(_MOST):
            ranks[sample] = rank
        return
    else:
        hole = hole_set(table, hand)
        for sample in range(_MOST):
            sets[sample] = runouts.boards[sample] | hole
    for sample in range(_padded(runouts.count)):
        ranks[sample] = rank_cards(sets[sample])


@kernel
def share_showdown(ranks: Array, claims: Any, chips: float, shares: Array) -> None:
    """Add to `shares` what each of `claims` wins of `chips` with these ranks, unrounded."""
    winners = best_hands(ranks, claims)
    _share_evenly(winners, chips, shares)


@kernel
def _share_evenly(seats: Any, chips: float, shares: Array) -> None:
    each = chips / count_bits(seats)
    while seats:
        shares[lowest_bit(seats)] += each
        seats &= seats - 1


@kernel
def share_pot(
    table: Table,
    street: Any,
    claims: Any,
    blind: Any,
    chips: float,
    shares: Array,
    stub: Record,
    streets: Array,
) -> None:
    """Add to `shares` what each of `claims` expects of `chips` once `street` is dealt."""
    seeing, ghosts = claims & ~blind, count_bits(claims & blind)
    left = chips
    if seeing:
        runouts = streets[street]
        if runouts.count == 0:
            _lay_out(table, street, stub, runouts)
        hands = seeing | ((1 << ghosts) - 1) << MAX_SEATS
        while hands & ~runouts.ranked:
            _rank_hand(table, street, runouts, lowest_bit(hands & ~runouts.ranked))
        left -= _share_runouts(runouts, hands, seeing, chips, shares)
    _share_evenly(claims & blind, left, shares)  # one ghost is as good as another


_PARTS = 2520
"""A pot of this many parts splits evenly among any number of seats."""


@kernel
def _share_runouts(runouts: Record, hands: Any, seats: Any, chips: float, shares: Array) -> Any:
    """Returns the chips that went to `seats`, which are some of `hands`."""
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
