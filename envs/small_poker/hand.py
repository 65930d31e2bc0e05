"""The rules of Kuhn and Leduc poker, which differ only in their setup."""

from typing import Any, TypeAlias

import numpy as np

from envs.core.chance import draw_into
from envs.core.engine import NOBODY, Engine, Rulebook, table_dtype
from envs.native.compiler import Array, Record, entry, kernel
from envs.native.intrinsics import scratch

FOLD, CALL, RAISE = -1, 0, 1
MOVE_NAMES = ("fold", "call", "raise")
CARD_NAMES = ("Js", "Qs", "Ks", "Jh", "Qh", "Kh")
"""Kuhn's deck is the first three."""
RANKS, CARDS, NO_CARD, ANTE = 3, len(CARD_NAMES), -1, 1

Table: TypeAlias = Record

TABLE = table_dtype(
    # The setup.
    ("deck", "i8"),
    ("rounds", "i8"),
    ("most_raises", "i8"),  # in a round, the first bet included
    ("bet_sizes", "i8", 2),
    # The hand so far.
    ("round", "i8"),
    ("paid", "i8", 2),
    ("checked", "i8", 2),  # by round, whether it began with a check
    ("raises", "i8", 2),
    ("folded", "i1", 2),
    ("cards", "i1", 3),  # each seat's, and then the board's
)
BOARD = 2


@kernel
def _deal_missing_cards(table: Table) -> None:
    deck, count, dealt = scratch(CARDS, np.int64), 0, 0
    for card in range(table.deck):
        deck[count] = card
        count += card != table.cards[0] and card != table.cards[1] and card != table.cards[BOARD]
    for place in range(1 + table.rounds):
        if table.cards[place] == NO_CARD:
            table.cards[place] = draw_into(deck, dealt, count, table.chance)
            dealt += 1


@entry
def deal_unseen_cards(tables: Array) -> None:
    for row in range(len(tables)):
        _deal_missing_cards(tables[row])


@kernel
def start(table: Table) -> None:
    _deal_missing_cards(table)
    table.paid[0] = table.paid[1] = ANTE


@kernel
def to_call(table: Table, seat: Any) -> Any:
    return max(table.paid[1 - seat] - table.paid[seat], 0)


@kernel
def may_raise(table: Table) -> Any:
    return table.raises[table.round] < table.most_raises


@kernel
def nearest_legal(table: Table, action: Any) -> Any:
    if action > CALL:
        return RAISE if may_raise(table) else CALL
    return FOLD if action < CALL and to_call(table, table.actor) > 0 else CALL


@kernel
def is_legal(table: Table, action: Any) -> Any:
    """A fold when checking is free counts as a check, and is no fault."""
    return action == FOLD or nearest_legal(table, action) == action


@kernel
def visible_board(table: Table) -> Any:
    return table.cards[BOARD] if table.round else NO_CARD


@kernel
def has_pair(table: Table, seat: Any) -> Any:
    return table.round > 0 and table.cards[seat] % RANKS == table.cards[BOARD] % RANKS


@kernel
def _strength(table: Table, seat: Any) -> Any:
    return -1 if table.folded[seat] else table.cards[seat] % RANKS + RANKS * has_pair(table, seat)


@kernel
def _settle(table: Table) -> None:
    won = np.sign(_strength(table, 0) - _strength(table, 1)) * min(table.paid[0], table.paid[1])
    table.actor, table.payoff[0], table.payoff[1] = NOBODY, won, -won


@kernel
def apply(table: Table, action: Any) -> Any:
    seat, round_ = table.actor, table.round
    table.actor = 1 - seat
    if action == FOLD:
        table.folded[seat] = 1
        _settle(table)
    elif action == RAISE:
        table.paid[seat] = table.paid[1 - seat] + table.bet_sizes[round_]
        table.raises[round_] += 1
    elif not table.raises[round_] and not table.checked[round_]:
        table.checked[round_] = 1
    else:
        table.paid[seat] = table.paid[1 - seat]
        if round_ + 1 < table.rounds:
            table.round, table.actor = round_ + 1, 0
        else:
            _settle(table)
    return round_


@kernel
def conceal(table: Table, viewer: Any) -> None:
    if table.actor != NOBODY or table.folded[0] or table.folded[1]:
        table.cards[1 - viewer] = NO_CARD
    table.cards[BOARD] = visible_board(table)


ENGINE = Engine(Rulebook("small_poker", TABLE, start, nearest_legal, is_legal, apply, conceal))
