"""What stands in place of the standings when a game has no decisions, as plain data."""

from typing import NamedTuple


class Figures(NamedTuple):
    """A small table, ready to print."""

    title: str
    headings: list[str]
    rows: list[list[str]]
    note: str


class Overview(NamedTuple):
    verdict: str
    tables: list[Figures]
    brief: dict[str, str]
    """The same in one row, by heading, for a sweep over rules."""
    brief_note: str
