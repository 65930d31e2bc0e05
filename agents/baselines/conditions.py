"""The conditions of a script that any game can use. They are parsed, never evaluated."""

import math
import re
from collections.abc import Callable, Mapping, Set
from typing import Any

import numpy as np

from agents.support import ScriptLanguage
from envs.core.engine import Move
from envs.inputs.errors import InputError, shorten
from envs.inputs.settings import keyword, real_number
from envs.native.compiler import Record, kernel
from envs.native.records import Row

ANYTHING = (-math.inf, math.inf)
_COMPARISON = re.compile(r"(>=|<=|==|=|>|<|)(.+)", re.S)


def read_bounds(written: Any, number: Callable[[str], float] = real_number) -> tuple[float, float]:
    """The closed interval that a comparison allows.

    >>> read_bounds(">= 0.6"), read_bounds("2..5"), read_bounds(3)
    ((0.6, inf), (2.0, 5.0), (3.0, 3.0))
    """
    text = str(written).strip().replace("≥", ">=").replace("≤", "<=")
    match = _COMPARISON.fullmatch(text)
    if not match or isinstance(written, list | dict):
        raise InputError(f'expected a comparison such as ">= 2" or "2..5", got "{shorten(text)}"')
    if ".." in text:
        low, high = (number(end.strip()) for end in text.split("..", 1))
        if low > high:
            raise InputError(f'the range "{shorten(text)}" must start with its smaller end')
        return low, high
    value = number(match[2].strip())
    return {
        ">=": (value, math.inf),
        ">": (math.nextafter(value, math.inf), math.inf),
        "<=": (-math.inf, value),
        "<": (-math.inf, math.nextafter(value, -math.inf)),
    }.get(match[1], (value, value))


def read_share(written: Any) -> float:
    share = real_number(written)
    if not 0 <= share <= 1:
        raise InputError(f'expected a share from 0 to 1, or a percentage, got "{shorten(written)}"')
    return share


def simple_language(
    actions: Mapping[str, Move],
    readers: Mapping[str, Callable[[str], float]],
    play_first_match: Callable[[Record, Any], Move],
    play_in_turn: Callable[[Record, Any], Move],
    card_conditions: Set[str] = frozenset(),
) -> ScriptLanguage:
    """A language whose actions are words, and whose conditions each compare a number.

    A rule has an `action`, a `chance`, and bounds for each condition, which `readers` parse.
    """

    def set_action(rule: Record, written: str) -> None:
        rule["action"] = actions[keyword("action", written, actions)]

    def set_condition(rule: Record, name: str, written: Any) -> None:
        rule[name] = read_bounds(written, readers[name])

    layout = [("action", "i8"), ("chance", "f8"), *((name, "f8", 2) for name in readers)]
    blank = np.array([(0, 1.0, *[ANYTHING] * len(readers))], layout)
    return ScriptLanguage(
        [*readers],
        blank,
        set_action,
        set_condition,
        play_first_match,
        play_in_turn,
        card_conditions,
    )


@kernel
def within(bounds: Row[float], value: float) -> bool:
    return (bounds[0] <= value) & (value <= bounds[1])


@kernel
def is_bounded(bounds: Row[float]) -> bool:
    return (bounds[0] > -math.inf) | (bounds[1] < math.inf)
