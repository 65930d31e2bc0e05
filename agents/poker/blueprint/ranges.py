"""How the blueprint plays a whole range."""

import numpy as np

from agents.poker.blueprint.buckets import bucket_of
from agents.poker.blueprint.playing import NO_NODE, SolvedNode, action_for, find_nodes
from agents.poker.blueprint.tree import MAX_MOVES
from agents.poker.board_cache import BoardCache
from envs.core.policy import Probabilities
from envs.core.tables import copy_records
from envs.core.views import Views
from envs.native.compiler import Array, entry
from envs.native.records import Row
from envs.poker.cards.holdings import HOLDING_CARDS, HOLDING_SETS, HOLDINGS
from envs.poker.rules.table import CALL, Table, board_set

_IMPOSSIBLE = -1


class RangeStrategy:
    def __init__(self, nodes: Array) -> None:
        self._nodes, self._buckets = nodes, BoardCache(_buckets_of)

    def __call__(self, view: Views) -> Probabilities:
        buckets = self._buckets(view)
        is_possible = (buckets != _IMPOSSIBLE)[:, None]
        actions = np.zeros((2, MAX_MOVES), np.int64)
        larger, smaller, chance = _list_actions(view.records, self._nodes, actions)
        if larger == NO_NODE:
            return Probabilities(np.array([CALL]), 1.0 * is_possible)
        weights = self._nodes["percentages"][[larger, smaller]] * [[[1 - chance]], [[chance]]] / 100
        # An opponent sees only the action, and not which node's move it was.
        moves = np.unique(actions[weights.any(axis=1)])
        by_bucket = (weights @ (actions[..., None] == moves)).sum(axis=0)
        return Probabilities(moves, by_bucket[buckets] * is_possible)


def _buckets_of(view: Views) -> Array:
    _find_buckets(copy_records(view.records), buckets := np.full(HOLDINGS, _IMPOSSIBLE))
    return buckets


@entry
def _find_buckets(tables: Row[Table], buckets: Array) -> None:
    table = tables[0]
    for holding in range(HOLDINGS):
        if not HOLDING_SETS[holding] & board_set(table, table.street):
            for card in range(2):
                table.hole[table.actor, card] = HOLDING_CARDS[holding, card]
            buckets[holding] = bucket_of(table, table.actor, table.street)


@entry
def _list_actions(
    tables: Row[Table], nodes: Row[SolvedNode], actions: Array
) -> tuple[int, int, float]:
    """Returns what `find_nodes` does, and fills in a row of actions for each of the two nodes."""
    larger, smaller, chance = find_nodes(tables[0], nodes)
    for choice in range(MAX_MOVES * (larger != NO_NODE)):
        actions[0, choice] = action_for(tables[0], nodes[larger].moves[choice], False)
        actions[1, choice] = action_for(tables[0], nodes[smaller].moves[choice], smaller == larger)
    return larger, smaller, chance
