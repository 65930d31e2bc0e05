"""What a game offers to the runner, the environments and the agents."""

import dataclasses
import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Annotated, Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from envs.core.encoding import Encoding
from envs.core.engine import MAX_SEATS, Engine
from envs.core.lone_views import lone_view
from envs.core.lookahead import State
from envs.core.parts import (
    Charts,
    Counts,
    Description,
    Freezeouts,
    HistoryWriter,
    Narrate,
    Narration,
    Part,
)
from envs.core.policy import Policy
from envs.core.tables import Tables
from envs.core.views import Views
from envs.display.chart_data import Overview
from envs.display.scene import Scene
from envs.inputs.settings import Settings, Whole, keyword
from envs.jit import Array


class Rules(Settings):
    seats: Annotated[Whole, Field(ge=2, le=MAX_SEATS)] = Field(
        default=6, description="the players at a table"
    )
    fixed_seats: ClassVar[bool] = False
    """Whether the game is only played with the default number of seats."""
    other_names: ClassVar[Mapping[str, str]] = {}
    """Further keys that a config may use, each with the rule that it stands for."""


class Event(NamedTuple):
    """An entry of `view.history`, in a game that has no type of its own for them."""

    seat: int
    action: int


class Game(ABC):
    """A game with its rules settled. In every game, action 0 is always legal."""

    name: ClassVar[str]
    rules_type: ClassVar[type[Rules]]
    views_type: ClassVar[type[Views]]
    engine: ClassVar[Engine]
    unit: ClassVar[str]
    """What a score is measured in, such as "chips/hand"."""
    unit_meaning: ClassVar[str] = "the mean result"
    """The `unit` in words, for someone who has never seen it."""
    episode_word: ClassVar[str]
    """What players call an episode, such as "hand"."""
    forfeit_action: ClassVar[int]
    """What is played for an agent that has faulted."""
    move_names: ClassVar[tuple[str, ...]]
    random_play: ClassVar[Policy]
    """Chooses among the legal moves. Its `items` are a weight for each of `move_names`, all 1."""
    margin: ClassVar[float] = 0.5
    """In the `unit`, a difference too small to matter. `compare` stops at it by default."""
    luck_weights: ClassVar[Mapping[str, float]] = {}
    """By the name of each term of `add_luck`, how much of it to take off until that is fitted."""
    count_columns: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    """For arrays of `count`, the names along the last axis, under which run folders keep them."""
    style_columns: ClassVar[Mapping[str, tuple[str, str]]] = {}
    """The keys of an agent's `details` that the terminal shows, with heading and format."""

    encoding = Part[type[Encoding]]()
    """For the environments and for trained policies."""
    drawing = Part[Callable[[Any], Scene]]()
    """Describes a view for an environment's `render`."""
    description = Part[Description]()
    narration = Part[Narration]()
    turning_points = Part[Narrate]()
    """Tells a long episode in a few lines."""
    history_writers = Part[Mapping[str, HistoryWriter]]()
    """By the suffix of the file that they write."""
    history_as_seen = Part[Callable[[str, int], str]]()
    """From an episode as the first of those writes it, what one seat may know of it."""
    overview = Part[Callable[[Mapping[str, Any], Any], Overview]]()
    """From a result's details and the rules, what to show if there are no decisions."""
    charts = Part[Charts]()
    freezeouts = Part[Freezeouts]()

    def __init__(self, rules: Mapping[str, Any] | Rules | None = None) -> None:
        if not isinstance(rules, self.rules_type):
            rules = self.rules_type.read({} if rules is None else rules)
        self.rules: Any = rules
        self.seats: int = self.rules.seats
        self.payouts: tuple[float, ...] = ()
        """In a freezeout, the percentage of the pool that each place wins."""
        self._blank = np.zeros(1, self.engine.dtype)
        self._blank["seats"] = self.seats
        self._blank["labels"] = np.arange(MAX_SEATS)
        self.set_up(self._blank)
        self.cached_event = functools.lru_cache(maxsize=4096)(self.event)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.rules,), {"payouts": self.payouts}

    def blank_records(self, count: int, buffer: Array | None = None) -> Array:
        """The records of `count` tables that are set up by the rules and not yet begun."""
        records = np.empty(count, self.engine.dtype) if buffer is None else buffer
        records.view(np.uint8).reshape(count, records.itemsize)[:] = self._blank.view(np.uint8)
        return records

    def deal(self, seed: int, deals: ArrayLike, *, logged: bool = True) -> Tables:
        """One table for each of the numbered deals, at its first decision."""
        return Tables(self, self.blank_records(np.size(deals)), logged=logged).begin(seed, deals)

    @property
    def cost(self) -> float:
        """Roughly how long an episode takes, in tens of decisions. It sizes the chunks."""
        return 1.0

    @property
    def has_decisions(self) -> bool:
        """A game whose rules can leave none needs an `overview`."""
        return True

    @property
    def payoff_type(self) -> type:
        """As players and formats get payoffs. A game whose wins can be shared stores floats."""
        return np.int64

    @property
    def score_per_payoff(self) -> float:
        """Turns a mean payoff into the `unit`."""
        return 1.0

    @property
    @abstractmethod
    def swing(self) -> float:
        """The payoff at stake in a big episode. Intervals allow for rare events of this size."""

    @property
    def payoff_range(self) -> tuple[float, float]:
        """The least and the most that one episode can pay a seat."""
        return -self.swing, (self.seats - 1) * self.swing

    def set_up(self, records: Array) -> None:  # noqa: B027
        """Write the rules into records that are zero but for `seats` and `labels`."""

    def event(self, seat: int, action: int, detail: int) -> Any:
        """An entry of the log as players read it, which has at least a `seat` and an `action`."""
        return Event(seat, action)

    @abstractmethod
    def why_illegal(self, view: Any, action: int) -> str:
        """Explain to a bot's author what was wrong with an action."""

    def random_policy(self, weights: Mapping[str, float] | None = None) -> Policy:
        """Chooses among the legal moves, uniformly or by weight. A move left out has none."""
        if weights is None:
            return self.random_play
        known = {keyword("move", move, self.move_names): weight for move, weight in weights.items()}
        items = np.array([known.get(move, 0.0) for move in self.move_names], np.float64)
        return dataclasses.replace(self.random_play, items=items)

    @abstractmethod
    def deal_unseen(self, records: Array) -> None:
        """Fill in what views hide, from each record's `chance`, so that they can be played on."""

    def sample_state(self, views: Views, row: int, number: int) -> State:
        """Behind `View.sample_state`."""
        return State.sample(views, row, number)

    def warm_up(self) -> Any:
        """Load or compile the kernels behind a view, before a bot is timed. Returns a view."""
        view = self.deal(0, -1).views(0)[0]
        state = view.sample_state()
        (batch := state.view().as_batch()).as_dicts()
        lone = lone_view(batch)
        lone.random(), [getattr(lone, name) for name in view.column_names]
        state.apply(0)
        state.play_out()
        return view

    def add_luck(  # noqa: B027
        self, rotations: list[Tables], ignores_cards: Array, owners: Array, totals: Array
    ) -> None:
        """Add measures of each seat's luck, in units of payoff, to `totals[table, owner, term]`.

        `rotations` are finished plays of the same deals. `ignores_cards` and `owners`, who is
        credited, are by rotation, table and seat. Each term has mean zero however the agents play.
        """

    def count(self, tables: Tables, seating: Array, agents: int) -> Counts:
        """The game's own statistics of finished tables. `seating` is agents by table and seat."""
        return {}

    def describe(self, counts: Counts) -> dict[str, Any]:
        """The `details` of a result."""
        return {}

    def describe_agent(self, counts: Counts, agent: int) -> dict[str, Any]:
        """The `details` of a standing."""
        return {}

    def summarise(self, details: Mapping[str, Any]) -> list[str]:
        """Lines to print under the standings."""
        return []
