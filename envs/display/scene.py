"""An episode told one step at a time, in a form that suits any game."""

from collections.abc import Sequence
from typing import NamedTuple


class Scene(NamedTuple):
    """A line of the story, and the table just after it. Amounts are ready to print."""

    seat: int
    """Whose name starts the line, or `NOBODY`."""
    text: str
    pot: str
    stacks: tuple[str, ...]
    out: tuple[bool, ...]
    bets: tuple[str, ...] = ()
    holes: tuple[tuple[str, ...], ...] = ()
    board: tuple[str, ...] = ()
    """What lies in the middle: cards by name, or anything else in a word or two."""
    is_setup: bool = False
    """Whether it only introduces a player, which a picture of the table does by itself."""

    @property
    def is_heading(self) -> bool:
        return self.seat < 0

    def line(self, names: Sequence[str]) -> str:
        return self.text if self.is_heading else f"{names[self.seat]} {self.text}"


class Heading(NamedTuple):
    """What a history says of an episode beside its play."""

    number: int
    seed: int
    deal: int
    rotation: int
    names: tuple[str, ...]
    """By seat."""


def counted(number: int, word: str) -> str:
    """
    >>> counted(1, "spin"), counted(1200, "spin")
    ('1 spin', '1,200 spins')
    """
    return f"{number:,} {word}{'' if number == 1 else 's'}"
