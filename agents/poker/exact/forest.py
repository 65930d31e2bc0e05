"""One street's betting between an agent's whole range and a reply, from several starts on a board.

The agent's nodes have the moves that it makes, and the reply's have a list of sizes. The trees grow
a level at a time, so that the agent is asked about all of a level at once. Folds and showdowns are
valued by the solver's sweeps, with card removal.

An agent that has to be asked answers twice. The reply chooses by the first sample of its answers
and is scored by the last, or else it would know the agent's dice.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from agents.poker.exact.range_probe import OTHER_RAISE
from agents.poker.solver.passes import value_terminals
from agents.poker.solver.street import LANES, Street, list_terminals, load, make_street
from agents.poker.solver.tree import (
    CHANCE,
    DECISION,
    SHOWDOWN,
    Node,
    Sizes,
    describe,
    list_moves,
)
from envs.core.engine import NOBODY, Move, Seat
from envs.core.game import Game
from envs.core.policy import NO_MOVE, RangeChances
from envs.core.tables import Tables, empty_records
from envs.core.views import Views
from envs.jit import Array, Row, entry, kernel, record_dtype
from envs.jit.intrinsics import scratch
from envs.jit.vectors import aligned_zeros, filled, total
from envs.poker.cards.deck import HOLDING_SETS, HOLDINGS, Card, CardSet, card_set
from envs.poker.rules.table import CALL, TABLE, Table, board_size

Ask: TypeAlias = Callable[[Views, Callable[[], Array]], RangeChances]
"""An agent's chances in views of one board and street, with a first axis for its samples. The
second argument gives its reach by sample, view and holding, which spares needless questions."""

REPLY, AGENT = range(2)
VALUES, PLAN, REACH = range(3)
"""The layers of `Forest.rows`. `PLAN` is the reply's reach. The agent's has one for each sample."""
_MOST_CHILDREN = 24


class Branch(Node):
    """Its `player` is `REPLY` or `AGENT`, whichever seats they have."""

    root: int
    reply_seat: Seat
    after_reply: int  # the node after the reply's last action, whose row has its reach
    after_agent: int
    choice: int  # the column of the agent's move that leads here
    mass: float  # the agent's reach, added up
    least_mass: float  # below this the reply no longer raises, which spares most of the tree


BRANCH = record_dtype(Branch)


class Starts(NamedTuple):
    """Tables on one board, at the start of a street."""

    tables: Tables
    reply_seats: Array
    reach: Array
    """The agent's, by sample, table and holding."""
    least_mass: Array


def board_of(tables: Tables, street: int) -> CardSet:
    return card_set(tables.records["board"][0, : board_size(street)].tolist())


