"""The instances of a player that is not compiled.

A `PlayerFactory` holds what is costly to make, such as a built bot or a process, and hands out
`PlayerInstances`, which play one batch of tables at a time and share no memory with each other.
"""

import itertools
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from envs.core.faults import Fault, Faults, read_actions
from envs.core.views import Views
from envs.jit import Array

CONCURRENCY = 16
"""How many of a slow player's decisions are in flight, unless it says otherwise."""
MAX_CONCURRENCY = 512


class Direct(NamedTuple):
    """How to ask a player about one view, without the cost of a batch."""

    act: Callable[[Any], Any]
    observe: Callable[[Any], Any] | None


class PlayerInstances:
    """Define `act_each` and `observe_each`, or else `act` and `observe`.

    If the player cannot load, any method may raise a `Fault`, which then counts for every row.
    """

    printed: bytearray | None = None
    """What it has printed since the dealer last emptied this, if its prints are kept by episode."""

    def plays_alone(self) -> bool:
        """Whether it needs a match's hands in order, with no other table's between them."""
        return False

    def direct(self) -> Direct | None:
        """For a match that is played alone, as table 0. If None, it gets batches of one."""
        return None

    def observes(self) -> bool:
        """Whether the player wants to be shown how each episode ended."""
        return False

    def load(self) -> None:
        """Get ready to play."""

    def act_each(self, views: Views) -> Iterator[Any]:
        """Yield the player's unchecked answer to each view. Stop at the first `Fault`."""
        raise NotImplementedError

    def observe_each(self, outcomes: Views) -> Iterator[Any]:
        """Show the player each outcome, and yield after each. Stop at the first `Fault`."""
        raise NotImplementedError

    def act(self, views: Views) -> tuple[Array, Faults]:
        """An int64 action for each row, or for those up to a fault: the rest are asked again.

        The dealer checks that they are legal.
        """
        self.load()
        answers, faults = _until_fault(self.act_each(views))
        actions, mistyped = read_actions(answers, len(answers))
        return actions, mistyped | faults

    def observe(self, outcomes: Views) -> Faults:
        """Show the player how episodes ended, up to the first fault."""
        return _until_fault(self.observe_each(outcomes))[1]

    def begin_matches(self, *, lasting: bool) -> None:
        """Every table is about to start a match, which if `lasting` has more than one episode."""

    def end_matches(self) -> None:
        """The matches are over."""

    def seed(self, seed: int, first: int) -> None:
        """Seed any random generators of the player's own. Table 0 has the number `first`."""

    def warning(self) -> str:
        """What may make its score mislead, to complete a sentence that starts with its name."""
        return ""

    def reasoning(self) -> list[str]:
        """What it said of each row of the latest `act`, if it gives reasons."""
        return []

    def take_counts(self) -> dict[str, int]:
        """What it has counted since the last call, by name. A run adds these up."""
        return {}

    def restart(self, tables: Array) -> None:
        """The player has faulted at these tables, and starts afresh."""

    def renew(self, tables: Array) -> None:
        """These tables start new matches, while any others play on."""
        self.restart(tables)

    def get_memory(self) -> bytes:
        """What the instances remember, for `set_memory` in a copy of an environment."""
        return b""

    def set_memory(self, memory: bytes) -> None:
        """Go on from what `get_memory` returned."""

    def release(self) -> None:
        """Forget everything, wherever the notes are, by the cheapest means."""
        self.close()

    def close(self) -> None:
        """Forget everything, and end any process. It can still play afterwards."""


class PlayerFactory(ABC):
    @abstractmethod
    def instances(self) -> PlayerInstances: ...

    def is_stateless(self) -> bool:
        """For a user's class, whether it says so once it is built. It may `Fault`."""
        return False

    def concurrency(self) -> int:
        """For a slow player, how many decisions it takes at once. Otherwise 0. It may `Fault`."""
        return 0

    def start_early(self) -> None:  # noqa: B027
        """It will soon be loaded. Begin what is slow about that, without waiting for it."""

    def close(self) -> None:  # noqa: B027
        """The run is over. It can still make instances afterwards."""


def usable_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def start_ahead(factories: Iterable[PlayerFactory]) -> None:
    """Before the first is loaded, put the other cores to work on those that follow it."""
    for factory in itertools.islice(factories, usable_cores()):
        factory.start_early()


def _until_fault(replies: Iterator[Any]) -> tuple[list[Any], Faults]:
    """Collect the replies. A fault ends them, and its row holds 0."""
    collected: list[Any] = []
    try:
        collected.extend(replies)  # which keeps those that came before a fault
    except Fault as fault:
        return [*collected, 0], {len(collected): fault}
    return collected, {}
