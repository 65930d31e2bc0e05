"""The conditions of a script that any game can use. They are parsed, never evaluated."""

import math
import re
from collections.abc import Callable
from typing import Any

from envs.inputs.errors import InputError, shorten
from envs.inputs.settings import real_number
from envs.native.compiler import Array, kernel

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


@kernel
def within(bounds: Array, value: Any) -> Any:
    return (bounds[0] <= value) & (value <= bounds[1])


@kernel
def is_bounded(bounds: Array) -> Any:
    return (bounds[0] > -math.inf) | (bounds[1] < math.inf)
