"""The settings of hold'em."""

import re
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, ValidationInfo, model_serializer, model_validator

from envs.core.game import Rules
from envs.inputs.errors import InputError, shorten, under
from envs.inputs.settings import (
    MAX_CHIPS,
    ChipCount,
    Unquoted,
    as_list,
    one_of,
    real_number,
    whole_number,
    with_types,
)
from envs.poker.rules.table import BETTING


def _read_blinds(value: Any) -> tuple[int, int]:
    parts = value.split("/") if isinstance(value, str) and "/" in value else as_list(value)
    if len(parts) != 2:
        raise InputError(f'expected two blinds, such as [50, 100], got "{shorten(value)}"')
    small, big = map(whole_number, parts)
    if not (small >= 0 and 1 <= big <= MAX_CHIPS):
        raise InputError(f"the small blind starts at 0, and the big runs from 1 to {MAX_CHIPS:,}")
    if small > big:
        raise InputError(f"the small blind ({small}) may not exceed the big blind ({big})")
    return small, big


Blinds = Annotated[tuple[int, int], BeforeValidator(_read_blinds)]


def _read_big_blind_ante(value: Any, info: ValidationInfo) -> Any:
    """Chips, big blinds, or `true` for the usual one big blind."""
    text, big_blind = str(value).strip().lower(), info.data.get("blinds", (0, 0))[1]
    if isinstance(truth := with_types(Unquoted(text)), bool):
        return big_blind * truth
    return round(real_number(text[:-2]) * big_blind) if text.endswith("bb") else value


BigBlindAnte = Annotated[ChipCount, BeforeValidator(_read_big_blind_ante)]


def _read_stack(value: Any) -> Any:
    """Tidy the spelling. What is in big blinds stays text, as it needs the blinds."""
    if isinstance(value, str):
        return str(value).strip() if re.search(r"bb|\.\.", value, re.I) else whole_number(value)
    if not hasattr(value, "__len__"):
        return whole_number(value)
    return tuple(_read_stack(str(stack)) for stack in as_list(value))


def read_chips(value: Any, big_blind: int) -> int:
    """A stack in chips or in big blinds.

    >>> read_chips("2,500", 100), read_chips("12.5 BB", 100)
    (2500, 1250)
    """
    text = str(value).strip().lower()
    chips = round(real_number(text[:-2]) * big_blind) if text.endswith("bb") else whole_number(text)
    if not 1 <= chips <= MAX_CHIPS:
        raise InputError(f'a stack runs from 1 to {MAX_CHIPS:,} chips, got "{shorten(value)}"')
    return chips


class PokerRules(Rules):
    blinds: Blinds = Field(
        (50, 100), description="the small and the big blind, also written `50/100`"
    )
    ante: ChipCount = Field(0, description="dead money from everyone, posted before the blinds")
    big_blind_ante: BigBlindAnte = Field(
        0,
        description="dead money from the big blind alone, posted before its blind: chips, "
        "`0.5bb`, or `true` for one big blind",
    )
    stack: Annotated[Any, BeforeValidator(_read_stack)] = Field(
        10_000,
        description="one amount, such as `10000` or `100bb`, a list with one for each seat, or "
        "a range such as `20bb..200bb`, which is drawn for each seat and deal",
    )
    betting: Annotated[str, one_of("betting", BETTING)] = Field(
        "no-limit", description="`no-limit`, `pot-limit` or `limit`"
    )

    @model_validator(mode="after")
    def _check_stacks(self) -> Self:
        with under("stack"):
            self.stacks_and_spread()
        return self

    @model_serializer(mode="wrap")
    def _without_unused_ante(self, dump: Any) -> Any:
        """Stored rules are compared as they are written, and most have no big-blind ante."""
        return {key: value for key, value in dump(self).items() if value or key != "big_blind_ante"}

    def stacks_and_spread(self) -> tuple[list[int], int]:
        """Each seat's smallest stack, and the most that a deal may add to it."""
        big_blind = self.blinds[1]
        if isinstance(self.stack, tuple):
            if len(self.stack) != self.seats:
                raise InputError(f"{len(self.stack)} stacks are listed for {self.seats} seats")
            return [read_chips(stack, big_blind) for stack in self.stack], 0
        low, dots, high = str(self.stack).lower().partition("..")
        if high.endswith("bb") and "bb" not in low:
            low += "bb"
        least, most = read_chips(low, big_blind), read_chips(high if dots else low, big_blind)
        if least > most:
            raise InputError(f'the range "{self.stack}" must start with its smaller end')
        return [least] * self.seats, most - least
