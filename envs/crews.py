"""The instances of a player that is not compiled.

An `Agency` makes a player's `Crew`s. A crew plays one batch of tables at a time and shares no
memory with another, so each rotation of a deal gets a crew of its own.
"""

import copy
import pickle
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any

import cloudpickle
import numpy as np

from envs.errors import InputError
from envs.faults import Fault, Faults, read_actions
from envs.game import Game
from envs.native.compiler import Array
from envs.views import Views

ANY_WIDTH = 2**20
_MOST_INSTANCES = 1024
_COPY_BUDGET_BYTES = 2**18


class Crew:
    """Define `answers` and `hearings`, or else `act` and `observe`.

    If the player cannot load, any method may raise a `Fault`, which then counts for every row.
    """

    observes = False

    @property
    def width(self) -> int:
        """How many tables it is worth giving this crew at once."""
        return ANY_WIDTH

    def load(self) -> None:
        """Get ready to play."""

    def answers(self, views: Views) -> Iterator[Any]:
        """Whatever the player answers, row by row, until it raises a `Fault`."""
        raise NotImplementedError

    def hearings(self, outcomes: Views) -> Iterator[Any]:
        """Anything, each time that the player has heard an outcome, until it raises a `Fault`."""
        raise NotImplementedError

    def act(self, views: Views) -> tuple[Array, Faults]:
        """An int64 action for each row, or for those up to a fault: the rest are asked again.

        The dealer checks that they are legal.
        """
        self.load()
        answers, faults = _until_fault(self.answers(views))
        actions, mistyped = read_actions(answers, len(answers))
        return actions, mistyped | faults

    def observe(self, outcomes: Views) -> Faults:
        """Hear how episodes ended, up to the first fault. Called only if `observes`."""
        return _until_fault(self.hearings(outcomes))[1]

    def begin_matches(self, *, lasting: bool) -> None:
        """Every table is about to start a match, which if `lasting` has more than one episode."""

    def restart(self, tables: Array) -> None:
        """The player has faulted at these tables, and starts afresh."""

    def notes(self) -> bytes:
        """What its instances remember, if a copy of the crew can `recall` it."""
        return b""

    def recall(self, notes: bytes) -> None:
        """Go on from another crew's `notes`."""

    def close(self) -> None:
        """Forget everything, and end any process. It can still play afterwards."""


class Agency(ABC):
    @abstractmethod
    def crew(self) -> Crew: ...


class LocalAgency(Agency):
    """Builds a player once in this process, and copies that wherever it can."""

    def __init__(self, game: Game, build: Callable[[], Any]) -> None:
        self._game = game
        self._build = build
        self._original: Any = None
        self._failure: Fault | None = None
        self._width = 0

    def crew(self) -> Crew:
        return LocalCrew(self)

    @property
    def original(self) -> Any:
        if self._failure:
            raise self._failure.with_traceback(None)
        if self._original is None:
            try:
                self._original = self._prepared()
            except Fault as fault:
                self._failure = fault
                raise
            self._width = _affordable_copies(self._original)
        return self._original

    @property
    def width(self) -> int:
        return max(self._width, 1) if needs_own_table(self.original) else ANY_WIDTH

    def instance(self) -> Any:
        original = self.original
        if _is_shared(original):
            return original
        if self._width:
            try:
                return copy.deepcopy(original)
            except (Exception, SystemExit):
                self._width = 0
        return self._prepared()

    def _prepared(self) -> Any:
        try:
            player = self._build()
            if hasattr(player, "prepare"):
                player.prepare(self._game.name, self._game.rules)
        except InputError as error:
            raise Fault(f"could not be loaded: {error}") from None
        except BaseException as error:
            raise Fault.from_error(error).while_loading() from None
        return player


def hire(player: Any, game: Game) -> Agency:
    """The agency for any player. A user's own object is left untouched, unless it is stateless."""
    if hasattr(player, "hire"):
        agency: Agency = player.hire(game)
        return agency
    return LocalAgency(game, lambda: player if _is_shared(player) else copy_player(player))


def _is_shared(player: Any) -> bool:
    """One that observes has a memory, whatever it says."""
    return getattr(player, "stateless", False) and not hasattr(player, "observe")


def needs_own_table(player: Any) -> bool:
    if _is_shared(player):
        return False
    return not hasattr(player, "act_batch") or hasattr(player, "observe")


