"""What rollouts need to know of a game in which each seat holds hidden cards."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from agents.valuation.episodes import Step
from envs.core.engine import Move
from envs.core.views import Views
from envs.native.compiler import Array, Record


class HiddenCards(ABC):
    """A holding is one of the things that a seat may hold, known by its number."""

    holdings: Array
    """The set of cards of each, one bit a card. All are equally likely to be dealt."""
    cells: tuple[int, ...]
    """For imitating an agent: how many values each feature of a situation has, the most telling
    first."""
    kinds: int
    """How many kinds of move an imitation tells apart."""
    imitate: Callable[[Record, Any], Move]
    """A policy's kernel that plays `choose_kind` in the table's cell, or else `ask_reference`."""

    @abstractmethod
    def held(self, records: Array, seats: Array) -> Array:
        """The holding of one seat at each table."""

    @abstractmethod
    def give(self, records: Array, seats: Array, holdings: Array) -> None:
        """Put a holding into the hand of one seat at each table."""

    @abstractmethod
    def board(self, views: Views) -> Array:
        """The set of cards that everybody sees."""

    @abstractmethod
    def strengths(self, views: Views) -> Array:
        """By view and holding, integers that rank the holdings. Worlds are spread along them."""

    @abstractmethod
    def effort(self, step: Step) -> Array:
        """By what to multiply the number of worlds, so that big pots get more of them."""

    @abstractmethod
    def locate(self, views: Views) -> Array:
        """Each view's flat index in `cells`."""

    @abstractmethod
    def kinds_of(self, views: Views, moves: Array) -> Array:
        """The kind of each of the moves, which have a row for each view."""
