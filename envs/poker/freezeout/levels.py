"""The stakes of a freezeout, which rise as it goes on."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from envs.inputs.errors import InputError, under
from envs.inputs.settings import MAX_CHIPS, ChipCount, Settings, Whole
from envs.native.compiler import Array
from envs.poker.settings import BigBlindAnte, Blinds, PokerRules

LEVEL = np.dtype(
    [(name, "i8") for name in ("small_blind", "big_blind", "ante", "big_blind_ante", "ends")]
)
"""`ends` counts the hands at each table, from the start of the tournament."""

LAST_LEVEL_HANDS = 10_000
"""Agents that always fold would pass the blinds round for ever, so the last level ends too."""
_DEFAULT_HANDS = 20


class Level(Settings):
    blinds: Blinds
    ante: ChipCount = 0
    big_blind_ante: BigBlindAnte = 0
    hands: Annotated[Whole, Field(ge=1, le=LAST_LEVEL_HANDS)] | None = None


def read_levels(written: list[Any]) -> list[Level]:
    levels = []
    for index, keys in enumerate(written):
        with under("levels", index):
            is_blinds_alone = not isinstance(keys, Mapping)  # as in `levels: [10/20, 20/40]`
            levels.append(
                Level.read({"blinds": keys, "hands": _DEFAULT_HANDS} if is_blinds_alone else keys)
            )
            if levels[-1].hands is None and index < len(written) - 1:
                raise InputError('every level but the last needs "hands": how long it lasts')
    return levels


def opening_rules(written: list[Any]) -> dict[str, Any]:
    """The first level's stakes as rules, so that `stack: 75bb` is measured in its big blind."""
    return read_levels(written)[0].model_dump(exclude={"hands"}) if written else {}


def level_table(written: list[Any], rules: PokerRules) -> Array:
    """An array of `LEVEL`. If none are written, the rules' stakes double every 20 hands."""
    stakes: list[tuple[int, ...]]
    if written:
        stakes = [
            (*level.blinds, level.ante, level.big_blind_ante, level.hands or 0)
            for level in read_levels(written)
        ]
    else:
        first = (*rules.blinds, rules.ante, rules.big_blind_ante)
        doublings = range((MAX_CHIPS // max(first)).bit_length())
        stakes = [(*(chips << times for chips in first), _DEFAULT_HANDS) for times in doublings]
    levels = np.array(stakes, LEVEL)
    levels["ends"][-1] = LAST_LEVEL_HANDS
    levels["ends"] = levels["ends"].cumsum()
    return levels
