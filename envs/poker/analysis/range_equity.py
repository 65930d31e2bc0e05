"""The equity of hands and ranges against each other."""

import contextlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from envs.core.chance import Key, below, branch, stream, uniform
from envs.core.engine import MAX_SEATS
from envs.inputs.errors import InputError, shorten
from envs.jit import Array, entry, kernel
from envs.jit.intrinsics import count_bits, lowest_bit, scratch
from envs.poker.cards.deck import (
    CARD_BITS,
    DECK_SIZE,
    card_bit,
    card_names,
    complete_board,
    fill_deck,
)
from envs.poker.cards.equity import ALL_BLOCKS, BLOCK, showdown
from envs.poker.cards.notation import Cards, cards_for, read_cards, require_distinct
from envs.poker.cards.ranges import read_range
from envs.poker.cards.ranking import rank_sets

MAX_SAMPLES = 10**9
_MOST_RANKINGS = 10**8
"""About a second's work. Past it, the answer is sampled."""
_MOST_HOLDINGS = 2 * 10**6
_TRIES_AT_ONCE = 2**18
_MOST_TRIES = 2**26
FEWEST_SAMPLES = 1000


@dataclass(frozen=True)
class Equities:
    equity: tuple[float, ...]
    """Each player's expected share of the pot."""
    margin: tuple[float, ...]
    """Half the width of each 95% interval: 0 when the answer is exact."""
    exact: bool
    showdowns: int
    """How many were enumerated or sampled."""


def equities(
    hands: Sequence[Cards], board: Cards = "", *, samples: int = 10**6, seed: int = 0
) -> Equities:
    """The `equity` of each of two to ten hands or ranges: its expected share of the pot.

    It is enumerated where that is quick, and otherwise comes from `samples` showdowns.

    >>> round(equities(["AhKh", "QsQd"], board="Qh 8c 5h 2d").equity[0] * 44)  # outs
    7
    """
    if isinstance(hands, str) or not 2 <= len(hands) <= MAX_SEATS:
        raise InputError(f"equity needs 2 to {MAX_SEATS} hands or ranges")
    if not FEWEST_SAMPLES <= samples <= MAX_SAMPLES:
        raise InputError(f"expected {FEWEST_SAMPLES:,} to {MAX_SAMPLES:,}", ("samples",))
    shown = cards_for("board", board, (0, 3, 4, 5))
    ranges, table = _read_ranges(hands, shown), sum(map(card_bit, shown))
    chosen = _every_deal(ranges)
    boards = math.comb(DECK_SIZE - len(shown) - 2 * len(hands), 5 - len(shown))
    if chosen is None or chosen.size * boards > _MOST_RANKINGS:
        return _sampled(ranges, table, samples, seed)
    by_player = list(zip(ranges, chosen.T, strict=True))
    deals = np.column_stack([each.holdings[rows] for each, rows in by_player])
    log_weights = sum(np.log(each.weights)[rows] for each, rows in by_player)
    weights, sums = np.exp(log_weights - np.max(log_weights)), np.zeros((2, len(hands)))
    _enumerate(deals, weights, table, sums)
    shares = sums[0] / (weights.sum() * boards)
    return Equities(tuple(shares.tolist()), (0.0,) * len(hands), True, len(deals) * boards)


class _Range(NamedTuple):
    holdings: Array
    """The sets of two cards that a player may hold."""
    weights: Array
    """How likely each is, against the likeliest."""


def _read_ranges(hands: Sequence[Cards], board: list[int]) -> list[_Range]:
    matrices = [np.triu(_read_weights(hand)) for hand in hands]
    pairs = [np.argwhere(matrix) for matrix in matrices]
    require_distinct(board + [card for each in pairs if len(each) == 1 for card in each[0]])
    ranges = []
    for hand, matrix, held in zip(hands, matrices, pairs, strict=True):
        left = held[~np.isin(held, board).any(axis=1)]
        if not len(left):
            raise InputError(f'the board leaves no cards for "{shorten(hand)}"')
        weights = matrix[*left.T]
        ranges.append(_Range(CARD_BITS[left].sum(axis=1), weights / weights.max()))
    return ranges


def _read_weights(hand: Cards) -> Array:
    with contextlib.suppress(InputError):
        if not isinstance(hand, Mapping) and len(cards := read_cards(hand)) == 2:
            return read_range("".join(card_names(cards)))
    return read_range(hand)


