"""The champion as an agent: the network's choice at a table, for one holding or a range."""

import functools
from pathlib import Path

import numpy as np
from pydantic import Field

from agents.player import CompiledAgent, FilePath
from agents.poker.board_cache import BoardCache
from agents.poker.champion.inputs import (
    BOARD,
    HOLDING_KINDS,
    describe_holding,
    describe_situation,
    kind_of_holding,
    list_moves,
    read_board,
)
from agents.poker.champion.network import (
    CHOICES,
    EMBEDDING,
    HAND_WIDTH,
    SITUATION_WIDTH,
    CachedNetwork,
    cached_forward,
    find_logits,
    forward_hand,
    read_weights,
    softmax,
    with_cache,
)
from envs.core.chance import uniform
from envs.core.engine import Move
from envs.core.game import Game
from envs.core.policy import NO_MOVE, Policy, Probabilities, RangeChances
from envs.core.views import Views
from envs.inputs.errors import InputError, under
from envs.inputs.settings import Settings
from envs.jit import Array, Row, entry, kernel
from envs.jit.intrinsics import scratch
from envs.jit.vectors import LANES, Vector, filled, load, store, where
from envs.poker.cards.deck import CARD_BITS, HOLDING_CARDS, HOLDING_SETS, HOLDINGS
from envs.poker.rules.table import CALL, PREFLOP, Table, board_size, starting_hand

_DROPPED = 0.01
"""Training keeps every move alive. In play, those no likelier than this are dropped."""


@entry
def read_table(table: Table, network: CachedNetwork, situation: Array, moves: Row[Move]) -> int:
    """Fill in the outputs of the situation's half, and the moves. Returns the open choices."""
    describe_situation(table, 0.0, situation)
    cached_forward(network, table.street, situation)
    return list_moves(table, 0.0, moves)


@kernel
def choose(
    situation: Array, hands: Array, legal: int, count: int, chances: Array, zeros: Vector
) -> None:
    """By choice and hand, the chances of as many hands as `zeros` is wide, which is `count`."""
    find_logits(situation, hands, count, legal, chances, zeros)
    softmax(chances, count, legal, chances, zeros)
    total = zeros
    for at in range(0, CHOICES * count, count):
        chance = load(chances, at, zeros)
        kept = where(chance > _DROPPED, chance, zeros)
        store(chances, at, kept)
        total += kept
    for at in range(0, CHOICES * count, count):
        store(chances, at, load(chances, at, zeros) / total)


@kernel
def _read_hand(table: Table, network: CachedNetwork, hand: Array) -> None:
    """Fill in the outputs of the hand's half. Those of a starting hand are worked out once."""
    board, hole = scratch(1, BOARD)[0], table.hole[table.actor]
    kind = starting_hand(table, table.actor)
    if network.has_starting_hand[kind]:
        store(hand, 0, load(network.starting_hands[kind], 0))
        return
    read_board(table, table.street, board)
    describe_holding(hole[0], hole[1], board, hand)
    forward_hand(network, hand)
    if table.street == PREFLOP:
        store(network.starting_hands[kind], 0, load(hand, 0))
        network.has_starting_hand[kind] = True


@kernel
def weigh(
    table: Table, networks: Row[CachedNetwork], moves: Row[Move], weights: Row[float]
) -> None:
    situation, hand = scratch(SITUATION_WIDTH, np.float32), scratch(HAND_WIDTH, np.float32)
    network, chances = networks[table.street], scratch(CHOICES, np.float32)
    legal = read_table(table, network, situation, moves)
    _read_hand(table, network, hand)
    choose(situation, hand, legal, 1, chances, filled(0, 1))
    for choice in range(CHOICES):
        weights[choice] = chances[choice]


@kernel
def decide(table: Table, networks: Row[CachedNetwork]) -> Move:
    moves, weights = scratch(CHOICES, np.int64), scratch(CHOICES, np.float64)
    weigh(table, networks, moves, weights)
    roll, chosen = uniform(table.dice, 0) * weights.sum(), 0
    for choice in range(CHOICES):
        if roll >= 0 and weights[choice]:
            roll, chosen = roll - weights[choice], choice
    move: Move = moves[chosen]
    return move


