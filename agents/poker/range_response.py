"""Local best response to an opponent that gives its probabilities for every holding.

Its range is then known exactly, and a hand is scored with most of its luck taken out. Each of the
opponent's moves and each card changes the value of checking down. That change, less its mean, is
subtracted from the result, which adds no bias.
"""

import numpy as np

from agents.poker.local_moves import best_move, equities_against
from agents.probe import any_dice
from envs.core.engine import MAX_SEATS, NOBODY, Move, Seat
from envs.core.game import Game
from envs.core.policy import Probabilities
from envs.core.tables import Tables, copy_records
from envs.native.compiler import Array, entry
from envs.native.intrinsics import scratch
from envs.players.protocol import Player
from envs.poker.cards.deck import card_set
from envs.poker.cards.holdings import HOLDING_OF, HOLDING_SETS, HOLDINGS
from envs.poker.rules.betting import nearest_legal
from envs.poker.rules.hand import apply
from envs.poker.rules.pots import final_pots
from envs.poker.rules.table import CALL, FLOP, FOLD, PREFLOP, STREETS, Table, board_size, has


def play_local_reply(
    game: Game, opponent: Player, first_street: str, seed: int, deal: int
) -> float:
    """What the reply wins in one hand, in chips and without its luck. Its seat alternates."""
    return _Hand(game, opponent, STREETS.index(first_street), seed, deal).play()


class _Hand:
    def __init__(
        self, game: Game, opponent: Player, first_street: int, seed: int, deal: int
    ) -> None:
        self.opponent, self.first_street, self.seat = opponent, first_street, deal % 2
        self.table, self.dice = game.deal(seed, deal), np.random.default_rng([seed, deal])
        self.record = self.table.records[0]
        self.hole = card_set(self.record["hole"][self.seat].tolist())
        self.weights, self.street = np.ones(HOLDINGS), PREFLOP
        self._see_board()

    def play(self) -> float:
        luck = self._value(self.weights) - self._worth(0.5)
        while self.record["actor"] != NOBODY:
            if self.record["street"] != self.street:
                luck -= self._value(self.weights)
                self.street = int(self.record["street"])
                self._see_board()
                luck += self._value(self.weights)
            if self.record["actor"] == self.seat:
                self.table.apply(0, self._reply())
            else:
                luck += self._let_opponent_move()
        return self._value(self.weights) - luck

    def _see_board(self) -> None:
        self.board = card_set(self.record["board"][: board_size(self.street)].tolist())
        self.weights *= HOLDING_SETS & (self.hole | self.board) == 0
        self.equities = self._sample_equities()

    def _sample_equities(self) -> Array:
        return equities_against(self.hole, self.board, self.weights, any_dice(self.dice, 1)[0])

    def _worth(self, equity: float, *moves: Move) -> float:
        """Of checking down after `moves`."""
        table = copy_records(self.table.records)
        return _check_down(table, np.array(moves, np.int64), self.seat, equity)

    def _value(self, weights: Array, *moves: Move) -> float:
        return self._worth(float(self.equities @ weights / weights.sum()), *moves)

    def _ask(self, table: Tables) -> Probabilities:
        known = self.opponent.holding_probabilities(table.views(0))
        assert known
        return known

    def _let_opponent_move(self) -> float:
        """Returns how much better its move was for the reply than its moves are on average."""
        moves, chances = self._ask(self.table)
        ranges = self.weights * chances.T
        shares, values = ranges.sum(axis=1), np.zeros(len(moves))
        for index in np.flatnonzero(shares):
            values[index] = self._value(ranges[index], moves[index])
            if moves[index] > CALL:  # which the reply need not call
                values[index] = max(values[index], -self.record["paid"][self.seat])
        own = chances[HOLDING_OF[*self.record["hole"][1 - self.seat]]].astype(float)
        chosen = self.dice.choice(len(moves), p=own / own.sum())
        self.weights = ranges[chosen]
        self.table.apply(0, moves[chosen])
        return float(values[chosen] - np.average(values, weights=shares))

    def _folds(self, total: Move) -> tuple[Array, Array, Array]:
        after = self.table.copy()
        after.apply(0, total)
        moves, chances = self._ask(after)
        return np.arange(HOLDINGS), chances @ (moves == FOLD), self.weights

    def _reply(self) -> Move:
        if self.street < self.first_street:
            return CALL
        # It would favour the moves that sampling flatters, so the score has other samples.
        equities = self.equities if self.street > FLOP else self._sample_equities()
        return best_move(self.table.views(0)[0], self.weights, equities, self._folds)


@entry
def _check_down(tables: Array, moves: Array, seat: Seat, equity: float) -> float:
    """Play `moves` and then only calls. Returns the seat's payoff, given its equity."""
    table: Table = tables[0]
    turn = 0
    while table.actor != NOBODY:
        apply(table, nearest_legal(table, moves[turn]) if turn < len(moves) else CALL)
        turn += 1
    pots, claims = scratch(MAX_SEATS, np.int64), scratch(MAX_SEATS, np.int64)
    won = 0.0
    for pot in range(final_pots(table, pots, claims)):
        won += pots[pot] * has(claims[pot], seat) * (equity if claims[pot] == 0b11 else 1.0)
    return won - table.paid[seat]
