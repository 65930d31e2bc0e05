"""The instances of a player that is not compiled.

An `Agency` makes a player's `Crew`s. A crew plays one batch of tables at a time and shares no
memory with another, so each rotation of a deal gets a crew of its own.
"""

import copy
import pickle
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import cloudpickle

from envs.errors import InputError
from envs.faults import PLAYER_ERRORS, Fault, Faults, read_actions
from envs.game import Game
from envs.native.compiler import Array
from envs.views import Views

ANY_WIDTH = 2**20
_MOST_INSTANCES = 256
_COPY_BUDGET_BYTES = 2**18


class Crew(ABC):
    """Its methods may raise a `Fault`, which then counts for every row."""

    observes = False

    @property
    def width(self) -> int:
        """How many tables it is worth giving this crew at once."""
        return ANY_WIDTH

    @abstractmethod
    def act(self, views: Views) -> tuple[Array, Faults]:
        """An int64 action for each row. The dealer checks that they are legal."""

    def observe(self, outcomes: Views) -> Faults:
        """Hear how episodes ended. Called only if `observes`."""
        return {}

    def begin_matches(self, length: int) -> None:  # noqa: B027
        """Every table is about to start a match of `length` episodes."""

    def notes(self) -> bytes:
        """What its instances remember, if a copy of the crew can `recall` it."""
        return b""

    def recall(self, notes: bytes) -> None:  # noqa: B027
        """Go on from another crew's `notes`."""

    def close(self) -> None:  # noqa: B027
        """End any process that it started."""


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
        return _LocalCrew(self)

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
        if getattr(original, "stateless", False):
            return original
        if self._width:
            try:
                return copy.deepcopy(original)
            except PLAYER_ERRORS:
                self._width = 0
        return self._prepared()

    def _prepared(self) -> Any:
        try:
            player = self._build()
            if hasattr(player, "prepare"):
                player.prepare(self._game.name, self._game.rules)
        except InputError as error:
            raise Fault(f"could not be loaded: {error}") from None
        except PLAYER_ERRORS as error:
            raise Fault.from_error(error, " while it was loading") from None
        return player


def hire(player: Any, game: Game) -> Agency:
    """The agency for any player. A user's own object is left untouched, unless it is stateless."""
    if hasattr(player, "hire"):
        agency: Agency = player.hire(game)
        return agency
    return LocalAgency(game, lambda: _own_copy(player))


def needs_own_table(player: Any) -> bool:
    if getattr(player, "stateless", False):
        return False
    return not hasattr(player, "act_batch") or hasattr(player, "observe")


def _own_copy(player: Any) -> Any:
    if getattr(player, "stateless", False):
        return player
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
    except PLAYER_ERRORS:
        return 0
    size = len(state) + sum(memoryview(array).nbytes for array in arrays) // 64
    return 1 << min(max(_COPY_BUDGET_BYTES // size, 1), _MOST_INSTANCES).bit_length() - 1


class _LocalCrew(Crew):
    def __init__(self, agency: LocalAgency) -> None:
        self._agency = agency
        self._instances: dict[int, Any] = {}

    @property
    def width(self) -> int:
        return self._agency.width

    @property
    def observes(self) -> bool:  # type: ignore[override]
        return hasattr(self._agency.original, "observe")

    def begin_matches(self, length: int) -> None:
        if length > 1 and needs_own_table(self._agency.original):
            self._instances.clear()

    def act(self, views: Views) -> tuple[Array, Faults]:
        original = self._agency.original
        if not hasattr(original, "act_batch"):
            answers, faults = self._ask_each(views, "act")
        elif needs_own_table(original):
            answers, faults = self._ask_each(views, "act_batch")
        else:
            return self._ask_all(views)
        actions, mistyped = read_actions(answers, len(views))
        return actions, mistyped | faults

    def observe(self, outcomes: Views) -> Faults:
        return self._ask_each(outcomes, "observe")[1]

    def notes(self) -> bytes:
        if not self._instances or getattr(self._agency.original, "stateless", False):
            return b""
        return bytes(cloudpickle.dumps(self._instances))

    def recall(self, notes: bytes) -> None:
        if notes:
            _ = self._agency.original  # loads the file that defines their class
            self._instances = pickle.loads(notes)

    def _instance(self, table: int) -> Any:
        if table not in self._instances:
            self._instances[table] = self._agency.instance()
        return self._instances[table]

    def _ask_all(self, views: Views) -> tuple[Array, Faults]:
        try:
            return read_actions(self._instance(0).act_batch(views), len(views))
        except PLAYER_ERRORS as error:
            self._instances.clear()
            raise Fault.from_error(error) from None

    def _ask_each(self, views: Views, method: str) -> tuple[list[Any], Faults]:
        answers: list[Any] = [0] * len(views)
        faults = {}
        instances, view_type = self._instances, views.view_type
        for row, table in enumerate(views.tables.tolist()):
            try:
                player = instances[table] if table in instances else self._instance(table)
                if method == "act":
                    answers[row] = player.act(view_type(views, row))
                elif method == "observe":
                    player.observe(view_type(views, row))
                else:
                    actions, mistyped = read_actions(player.act_batch(views.take([row])), 1)
                    answers[row] = int(actions[0])
                    if mistyped:
                        faults[row] = mistyped[0]
            except PLAYER_ERRORS as error:
                faults[row] = Fault.from_error(error)
                instances.pop(table, None)
        return answers, faults
