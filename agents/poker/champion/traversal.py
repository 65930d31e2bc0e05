"""Walk a sample of a hand's betting, and value each of the learner's choices for a whole range.

As in Monte Carlo CFR, the opponents' moves are sampled. Whatever is followed with a chance below 1
is weighted up by that chance, so the values have no bias from it.
"""

from typing import NamedTuple

import numpy as np

from agents.poker.champion.inputs import (
    ALL_IN,
    CALLING,
    FIRST_SIZE,
    FOLDING,
    describe_situation,
    list_moves,
)
from agents.poker.champion.lessons import choose_bettors, note_gradient
from agents.poker.champion.network import (
    CHOICES,
    SITUATION_WIDTH,
    Network,
    find_logits,
    forward_situation,
    softmax,
)
from agents.poker.champion.walk import (
    HANDS,
    MAX_DEPTH,
    Node,
    Sample,
    Walk,
    copy_hands,
    mean_product,
    narrow_range,
    pay_out,
    roll,
    sum_possible,
)
from envs.core.engine import MAX_SEATS, NOBODY
from envs.jit import Array, Row, entry, kernel, recursive_kernel
from envs.jit.intrinsics import count_bits, scratch
from envs.jit.vectors import LANES, filled, load, multiply_add, store
from envs.poker.rules.hand import apply
from envs.poker.rules.table import FLOP, Table, has, players_left

_JITTERED = 0.5
"""The share of nodes whose sizes are shifted, so that it learns to meet every size."""
_STRAYING = 0.2
"""The share of walks that begin with random moves."""
_EXPLORING = 0.3
"""The chance of trying a random move of an opponent's too."""
_BIG = ALL_IN - 2
"""The first choice that bets more than the pot."""
_EXPLOITING = np.array([0.0, 0.1, 0.3, 0.2])
"""By street, the further chance of trying such a size in a duel."""
_BREADTH = 1.2
"""How much more often the learner's raise is followed than it is played."""
_LEAST_FOLLOWED, _CHEAP = 0.1, 0.4
"""The least chance of following the learner's raise; and of either player's, if it is all-in."""


class Workspace(NamedTuple):
    networks: Row[Network]
    magnets: Row[Network]
    rivals: Row[Network]
    tables: Row[Table]  # by depth
    nodes: Row[Node]
    inputs: Array  # by street and noted decision, the situation
    gradients: Array  # and the loss's gradient by that half's outputs


@entry
def _open(space: Workspace, walk: Walk, sample: Sample, depth: int) -> None:
    """Work out how the actor's range plays."""
    table, node = space.tables[depth], space.nodes[depth]
    jitter = 2 * roll(walk) - 1 if roll(walk) < _JITTERED else 0.0
    node.legal = list_moves(table, jitter, node.moves)
    if depth >= MAX_DEPTH - 4 * MAX_SEATS - 1:
        node.legal &= (1 << FIRST_SIZE) - 1
    describe_situation(table, jitter, node.inputs)
    for at in range(0, SITUATION_WIDTH, LANES):
        store(node.outputs, at, load(node.inputs, at))
    network, hands = space.networks[table.street], sample.hands[table.street]
    if walk.meets_rival and table.actor != walk.learner:
        network, hands = space.rivals[table.street], sample.rival_hands[table.street]
    forward_situation(network, node.outputs)
    find_logits(node.outputs, hands, HANDS, node.legal, node.logits, filled(0))
    softmax(node.logits, HANDS, node.legal, node.chances, filled(0))
    copy_hands(walk.ranges[table.actor], node.range)
    copy_hands(walk.possible[table.actor], node.possible)
    for choice in range(CHOICES):
        node.shares[choice] = mean_product(node.range, node.chances[choice])
        node.followed[choice] = 0


@entry
def _play(space: Workspace, depth: int, choice: int) -> bool:
    """Set up the next depth's table. Returns whether the hand goes on."""
    space.tables[depth + 1] = space.tables[depth]
    apply(space.tables[depth + 1], space.nodes[depth].moves[choice])
    return space.tables[depth + 1].actor != NOBODY


