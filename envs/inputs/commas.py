"""Notice a comma that may be part of a number, where commas separate the items of a list."""

import re
from collections.abc import Sequence
from itertools import pairwise

from envs.inputs.errors import InputError, shorten

_NUMBER_START = re.compile(r"(?<![\d.])[1-9]\d{0,2}$")
_GROUP = re.compile(r"\d{3}(?!\d)")


def require_clear_commas(items: Sequence[str]) -> None:
    """`items` are the texts between the commas, each with any space that follows its comma.

    >>> require_clear_commas("500,300,200".split(","))
    >>> require_clear_commas("1,200, 800".split(","))  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    envs.inputs.errors.InputError: the comma in "1,200" could ...
    """
    has_spaces = any(item[:1].isspace() for item in items[1:])
    decimals = []
    for index, (left, right) in enumerate(pairwise(items)):
        is_group = _GROUP.match(right) and (has_spaces or right.startswith("0"))
        if _NUMBER_START.search(left[-4:]) and (is_group or right.strip() == "000"):
            raise unclear_comma(left, right, "")
        if re.fullmatch(r"\s*\d+,\d\d?%?\s*", f"{left},{right}"):
            decimals.append(index)
    # As in "62,5, 37,5". One missing space alone is more likely a slip.
    if has_spaces and len(decimals) > 1 and all(b - a > 1 for a, b in pairwise(decimals)):
        raise unclear_comma(items[decimals[0]], items[decimals[0] + 1], ".")


def unclear_comma(left: str, right: str, joint: str) -> InputError:
    left, right = shorten(left.strip(), 30), shorten(right.strip(), 30)
    return InputError(
        f'the comma in "{left},{right}" could be part of a number, or could separate two values. '
        f'Write "{left}{joint}{right}" for one, or put a space after every comma that separates'
    )
