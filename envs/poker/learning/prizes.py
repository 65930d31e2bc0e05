"""A freezeout at one table, for a learner: its levels, its prizes, and what chips are worth.

Their worth is that of the independent chip model (ICM): each place goes to one of those who are
left, with a chance in proportion to their stacks.
"""

import numpy as np

from envs.core.encoding import Block
from envs.core.engine import MAX_SEATS, NOBODY, Seat
from envs.jit import Array, Grid, Row, kernel, stored_as
from envs.jit.intrinsics import count_bits, lowest_bit, scratch
from envs.poker.freezeout import LEVEL, MAX_LEVELS
from envs.poker.learning.observation import Numbers
from envs.poker.rules.pots import best_hands, rank_live_hands
from envs.poker.rules.table import Table, has

_SMALL_BLIND, _BIG_BLIND, _ANTE, _BIG_BLIND_ANTE, _ENDS = range(len(LEVEL.descr))
_SEAT_SETS, _ABOVE_ANY_STACK = 2**MAX_SEATS, 2**60


class FreezeoutNumbers(Numbers):
    prizes: Row[float] = stored_as("f8", MAX_SEATS)  # by place, as shares of the pool
    paid_places: int
    levels: Grid[int] = stored_as("i8", MAX_LEVELS, len(LEVEL.descr))
    last_hand: int
    standing_at: int  # in an observation


def standing_blocks(seats: int) -> list[Block]:
    by_seat = (Block(name, seats) for name in ("chip_shares", "sorted_shares", "players_left"))
    return [*by_seat, Block("stakes", 3), Block("prizes", 2)]


@kernel
def set_level(table: Table, numbers: FreezeoutNumbers, hands: int) -> None:
    """The stakes after so many hands."""
    index = 0
    while numbers.levels[index, _ENDS] <= hands:
        index += 1
    level = numbers.levels[index]
    table.small_blind, table.big_blind = level[_SMALL_BLIND], level[_BIG_BLIND]
    table.ante, table.big_blind_ante = level[_ANTE], level[_BIG_BLIND_ANTE]
    table.level = index + 1


@kernel
def _stack_at_start(table: Table, seat: Seat) -> int:
    change = table.payoff[seat] if table.actor == NOBODY else -table.paid[seat]
    return table.stacks[seat] - change


@kernel
def _add_places(
    numbers: FreezeoutNumbers, seats: int, placed: int, chips: Array, weight: float, prizes: Array
) -> None:
    """Those `placed` take the lowest places, in the order of their `chips`. Equals share them."""
    for seat in range(seats):
        if has(placed, seat):
            best = worst = seats - count_bits(placed)
            for other in range(seats):
                best += has(placed, other) and chips[other] > chips[seat]
                worst += has(placed, other) and chips[other] >= chips[seat]
            for place in range(best, worst):
                prizes[seat] += weight * numbers.prizes[place] / (worst - best)


@kernel
def add_icm(
    table: Table, numbers: FreezeoutNumbers, stacks: Array, weight: float, prizes: Array
) -> None:
    """Add what each seat can expect if the hand ends with these stacks, times `weight`."""
    starts, left, total = scratch(MAX_SEATS, np.int64), 0, 0
    for seat in range(table.seats):
        starts[seat] = _stack_at_start(table, seat)
        left, total = left | (stacks[seat] > 0) << seat, total + stacks[seat]
    _add_places(numbers, table.seats, (1 << table.seats) - 1 ^ left, starts, weight, prizes)
    # By set of seats: the chance that it holds the top places, over the chips of all the others.
    per_chip, top = scratch(_SEAT_SETS, np.float64), left & -left
    per_chip[0] = weight / total
    while top:
        place = count_bits(top) - 1
        if place < numbers.paid_places:
            chance, others, rest = 0.0, total, top
            while rest:
                seat, rest = lowest_bit(rest), rest & rest - 1
                is_next = per_chip[top ^ 1 << seat] * stacks[seat]
                prizes[seat] += is_next * numbers.prizes[place]
                chance, others = chance + is_next, others - stacks[seat]
            per_chip[top] = chance / max(others, 1)
        top = top - left & left


