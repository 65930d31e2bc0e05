"""The betting tree of a heads-up turn or river, played out with the engine's own rules."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from envs.core.engine import NOBODY, Chips, Move, Seat
from envs.core.tables import copy_records
from envs.jit import Array, entry, kernel, record_dtype
from envs.jit.intrinsics import lowest_bit
from envs.poker.cards.deck import DECK_SIZE
from envs.poker.rules.betting import (
    is_legal,
    largest_callable,
    largest_raise,
    may_raise,
    nearest_legal,
    raise_by_pot,
    to_call,
)
from envs.poker.rules.hand import apply
from envs.poker.rules.table import CALL, FOLD, TABLE, TURN, Table, has, players_left

ALL_IN = math.inf
"""The size of the largest legal bet or raise."""
DECISION, FOLDED, SHOWDOWN, CHANCE = range(4)
"""The kinds of node. At a `CHANCE` node the turn's betting is over, and the river is dealt."""
MAX_NODES = 2_000_000
_USUAL_NODES = 512
_MOST_PENDING = 1024
_OFF_THE_LINE = 2**40
_ROUNDING = 1e-6
"""Or 2.3 times 100 would round down to 229."""


class Node:
    """The roots come first. A node's children are consecutive, and come after it."""

    kind: int
    player: int  # who acts, or who has folded: 0 is the first to act in the spot
    action: Move  # that leads here
    first_child: int  # of a `CHANCE` node, its root among the river's nodes
    children: int  # in the order of their actions: fold, call, then the raises
    covering: Chips  # a raise to this or more puts a player all-in
    stake: float  # what the loser loses and the winner wins, counting half the spot's pot


NODE = record_dtype(Node)


class Sizes(NamedTuple):
    """Fractions of the pot after calling, or `ALL_IN`. Each is played as the nearest legal size.

    A raise may also be `times_the_bet`.
    """

    bets: Sequence[float]
    raises: Sequence[float]
    max_raises: int = MAX_NODES
    """After this many raises on a street, the bet not counted, only `ALL_IN` remains."""


def times_the_bet(multiple: float) -> float:
    """The size of a raise to this multiple of the bet. Its sign tells it from a fraction."""
    return -multiple


class TreeTooLargeError(ValueError):
    pass


@dataclass(frozen=True)
class Tree:
    nodes: Array
    """Of the street on which the spot starts. Node 0 is the root."""
    river_nodes: Array
    """From the turn: a root for each `CHANCE` node, which names it. Every card has this tree."""
    board: tuple[int, ...]
    pot: Chips

    @property
    def size(self) -> int:
        """How many nodes there are, with those of the river counted for every card."""
        return len(self.nodes) + (DECK_SIZE - len(self.board)) * len(self.river_nodes)

    def children(self, node: int) -> range:
        first = int(self.nodes["first_child"][node])
        return range(first, first + int(self.nodes["children"][node]))

    def actions(self, node: int) -> list[Move]:
        return [int(self.nodes["action"][child]) for child in self.children(node)]

    def walk(self, actions: Iterable[Move]) -> int | None:
        """The node after these actions, or None if the tree lacks one of them.

        Raises that put a player all-in count as one, and a fold that costs nothing is a check.
        """
        node = 0
        for action in actions:
            covering = int(self.nodes["covering"][node])
            offered = [min(each, covering) for each in self.actions(node)]
            wanted = CALL if action == FOLD and FOLD not in offered else min(action, covering)
            if wanted not in offered:
                return None
            node = self.children(node)[offered.index(wanted)]
        return node


def build_tree(tables: Array, sizes: Sizes, line: Sequence[Move] = ()) -> Tree:
    """The tree from an array of one table, where two players are about to bet the turn or river.

    The actions of `line`, those played on this street so far, are in the tree whatever their size.
    Only the public part of the table matters.
    """
    start = copy_records(tables)
    table = start[0]
    is_open = table["actor"] != NOBODY and table["street"] >= TURN and not table["acted"]
    if len(start) != 1 or not is_open or int(table["live"]).bit_count() != 2:
        raise ValueError("a spot starts with two players, before any action on the turn or river")
    nodes, ends = _build_street(start, start, sizes, line)
    river_nodes = _build_street(start, ends, sizes, ())[0] if len(ends) else nodes[:0]
    board = table["board"][: table["street"] + 2].tolist()
    return Tree(nodes, river_nodes, tuple(board), int(table["pot"]))


