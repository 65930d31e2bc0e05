"""Draw the hidden holdings of a table from their ranges, evenly and without bias."""

import numpy as np

from envs.core.chance import Key, branch, uniform
from envs.core.engine import MAX_SEATS, Seat
from envs.native.compiler import Array, entry, kernel

_STRIDES = np.sqrt([2, 3, 5, 7, 11, 13, 17, 19, 23, 29][:MAX_SEATS]) % 1
"""By seat. Steps of an irrational length, from a random start, cover a range evenly."""
_MOST_TRIES = 2000


def draw_holdings(
    weights: Array,
    order: Array,
    sets: Array,
    real: Array,
    viewers: Array,
    board: Array,
    keys: Array,
    counts: Array,
) -> Array:
    """By world and seat, a holding. Each table has `counts` worlds, after those of the one before.

    `weights` are by table, seat and holding, and `order` sorts each table's holdings. `sets` are
    the holdings' cards. `real` is by table and seat, and the viewer keeps its own.
    """
    drawn = np.empty((counts.sum(), real.shape[1]), np.int64)
    totals = np.empty(weights.shape[1:])
    _draw_all(weights, order, sets, real, viewers, board, keys, counts, totals, drawn)
    return drawn


@kernel
def _add_up(weights: Array, order: Array, sets: Array, seen: int, totals: Array) -> None:
    for seat in range(len(weights)):
        total = 0.0
        for place in range(len(order)):
            total += weights[seat, order[place]] * (sets[order[place]] & seen == 0)
            totals[seat, place] = total


@kernel
def _place_of(totals: Array, share: float) -> int:
    low, high, target = 0, len(totals) - 1, share * totals[len(totals) - 1]
    while low < high:
        middle = (low + high) >> 1
        low, high = (low, middle) if totals[middle] > target else (middle + 1, high)
    return low


@kernel
def _try_draw(
    totals: Array,
    order: Array,
    sets: Array,
    viewer: Seat,
    seen: int,
    key: Key,
    world: int,
    drawn: Array,
) -> bool:
    """Draw each seat on its own. A clash rejects them all, or the joint range would be wrong."""
    for seat in range(len(drawn)):
        if seat != viewer:
            share = (uniform(key, seat) + world * _STRIDES[seat]) % 1.0
            drawn[seat] = order[_place_of(totals[seat], share)]
            if sets[drawn[seat]] & seen:
                return False
            seen |= sets[drawn[seat]]
    return True


@entry
def _draw_all(
    weights: Array,
    orders: Array,
    sets: Array,
    real: Array,
    viewers: Array,
    board: Array,
    keys: Array,
    counts: Array,
    totals: Array,
    drawn: Array,
) -> None:
    first = 0
    for row in range(len(counts)):
        viewer, order = viewers[row], orders[row]
        seen = board[row] | sets[real[row, viewer]]
        _add_up(weights[row], order, sets, seen, totals)
        for world in range(counts[row]):
            holdings, tries = drawn[first + world], 0
            key, retries = keys[row], branch(keys[row], MAX_SEATS + world)
            while tries < _MOST_TRIES:
                if _try_draw(totals, order, sets, viewer, seen, key, world, holdings):
                    break
                key, tries = branch(retries, tries), tries + 1
            # Where ranges nearly always clash, the real holdings serve: they too are a fair draw.
            for seat in range(len(holdings)):
                if seat == viewer or tries == _MOST_TRIES:
                    holdings[seat] = real[row, seat]
        first += counts[row]