@kernel
def pay_prizes(table: Table, numbers: FreezeoutNumbers, hands: int, rewards: Array) -> None:
    """To those who have just gone out, and to the winner. After the last level, to all by chips."""
    chips, out = scratch(MAX_SEATS, np.int64), 0
    for seat in range(table.seats):
        rewards[seat], out = 0, out | (table.stacks[seat] == 0) << seat
        # Whoever is still in ranks above all who went out.
        chips[seat] = table.stacks[seat] or _stack_at_start(table, seat) - _ABOVE_ANY_STACK
    is_over = hands >= numbers.last_hand or count_bits(out) == table.seats - 1
    _add_places(
        numbers, table.seats, (1 << table.seats) - 1 if is_over else out, chips, 1.0, rewards
    )


@kernel
def observe_standing(table: Table, seat: Seat, numbers: FreezeoutNumbers, rows: Array) -> None:
    """Stacks are as the hand began, and shares are of all the chips at the table."""
    row, width = rows[numbers.standing_at :], numbers.seats
    stacks, worth, total = scratch(MAX_SEATS, np.int64), scratch(MAX_SEATS, np.float64), 0
    for other in range(table.seats):
        stacks[other], worth[other] = _stack_at_start(table, other), 0
        total += stacks[other]
    deepest = 0
    for other in range(table.seats):
        place = 0
        for rival in range(table.seats):
            place += stacks[rival] < stacks[other] + (rival < other)
        share = np.sqrt(stacks[other] / total)
        row[(other - seat) % table.seats] = row[width + place] = share
        deepest = max(deepest, stacks[other] * (other != seat and has(table.live, other)))
    row[2 * width + table.seats - 1], at = 1, 3 * width
    row[at] = min(np.sqrt(table.big_blind / total), 1)
    row[at + 1] = min(deepest / stacks[seat], 2) / 2
    if table.aggressor >= 0:
        row[at + 2] = min(stacks[table.aggressor] / stacks[seat], 2) / 2
    add_icm(table, numbers, stacks, 1.0, worth)
    row[at + 3], row[at + 4] = min(worth[seat], 1), numbers.prizes[table.seats - 1]


@kernel
def value_by_prizes(
    table: Table, numbers: FreezeoutNumbers, equities: Array, values: Array, scales: Array
) -> None:
    """Turn a critic's values from chips into prizes, by the model and the `equities` in the pot.

    What is averaged is the worth of each result, and not its chips, so a risk has its price. Once
    the hand is over, the value is the worth of the real stacks less the luck of the run-out.
    """
    stacks, ranks = scratch(MAX_SEATS, np.int64), scratch(MAX_SEATS, np.int64)
    total = most = second = winners = 0
    for seat in range(table.seats):
        values[seat], total = 0, total + _stack_at_start(table, seat)
        most, second = max(most, table.paid[seat]), max(second, min(most, table.paid[seat]))
    is_over = table.actor == NOBODY
    if is_over:
        rank_live_hands(table, ranks)
        winners = best_hands(ranks, table.live)
    for winner in range(table.seats + is_over):
        weight = 1.0
        if winner < table.seats:
            weight = equities[winner] - has(winners, winner) / max(count_bits(winners), 1)
            at_stake, pot = min(second, _stack_at_start(table, winner)), 0
            for seat in range(table.seats):
                lost = min(table.paid[seat], at_stake)
                stacks[seat], pot = _stack_at_start(table, seat) - lost, pot + lost
            stacks[winner] += pot
        else:
            for seat in range(table.seats):
                stacks[seat] = table.stacks[seat]
        if weight:
            add_icm(table, numbers, stacks, weight, values)
    for seat in range(table.seats):
        scales[seat] /= total
