"""A Python bot as it was built. It never plays a match itself: copies and forks of it do."""

import contextlib
import copy
import functools
import inspect
import os
import pickle
import sys
import threading
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from types import CellType, FunctionType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple, cast

import numpy as np

from envs.core.faults import loading
from envs.core.game import Game
from envs.players import forked, generators
from envs.players.generators import generator_of

_MOST_OBJECTS = 20_000
"""About 20 ms of copying, which is what a match in a forked process costs."""
_BYTES_AN_OBJECT = 2000
_CONSTANTS = {bool, int, float, str, bytes, type(None)}
_COPY_HOOKS = ("new", "deepcopy", "reduce", "reduce_ex", "getstate", "setstate")


class Contents(pickle.Pickler):
    """What a copy of a bot meets, found without making one."""

    def __init__(self, bot: Any) -> None:
        super().__init__(SimpleNamespace(write=len))
        self.generators: list[Any] = []
        self.closures: list[FunctionType] = []
        """Functions such as `lambda: self.hands`, which `deepcopy` would leave to the original."""
        self.is_large = False
        """Judged by size and not by a clock, so that it is the same on every machine."""
        self._bot = bot
        # Each attribute by itself too, so that a lock or a large table hides no other.
        for part in (bot, *getattr(bot, "__dict__", {}).values()):
            self._left = float(_MOST_OBJECTS)
            self.clear_memo()
            with contextlib.suppress(Exception, SystemExit):
                self.dump(part)
            self.is_large |= self._left < 0

    def persistent_id(self, value: Any) -> int | None:
        """Called for each object. Any number keeps the pickler out of it."""
        kind, tensor = type(value), getattr(sys.modules.get("torch"), "Tensor", bytearray)
        is_array = issubclass(kind, np.ndarray | bytearray | tensor)
        size = len(value) if kind is bytearray else value.nbytes if is_array else 0
        self._left -= 1 + size / _BYTES_AN_OBJECT
        if self._left < 0:
            raise OverflowError
        if (generator := generator_of(value)) is not None:
            self.generators += [generator] * all(each is not generator for each in self.generators)
        elif kind is FunctionType and any(_holds(c, self._bot) for c in value.__closure__ or ()):
            self.closures.append(value)
        is_kept = issubclass(kind, type | FunctionType | ModuleType | str | bytes)
        return 0 if is_array or is_kept or generator is value is not None else None


def deep_copy(bot: Any, closures: Iterable[FunctionType]) -> tuple[Any, dict[int, Any]]:
    """A copy, to which its `closures` then refer, and its parts by the `id` of their originals."""
    kind = cast(type, type(bot))
    if _copies_by_attributes(kind) and _CONSTANTS.issuperset(map(type, vars(bot).values())):
        twin: Any = object.__new__(kind)  # as most simple bots are, and ten times quicker
        vars(twin).update(vars(bot))
        return twin, {}
    cell = CellType()
    copies: dict[int, Any] = {id(each): _rebound(each, bot, cell) for each in closures}
    cell.cell_contents = copy.deepcopy(bot, copies)
    return cell.cell_contents, copies


@functools.lru_cache(maxsize=64)
def _copies_by_attributes(kind: type) -> bool:
    """Whether `copy.deepcopy` would only copy an instance's `__dict__`."""
    names = (f"__{hook}__" for hook in _COPY_HOOKS)
    has_hooks = any(getattr(kind, name, None) is not getattr(object, name, None) for name in names)
    has_slots = any(vars(each).get("__slots__") for each in kind.__mro__)
    return bool(kind.__dictoffset__) and not has_hooks and not has_slots


def _holds(cell: CellType, bot: Any) -> bool:
    try:
        return cell.cell_contents is bot
    except ValueError:  # a variable that is not yet set
        return False


