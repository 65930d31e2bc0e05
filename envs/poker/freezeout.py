"""Hold'em tournaments: stacks carry over, the stakes rise, and players bust until one is left.

A table is a queue. Its first entrant takes the next big blind and then goes to the back, so the
big blind always moves on by one player, whoever has left.

Each tournament of a batch has one table record, on which its tables take turns: one hand at each,
and then busted players are ranked and tables evened out.
So an agent's instance follows it from table to table.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from envs.core.chance import Key, below, branch, stream
from envs.core.engine import MAX_SEATS, NOBODY, Chips, Seat
from envs.core.game import Game
from envs.core.parts import Counts, Freezeouts
from envs.core.tables import Tables, integers
from envs.inputs.errors import InputError, under
from envs.inputs.settings import (
    MAX_CHIPS,
    ChipCount,
    Settings,
    Whole,
    as_list,
    real_number,
    whole_number,
)
from envs.jit import Array, Record, Row, entry, kernel, record_dtype, stored_as
from envs.players.dealer import Dealer
from envs.poker.rules.hand import ENGINE
from envs.poker.rules.table import Table, big_blind_seat
from envs.poker.scoring.style import count_hand, empty_counts
from envs.poker.settings import BigBlindAnte, Blinds, PokerRules

LEVEL = np.dtype(
    [(name, "i8") for name in ("small_blind", "big_blind", "ante", "big_blind_ante", "ends")]
)
"""`ends` counts the hands at each table, from the start of the tournament."""

LAST_LEVEL_HANDS = 10_000
"""Agents that always fold would pass the blinds round for ever, so the last level ends too."""
MAX_LEVELS = 1000
_DEFAULT_HANDS = 20


class Level(Settings):
    blinds: Blinds
    ante: ChipCount = 0
    big_blind_ante: BigBlindAnte = 0
    hands: Annotated[Whole, Field(ge=1, le=LAST_LEVEL_HANDS)] | None = None


def read_levels(written: list[Any]) -> list[Level]:
    levels = []
    for index, keys in enumerate(written):
        with under("levels", index):
            is_blinds_alone = not isinstance(
                keys, Mapping | Level
            )  # as in `levels: [10/20, 20/40]`
            levels.append(
                Level.read({"blinds": keys, "hands": _DEFAULT_HANDS} if is_blinds_alone else keys)
            )
            if levels[-1].hands is None and index < len(written) - 1:
                raise InputError('every level but the last needs "hands": how long it lasts')
    return levels


def opening_rules(written: list[Any]) -> dict[str, Any]:
    """The first level's stakes as rules, so that `stack: 75bb` is measured in its big blind."""
    return read_levels(written)[0].model_dump(exclude={"hands"}) if written else {}