def _every_deal(ranges: list[_Range]) -> Array | None:
    """Each way to give every player a holding, by its index, or None if they are too many."""
    order = np.argsort([len(each.holdings) for each in ranges], kind="stable")
    deals, taken = np.zeros((1, 0), np.int64), np.zeros(1, np.int64)
    for holdings in (ranges[player].holdings for player in order):
        if len(deals) * len(holdings) > _MOST_HOLDINGS:
            return None
        earlier, added = np.nonzero(taken[:, None] & holdings == 0)
        deals, taken = np.column_stack([deals[earlier], added]), taken[earlier] | holdings[added]
        if not len(deals):
            raise InputError("the deck has too few cards to give every player a hand in range")
    return deals[:, np.argsort(order)]


def _sampled(ranges: list[_Range], board: int, samples: int, seed: int) -> Equities:
    starts = np.cumsum([0, *(len(each.holdings) for each in ranges)])
    holdings, weights = map(np.concatenate, zip(*ranges, strict=True))
    sums, done = np.zeros((2, len(ranges))), 0
    for first in range(0, max(_MOST_TRIES, 4 * samples), _TRIES_AT_ONCE):
        if done < samples:
            key = stream(seed, f"equity {first}")
            done += _sample(holdings, weights, starts, board, key, samples - done, sums)
    if done < FEWEST_SAMPLES:
        raise InputError("these ranges overlap so much that they can hardly be dealt together")
    means = sums[0] / done
    # Counting two extra outcomes keeps a rare winner's interval from having no width.
    variances = np.maximum(sums[1] / done - means**2, 0) + 2 / done
    margins = 1.96 * np.sqrt(variances / done)
    return Equities(tuple(means.tolist()), tuple(margins.tolist()), False, done)


@kernel
def _share_pots(holes: Array, boards: Array, count: int, weight: float, sums: Array) -> None:
    """Add each player's share of the pot, and its square, on `count` boards, times `weight`."""
    ranks = scratch(ALL_BLOCKS, np.int32)
    for player in range(len(holes)):
        rank_sets(boards, holes[player], count, ranks[player * BLOCK :])
    for index in range(count):
        best, winners = showdown(ranks, index, BLOCK, len(holes))
        for player in range(len(holes)):
            share = (ranks[player * BLOCK + index] == best) / winners
            sums[0, player] += weight * share
            sums[1, player] += weight * share * share


@entry
def _enumerate(deals: Array, weights: Array, board: int, sums: Array) -> None:
    deck, boards = scratch(DECK_SIZE, np.int64), scratch(BLOCK, np.int64)
    to_come = 5 - count_bits(board)
    for row in range(len(deals)):
        taken = board
        for hole in deals[row]:
            taken |= hole
        left, waiting = fill_deck(deck, taken), 0
        chosen = (1 << to_come) - 1  # indexes into the deck, one bit each
        while chosen >> left == 0:
            boards[waiting], rest = board, chosen
            while rest:
                boards[waiting] |= card_bit(deck[lowest_bit(rest)])
                rest &= rest - 1
            waiting = (waiting + 1) % BLOCK
            if waiting == 0:
                _share_pots(deals[row], boards, BLOCK, weights[row], sums)
            chosen = _next_combination(chosen) if chosen else 1 << left
        _share_pots(deals[row], boards, waiting, weights[row], sums)


@kernel
def _next_combination(bits: int) -> int:
    """The next larger number with as many bits set."""
    lowest = bits & -bits
    return (bits + lowest) | (bits ^ (bits + lowest)) >> (2 + lowest_bit(bits))


@kernel
def _draw_by_weight(weights: Array, dice: Key, draw: int) -> int:
    """Draw an index until one is kept, which each is with its weight as the chance."""
    index, tries = below(dice, draw, len(weights)), 0
    again = branch(dice, -1 - draw)
    while weights[index] < 1 and uniform(again, tries) >= weights[index]:
        index, tries = below(again, tries + 1, len(weights)), tries + 2
    return index


@entry
def _sample(
    holdings: Array, weights: Array, starts: Array, board: int, key: Key, wanted: int, sums: Array
) -> int:
    """Add up to `wanted` random showdowns to `sums`, and return how many.

    A deal in which two players want the same card is thrown away whole, which adds no bias.
    """
    players, done = len(starts) - 1, 0
    holes, boards = scratch(MAX_SEATS, np.int64), scratch(BLOCK, np.int64)
    for attempt in range(_TRIES_AT_ONCE):
        dice, taken, draws = branch(key, attempt), board, 0
        while draws < players:
            own = weights[starts[draws] : starts[draws + 1]]
            holes[draws] = holdings[starts[draws] + _draw_by_weight(own, dice, draws)]
            if taken & holes[draws]:
                break
            taken |= holes[draws]
            draws += 1
        if draws == players and done < wanted:
            boards[0] = complete_board(board, taken, dice, draws)
            _share_pots(holes[:players], boards, 1, 1.0, sums)
            done += 1
    return done
