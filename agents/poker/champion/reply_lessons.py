"""The gradient of what an exact reply wins: exploitability descent (Lockhart et al., 2019).

Self-play cannot mend an error that differs from board to board, since the opponent is the same
network and cannot see it either. A reply that is worked out for each board can. On the river that
is the whole best reply. On the turn it assumes that the river is checked down, which is sound
enough only to teach how often to fold.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from agents.poker.champion.agent import RangeStrategy
from agents.poker.champion.inputs import (
    BOARD,
    FOLDING,
    describe_holding,
    describe_situation,
    read_board,
)
from agents.poker.champion.network import CHOICES, HAND_WIDTH, SITUATION_WIDTH, with_empty_cache
from agents.poker.exact.forest import AGENT, PLAN, REACH, VALUES, Forest, mass_of
from agents.poker.exact.replies import Lines, Showdowns, Starts, board_of, take
from agents.poker.solver.tree import ALL_IN, DECISION, Sizes
from envs.core.engine import NOBODY
from envs.core.game import Game
from envs.core.policy import RangeChances
from envs.core.tables import Tables
from envs.core.views import Views
from envs.jit import Array, entry
from envs.jit.intrinsics import scratch
from envs.poker.cards.deck import HOLDING_CARDS
from envs.poker.rules.table import RIVER, TURN

_BETS = {TURN: (0.45, 1.2, 2.5, 7.0), RIVER: (0.15, 0.45, 1.1, 2.5, 7.0)}
"""In pots. The reply may bet one random size between each two of these, or all-in."""
_RAISES = 0.4, 1.6
_SOFTNESS = 0.1
_ANY_HOLDING = 0.15
"""The share of the reply's range that is any two cards, for opponents who come with others."""
_EVENNESS = 0.2
_LEAST_SHARE, _LEAST_REACH = 0.02, 5e-4
"""Of a line in which the reply still raises, and of a decision that is worth a lesson."""
_BY_POT = 0.25
_RIVERS_AFTER_THE_REPLY = 3
"""How many of a board's rivers follow the reply's own play on the turn."""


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
        self._forests = {street: Forest(game, self._ask) for street in (TURN, RIVER)}

    def play_against(self, networks: Array) -> None:
        self._strategy = RangeStrategy(with_empty_cache(networks))

    def _ask(self, views: Views, _: object) -> RangeChances:
        moves, chances = self._strategy.of_all(views)
        return RangeChances(moves, chances[None])

    def on_board(self, tables: Tables, dice: np.random.Generator) -> Iterator[Lesson]:
        """From hands that have just been dealt on one board."""
        lines = Lines(tables, self._ask, 1, dice)
        starts = lines.play_to(TURN, _EVENNESS)
        if not len(starts.tables):
            return
        turn = self._grow(TURN, starts, dice)
        showdowns = Showdowns(turn, board_of(tables, TURN))
        turn.choose(showdowns.values(turn.reach(turn.leaves)[0]), _SOFTNESS)
        turn.follow(_with_any_holding(turn, starts.ranges))
        plans = turn.plan(turn.leaves)
        turn.winnings(AGENT, showdowns.values(plans))
        yield _lesson(turn, TURN)
        parts = lines.play_to(RIVER, _EVENNESS), _after_the_reply(turn, plans, dice)
        starts = _joined(*parts)
        if len(starts.tables):
            river = self._grow(RIVER, starts, dice)
            river.choose(softness=_SOFTNESS)
            river.follow(_with_any_holding(river, starts.ranges))
            river.winnings(AGENT)
            yield _lesson(river, RIVER)

    def _grow(self, street: int, starts: Starts, dice: np.random.Generator) -> Forest:
        forest, edges = self._forests[street], np.log(_BETS[street])
        forest.set_board(board_of(starts.tables, street))
        bets, raise_ = np.exp(dice.uniform(edges[:-1], edges[1:])), dice.uniform(*_RAISES)
        least = np.full(len(starts.tables), _LEAST_SHARE)
        reach = _normalised(forest.by_column(starts.reach))
        sizes = Sizes([*bets, ALL_IN], [raise_, ALL_IN], max_raises=1)
        forest.grow(starts.tables, starts.reply_seats, reach, least, sizes)
        return forest


