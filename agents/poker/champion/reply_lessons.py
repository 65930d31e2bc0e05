"""The gradient of what an exact reply wins: exploitability descent (Lockhart et al., 2019).

Self-play cannot mend an error that differs from board to board, since the opponent is the same
network and cannot see it either. A reply that is worked out for each board can. The gradient of
what it wins is that of the network's own result against it, with the reply held still.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from agents.poker.champion.agent import RangeStrategy
from agents.poker.champion.inputs import (
    BOARD,
    describe_holding,
    describe_situation,
    read_board,
)
from agents.poker.champion.network import CHOICES, HAND_WIDTH, SITUATION_WIDTH, with_empty_cache
from agents.poker.exact.forest import AGENT, PLAN, REACH, Forest
from agents.poker.exact.replies import Lines, Showdowns, Tilt, from_river_to_turn, river_cards
from agents.poker.solver.tree import ALL_IN, DECISION, Sizes
from envs.core.game import Game
from envs.core.policy import RangeChances
from envs.core.tables import Tables
from envs.core.views import Views
from envs.jit import Array, entry
from envs.jit.intrinsics import scratch
from envs.poker.cards.deck import HOLDING_CARDS, HOLDINGS
from envs.poker.rules.table import TURN

_BETS = 0.15, 0.5, 1.5, 6.0
"""In pots. The reply may bet one random size between each two of these, or all-in."""
_RAISES = 0.4, 1.6
_RIVERS = 3
"""Of a turn. Each teaches against a reply whose moves on the turn were chosen on the others."""
_SOFTNESS = 0.1
"""In pots. The reply also makes moves that are nearly its best, which steadies the gradient."""
_ANY_HOLDING = 0.15
"""The share of the reply's range that is any two cards, for opponents who come with others."""
_TILT = Tilt(by_share=0.8, by_pot=0.7)
_LEAST_SHARE, _LEAST_REACH = 0.02, 2e-4
"""Of a line in which the reply still raises, and of a decision that is worth a lesson."""
_BY_POT = 0.25


class Lesson(NamedTuple):
    street: int
    situations: Array
    holdings: Array
    """The inputs of the network's two halves."""
    logits: Array
    """Each is the row of a situation times the count of its logits, plus the logit's place."""
    gradients: Array
    """The loss's, by logit and holding."""


class ReplyLessons:
    def __init__(self, game: Game) -> None:
        self._turn, *self._rivers = (Forest(game, self._ask) for _ in range(1 + _RIVERS))
        self._showdowns = Showdowns()

    def play_against(self, networks: Array) -> None:
        self._strategy = RangeStrategy(with_empty_cache(networks))

    def _ask(self, views: Views, _: object) -> RangeChances:
        moves, chances = self._strategy.of_all(views)
        return RangeChances(moves, chances[None])

    def from_street(
        self, street: int, tables: Tables, dice: np.random.Generator
    ) -> Iterator[Lesson]:
        """Against a reply from the turn or river on, in hands just dealt on one board."""
        starts, ranges = Lines(tables, self._ask, 1, dice, _TILT).play_to(street, 0)
        if not len(ranges):
            return
        least = np.full(len(ranges), _LEAST_SHARE)
        forest = self._turn if street == TURN else self._rivers[0]
        forest.grow(starts._replace(reach=_scaled(starts.reach), least_mass=least), _sizes(dice))
        ranges = _scaled(forest.by_column(ranges))
        ranges += _ANY_HOLDING * (_scaled(forest.by_column(np.ones(HOLDINGS, "f4"))) - ranges)
        weights = _weights(starts.tables.records)
        if street == TURN:
            yield from self._from_turn(ranges, weights, dice)
            return
        forest.choose(softness=_SOFTNESS)
        forest.follow(ranges)
        yield _lesson(forest, forest.winnings(AGENT), weights)

    def _from_turn(
        self, ranges: Array, weights: Array, dice: np.random.Generator
    ) -> Iterator[Lesson]:
        turn, places, showdowns = self._turn, self._turn.open_leaves(), self._showdowns
        if not len(places):
            return
        showdowns.prepare(turn)
        reach, added, sizes = turn.reach(turn.leaves)[0], [], _sizes(dice)
        for river in self._rivers:
            river.grow(turn.river_starts(places, dice.choice(river_cards(turn.board))), sizes)
            river.choose(softness=_SOFTNESS)
            added.append(from_river_to_turn(river, turn, river.added_by_betting()))
        checked, whole = showdowns.values(reach), sum(added)
        planned, won = np.unique(turn.nodes["after_reply"]), np.zeros_like(checked)
        plans = np.zeros_like(turn.plan(planned))
        river_weights = weights[turn.nodes["root"][turn.leaves[places]]]
        for river, own in zip(self._rivers, added, strict=True):
            leaves = checked.copy()
            leaves[places] += (whole - own) / (_RIVERS - 1)
            turn.choose(leaves, _SOFTNESS)
            turn.follow(ranges / _RIVERS)
            plans += turn.plan(planned)
            river.follow(river.by_column(turn.by_holding(turn.plan(turn.leaves[places]))))
            yield _lesson(river, river.winnings(AGENT), river_weights)
            won[places] += from_river_to_turn(river, turn, river.added_by_betting())
        turn.rows[PLAN, planned] = plans
        won += reach * showdowns.values(turn.plan(turn.leaves))
        yield _lesson(turn, turn.winnings(AGENT, won), weights)