def copy_player(player: Any) -> Any:
    try:
        return copy.deepcopy(player)
    except Exception as error:
        raise InputError(
            f"it cannot be copied ({error}). If it keeps no notes, set stateless = True on it"
        ) from None


def _affordable_copies(player: Any) -> int:
    """Judged by size and not by a clock, so that a run is batched the same way each time."""
    arrays: list[pickle.PickleBuffer] = []
    try:
        state = cloudpickle.dumps(player.__getstate__(), 5, buffer_callback=arrays.append)
    except (Exception, SystemExit):
        return 0
    size = len(state) + sum(memoryview(array).nbytes for array in arrays) // 64
    return 1 << min(max(_COPY_BUDGET_BYTES // size, 1), _MOST_INSTANCES).bit_length() - 1


class LocalCrew(Crew):
    def __init__(self, agency: LocalAgency) -> None:
        self._agency = agency
        self._instances: dict[int, Any] = {}

    @property
    def width(self) -> int:
        return self._agency.width

    @property
    def observes(self) -> bool:  # type: ignore[override]
        return hasattr(self._agency.original, "observe")

    @property
    def batches(self) -> bool:
        """Whether one call of one instance decides at all its tables."""
        original = self._agency.original
        return hasattr(original, "act_batch") and not needs_own_table(original)

    def load(self) -> None:
        _ = self._agency.original

    def staff(self, views: Views) -> None:
        """Build the instances that these tables lack."""
        for table in set(self._posts(views.tables)).difference(self._instances):
            self._instance(table)

    def begin_matches(self, *, lasting: bool) -> None:
        if lasting and needs_own_table(self._agency.original):
            self._instances.clear()

    def restart(self, tables: Array) -> None:
        for table in self._posts(tables) if self._instances else ():
            self._instances.pop(table, None)

    def close(self) -> None:
        self._instances.clear()

    def act(self, views: Views) -> tuple[Array, Faults]:
        if not self.batches:
            return super().act(views)
        try:
            return read_actions(self._instance(0).act_batch(views), len(views))
        except BaseException as error:
            fault = Fault.from_error(error)
        if len(views) == 1:
            return np.zeros(1, np.int64), {0: fault}
        self._instances.clear()
        actions, faults = super().act(views)  # one by one, to find the deal that is to blame
        return actions, faults or {0: Fault(f"{fault.reason} (only in a batch)", fault.trace)}

    def answers(self, views: Views) -> Iterator[Any]:
        is_batched = hasattr(self._agency.original, "act_batch")
        return self._each(views, _act_on_batch_of_one if is_batched else None)

    def hearings(self, outcomes: Views) -> Iterator[Any]:
        return self._each(outcomes, lambda player, outcome: player.observe(outcome))

    def notes(self) -> bytes:
        if not self._instances or _is_shared(self._agency.original):
            return b""
        return bytes(cloudpickle.dumps(self._instances))

    def recall(self, notes: bytes) -> None:
        if notes:
            self.load()  # the file that defines their class
            self._instances = pickle.loads(notes)

    def _posts(self, tables: Array) -> list[int]:
        """Which instance serves each table."""
        return (
            list(tables.tolist()) if needs_own_table(self._agency.original) else [0] * len(tables)
        )

    def _instance(self, table: int) -> Any:
        if table not in self._instances:
            self._instances[table] = self._agency.instance()
        return self._instances[table]

    def _each(self, views: Views, call: Callable[[Any, Any], Any] | None) -> Iterator[Any]:
        """With no `call`, it is `act`: this loop is where plain Python bots spend their time."""
        instances, view_type = self._instances, views.view_type
        try:
            for row, table in enumerate(self._posts(views.tables)):
                player = instances[table] if table in instances else self._instance(table)
                view = view_type(views, row)
                yield call(player, view) if call else player.act(view)
        except BaseException as error:
            raise Fault.from_error(error) from None


def _act_on_batch_of_one(player: Any, view: Any) -> int:
    actions, faults = read_actions(player.act_batch(view.as_batch()), 1)
    if faults:
        raise faults[0]
    return int(actions[0])


def _until_fault(replies: Iterator[Any]) -> tuple[list[Any], Faults]:
    """The row with the fault is the last, and holds 0."""
    heard: list[Any] = []
    try:
        heard.extend(replies)  # which keeps those that came before a fault
    except Fault as fault:
        return [*heard, 0], {len(heard): fault}
    return heard, {}
