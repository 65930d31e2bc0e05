"""What rollouts need to know of a game in which each seat holds hidden cards."""

from abc import ABC, abstractmethod

from agents.valuation.episodes import Step
from envs.core.views import Views
from envs.native.compiler import Array


class HiddenCards(ABC):
    """A holding is one of the things that a seat may hold, known by its number."""

    holdings: Array
    """The set of cards of each, one bit a card. All are equally likely to be dealt."""
    fold: int
    cells: tuple[int, ...]
    """For forecasts, how many values each feature of a situation has, the most telling first."""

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
    def nearest_legal(self, views: Views, moves: Array) -> Array:
        """Behind `Valuer.nearest_legal`."""

    @abstractmethod
    def effort(self, step: Step) -> Array:
        """By what to multiply the number of worlds, so that big pots get more of them."""

    @abstractmethod
    def locate(self, views: Views) -> tuple[Array, Array]:
        """Each view's flat index in `cells`, and what is at stake there."""