class Forest:
    """Arrays that it takes and returns have a column for each of `holdings`, with some to spare."""

    def __init__(self, game: Game, ask: Ask) -> None:
        self._game, self._ask, self._room = game, ask, aligned_zeros(0, np.float32)
        self.board: CardSet = 0
        self.rows: Array = self._room
        """By layer, node and column."""
        self._nodes, self._records = np.zeros(0, BRANCH), empty_records(0, TABLE)

    def _set_board(self, board: CardSet) -> None:
        if board == self.board:
            return
        self.board = board
        possible = np.flatnonzero(HOLDING_SETS & board == 0)
        ones = np.ones((2, len(possible)))
        self._street = make_street(self._nodes[:0], np.array([board]), possible, ones)
        self._columns = possible[np.minimum(self._street.order[0], len(possible) - 1)]
        self.holdings, self._places = self._columns[: len(possible)], np.zeros(HOLDINGS, np.int64)
        self._places[self.holdings] = np.arange(len(possible))
        self._is_possible = np.float32(HOLDING_SETS & board == 0)

    def by_column(self, by_holding: Array) -> Array:
        return np.asarray(by_holding.take(self._columns, -1) * self._street.weights[0, 0])

    def by_holding(self, by_column: Array) -> Array:
        return np.asarray(by_column.take(self._places, -1) * self._is_possible)

    def grow(self, starts: Starts, sizes: Sizes) -> None:
        """The roots are the first nodes. After them comes a showdown for each, with no betting."""
        self._set_board(board_of(starts.tables, starts.tables.records["street"][0]))
        self.roots, reach = len(starts.tables), self.by_column(starts.reach)
        self.tables = Tables.on_log(self._game, self._records, starts.tables.log)
        self.samples, roots = len(reach), self.roots
        self._make_room(0, 2 * roots)
        nodes = self._nodes[:roots]
        nodes["root"] = nodes["after_reply"] = nodes["after_agent"] = np.arange(roots)
        nodes["reply_seat"], nodes["action"] = starts.reply_seats, CALL
        nodes["mass"], nodes["least_mass"] = reach[0].sum(axis=1), starts.least_mass
        self._records[:roots], self.rows[REACH:, :roots] = starts.tables.records, reach
        _describe_level(self._records, self._nodes, 0, roots)
        self._nodes[roots : 2 * roots] = nodes
        self._nodes["kind"][roots : 2 * roots] = SHOWDOWN
        bets, raises = (np.array(fractions, np.float64) for fractions in sizes[:2])
        first, last = 0, 2 * roots
        while len(due := first + np.flatnonzero(self._nodes["kind"][first:last] == DECISION)):
            self._make_room(last, last + _MOST_CHILDREN * len(due))
            moves, chances = self._answers(due[self._nodes["player"][due] == AGENT])
            parts = self._records, self._nodes, self.rows, self._columns
            count = _branch(*parts, due, last, moves, chances, bets, raises, sizes.max_raises)
            actions = self._nodes["action"][last:count].copy()
            self.tables.apply_due(np.arange(last, count), actions)
            _describe_level(self._records, self._nodes, last, count)
            first, last = last, count
        self.nodes = self._nodes[:last]
        self.leaves = np.flatnonzero(self.nodes["kind"] == CHANCE)
        """Where the turn's betting ends and a card is dealt. Callers give their values."""
        self._terminals = list_terminals(self.nodes)

    def _answers(self, asked: Array) -> RangeChances:
        if not len(asked):
            return RangeChances(np.zeros((0, 0), np.int64), np.zeros((0, 0, 0, 0), np.float32))
        return self._ask(self.tables.due_views(asked), lambda: self.by_holding(self.reach(asked)))

    def _make_room(self, kept: int, count: int) -> None:
        """For `count` nodes, of which the first `kept` exist. Fresh memory is slow, so it stays."""
        if count > len(self._nodes):
            nodes, records = np.zeros(2 * count, BRANCH), empty_records(2 * count, TABLE)
            nodes[:kept], records[:kept] = self._nodes[:kept], self._records[:kept]
            self._nodes, self._records, self.tables.records = nodes, records, records
        shape = REACH + self.samples, len(self._nodes), len(self._columns)
        if kept and shape == self.rows.shape:
            return
        if kept or np.prod(shape) > len(self._room):
            self._room = aligned_zeros(int(np.prod(shape)), np.float32)
        rows = self._room[: np.prod(shape)].reshape(shape)
        if kept:
            rows[REACH:, :kept] = self.rows[REACH:, :kept]
        self.rows, log = rows, self.tables.log
        used = log["previous"][0] + 1
        self.tables.log = np.concatenate([log[:used], np.zeros(len(self._nodes), log.dtype)])

    def reach(self, nodes: Array) -> Array:
        """The agent's, by sample and node."""
        return self.rows[REACH:, self._nodes["after_agent"][nodes]]

    def plan(self, nodes: Array) -> Array:
        """The reply's reach, by node."""
        return np.asarray(self.rows[PLAN, self._nodes["after_reply"][nodes]])

    def open_leaves(self) -> Array:
        """The places in `leaves` of those where both players have chips left."""
        return np.flatnonzero(self.tables.actors[self.leaves] != NOBODY)

    def river_starts(self, places: Array, card: Card) -> Starts:
        leaves = self.leaves[places]
        tables, nodes = self.tables.take(leaves), self.nodes[leaves]
        tables.records["board"][:, -1] = card
        reach = self.by_holding(self.reach(leaves))
        return Starts(tables, nodes["reply_seat"], reach, nodes["least_mass"])

    def choose(self, leaves: Array | float = 0, softness: float = 0) -> Array:
        """Find the best reply, and return what each holding expects of it, by root.

        With a `softness`, in pots, it also makes moves that are worse by less than that.
        """
        self._value_ends(REPLY, 0, leaves)
        _choose(self.nodes, self.rows, softness)
        return np.asarray(self.rows[VALUES, : self.roots])

    def added_by_betting(self) -> Array:
        """On a river, what `choose` or `winnings` found by root, less that of checking down."""
        values = self.rows[VALUES]
        return np.asarray(values[: self.roots] - values[self.roots : 2 * self.roots])

    def follow(self, ranges: Array | float) -> None:
        """Have the reply, with these ranges at the roots, play as it has chosen."""
        self.rows[PLAN, : self.roots] = ranges
        _spread_plan(self.nodes, self.rows[PLAN])

    def winnings(self, player: int, leaves: Array | float = 0) -> Array:
        """After `follow`: by node, what each holding wins from there on, times its reach.

        `leaves` holds the same for the leaves.
        """
        self._value_ends(player, self.samples - 1, leaves)
        _add_up(self.nodes, self.rows, player)
        return np.asarray(self.rows[VALUES])

    def _value_ends(self, player: int, sample: int, leaves: Array | float) -> None:
        nodes, room = self.nodes, self.rows.shape[1]
        reach_rows = np.array(
            [nodes["after_reply"] + PLAN * room, nodes["after_agent"] + (REACH + sample) * room]
        )
        work = self.rows.reshape(-1, len(self._columns))
        street = self._street._replace(
            nodes=nodes, terminals=self._terminals, reach_rows=reach_rows, work=work
        )
        _value_terminals(street, player)
        self.rows[VALUES, self.leaves] = leaves


@entry
def _value_terminals(street: Street, player: int) -> None:
    value_terminals(street, 0, player)