def level_table(written: list[Any], rules: PokerRules) -> Array:
    """An array of `LEVEL`. If none are written, the rules' stakes double every 20 hands."""
    stakes: list[tuple[int, ...]]
    if written:
        stakes = [
            (*level.blinds, level.ante, level.big_blind_ante, level.hands or 0)
            for level in read_levels(written)
        ]
    else:
        first = (*rules.blinds, rules.ante, rules.big_blind_ante)
        doublings = range((MAX_CHIPS // max(first)).bit_length())
        stakes = [(*(chips << times for chips in first), _DEFAULT_HANDS) for times in doublings]
    levels = np.array(stakes, LEVEL)
    levels["ends"][-1] = LAST_LEVEL_HANDS
    levels["ends"] = levels["ends"].cumsum()
    return levels


def read_payouts(written: Any, agents: int) -> tuple[float, ...]:
    """The prize for each place, as a percentage of the pool.

    >>> read_payouts("5/3/2", 6), read_payouts(None, 6)
    ((50.0, 30.0, 20.0), (100.0,))
    """
    has_slashes = isinstance(written, str) and "/" in written
    listed = written.split("/") if has_slashes else as_list(written)
    if written is None:
        return (100.0,)
    if len(listed) > agents:
        raise InputError(f"{len(listed):,} places are paid, but only {agents} agents play")
    shares = []
    for place, share in enumerate(listed):
        with under(place):
            shares.append(_read_prize(str(share).strip().removesuffix("%")))
            could_be_thousands = place and re.fullmatch(r"\d+\.\d{3}", str(listed[place - 1]))
            if could_be_thousands and shares[-1] > shares[-2]:
                raise InputError(f'"{listed[place - 1]}" is below the next prize: drop the dot')
            if shares[-1] < 0:
                raise InputError("a prize cannot be negative")
    if not any(shares):
        raise InputError("at least one place must be paid")
    return tuple(100 * share / sum(shares) for share in shares)


def _read_prize(text: str) -> float:
    is_grouped = re.fullmatch(r"\d+([,_ ']\d{3})+", text)
    return whole_number(text) if is_grouped else real_number(text)


class Entrant:
    stack: Chips
    staked: Chips  # the stack as the entrant's last hand began
    had_big_blind: int  # in that hand
    best_place: int  # in the standings: from 1, and 0 while still in
    worst_place: int  # the same, unless places are shared


class Queue:
    size: int
    entrants: Row[int] = stored_as("i8", MAX_SEATS)


@kernel
def join(queue: Queue, position: int, entrant: int) -> None:
    for index in range(queue.size, position, -1):
        queue.entrants[index] = queue.entrants[index - 1]
    queue.entrants[position] = entrant
    queue.size += 1


@kernel
def leave(queue: Queue, position: int) -> int:
    entrant = queue.entrants[position]
    queue.size -= 1
    for index in range(position, queue.size):
        queue.entrants[index] = queue.entrants[index + 1]
    return entrant


@kernel
def entrant_at(queue: Queue, seat: Seat) -> int:
    """The small blind, seat 0, is last in the queue. Heads-up, seat 0 is the big blind."""
    if queue.size == 2:
        return queue.entrants[seat]
    return queue.entrants[seat - 1 if seat else queue.size - 1]


@kernel
def move_big_blind(queue: Queue) -> None:
    entrant = leave(queue, 0)
    join(queue, queue.size, entrant)


@kernel
def is_unplaced_and_out(entrant: Entrant) -> bool:
    return (entrant.stack == 0) & (entrant.best_place == 0)


@kernel
def give_places(entrants: Array) -> int:
    """Rank those who just went out by their stacks before the hand. Returns how many are left."""
    left = 0
    for entrant in entrants:
        left += entrant.stack > 0
    for entrant in entrants:
        if is_unplaced_and_out(entrant):
            entrant.worst_place = left
            for other in entrants:
                entrant.worst_place += is_unplaced_and_out(other) & (other.staked >= entrant.staked)
    for entrant in entrants:
        if is_unplaced_and_out(entrant):
            entrant.best_place = entrant.worst_place + 1
            for other in entrants:
                entrant.best_place -= other.worst_place == entrant.worst_place
    return left


@kernel
def _smallest(queues: Array, other_than: int) -> int:
    found = -1
    for index in range(len(queues)):
        is_open = (queues[index].size > 0) & (index != other_than)
        if is_open and (found < 0 or queues[index].size < queues[found].size):
            found = index
    return found


@kernel
def _move(source: Queue, target: Queue, entrants: Array) -> None:
    """Move whoever is due the big blind. They take it there, unless they just had it."""
    entrant = leave(source, 0)
    join(target, entrants[entrant].had_big_blind, entrant)


@kernel
def reseat(queues: Array, entrants: Array, left: int, seats: int) -> None:
    """Break tables until no more are open than are needed, and even out the rest."""
    for queue in queues:
        for position in range(queue.size - 1, -1, -1):
            if entrants[queue.entrants[position]].stack == 0:
                leave(queue, position)
    while True:
        largest = open_tables = 0
        for index in range(len(queues)):
            open_tables += queues[index].size > 0
            largest = index if queues[index].size > queues[largest].size else largest
        smallest = _smallest(queues, -1)
        if (open_tables - 1) * seats >= left:
            _move(queues[smallest], queues[_smallest(queues, smallest)], entrants)
        elif queues[largest].size > queues[smallest].size + 1:
            _move(queues[largest], queues[smallest], entrants)
        else:
            return


_STARTING_STACKS = -1
_begin, _play_on = ENGINE.begin, ENGINE.play_on


class Clock:
    """How far one tournament has got."""

    hands: int  # dealt so far, at all tables
    round: int  # finished by every table
    level: int
    queue: int  # whose hand is on the table record
    left: int  # entrants without a finishing place, as this round began
    has_bust: int  # in this round
    is_cut_short: int


class FreezeoutBatch:
    """A batch of tournaments. `draws` gives the player behind each entrant, by tournament."""

    def __init__(self, game: Game, levels: Array, seed: int, deals: Array, draws: Array) -> None:
        count, entrants = draws.shape
        self.clocks = np.zeros(count, record_dtype(Clock))
        self.entrants = np.zeros((count, entrants), record_dtype(Entrant))
        self.counts: Counts = empty_counts(entrants)
        self.seating = np.full((count, MAX_SEATS), NOBODY)
        """The players at each tournament's current hand, by seat."""
        self._game, self._levels = game, levels
        self._deals, self._draws = integers(deals), integers(draws)
        self._keys = stream(seed, "chance"), stream(seed, "dice")
        self._queues = np.zeros((count, -(-entrants // game.seats)), record_dtype(Queue))
        self._setup = game.blank_records(1)
        self.clocks["left"] = entrants
        _draw_seats(self.entrants, self._queues, self._setup, self._deals, self._keys[0])

    def play(self, dealer: Dealer, *, every_hand: bool) -> Iterator[tuple[Tables, Array]]:
        """Play to the end. Gives the tables, and the rows where a hand has just finished.

        Hands among compiled players alone are passed over, unless `every_hand` is wanted.
        """
        game, roster = self._game, dealer.roster
        is_logged = every_hand or not roster.is_compiled
        tables = Tables(game, game.blank_records(len(self.clocks)), logged=is_logged)
        state = self.clocks, self.entrants, self._queues, tables.records, self.seating
        setup = self._levels, self._setup, self._draws, self._deals
        counts, no_log = tuple(self.counts.values()), tables.log[:1].copy()
        while True:
            players = roster.slots, (roster.slots["address"] == 0) | every_hand
            _play_until_paused(*state, *setup, *self._keys, *players, no_log, counts)
            rows = np.flatnonzero(self.clocks["left"])
            if not len(rows):
                return
            dealer.play_out(tables, self.seating, rows)
            yield tables, rows


@entry
def _draw_seats(entrants: Array, queues: Array, setup: Array, deals: Array, chance: Key) -> None:
    rules = setup[0]
    for row in range(len(entrants)):
        key = branch(branch(chance, deals[row]), _STARTING_STACKS)
        for number in range(entrants.shape[1]):
            queue = queues[row, number % queues.shape[1]]
            extra = below(key, number, rules.stack_spread + 1)
            entrants[row, number].stack = rules.stacks[queue.size] + extra
            join(queue, queue.size, number)
        for queue in queues[row]:
            if queue.size > 2:  # so that the first to sit down has seat 0
                move_big_blind(queue)


@kernel
def _record_stacks(table: Table, clock: Clock, queue: Queue, entrants: Array) -> None:
    for seat in range(table.seats):
        entrant = entrants[entrant_at(queue, seat)]
        entrant.staked, entrant.stack = entrant.stack, table.stacks[seat]
        entrant.had_big_blind = seat == big_blind_seat(table.seats)
        clock.has_bust |= entrant.stack == 0
    move_big_blind(queue)


@kernel
def _end_round(clock: Clock, queues: Array, entrants: Array, levels: Array, seats: int) -> None:
    if clock.has_bust:
        clock.left = give_places(entrants)
        reseat(queues, entrants, clock.left, seats)
    clock.round, clock.queue, clock.has_bust = clock.round + 1, 0, False
    clock.level += clock.round == levels[clock.level].ends
    if clock.left == 1 or clock.level == len(levels):
        clock.is_cut_short = clock.left > 1
        for entrant in entrants:
            entrant.staked, entrant.stack = entrant.stack, 0
        clock.left = give_places(entrants)


@kernel
def _set_table(table: Table, clock: Clock, queue: Queue, entrants: Array, level: Record) -> None:
    table.seats, table.stack_spread = queue.size, 0
    table.small_blind, table.big_blind, table.ante = level.small_blind, level.big_blind, level.ante
    table.big_blind_ante = level.big_blind_ante
    table.level, table.entrants_left = clock.level + 1, clock.left
    for seat in range(MAX_SEATS):
        table.stacks[seat] = 0
    for seat in range(queue.size):
        table.labels[seat] = entrant_at(queue, seat)
        table.stacks[seat] = entrants[table.labels[seat]].stack


@entry
def _play_until_paused(
    clocks: Array,
    entrants: Array,
    queues: Array,
    tables: Array,
    seatings: Array,
    levels: Array,
    setup: Array,
    draws: Array,
    deals: Array,
    chance: Key,
    dice: Key,
    slots: Array,
    pauses: Array,
    no_log: Array,
    counts: tuple[Array, ...],
) -> None:
    """Record each finished hand, and play on until one is dealt to a player in `pauses`."""
    for row in range(len(clocks)):
        clock, table, seated, field = clocks[row], tables[row], seatings[row], entrants[row]
        is_paused = False
        while clock.left and not is_paused:
            if clock.hands:
                count_hand(table, seated, counts[0], counts[1], counts[2])
                _record_stacks(table, clock, queues[row, clock.queue], field)
                clock.queue += 1
            while clock.queue == queues.shape[1] or queues[row, clock.queue].size < 2:
                clock.queue += 1
                if clock.queue >= queues.shape[1]:
                    _end_round(clock, queues[row], field, levels, setup[0].seats)
                    if not clock.left:
                        break
            if clock.left:
                tables[row] = setup[0]
                _set_table(table, clock, queues[row, clock.queue], field, levels[clock.level])
                for seat in range(MAX_SEATS):
                    seated[seat] = draws[row, table.labels[seat]] if seat < table.seats else NOBODY
                    is_paused |= seat < table.seats and pauses[seated[seat]]
                _begin(table, clock.hands, branch(chance, deals[row]), branch(dice, deals[row]))
                clock.hands += 1
                is_paused = is_paused or not _play_on(table, seated, slots, no_log)


FREEZEOUTS = Freezeouts(opening_rules, level_table, read_payouts, FreezeoutBatch)
