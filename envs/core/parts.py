"""The optional parts of a game, such as its narration. Each is imported on first use."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, Generic, NamedTuple, Protocol, TypeAlias, TypeVar

from envs.core.tables import Tables
from envs.display.chart_data import Chart
from envs.display.scene import Scene
from envs.jit import Array

_Kind = TypeVar("_Kind")

Counts: TypeAlias = dict[str, Array]
"""Named arrays that merge by addition."""


class Heading(NamedTuple):
    """What identifies an episode in a history file."""

    number: int
    seed: int
    deal: int
    rotation: int
    names: tuple[str, ...]
    """By seat."""


HistoryWriter: TypeAlias = Callable[[Tables, Sequence[Heading]], Iterator[str]]
"""Yields the text of each finished table."""


class Part(Generic[_Kind]):
    """A class attribute that imports `module:name` when it is read. Without a name it is None."""

    def __init__(self, reference: str = "") -> None:
        self._reference = reference
        self._value: _Kind | None = None

    def __get__(self, instance: object, owner: type | None = None) -> _Kind | None:
        if self._value is None and self._reference:
            self._value = resolve_name(self._reference)
        return self._value


def lazy(reference: str) -> Any:
    """Fills in a `Part` that a base class declares, as in `narration = lazy("module:name")`."""
    return Part(reference)


class Narrate(Protocol):
    def __call__(self, tables: Tables, row: int, viewer: int | None = None) -> Iterator[Scene]:
        """A logged table so far, as `viewer` may know it. More play only adds scenes."""


@dataclass(frozen=True)
class Narration:
    """What `watch`, `play` and the report's replays need."""

    narrate: Narrate
    result_sizes: Callable[[Tables], Array]
    """By table and seat, how big a win (above 0) or loss (below 0) was. The biggest are shown."""
    caption: Callable[[Tables, int, int], str]
    """The result of a row and seat in a few words, which can follow the player's name."""
    prompt: Callable[[Any], str]
    """Describes a view to a person. Its last line lists the moves."""
    read_action: Callable[[Tables, str], int]
    """The action that a person's words mean at a single table."""
    key: Callable[[Tables, int], str] = lambda tables, row: ""
    """Explains the amounts and the marks in the pictures of a row."""
    has_equal_results: bool = False
    """Whether all wins are as big as each other. Their sizes then only pick some at random."""
    hides_nothing: bool = False
    """Whether all seats see the same, so that several people can play at one keyboard."""


@dataclass(frozen=True)
class Description:
    """What `view.text()` and `view.parse()` need. Each function takes a view."""

    rules: Callable[[Any], str]
    situation: Callable[[Any], str]
    """The episode so far, and then the legal moves or how it ended."""
    parse: Callable[[Any, str], int]
    """Raises an `InputError` for words that are not a legal move."""


def player_names(view: Any) -> list[str]:
    """By seat. A player keeps its number through a match, and its own name is never shown."""
    labels = enumerate(view.labels)
    return [f"Player {label + 1}{' (you)' * (seat == view.seat)}" for seat, label in labels]


@dataclass(frozen=True)
class ChartData:
    """What a game's charts are drawn from."""

    names: Sequence[str]
    """By agent."""
    order: Sequence[int]
    """The ranked agents, best first."""
    deals: int
    counts: Counts
    details: Mapping[str, Any]
    agent_details: Sequence[dict[str, Any]]
    """In the same order as `order`."""
    first_episode: Callable[[], tuple[Tables, Sequence[int]] | None]
    """Returns a logged table, and its agents by seat."""


@dataclass(frozen=True)
class Charts:
    """What a game adds to a report."""

    make: Callable[[ChartData], Iterator[Chart]]
    glossary: Mapping[str, str]
    """What each of the game's style columns means, by its key."""


@dataclass(frozen=True)
class Freezeouts:
    """How a game is played as a tournament that goes on until one player is left."""

    opening_rules: Callable[[list[Any]], dict[str, Any]]
    """The rules that a config's `levels` imply."""
    level_table: Callable[[list[Any], Any], Array]
    """A config's `levels` as an array, given the rules."""
    read_payouts: Callable[[Any, int], tuple[float, ...]]
    """A config's `payouts` as percentages, given the number of entrants."""
    start: Callable[..., Any]
    """Sets up a batch from the game, that array, a seed, the deals and the order of entrants."""
