"""What each holding wins at folds and showdowns, against the opponent's whole range.

One sweep from the weakest holding to the strongest keeps the opponent's reach so far, in all and
by card, so that holdings which share a card are taken out in constant time. A sweep cannot be
split among lanes, so each lane does a different node.
"""

from agents.poker.solver.lanes import LANES, load, store
from agents.poker.solver.street import Street
from agents.poker.solver.tree import SHOWDOWN
from envs.native.compiler import Array, kernel
from envs.native.vectors import Vector, filled, transpose
from envs.poker.cards.deck import DECK_SIZE

_PER_BEATEN, _PER_OPPONENT = DECK_SIZE, DECK_SIZE + 1


@kernel
def value_terminals(street: Street, board: int, player: int) -> None:
    """Write the player's values into the rows of `work` that belong to folds and showdowns."""
    cards, by_card = street.cards[board], street.lane_cards
    reach, values = street.lane_reach, street.lane_values
    for block in range(len(street.terminals)):
        nodes = street.terminals[block]
        _read_reach(street, board, 1 - player, nodes)
        _set_payoffs(street, player, nodes)
        for card in range(DECK_SIZE):
            store(by_card, card, 0, filled(0, LANES))
        total = filled(0, LANES)
        if street.nodes[nodes[0]].kind == SHOWDOWN:
            total = _sweep(cards, street.tie_ends[board], reach, by_card, values)
        else:
            for column in range(len(reach)):
                total += _add_holding(cards, column, reach, by_card)
                store(values, column, 0, filled(0, LANES))
        _write_values(street, cards, total, nodes)


@kernel
def _read_reach(street: Street, board: int, opponent: int, nodes: Array) -> None:
    work, reach, rows = street.work, street.lane_reach, street.reach_rows[opponent]
    weights = street.weights[board]
    for start in range(0, len(reach), LANES):
        weight = load(weights, opponent, start)
        for lane in range(LANES):
            store(reach, start + lane, 0, weight * load(work, rows[nodes[lane]], start))
        transpose(reach, start * LANES)


@kernel
def _set_payoffs(street: Street, player: int, nodes: Array) -> None:
    """A showdown is a lost pot, with the stake won back once for a tie and twice for a win."""
    for lane in range(LANES):
        node = street.nodes[nodes[lane]]
        is_showdown = node.kind == SHOWDOWN
        loses = is_showdown or node.player == player
        street.lane_cards[_PER_BEATEN, lane] = node.stake * is_showdown
        street.lane_cards[_PER_OPPONENT, lane] = -node.stake if loses else node.stake


@kernel
def _add_holding(cards: Array, column: int, reach: Array, by_card: Array) -> Vector:
    held, first, second = load(reach, column, 0), cards[column, 0], cards[column, 1]
    store(by_card, first, 0, load(by_card, first, 0) + held)
    store(by_card, second, 0, load(by_card, second, 0) + held)
    return held


@kernel
def _without_clashes(total: Vector, cards: Array, column: int, by_card: Array) -> Vector:
    """If `total` includes the very same holding, that is taken out twice."""
    return total - (load(by_card, cards[column, 0], 0) + load(by_card, cards[column, 1], 0))


@kernel
def _sweep(cards: Array, tie_ends: Array, reach: Array, by_card: Array, beaten: Array) -> Vector:
    """Fill `beaten` with twice the reach that each holding beats, plus the reach that it ties."""
    total, start = filled(0, LANES), 0
    while start < len(reach):
        end = tie_ends[start]
        for column in range(start, end):
            store(beaten, column, 0, _without_clashes(total, cards, column, by_card))
        for column in range(start, end):
            total += _add_holding(cards, column, reach, by_card)
        for column in range(start, end):
            not_better = _without_clashes(total, cards, column, by_card) + load(reach, column, 0)
            store(beaten, column, 0, load(beaten, column, 0) + not_better)
        start = end
    return total


@kernel
def _write_values(street: Street, cards: Array, total: Vector, nodes: Array) -> None:
    work, reach, values = street.work, street.lane_reach, street.lane_values
    by_card = street.lane_cards
    per_beaten, per_opponent = load(by_card, _PER_BEATEN, 0), load(by_card, _PER_OPPONENT, 0)
    for start in range(0, len(reach), LANES):
        for lane in range(LANES):
            column = start + lane
            opponents = _without_clashes(total, cards, column, by_card) + load(reach, column, 0)
            value = per_beaten * load(values, column, 0) + per_opponent * opponents
            store(values, column, 0, value)
        transpose(values, start * LANES)
        for lane in range(LANES):
            store(work, nodes[lane], start, load(values, start + lane, 0))