def _build_street(
    start: Array, roots: Array, sizes: Sizes, line: Sequence[Move]
) -> tuple[Array, Array]:
    """The nodes from each of `roots`, and the table at each `CHANCE` node."""
    bets, raises = (np.array(sorted(fractions), np.float64) for fractions in sizes[:2])
    moves = np.empty(max(len(bets), len(raises)) + 3, np.int64)
    pending = np.empty(_MOST_PENDING + len(moves), TABLE)
    places = np.empty((len(pending), 2), np.int64)
    choices = bets, raises, sizes.max_raises, np.array(line, np.int64)

    def grow(node_room: int, end_room: int) -> tuple[Array, Array, int, int]:
        nodes, ends = np.zeros(node_room, NODE), np.empty(end_room, TABLE)
        counts = _grow(start, roots, *choices, moves, pending, places, nodes, ends)
        return nodes, ends, *counts

    nodes, ends, node_count, end_count = grow(_USUAL_NODES, 0)
    if node_count > MAX_NODES:
        raise TreeTooLargeError(f"the tree has more than {MAX_NODES:,} nodes on one street")
    if node_count > len(nodes) or end_count:
        nodes, ends, _, _ = grow(node_count, end_count)
    return nodes[:node_count], ends


@kernel
def _opponent(table: Table, seat: Seat) -> Seat:
    return lowest_bit(table.live & ~(1 << seat))


@kernel
def _add_raise(table: Table, total: Move, moves: Array, count: int) -> int:
    """Keep `moves` in order and without repeats. Returns how many there now are."""
    if total >= largest_callable(table, table.actor):
        total = largest_raise(table, table.actor)
    for index in range(count):
        if moves[index] == total:
            return count
    place = count
    while moves[place - 1] > total:
        moves[place], place = moves[place - 1], place - 1
    moves[place] = total
    return count + 1


@kernel
def list_moves(table: Table, fractions: Array, max_raises: int, played: Move, moves: Array) -> int:
    count = int(to_call(table, table.actor) > 0)
    moves[0], moves[count], count = FOLD, CALL, count + 1
    if may_raise(table, table.actor):
        for fraction in fractions:
            if fraction == ALL_IN or table.raise_count[table.street] <= max_raises:
                if fraction < 0:
                    total = nearest_legal(table, int(table.bet * -fraction + _ROUNDING))
                else:
                    total = raise_by_pot(table, fraction)
                count = _add_raise(table, total, moves, count)
        if played > CALL and is_legal(table, played):
            count = _add_raise(table, played, moves, count)
    return count


@kernel
def _is_played(table: Table, move: Move, played: Move) -> bool:
    if played == FOLD and not to_call(table, table.actor):
        return move == CALL
    covering = largest_callable(table, table.actor)
    return min(move, covering) == min(played, covering)


@kernel
def describe(node: Node, table: Table, start: Table, street: int) -> None:
    first, second = start.actor, _opponent(start, start.actor)
    matched = min(table.paid[first] - start.paid[first], table.paid[second] - start.paid[second])
    node.stake = start.pot / 2 + matched
    if players_left(table) == 1:
        node.kind, node.player = FOLDED, has(table.live, first)
    elif table.street > street:
        node.kind = CHANCE
    elif table.actor == NOBODY:
        node.kind = SHOWDOWN
    else:
        node.kind, node.player = DECISION, table.actor != first
        node.covering = largest_callable(table, table.actor)


@entry
def _grow(
    start: Array,
    roots: Array,
    bets: Array,
    raises: Array,
    max_raises: int,
    line: Array,
    moves: Array,
    pending: Array,
    places: Array,
    nodes: Array,
    ends: Array,
) -> tuple[int, int]:
    """Count the nodes and the `CHANCE` nodes, and fill in as many as there is room for.

    `pending` is a stack of tables. `places` has the node of each, and its depth along `line`.
    """
    count, end_count, street = len(roots), 0, roots[0].street
    for root in range(len(roots)):
        pending[0], places[0, 0], places[0, 1], top = roots[root], root, 0, 0
        while top >= 0:
            if count > MAX_NODES or top >= _MOST_PENDING:
                return MAX_NODES + 1, 0
            table, index, depth = pending[top], places[top, 0], places[top, 1]
            node = nodes[min(index, len(nodes) - 1)]
            describe(node, table, start[0], street)
            if node.kind == CHANCE:
                if end_count < len(ends):
                    ends[end_count] = table
                node.first_child, end_count = end_count, end_count + 1
            if node.kind != DECISION:
                top -= 1
                continue
            played = line[depth] if depth < len(line) else CALL
            children = list_moves(table, raises if table.bet else bets, max_raises, played, moves)
            node.first_child, node.children = count, children
            for child in range(children - 1, -1, -1):  # the first child replaces its parent
                follows = depth < len(line) and _is_played(table, moves[child], played)
                places[top + child, 0] = count + child
                places[top + child, 1] = depth + 1 if follows else _OFF_THE_LINE
                nodes[min(count + child, len(nodes) - 1)].action = moves[child]
                if child:
                    pending[top + child] = table
                apply(pending[top + child], moves[child])
            count, top = count + children, top + children - 1
    return count, end_count
