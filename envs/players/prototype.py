"""A Python bot as it was built, from which its instances are copied."""

import copy
import inspect
from collections.abc import Callable
from types import FunctionType
from typing import Any, NamedTuple

from envs.core.faults import Fault
from envs.core.game import Game
from envs.inputs.errors import InputError
from envs.players import generators
from envs.players.copying import affordable_copies, closures_over, deep_copy
from envs.players.reach import fingerprint, reachable

_EARLY_LOOKS = 32
"""Shared state is looked at so many times, and then only as often as costs little."""
_FEWEST_ROWS_TO_DETECT_LOADING = 16
"""A change at the first of so many decisions, and at none of the rest, is data being loaded."""


class Traits(NamedTuple):
    """Which of the documented members a bot has. Nothing else inspects a user's object."""

    act: bool
    act_batch: bool
    prepare: bool
    observe: bool
    stateless: bool
    is_async: bool

    @classmethod
    def of(cls, bot: object) -> "Traits":
        act, act_batch, prepare, observe = (hasattr(bot, name) for name in cls._fields[:4])
        is_async = inspect.iscoroutinefunction(getattr(bot, "act", None))
        stateless = bool(getattr(bot, "stateless", False))
        return cls(act, act_batch and not is_async, prepare, observe, stateless, is_async)

    @property
    def is_shared(self) -> bool:
        """Whether one object serves all tables and rotations. To `observe` is to have state."""
        return self.stateless and not self.observe

    @property
    def needs_own_table(self) -> bool:
        return self.observe or not (self.stateless or self.act_batch)


class Prototype:
    """Builds a bot once, copies it wherever it can, and watches the state that copies share."""

    def __init__(self, game: Game, build: Callable[[], Any]) -> None:
        self._game, self._build = game, build
        self._original: Any = None
        self._traits: Traits | None = None
        self._failure: Fault | None = None
        self.copies_at_once = 0
        """How many copies are cheap to hold. 0 if the bot cannot be copied."""
        self.shared_generators: list[Any] = []
        self.shares_memory = False
        """Whether its instances have been seen to change something that they share."""
        self.writer = 0
        """The `id` of the instances that played last before that was seen."""
        self._fingerprint = self._looks = self._next_look = self._decisions = 0
        self._last_user = 0
        self._has_played = False
        self._is_adopted: dict[str, bool] = {}
        self._closures: list[FunctionType] = []

    def load(self) -> Traits:
        """Build the original if that is still to do. A failure is raised again at each call."""
        if self._traits is None:
            if self._failure:
                raise self._failure.with_traceback(None)
            try:
                self._original = self._build_and_prepare()
            except Fault as fault:
                self._failure = fault
                raise
            self._traits = Traits.of(self._original)
            self.copies_at_once = affordable_copies(self._original)
            self._record_shared_state()
        return self._traits

    def new_instance(self) -> tuple[Any, list[Any]]:
        """An instance, and the random generators that are its own."""
        if self.load().is_shared:
            return self._original, []
        if self.copies_at_once:
            try:
                bot, parts = deep_copy(self._original, self._closures)
                return bot, generators.generators_among(parts)
            except (Exception, SystemExit):
                self.copies_at_once = 0
        found = generators.generators_among(reachable(bot := self._build_and_prepare()))
        return bot, [each for each in found if each not in self.shared_generators]

    def note_use(self, user: object, decisions: int) -> bool:
        """Whether play has passed to another rotation. If so, look at the shared state."""
        self.load()
        self._decisions += decisions
        has_passed = self._last_user != id(user)
        if has_passed and self._decisions >= self._next_look:
            self.look_at_shared_state()
        self._last_user = id(user)
        return has_passed

    def note_first_answer(self, rows: int) -> None:
        """Count what the very first decision has stored, such as a lookup table, as no change."""
        if not self._has_played and rows >= _FEWEST_ROWS_TO_DETECT_LOADING:
            self._record_shared_state()
        self._has_played = True

    def look_at_shared_state(self) -> None:
        """Set `shares_memory` if that state has changed since it was recorded."""
        if self._traits and not self.shares_memory:
            reached = reachable(self._original)
            self.shares_memory = fingerprint(reached) != self._fingerprint
            self._looks += 1
            self.writer = self._last_user
            self._next_look = self._decisions + 4 * len(reached) * (self._looks > _EARLY_LOOKS)

    def adopt_generator(self, bot: Any, name: str) -> bool:
        """Give the original a generator that an instance has made, if that is all it has done.

        Otherwise an `if self.rng is None:` might guard more than the generator.
        """
        if name in self._is_adopted:
            return self._is_adopted[name]
        self._is_adopted[name] = False
        if not self.copies_at_once or vars(self._original).get(name) is not None:
            return False
        if _fingerprint_without(bot, name) != _fingerprint_without(self._original, name):
            return False
        try:
            generator = copy.deepcopy(vars(bot)[name])
        except Exception:  # such as a subclass of `Random` whose `__init__` needs arguments
            return False
        self.look_at_shared_state()
        vars(self._original)[name], self._is_adopted[name] = generator, True
        self._record_shared_state()
        return True

    def _record_shared_state(self) -> None:
        reached = reachable(self._original)
        self.shared_generators = generators.generators_among(reached)
        self._fingerprint = fingerprint(reached)
        self._closures = closures_over(self._original, reached)

    def _build_and_prepare(self) -> Any:
        try:
            with generators.building():
                bot = self._build()
                if Traits.of(bot).prepare:
                    bot.prepare(self._game.name, self._game.rules)
        except InputError as error:
            raise Fault(f"could not be loaded: {error}") from None
        except BaseException as error:
            raise Fault.from_error(error).while_loading() from None
        return bot


def _fingerprint_without(bot: Any, name: str) -> int:
    rest = {key: value for key, value in vars(bot).items() if key != name}
    return fingerprint(reachable(rest, type(bot).__module__))