@kernel
def _draw(walk: Walk, weights: Array, among: int) -> tuple[int, float]:
    """One of a set of choices by its weight, and the sum of their weights."""
    whole, drawn = 0.0, CALLING
    for choice in range(CHOICES):
        whole += weights[choice] * has(among, choice)
    left = roll(walk) * whole
    for choice in range(CHOICES):
        if left >= 0 and has(among, choice):
            left, drawn = left - weights[choice], choice
    return drawn, whole


@kernel
def _is_cheap(table: Table, choice: int) -> bool:
    """One more decision ends the hand."""
    return choice == ALL_IN and players_left(table) == 2


@kernel
def _is_duel_after_flop(table: Table) -> bool:
    return players_left(table) == 2 and table.street >= FLOP


@kernel
def _plan_learner(walk: Walk, table: Table, node: Node) -> None:
    """Follow the call and the fold, and each raise more often the more it is played."""
    squares = scratch(HANDS, np.float32)
    for choice in range(CHOICES):
        if has(node.legal, choice):
            for at in range(0, HANDS, LANES):
                store(squares, at, load(node.chances[choice], at) * load(node.chances[choice], at))
            usual = np.sqrt(mean_product(node.range, squares))
            least = _CHEAP if _is_cheap(table, choice) else _LEAST_FOLLOWED
            chance = min(least + _BREADTH * usual, 1.0) if choice > FOLDING else 1.0
            node.followed[choice] = chance * (roll(walk) < chance)


@kernel
def _plan_opponent(space: Workspace, walk: Walk, depth: int) -> int:
    """Follow the moves that end the hand, and one other. Returns a set to follow only to learn."""
    table, node, others = space.tables[depth], space.nodes[depth], space.nodes[depth].legal
    for choice in range(FIRST_SIZE):
        if has(node.legal, choice) and not _play(space, depth, choice):
            node.followed[choice], others = 1, others ^ 1 << choice
    drawn, share = _draw(walk, node.shares, others)
    chance = min(3 * share, 1.0)
    if roll(walk) < chance:
        node.followed[drawn], others = chance * node.shares[drawn] / share, others ^ 1 << drawn
    extra = (roll(walk) < _EXPLORING) << int(roll(walk) * CHOICES)
    extra |= (_is_cheap(table, ALL_IN) and roll(walk) < _CHEAP / 2) << ALL_IN
    if _is_duel_after_flop(table) and roll(walk) < _EXPLOITING[table.street]:
        extra |= 1 << _BIG + int(roll(walk) * (CHOICES - _BIG))
    return extra & others & ~(1 << FOLDING)


@kernel
def _add_opponents_move(walk: Walk, table: Table, node: Node, choice: int, after: Array) -> None:
    """Count from what the learner has paid, which is the same whatever the move."""
    weight, paid = node.shares[choice] / node.followed[choice], table.paid[walk.learner]
    for at in range(0, HANDS, LANES):
        chances = weight * load(walk.possible[table.actor], at) / load(node.possible, at)
        store(node.value, at, multiply_add(chances, load(after, at) + paid, load(node.value, at)))


@kernel
def _add_learners_move(node: Node, choice: int, after: Array) -> None:
    """Count from the value of calling, which stands in for a raise that is not followed."""
    for at in range(0, HANDS, LANES):
        if choice == CALLING:
            for each in range(CHOICES):
                store(node.values[each], at, load(after, at))
            store(node.value, at, load(after, at))
        else:
            gain = (load(after, at) - load(node.values[CALLING], at)) * (1 / node.followed[choice])
            store(node.values[choice], at, load(node.values[CALLING], at) + gain)
            chances = load(node.chances[choice], at)
            store(node.value, at, multiply_add(chances, gain, load(node.value, at)))


