"""Moves in words, such as `raise 3bb`, and the action that each means at a table."""

import re

from envs.core.engine import Move
from envs.inputs.errors import InputError, shorten, unknown
from envs.inputs.settings import plain_word, real_number, whole_number
from envs.native.compiler import kernel
from envs.poker.rules.betting import ALL_IN, pot_raise, smallest_raise
from envs.poker.rules.table import CALL, FOLD, Table

FOLDS, CHECKS, CALLS, MIN_RAISES, GOES_ALL_IN, TO_CHIPS, TO_BIG_BLINDS, BY_POT = range(8)

_WORDS = {
    "fold": (FOLDS, 0.0),
    "check": (CHECKS, 0.0),
    "call": (CALLS, 0.0),
    "min-raise": (MIN_RAISES, 0.0),
    "all-in": (GOES_ALL_IN, 0.0),
}
_OTHER_SPELLINGS = {"allin": "all-in", "minraise": "min-raise"}
_POT_SIZES = {"half-pot": (BY_POT, 0.5), "pot": (BY_POT, 1.0)}
_RAISE = re.compile(r"(?:raise|bet) (?:to )?([\d.,%]{0,30}) ?(bb|pot|)")


def read_move(text: object) -> tuple[int, float]:
    """A move's kind and amount.

    >>> read_move("Raise 2.5 BB") == (TO_BIG_BLINDS, 2.5), read_move("raise pot") == (BY_POT, 1)
    (True, True)
    """
    word = plain_word(text)
    if move := (_WORDS | _POT_SIZES).get(_OTHER_SPELLINGS.get(word, word)):
        return move
    match = _RAISE.fullmatch(" ".join(str(text).lower().split()))
    if not match:
        raise InputError(unknown("action", text, [*_WORDS, "raise 3bb", "raise 0.75pot"]))
    number, unit = match.groups()
    amount = real_number(number or "1") if unit else whole_number(number)
    if amount <= 0:
        raise InputError(f'the amount in "{shorten(text)}" must be more than 0')
    return {"": TO_CHIPS, "bb": TO_BIG_BLINDS, "pot": BY_POT}[unit], float(amount)


@kernel
def move_action(table: Table, kind: int, amount: float) -> Move:
    """The action that a move asks for, which may not be legal. `check` folds to a bet."""
    if kind <= CALLS:
        return CALL if kind == CALLS else FOLD
    if kind == MIN_RAISES:
        return smallest_raise(table, table.actor)
    if kind == GOES_ALL_IN:
        return ALL_IN
    if kind == BY_POT:
        return max(pot_raise(table, table.actor, amount), 1)
    chips = amount * table.big_blind if kind == TO_BIG_BLINDS else amount
    return max(int(min(chips + 0.5, float(ALL_IN))), 1)
