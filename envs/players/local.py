"""Instances of a bot that are Python objects in this process."""

import copy
import functools
import inspect
import itertools
import pickle
from collections.abc import Callable, Iterator
from typing import Any

import cloudpickle
import numpy as np

from envs.core.faults import Fault, Faults, read_actions
from envs.core.game import Game
from envs.core.views import View, Views
from envs.native.compiler import Array
from envs.native.deferred import DeferredModule
from envs.players import generators
from envs.players.instances import (
    ANY_WIDTH,
    CONCURRENCY,
    MAX_CONCURRENCY,
    PlayerFactory,
    PlayerInstances,
)
from envs.players.prototype import Prototype

_asyncio, _waiting = DeferredModule("asyncio"), DeferredModule("envs.players.waiting")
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


class LocalFactory(Prototype, PlayerFactory):
    def __init__(self, game: Game, build: Callable[[], Any]) -> None:
        super().__init__(game, build)
        self.most_at_once: Any = None
        """For an async bot, a limit that comes before its own `concurrency`."""
        self.columns_read: dict[str, tuple[str, ...]] = {"act": (), "observe": ()}
        """The fields of a view that each method has read. Its later views come with them."""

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

    def unshared(self) -> "LocalFactory | None":
        """A factory whose bot shares no state with this one's, if there can be such a one."""
        return None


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
        """By the fingerprint of a generator made in play, the first table that had it."""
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
        needs_own_factory = self._factory is self._common_factory and self._factory.shares_memory
        if self._bots and lasting and self._factory.load().needs_own_table:
            self._bots.clear()
        elif needs_own_factory:
            self._use_own_factory()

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
        answers = self._each(outcomes, lambda bot, outcome: bot.observe(outcome), "observe")
        if not self._factory.load().is_async:
            return answers
        # The wait is outside `_each`, which would take the end of the run for a fault.
        return (_awaited(each) if inspect.isawaitable(each) else each for each in answers)

    def get_memory(self) -> bytes:
        if not self._bots or self._factory.load().is_shared:
            return b""
        return bytes(cloudpickle.dumps((self._bots, self._generators, self._first)))

    def set_memory(self, memory: bytes) -> None:
        if memory:
            self.load()  # the file that defines their class
            self._bots, self._generators, self._first = pickle.loads(memory)
            self._is_seeded = True

    def _act_together(self, views: Views) -> tuple[Array, Faults]:
        in_flight = self._common_factory.in_flight

        async def ask(bot: Any, view: View) -> Any:
            async with in_flight:
                return await bot.act(view)

        calls = list(self._each(views, lambda bot, view: functools.partial(ask, bot, view)))
        answers = _waiting.wait_all(calls)
        faults = {
            row: Fault.from_error(answer)
            for row, answer in enumerate(answers)
            if isinstance(answer, BaseException)
        }
        actions, mistyped = read_actions(answers, len(answers))
        return actions, mistyped | faults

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
        """Change factory if instances have turned out to share state, and seed the generators."""
        if self._factory is self._common_factory:
            has_passed = self._factory.note_use(self, len(views))
            if self._factory.shares_memory and (has_passed or not self._bots):
                if not (self._bots and self._is_in_match):
                    self._use_own_factory()
                elif self._factory.writer != id(self):  # new instances would lose the notes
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

    def _use_own_factory(self) -> None:
        """Go on with new instances that share no state with other rotations, or else warn."""
        if own := self._factory.unshared():
            self.close()
            self._factory, self._is_seeded = own, False
            self._made_in_play.clear()
        else:
            self._warning = _SHARED_STATE

    def _each(
        self, views: Views, call: Callable[[Any, View], Any] | None, method: str = "act"
    ) -> Iterator[Any]:
        """Yield `call(bot, view)` for each view, or with no `call` the quicker `bot.act(view)`.

        The instances of rows 0, 1, 2, 4, 8 and so on are checked for new generators. That comes
        before their answers are yielded, so that an error in it is a fault of their own row.
        """
        self._get_ready(views)
        keys, read = self._keys(views.tables), self._factory.columns_read
        # All are looked up first, so that the processor fetches them from memory together.
        bots = list(map(self._bots.get, keys))
        rows = zip(keys, bots, views.filled(read[method]), strict=True)
        try:
            for checks, (key, _, view) in enumerate(rows):
                bot = self._bot(key)
                answer = bot.act(view) if call is None else call(bot, view)
                if not checks:
                    self._factory.note_first_answer(len(keys))
                if getattr(bot, "__dict__", None):
                    self._share_new_generators(key)
                yield answer
                for key, built, view in itertools.islice(rows, (2**checks - 1) // 2):
                    bot = self._bot(key) if built is None else built
                    yield bot.act(view) if call is None else call(bot, view)
        except BaseException as error:
            raise Fault.from_error(error) from None
        if views.columns:
            read[method] = tuple(sorted({*read[method], *views.columns}))


def _awaited(answer: Any) -> Any:
    (outcome,) = _waiting.wait_all([lambda: answer])
    if isinstance(outcome, BaseException):
        raise Fault.from_error(outcome)
    return outcome


def _act_on_batch_of_one(bot: Any, view: View) -> int:
    actions, faults = read_actions(bot.act_batch(view.as_batch()), 1)
    if faults:
        raise faults[0]
    return int(actions[0])