def _normalised(ranges: Array) -> Array:
    return np.asarray(ranges / np.maximum(ranges.sum(axis=-1, keepdims=True), 1e-30))


def _with_any_holding(forest: Forest, ranges: Array) -> Array:
    any_holding = _normalised(forest.by_column(np.ones_like(ranges[0])))
    return (1 - _ANY_HOLDING) * _normalised(forest.by_column(ranges)) + _ANY_HOLDING * any_holding


def _after_the_reply(turn: Forest, plans: Array, dice: np.random.Generator) -> Starts:
    nodes, has_chips = turn.nodes[turn.leaves], turn.tables.actors[turn.leaves] != NOBODY
    odds = has_chips * nodes["mass"] * plans.sum(axis=1) * np.sqrt(nodes["stake"])
    count = min(_RIVERS_AFTER_THE_REPLY, np.count_nonzero(odds))
    some = np.argsort(dice.exponential(size=len(odds)) / np.maximum(odds, 1e-300))[:count]
    leaves = turn.leaves[some]
    reach, ranges = turn.by_holding(turn.reach(leaves)), turn.by_holding(plans[some])
    return Starts(take(turn.tables, leaves), nodes["reply_seat"][some], reach, ranges)


def _joined(first: Starts, second: Starts) -> Starts:
    """Without their logs, which the network does not read."""
    records = np.concatenate([first.tables.records, second.tables.records])
    return Starts(
        Tables(first.tables.game, records, logged=False),
        np.concatenate([first.reply_seats, second.reply_seats]),
        np.concatenate([first.reach, second.reach], axis=1),
        np.concatenate([first.ranges, second.ranges]),
    )


def _lesson(forest: Forest, street: int) -> Lesson:
    tables, (_, _, width), room = forest.tables.records, forest.rows.shape, len(forest.nodes)
    situations = np.empty((room, SITUATION_WIDTH), np.float32)
    holdings = np.zeros((width, HAND_WIDTH), np.float32)
    logits, gradients = np.empty(room, np.int64), np.empty((room, width), np.float32)
    _describe_holdings(tables, forest.holdings, holdings)
    noted, count = _note_gradients(tables, forest.nodes, forest.rows, situations, logits, gradients)
    return Lesson(street, situations[:noted], holdings, logits[:count], gradients[:count])


@entry
def _describe_holdings(tables: Array, holdings: Array, inputs: Array) -> None:
    board = scratch(1, BOARD)[0]
    read_board(tables[0], tables[0].street, board)
    for row, holding in enumerate(holdings):
        describe_holding(HOLDING_CARDS[holding, 0], HOLDING_CARDS[holding, 1], board, inputs[row])


@entry
def _note_gradients(
    tables: Array, nodes: Array, rows: Array, situations: Array, logits: Array, gradients: Array
) -> tuple[int, int]:
    """Returns how many situations and logits it has noted."""
    noted = count = 0
    for index, node in enumerate(nodes):
        if node.kind != DECISION or node.player != AGENT or node.children < 2:
            continue
        if node.mass * mass_of(rows[PLAN], node.after_reply) < _LEAST_REACH:
            continue
        start, first = tables[node.root], count
        weight = np.float32((start.pot / start.big_blind) ** _BY_POT / start.pot)
        won, reach = rows[VALUES, index], rows[REACH, node.after_agent]
        for child in range(node.first_child, node.first_child + node.children):
            choice = nodes[child].choice
            if choice == FOLDING or (choice > FOLDING and start.street == RIVER):
                own_won, own_reach, row = rows[VALUES, child], rows[REACH, child], gradients[count]
                for column in range(len(row)):
                    chance = own_reach[column] / (reach[column] + np.float32(1e-30))
                    row[column] = weight * (chance * won[column] - own_won[column])
                logits[count], count = noted * (CHOICES - 1) + choice - 1, count + 1
        if count > first:
            describe_situation(tables[index], 0.0, situations[noted])
            noted += 1
    return noted, count