def _sizes(dice: np.random.Generator) -> Sizes:
    bets = np.exp(dice.uniform(np.log(_BETS[:-1]), np.log(_BETS[1:])))
    return Sizes([*bets, ALL_IN], [dice.uniform(*_RAISES), ALL_IN], max_raises=1)


def _scaled(ranges: Array) -> Array:
    """So that each adds up to 1."""
    return np.asarray(ranges / np.maximum(ranges.sum(axis=-1, keepdims=True), 1e-30))


def _weights(starts: Array) -> Array:
    return np.asarray((starts["pot"] / starts["big_blind"]) ** _BY_POT / starts["pot"])


def _lesson(forest: Forest, won: Array, weights: Array) -> Lesson:
    """`won` is by node, and `weights` by root."""
    tables, nodes, width = forest.tables.records, forest.nodes, won.shape[1]
    due = np.flatnonzero(
        (nodes["kind"] == DECISION) & (nodes["player"] == AGENT) & (nodes["children"] > 1)
    )
    due = due[nodes["mass"][due] * forest.plan(due).sum(axis=1) > _LEAST_REACH]
    situations = np.empty((len(due), SITUATION_WIDTH), np.float32)
    holdings, room = np.zeros((width, HAND_WIDTH), np.float32), nodes["children"][due].sum()
    logits, gradients = np.empty(room, np.int64), np.empty((room, width), np.float32)
    _describe_holdings(tables, forest.holdings, holdings)
    given = tables, nodes, due, forest.rows[REACH], won, weights
    count = _note_gradients(*given, situations, logits, gradients)
    return Lesson(tables["street"][0], situations, holdings, logits[:count], gradients[:count])


@entry
def _describe_holdings(tables: Array, holdings: Array, inputs: Array) -> None:
    board = scratch(1, BOARD)[0]
    read_board(tables[0], tables[0].street, board)
    for row, holding in enumerate(holdings):
        describe_holding(HOLDING_CARDS[holding, 0], HOLDING_CARDS[holding, 1], board, inputs[row])


@entry
def _note_gradients(
    tables: Array,
    nodes: Array,
    due: Array,
    reach: Array,
    won: Array,
    weights: Array,
    situations: Array,
    logits: Array,
    gradients: Array,
) -> int:
    """Returns how many logits it has noted. That of the first choice is always 0."""
    count = 0
    for row, index in enumerate(due):
        node = nodes[index]
        describe_situation(tables[index], 0.0, situations[row])
        weight, before, whole = np.float32(weights[node.root]), reach[node.after_agent], won[index]
        for child in range(node.first_child, node.first_child + node.children):
            if nodes[child].choice:
                after, own, gradient = reach[child], won[child], gradients[count]
                for column in range(len(gradient)):
                    chance = after[column] / (before[column] + np.float32(1e-30))
                    gradient[column] = weight * (chance * whole[column] - own[column])
                logits[count], count = row * (CHOICES - 1) + nodes[child].choice - 1, count + 1
    return count
