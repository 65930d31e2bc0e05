"""Short-stack poker: all-in or fold."""

from typing import Annotated

import numpy as np
from pydantic import Field

from agents.player import CompiledAgent
from envs.core.engine import Move, Seat
from envs.core.game import Game
from envs.core.policy import Policy
from envs.inputs.settings import Real, Settings
from envs.jit import Row, kernel
from envs.poker.cards.hand_classes import made_strength
from envs.poker.cards.preflop import PERCENTILE
from envs.poker.rules.betting import ALL_IN, largest_callable, nearest_legal, to_call
from envs.poker.rules.table import (
    FOLD,
    PREFLOP,
    Table,
    big_blind_seat,
    board_set,
    hole_set,
    starting_hand,
)

_DEEP = 13
"""A stack, in rounds of blinds and antes. Any deeper, a push soon risks more than it wins."""
_GOOD_HAND = 0.65


class PushFoldOptions(Settings):
    looseness: Annotated[Real, Field(gt=0, le=100)] = Field(
        1.0, description="multiplies the share of hands that it pushes and calls with"
    )


class PushFoldAgent(CompiledAgent):
    """Poker: goes all-in or folds, more often with short stacks and in late seats.

    Heads-up at ten big blinds it pushes 58% of its hands. It calls by the pot odds against such a
    range. It counts chips, and ignores a freezeout's payouts.
    """

    games = ("poker",)
    options_type = PushFoldOptions
    goes_by_type = False

    def build_policy(self, game: Game) -> Policy:
        return Policy(push_or_fold, np.array([self.options.looseness]))


@kernel
def _pushing_share(table: Table, seat: Seat) -> float:
    """The share of starting hands worth pushing from a seat: 58% heads-up at ten big blinds."""
    forced = table.small_blind + table.big_blind + table.ante * table.seats + table.big_blind_ante
    orbits = max(largest_callable(table, seat), 1) / forced
    behind = max((big_blind_seat(table.seats) - seat) % table.seats, 1)
    return float(1.5 / np.sqrt(orbits) * min(_DEEP / orbits, 1.0) / behind**0.8)


@kernel
def _is_worth_the_stack(table: Table, looseness: float) -> bool:
    seat = table.actor
    if table.street > PREFLOP:
        return made_strength(hole_set(table, seat), board_set(table, table.street)) >= _GOOD_HAND
    share, raises = _pushing_share(table, seat), table.raise_count[PREFLOP]
    if raises > 0:
        price = to_call(table, seat)
        odds = price / (table.pot + price)
        share = min(_pushing_share(table, table.aggressor), 1.0) / raises * (0.6 - odds) * 4.3
        share = 1.0 if odds < 0.2 and 2 * price >= table.stacks[seat] else share
    return PERCENTILE[starting_hand(table, seat)] < share * looseness


@kernel
def push_or_fold(table: Table, looseness: Row[float]) -> Move:
    return nearest_legal(table, ALL_IN if _is_worth_the_stack(table, looseness[0]) else FOLD)
