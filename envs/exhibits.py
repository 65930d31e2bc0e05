"""What a game adds to a report, as plain data that the report knows how to draw.

A game's `exhibits` part has `exhibits(evidence)`, which yields any of the kinds below,
and a `GLOSSARY` that explains its style columns.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from envs.game import Counts
from envs.tables import Tables


@dataclass(frozen=True)
class Evidence:
    names: Sequence[str]
    """By agent."""
    order: Sequence[int]
    """The ranked agents, best first."""
    deals: int
    counts: Counts
    details: dict[str, Any]
    agent_details: Sequence[dict[str, Any]]
    """In the same order as `order`."""
    first_episode: Callable[[], tuple[Tables, Sequence[int]] | None]
    """A logged table, and its agents by seat."""


@dataclass(frozen=True)
class Exhibit:
    title: str
    note: str


@dataclass(frozen=True)
class Bars(Exhibit):
    x_title: str
    y_title: str
    labels: list[str]
    values: list[float]


@dataclass(frozen=True)
class Lines(Exhibit):
    x_title: str
    y_title: str
    lines: list[tuple[int, list[float], list[float]]]
    """An agent, with the x and y of its points."""


@dataclass(frozen=True)
class Matrix(Exhibit):
    """Numbers that are shaded by their sign and size."""

    columns: list[str]
    rows: list[tuple[str, list[float | None]]]
    unsure: frozenset[tuple[int, int]] = frozenset()
    """The cells, by row and column, whose sign is not certain."""


@dataclass(frozen=True)
class Grids(Exhibit):
    """A square of cells for each agent. A cell shows two percentages, stacked."""

    cells: list[str]
    parts: tuple[str, str]
    grids: list[tuple[str, list[tuple[int, int] | None]]]