@kernel
def _learn(space: Workspace, walk: Walk, sample: Sample, table: Table, node: Node) -> None:
    street, row = table.street, walk.decisions[table.street]
    if row < space.inputs.shape[1]:
        for at in range(0, SITUATION_WIDTH, LANES):
            store(space.inputs[street, row], at, load(node.inputs, at))
        magnet = space.magnets[street]
        note_gradient(walk, sample, table, node, magnet, space.gradients[street, row])
        walk.decisions[street] += 1


@recursive_kernel
def visit(space: Workspace, walk: Walk, sample: Sample, depth: int) -> None:
    """Set the value of the node at this depth, and note the learner's gradients from there on."""
    table, node = space.tables[depth], space.nodes[depth]
    if table.actor == NOBODY or not has(table.live, walk.learner):
        pay_out(walk, sample, table, node.value)
        return
    _open(space, walk, sample, depth)
    seat, extra, weight = table.actor, 0, walk.weight
    if seat == walk.learner:
        if depth and space.nodes[depth - 1].exploits:
            before, bettor = space.tables[depth - 1], space.nodes[depth - 1]
            choose_bettors(walk, sample, before, bettor, table, node)
        _plan_learner(walk, table, node)
    else:
        extra = _plan_opponent(space, walk, depth)
    for at in range(0, HANDS, LANES):
        store(node.value, at, filled(-table.paid[walk.learner]))
    for choice in range(CHOICES):
        if node.followed[choice] or has(extra, choice):
            narrow_range(walk, sample, node, seat, choice)
            _play(space, depth, choice)
            node.exploits = has(extra, choice) and choice >= _BIG and _is_duel_after_flop(table)
            visit(space, walk, sample, depth + 1)
            if seat == walk.learner:
                _add_learners_move(node, choice, space.nodes[depth + 1].value)
            elif node.followed[choice]:
                _add_opponents_move(walk, table, node, choice, space.nodes[depth + 1].value)
    copy_hands(node.range, walk.ranges[seat])
    copy_hands(node.possible, walk.possible[seat])
    if seat == walk.learner:
        _learn(space, walk, sample, table, node)
    walk.weight = weight


@kernel
def _stray(space: Workspace, walk: Walk, sample: Sample) -> None:
    """Begin with moves made at random, which lead to lines that self-play would never try."""
    weights, seats = scratch(CHOICES, np.float64), space.tables[0].seats
    raising = 0.4 * roll(walk) ** 2
    for choice in range(CHOICES):
        weights[choice] = raising
    weights[CALLING], weights[FOLDING] = 1, 2 * roll(walk) ** 2 * (seats > 2)
    for _ in range(1 + int(roll(walk) * (4 + 2 * seats))):
        _open(space, walk, sample, 0)
        choice = _draw(walk, weights, space.nodes[0].legal)[0]
        if not _play(space, 0, choice):
            return
        narrow_range(walk, sample, space.nodes[0], space.tables[0].actor, choice)
        space.tables[0] = space.tables[1]


@entry
def walk_hands(space: Workspace, walk: Walk, samples: Row[Sample], tables: Array) -> None:
    """`tables` has a row for each sample, of hands that have just been dealt on its board."""
    for row in range(len(samples)):
        for column in range(tables.shape[1]):
            sample, space.tables[0], walk.learner = samples[row], tables[row, column], NOBODY
            table, walk.weight, walk.meets_rival = space.tables[0], 1.0, column < walk.rival_walks
            for seat in range(table.seats):
                for at in range(0, HANDS, LANES):
                    store(walk.ranges[seat], at, 1)
                sum_possible(sample, walk.ranges[seat], walk.possible[seat])
            if roll(walk) < _STRAYING:
                _stray(space, walk, sample)
            place = int(roll(walk) * count_bits(table.with_chips))
            for seat in range(table.seats):
                walk.learner = seat if place >= 0 else walk.learner
                place -= has(table.with_chips, seat)
            visit(space, walk, sample, 0)