@entry
def _describe_level(tables: Row[Table], nodes: Row[Branch], first: int, last: int) -> None:
    for index in range(first, last):
        node = nodes[index]
        describe(node, tables[index], tables[node.root], tables[node.root].street)
        node.player ^= node.reply_seat


@kernel
def _mass_of(rows: Array, row: int) -> float:
    sums = filled(0, LANES)
    for column in range(0, rows.shape[1], LANES):
        sums += load(rows, row, column)
    return float(total(sums))


@kernel
def _add_child(tables: Array, nodes: Row[Branch], parent: int, child: int, move: Move) -> Branch:
    tables[child], nodes[child] = tables[parent], nodes[parent]
    nodes[child].action = move
    return nodes[child]


@kernel
def _narrow(rows: Array, columns: Array, parent: int, child: int, chances: Array) -> float:
    """Bayes's rule for one sample. Returns the mass that is left."""
    before, after = rows[parent], rows[child]
    for column in range(len(columns)):
        after[column] = before[column] * chances[np.uint64(columns[column])]
    return _mass_of(rows, child)


@entry
def _branch(
    tables: Array,
    nodes: Row[Branch],
    rows: Array,
    columns: Array,
    due: Array,
    count: int,
    moves: Array,
    chances: Array,
    bets: Array,
    raises: Array,
    max_raises: int,
) -> int:
    """Add the children of the decisions that are `due`, and return the new count of nodes."""
    asked, own_moves = 0, scratch(_MOST_CHILDREN, np.int64)
    for index in due:
        node, table = nodes[index], tables[index]
        node.first_child = count
        if node.player == AGENT:
            for choice in range(moves.shape[1]):
                if moves[asked, choice] == NO_MOVE:
                    continue
                mass = most = 0.0
                for sample in range(len(chances) - 1, -1, -1):
                    reach, chance = rows[REACH + sample], chances[sample, asked, choice]
                    mass = _narrow(reach, columns, node.after_agent, count, chance)
                    most = max(most, mass)
                if most:
                    child = _add_child(tables, nodes, index, count, moves[asked, choice])
                    child.after_agent, child.choice, child.mass = count, choice, mass
                    count += 1
            asked += 1
        else:
            sizes = raises if table.bet else bets
            options = list_moves(table, sizes, max_raises, CALL, own_moves)
            is_blind = node.action == OTHER_RAISE or not node.mass  # so it folds, or checks
            for option in range(1 if is_blind else options):
                if own_moves[option] <= CALL or node.mass >= node.least_mass:
                    _add_child(tables, nodes, index, count, own_moves[option]).after_reply = count
                    count += 1
        node.children = count - node.first_child
    return count


@kernel
def _sum_children(rows: Array, node: Branch, sums: Array) -> None:
    sums[:] = 0
    for child in range(node.first_child, node.first_child + node.children):
        row = rows[child]
        for column in range(len(sums)):
            sums[column] += row[column]


@kernel
def _multiply(row: Array, factors: Array) -> None:
    for column in range(len(row)):
        row[column] *= factors[column]


@entry
def _choose(nodes: Array, rows: Array, softness: float) -> None:
    """Leave the chance of each of the reply's moves in its row of the plan."""
    values, plan, one = rows[VALUES], rows[PLAN], np.float32(1)
    scales = scratch(HOLDINGS, np.float32)[: rows.shape[2]]
    for index in range(len(nodes) - 1, -1, -1):
        node, best = nodes[index], values[index]
        if node.kind == DECISION and node.player == AGENT:
            _sum_children(values, node, best)
        elif node.kind == DECISION:
            children = range(node.first_child, node.first_child + node.children)
            sharpness = np.float32(1 / max(softness * 2 * node.stake * node.mass, 1e-30))
            best[:] = -np.inf
            for child in children:
                value = values[child]
                for column in range(len(best)):
                    best[column] = value[column] if value[column] > best[column] else best[column]
            for child in children:
                value, chances = values[child], plan[child]
                for column in range(len(best)):
                    nearness = one + (value[column] - best[column]) * sharpness
                    chances[column] = nearness * nearness if nearness > 0 else np.float32(0)
            _sum_children(plan, node, scales)
            for column in range(len(scales)):
                scales[column] = one / scales[column]
            for child in children:
                _multiply(plan[child], scales)


@entry
def _spread_plan(nodes: Array, plan: Array) -> None:
    for node in nodes:
        if node.kind == DECISION and node.player == REPLY:
            for child in range(node.first_child, node.first_child + node.children):
                _multiply(plan[child], plan[node.after_reply])


@entry
def _add_up(nodes: Array, rows: Array, player: int) -> None:
    values = rows[VALUES]
    for index in range(len(nodes) - 1, -1, -1):
        node = nodes[index]
        if node.kind == DECISION:
            _sum_children(values, node, values[index])
        elif node.kind != CHANCE:
            reach = rows[PLAN, node.after_reply] if player == REPLY else rows[-1, node.after_agent]
            _multiply(values[index], reach)
