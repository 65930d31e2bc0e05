"""Who sits where in a freezeout, and in which place each entrant finishes.

A table is a queue. Its first entrant takes the next big blind and then goes to the back, so the
big blind always moves on by one player, whoever has left.
"""

from envs.core.engine import MAX_SEATS, Chips, Seat
from envs.native.compiler import Array, kernel
from envs.native.records import Row, stored_as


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