def _rebound(function: Any, original: Any, cell: CellType) -> FunctionType:
    """A copy of a closure, with `cell` wherever it refers to the original."""
    cells = tuple(cell if _holds(each, original) else each for each in function.__closure__)
    made = FunctionType(function.__code__, function.__globals__, None, function.__defaults__, cells)
    made.__kwdefaults__ = function.__kwdefaults__
    vars(made).update(vars(function))
    return made


class Traits(NamedTuple):
    """Which of the documented members a bot has."""

    act: bool
    act_batch: bool
    prepare: bool
    observe: bool
    is_stateless: bool
    """Whether one object serves every table. To `observe` is to have state."""
    is_async: bool

    @classmethod
    def of(cls, bot: object) -> "Traits":
        act, act_batch, prepare, observe = (hasattr(bot, name) for name in cls._fields[:4])
        is_async = inspect.iscoroutinefunction(getattr(bot, "act", None))
        is_stateless = bool(getattr(bot, "stateless", False)) and not observe
        return cls(act, act_batch and not is_async, prepare, observe, is_stateless, is_async)

    @property
    def needs_own_table(self) -> bool:
        """Whether each table has an instance. `act_batch` asks for many tables at once."""
        return self.observe or not (self.is_stateless or self.act_batch)


class Source(NamedTuple):
    """Where a bot comes from."""

    build: Callable[..., Any]
    modules: Sequence[ModuleType] = ()
    """Its own, which were imported for it. Without any, loading it again changes nothing."""
    unload: Callable[[], None] = lambda: None
    """Frees those modules."""
    plays_once: bool = False
    """Whether its process ends with the first match, which then needs no copy."""


class Prototype:
    def __init__(self, game: Game, load: Callable[[], Source], *, is_submission: bool) -> None:
        self._game, threads, before = game, threading.active_count(), Path.cwd()
        with loading(), generators.building():
            self.source = load()
        self.original = original = self._build()
        self._folder = Path.cwd() if Path.cwd() != before else None
        traits = Traits.of(original)
        self.traits = traits._replace(is_stateless=traits.is_stateless and not is_submission)
        self._contents = Contents(original)
        self._shared = generators.outside_instances(type(original), self.source.modules)
        self._shared |= {str(n): each for n, each in enumerate(self._contents.generators)}
        self._can_copy = True
        # A fork has none of its parent's threads, and so would wait for them for ever.
        self._can_fork = forked.is_safe() and threading.active_count() <= threads
        self.has_played = False
        """Whether an instance in this process may have left notes on its class or modules."""

    def seed_shared(self, *parts: object) -> None:
        """Seed the generators that its instances have in common."""
        generators.reseed_shared(self._shared, *parts, "all")

    def new_instance(self, seed: tuple[int, ...], *, may_fork: bool) -> Any:
        """An instance, whose own generators follow from `seed`."""
        if self._folder:  # as it left things when it was built, which may be some time ago
            os.chdir(self._folder)
            self._folder = None
        if self.traits.is_stateless:
            return self.original
        if self.source.plays_once and may_fork:
            return self._seeded(self.original, self._contents.generators, seed)
        may_fork &= self._can_fork
        if self._can_copy and not (may_fork and self._contents.is_large):
            try:
                bot, parts = deep_copy(self.original, self._contents.closures)
            except (Exception, SystemExit):
                self._can_copy = False
            else:
                own = (parts[id(each)] for each in self._contents.generators if id(each) in parts)
                return self._seeded(bot, own, seed)
        if may_fork:
            held = self._contents.generators
            return forked.ForkedBot(self._game, lambda: self._seeded(self.original, held, seed))
        return self._seeded(bot := self._build(), Contents(bot).generators, seed)

    def _seeded(self, bot: Any, own: Iterable[Any], seed: tuple[int, ...]) -> Any:
        self.has_played = True
        generators.reseed(own, *seed)
        return bot

    def _build(self) -> Any:
        with loading(), generators.building():
            bot = self.source.build()
            if Traits.of(bot).prepare:
                bot.prepare(self._game.name, self._game.rules)
        return bot