_ANY_HOLDING = 0.01
"""The share of a range that is any two cards, for opponents who play otherwise."""
_LEAST_CHANCE = 1e-4
_BLOCKS, _BY_CHOICE = -(-HOLDINGS // LANES), CHOICES * LANES


class RangeStrategy:
    def __init__(self, networks: Array) -> None:
        self._networks, self._hands = networks, BoardCache(self._embed)

    def _embed(self, view: Views) -> Array:
        hands = np.zeros((_BLOCKS, EMBEDDING * LANES), np.float32)
        _embed_holdings(view.records, self._networks, hands)
        return hands

    def of_all(self, views: Views) -> RangeChances:
        moves = np.empty((len(views), CHOICES), np.int64)
        chances = np.empty((len(views), CHOICES, _BLOCKS * LANES), np.float32)
        _weigh_holdings(views.records, self._networks, self._hands(views), moves, chances)
        return RangeChances(moves, chances)

    def __call__(self, view: Views) -> Probabilities:
        (moves,), (chances,) = self.of_all(view)
        board = view.records["board"][0, : board_size(view.records["street"][0])]
        chances = chances[:, :HOLDINGS] * (HOLDING_SETS & CARD_BITS[board].sum() == 0)
        is_played = chances.any(axis=1)
        return Probabilities(moves[is_played], chances[is_played].T)


@entry
def _embed_holdings(tables: Row[Table], networks: Row[CachedNetwork], hands: Array) -> None:
    table, board, hand = tables[0], scratch(1, BOARD)[0], scratch(HAND_WIDTH, np.float32)
    read_board(table, table.street, board)
    firsts = scratch(HOLDING_KINDS, np.int16)
    for kind in range(HOLDING_KINDS):
        firsts[kind] = HOLDINGS
    for holding in range(HOLDINGS):
        if not HOLDING_SETS[holding] & board.cards:
            low, high = HOLDING_CARDS[holding, 0], HOLDING_CARDS[holding, 1]
            kind = kind_of_holding(low, high, board.cards)
            alike = firsts[kind] = min(firsts[kind], holding)
            if alike == holding:
                describe_holding(low, high, board, hand)
                forward_hand(networks[table.street], hand)
            for index in range(EMBEDDING):
                known = hands[alike // LANES, index * LANES + alike % LANES]
                value = hand[index] if alike == holding else known
                hands[holding // LANES, index * LANES + holding % LANES] = value


@entry
def _weigh_holdings(
    tables: Row[Table], networks: Row[CachedNetwork], hands: Array, moves: Array, chances: Array
) -> None:
    situation, block = scratch(SITUATION_WIDTH, np.float32), scratch(_BY_CHOICE, np.float32)
    for row in range(len(tables)):
        legal = read_table(tables[row], networks[tables[row].street], situation, moves[row])
        for index in range(_BLOCKS):
            choose(situation, hands[index], legal, LANES, block, filled(0))
            for choice in range(CHOICES):
                store(chances[row, choice], index * LANES, load(block, choice * LANES))
        for choice in range(CHOICES):
            moves[row, choice] = moves[row, choice] if legal >> choice & 1 else NO_MOVE


def chances_of_move(champion: Policy, view: Views, move: Move) -> Array:
    """By holding, in proportion to its chance. A raise counts as the two nearest in size."""
    known = champion.holding_probabilities(view)
    assert known
    moves, chances = known
    played = np.flatnonzero(chances.any(axis=0) & (moves > CALL))
    shares = 1.0 * (moves == move)
    if move > CALL and len(played):
        sizes = np.log(np.append(moves[played], move) - view.records["bet"][0])
        shares[played] = [np.interp(sizes[-1], sizes[:-1], each) for each in np.eye(len(played))]
    fits = (chances * shares).sum(axis=1)
    return np.asarray(fits + _ANY_HOLDING * fits.mean() + _LEAST_CHANCE)


SHIPPED, SHIPPED_HEADS_UP = (Path(__file__).with_name(f"gelt-{suite}.npz") for suite in (2, 3))


class ChampionOptions(Settings):
    path: FilePath | None = Field(
        None, description="weights from `gelt champion`; by default the bundled ones"
    )


class ChampionAgent(CompiledAgent):
    """No-limit poker at any table, from a network trained by self-play over whole ranges.

    It plays 2 to 10 seats and 10 to 200 big blinds, with any antes and bet sizes, and chooses among
    fold, call, four raises and all-in. It aims at play that nobody can exploit, and does not adapt,
    so a loose style can win more from a bad player than it does. In a freezeout it counts chips,
    and not prizes. A processor without fused multiply-add rounds its chances differently, which
    changes a decision very rarely.

    `gelt champion --out FILE` trains the bundled weights in about 100 minutes on one core. A seed
    gives the same weights only on the same machine.
    """

    options_type = ChampionOptions
    games = ("poker",)

    def default_name(self) -> str:
        return self.files()[0].stem if self.options.path else self.type_name

    def files(self) -> list[Path]:
        return [self.folder / self.options.path] if self.options.path else []

    def build_policy(self, game: Game) -> Policy:
        return champion_policy(game, *self.files())


class SecondChampionAgent(ChampionAgent):
    """No-limit poker: at two seats, trained against exact replies. At more, the champion.

    It is the champion's network, trained further against exact replies on the turn and the river,
    and against `champion` itself. It is harder to exploit, and no better at exploiting.

    `gelt champion --recipe champion-2 --out FILE` trains the bundled weights in about an hour on
    one core.
    """

    def build_policy(self, game: Game) -> Policy:
        if game.seats == 2:
            return champion_policy(game, *self.files() or [SHIPPED_HEADS_UP])
        if self.options.path:
            raise InputError(f"its weights are for two seats, and not {game.seats}", ("path",))
        return champion_policy(game)


def champion_policy(game: Game, path: Path = SHIPPED) -> Policy:
    if game.rules.betting != "no-limit":
        raise InputError(f'it plays no-limit, and not {game.rules.betting}. Try "tight-aggressive"')
    with under("path"):
        networks = (_load_once if path in (SHIPPED, SHIPPED_HEADS_UP) else _load)(path)
    ranges = RangeStrategy(networks)
    return Policy(decide, networks, weigh=weigh, weigh_holdings=ranges, weigh_ranges=ranges.of_all)


def _load(path: Path) -> Array:
    return with_cache(read_weights(path).tobytes())


_load_once = functools.cache(_load)
