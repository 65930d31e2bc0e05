"""Instances of a bot that are Python objects in this process."""

import copy
import functools
import inspect
import pickle
from collections.abc import Callable, Iterator
from types import FunctionType
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from envs.core.faults import Fault, Faults, read_actions
from envs.core.game import Game
from envs.core.views import Views
from envs.inputs.errors import InputError
from envs.native.compiler import Array
from envs.native.deferred import DeferredModule
from envs.players import generators
from envs.players.copying import affordable_copies, closures_over, deep_copy
from envs.players.instances import (
    ANY_WIDTH,
    CONCURRENCY,
    MAX_CONCURRENCY,
    PlayerFactory,
    PlayerInstances,
)
from envs.players.reach import fingerprint, reachable

_asyncio, _waiting = DeferredModule("asyncio"), DeferredModule("envs.players.waiting")
_EARLY_LOOKS = 32
"""Shared state is looked at so many times, and then only as often as costs little."""
_FEWEST_ROWS_TO_TELL_LOADING = 16
"""A change at the first of so many decisions, and at none of the rest, is a table being loaded."""
_SHARED_STATE = (
    "changed state that its instances share, on a class, a module or a stateless object. A cache "
    "or a count of calls does no harm. With notes on the play it may have seen a deal twice, so "
    "its score may mislead: keep them on self"
)
_MOST_STATES = 32
_FIXED_SEED = (
    "makes a random generator with a fixed seed as it plays, so its tables draw the same numbers "
    "and its score may mislead. Make the generator in __init__, or use view.random()"
)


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


class LocalFactory(PlayerFactory):
    """Builds a bot once, and copies that for each instance wherever it can."""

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
        self.most_at_once: Any = None
        """For an async bot, a limit that comes before its own `concurrency`."""

    def instances(self) -> PlayerInstances:
        return LocalInstances(self)

    def concurrency(self) -> int:
        if not self.load().is_async:
            return 0
        limit = self.most_at_once or getattr(self._original, "concurrency", CONCURRENCY)
        if type(limit) is not int or not 1 <= limit <= MAX_CONCURRENCY:
            raise Fault(f"could not be loaded: concurrency runs from 1 to {MAX_CONCURRENCY}")
        return limit

    @functools.cached_property
    def in_flight(self) -> Any:
        return _asyncio.Semaphore(self.concurrency())

    def load(self) -> Traits:
        """Build the original if that is still to do. A failure is raised again at each call."""
        if self._failure:
            raise self._failure.with_traceback(None)
        if self._traits is None:
            try:
                self._original = self._prepared()
            except Fault as fault:
                self._failure = fault
                raise
            self._traits = Traits.of(self._original)
            self.copies_at_once = affordable_copies(self._original)
            self._take_stock()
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
        found = generators.generators_among(reachable(bot := self._prepared()))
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
        """Take what the bot's very first decision has stored, such as a table, as part of it."""
        if not self._has_played and rows >= _FEWEST_ROWS_TO_TELL_LOADING:
            self._take_stock()
        self._has_played = True

    def look_at_shared_state(self) -> None:
        if self._traits and not self.shares_memory:
            reached = reachable(self._original)
            self.shares_memory, self._looks = (
                fingerprint(reached) != self._fingerprint,
                self._looks + 1,
            )
            self.writer = self._last_user
            self._next_look = self._decisions + 4 * len(reached) * (self._looks > _EARLY_LOOKS)

    def apart(self) -> "LocalFactory | None":
        """A factory whose bot shares no state with this one's, if there can be such a one."""
        return None

    def adopt_generator(self, bot: Any, name: str) -> bool:
        """Give the original a generator that an instance has made, if that is all it has done.

        Otherwise an `if self.rng is None:` might guard more than the generator.
        """
        if name in self._is_adopted:
            return self._is_adopted[name]
        self._is_adopted[name] = (
            bool(self.copies_at_once)
            and vars(self._original).get(name) is None
            and _fingerprint_without(bot, name) == _fingerprint_without(self._original, name)
        )
        if not self._is_adopted[name]:
            return False
        self.look_at_shared_state()
        vars(self._original)[name] = copy.deepcopy(vars(bot)[name])
        self._take_stock()
        return True

    def _take_stock(self) -> None:
        reached = reachable(self._original)
        self.shared_generators = generators.generators_among(reached)
        self._fingerprint = fingerprint(reached)
        self._closures = closures_over(self._original, reached)

    def _prepared(self) -> Any:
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


class LocalInstances(PlayerInstances):
    def __init__(self, factory: LocalFactory) -> None:
        self._factory = self._common_factory = factory
        self._bots: dict[int, Any] = {}
        """By table, or under 0 where one serves every table."""
        self._generators: dict[int, list[Any]] = {}
        self._seed = self._first = self._restarts = 0
        self._is_seeded = True
        self._is_in_match = False
        self._made_in_play: set[str] = set()
        """The attributes that `_share_new_generators` has dealt with."""
        self._first_with_state: dict[int, int] = {}
        self._warning = ""

    def width(self) -> int:
        is_one_a_table = self._factory.load().needs_own_table
        return max(self._factory.copies_at_once, 1) if is_one_a_table else ANY_WIDTH

    def observes(self) -> bool:
        return self._factory.load().observe

    def batches(self) -> bool:
        """Whether one call of one instance decides at all its tables."""
        traits = self._factory.load()
        return traits.act_batch and not traits.needs_own_table

    def load(self) -> None:
        self._factory.load()

    def seed(self, seed: int, first: int) -> None:
        self._seed, self._first, self._restarts, self._is_seeded = seed, first, 0, False

    def warning(self) -> str:
        return self._warning

    def build_for(self, views: Views) -> None:
        """Build the instances that these tables lack."""
        self._get_ready(views)
        for key in sorted(set(self._keys(views.tables)).difference(self._bots)):
            self._bot(key)

    def begin_matches(self, *, lasting: bool) -> None:
        self._is_in_match = lasting
        must_move = self._factory is self._common_factory and self._factory.shares_memory
        if self._bots and lasting and self._factory.load().needs_own_table:
            self._bots.clear()
        elif must_move:
            self._move_apart()

    def restart(self, tables: Array) -> None:
        self._restarts += 1
        for key in self._keys(tables) if self._bots else ():
            self._bots.pop(key, None)

    def release(self) -> None:
        self.close()
        self._factory = self._common_factory

    def close(self) -> None:
        self._bots.clear()
        self._generators.clear()

    def act(self, views: Views) -> tuple[Array, Faults]:
        if self._factory.load().is_async:
            return self._act_together(views)
        if not self.batches():
            return super().act(views)
        self._get_ready(views)
        try:
            return read_actions(self._bot(0).act_batch(views), len(views))
        except BaseException as error:
            fault = Fault.from_error(error)
        if len(views) == 1:
            return np.zeros(1, np.int64), {0: fault}
        self._bots.clear()
        actions, faults = super().act(views)  # one by one, to find the deal that is to blame
        return actions, faults or {0: Fault(f"{fault.reason} (only in a batch)", fault.trace)}

    def act_each(self, views: Views) -> Iterator[Any]:
        if self._factory.load().is_async:
            return self._each(views, lambda bot, view: _awaited(bot.act(view)))
        return self._each(views, _act_on_batch_of_one if self._factory.load().act_batch else None)

    def observe_each(self, outcomes: Views) -> Iterator[Any]:
        if self._factory.load().is_async:
            return self._observe_and_wait(outcomes)
        return self._each(outcomes, lambda bot, outcome: bot.observe(outcome))

    def get_memory(self) -> bytes:
        has_memory = self._bots and not self._factory.load().is_shared
        return (
            bytes(cloudpickle.dumps((self._bots, self._generators, self._first)))
            if has_memory
            else b""
        )

    def set_memory(self, memory: bytes) -> None:
        if memory:
            self.load()  # the file that defines their class
            self._bots, self._generators, self._first = pickle.loads(memory)
            self._is_seeded = True

    def _act_together(self, views: Views) -> tuple[Array, Faults]:
        in_flight = self._common_factory.in_flight

        async def ask(bot: Any, view: Any) -> Any:
            async with in_flight:
                return await bot.act(view)

        answers = _waiting.wait_all(
            list(self._each(views, functools.partial(functools.partial, ask)))
        )
        faults = {
            row: Fault.from_error(answer)
            for row, answer in enumerate(answers)
            if isinstance(answer, BaseException)
        }
        actions, mistyped = read_actions(answers, len(answers))
        return actions, mistyped | faults

    def _observe_and_wait(self, outcomes: Views) -> Iterator[Any]:
        """The wait is outside `_each`, which would take the end of the run for a fault."""
        for answer in self._each(outcomes, lambda bot, outcome: bot.observe(outcome)):
            yield _awaited(answer) if inspect.isawaitable(answer) else answer

    def _keys(self, tables: Array) -> list[int]:
        """Which instance serves each table."""
        keys: list[int] = tables.tolist()
        return keys if self._factory.load().needs_own_table else [0] * len(keys)

    def _bot(self, key: int) -> Any:
        if key not in self._bots:
            self._bots[key], self._generators[key] = self._factory.new_instance()
            self._seed_instance(key)
        return self._bots[key]

    def _seed_instance(self, key: int) -> None:
        if own := self._generators[key]:
            generators.reseed(own, self._seed, self._first + key, self._restarts)

    def _get_ready(self, views: Views) -> None:
        """Leave a class that has turned out to hold memory, and seed the generators."""
        if self._factory is self._common_factory:
            has_passed = self._factory.note_use(self, len(views))
            if self._factory.shares_memory and (has_passed or not self._bots):
                if not (self._bots and self._is_in_match):
                    self._move_apart()
                elif self._factory.writer != id(self):  # a move would lose the matches' notes
                    self._warning = _SHARED_STATE
        if not self._is_seeded:
            self.load()
            self._is_seeded = True
            generators.reseed_shared(
                self._factory.shared_generators, self._seed, self._first, "all"
            )
            for key in filter(self._generators.get, self._bots):
                self._seed_instance(key)

    def _share_new_generators(self, key: int) -> None:
        """If this instance has made a generator as it played, give each instance a seeded one."""
        made = self._bots[key].__dict__
        for generator in generators.generators_among(made.values()):
            if generator in self._generators[key] or generator in self._factory.shared_generators:
                continue
            name = next(name for name, value in made.items() if value is generator)
            if name in self._made_in_play or self._factory.load().is_shared:
                continue
            if not self._factory.adopt_generator(self._bots[key], name):
                self._warn_if_repeated(generator, self._first + key)
                continue
            self._made_in_play.add(name)
            for each, bot in self._bots.items():
                own = vars(bot)[name] = copy.deepcopy(generator)
                self._generators[each].append(own)
                self._seed_instance(each)

    def _warn_if_repeated(self, generator: Any, table: int) -> None:
        if len(self._first_with_state) < _MOST_STATES:
            state = generators.fingerprint(generator)
            if self._first_with_state.setdefault(state, table) != table:
                self._warning = _FIXED_SEED

    def _move_apart(self) -> None:
        if own := self._factory.apart():
            self.close()
            self._factory, self._is_seeded = own, False
            self._made_in_play.clear()
        else:
            self._warning = _SHARED_STATE

    def _each(self, views: Views, call: Callable[[Any, Any], Any] | None) -> Iterator[Any]:
        """With no `call`, it is `act`: this loop is where plain Python bots spend their time."""
        self._get_ready(views)
        bots, keys = self._bots, self._keys(views.tables)
        views.in_play = list(views)
        try:
            for row, view in enumerate(views.in_play):
                bot = bots[key] if (key := keys[row]) in bots else self._bot(key)
                answer = call(bot, view) if call else bot.act(view)
                if not row & row - 1:  # seldom enough to cost little
                    if not row:
                        self._factory.note_first_answer(len(keys))
                    if getattr(bot, "__dict__", None):
                        self._share_new_generators(key)
                yield answer
        except BaseException as error:
            raise Fault.from_error(error) from None
        finally:
            views.in_play = ()  # or only the collector of cycles could free them


def _awaited(answer: Any) -> Any:
    (outcome,) = _waiting.wait_all([lambda: answer])
    if isinstance(outcome, BaseException):
        raise Fault.from_error(outcome)
    return outcome


def _act_on_batch_of_one(bot: Any, view: Any) -> int:
    actions, faults = read_actions(bot.act_batch(view.as_batch()), 1)
    if faults:
        raise faults[0]
    return int(actions[0])
