"""A user's Python class in a process of its own, which is sent views and nothing else.

It gets pickles, and answers in lines of JSON: a line once any new instances stand ready, and then
one for each view, so that each is timed alone.
"""

import contextlib
import functools
import itertools
import json
import os
import subprocess
from collections.abc import Hashable, Iterator
from types import SimpleNamespace
from typing import Any

from agents.hosts.process.children import ONE_THREAD, pack, start_child
from agents.hosts.process.command import HostedAgent, ProcessFactory, ProcessInstances
from agents.hosts.process.connection import BotProcess, ChildProcess
from agents.hosts.python.isolated_server import Greeting, Introduction
from envs.core.faults import Fault
from envs.core.game import Game
from envs.core.views import Views
from envs.jit import Array
from envs.players.generators import derive_seed, run_seed
from envs.players.instances import Direct, PlayerInstances, usable_cores
from envs.players.packets import Packer

_SERVER = "agents.hosts.python.isolated_server:serve"
_BOOT_SECONDS = 600.0
"""For Gelt's own start in the process, which may have to compile."""


class IsolatedFactory(ProcessFactory):
    def __init__(self, agent: HostedAgent, game: Game) -> None:
        super().__init__(agent, game)
        self.numbers = itertools.count()
        self.released: list[int] = []
        """The numbers of instances that the process is yet to be told to drop."""
        self._spare: ChildProcess | None = None
        """A process that is starting or has started, and has not seen the bot."""

    def instances(self) -> PlayerInstances:
        return _IsolatedInstances(self, next(self.numbers))

    def is_stateless(self) -> bool:
        return bool(self.process(None).state.is_stateless)

    def start_early(self) -> None:
        if not (self._spare or self._processes or self._failure or self.agent.is_sandboxed):
            with contextlib.suppress(OSError):  # `start` reports it, if it lasts
                self._spare = self._launch()

    def start(self, owner: ProcessInstances | None) -> BotProcess:
        agent, folder = self.agent, self.prepared.folder
        if agent.is_sandboxed:
            process = self.start_sandboxed([], owner)
            process.send(self._packed_game)
        else:
            process = self._booted()
        try:
            options = SimpleNamespace(**vars(agent.options))  # its class is slow to import
            told = options, folder, agent.name, not agent.may_be_stateless, agent.is_sandboxed
            process.send(pack(Introduction(*told, run_seed())))
            process.state = Greeting(*_read(process, process.reply_to_start()))
        except Exception as error:
            process.end()
            raise Fault.from_error(error) from None
        return process

    def end(self, key: Hashable) -> None:
        super().end(key)
        self.close()

    def close(self) -> None:
        if self._spare:
            self._spare.end()
        self._spare = None

    @functools.cached_property
    def _packed_game(self) -> bytes:
        return pack(self.game)

    def _booted(self) -> BotProcess:
        process, self._spare = self._spare or self._launch(), None
        if self._processes and usable_cores() > 1:  # one has been lost, and so may this one be
            self._spare = self._launch()
        with process.memory_not_counted():
            process.reply_to_start(_BOOT_SECONDS)
        return process

    def _launch(self) -> ChildProcess:
        self.game.warm_up()  # so that no two processes compile the same
        environment = ONE_THREAD | dict(os.environ) | {"PYTHONIOENCODING": "utf-8"}
        child = start_child(_SERVER, stderr=subprocess.PIPE, env=environment)
        process = ChildProcess(child, self.agent.options, self.log)
        process.connect()
        process.send(self._packed_game)
        return process


class _IsolatedInstances(ProcessInstances):
    def __init__(self, factory: IsolatedFactory, number: int) -> None:
        super().__init__(factory)
        self._factory, self._number = factory, number
        self._seed, self._is_alone = (0, 0), False
        self._told: BotProcess | None = None
        """The process that knows of the present matches."""
        self._news: list[tuple[str, Any]] = []
        """Calls for the instances in the process. They are sent with the next views."""
        self._packer = Packer()

    def plays_alone(self) -> bool:
        return super().plays_alone() or self.process().state.plays_alone

    def observes(self) -> bool:
        return bool(self.process().state.observes)

    def load(self) -> None:
        self.process()

    def direct(self) -> Direct | None:
        self._is_alone = True
        observe = functools.partial(self._ask, is_outcome=True) if self.observes() else None
        return Direct(self._ask, observe)

    def _ask(self, view: Any, *, is_outcome: bool = False) -> Any:
        """Once its instance stands ready, a view goes with nothing else."""
        process, clock = self._told, self.clocks[0]
        if self._news or not (process and process.end.alive and clock.left > 0):
            return next(self._on_the_clock(view.as_batch(), is_outcome=is_outcome))
        packet = self._packer.pack_alone(view, clock.left if self._has_clock else None)
        process.send(pack(((), self._number, (is_outcome, packet)), is_plain=True))
        return _read(process, process.reply(clock))

    def begin_matches(self, *, lasting: bool) -> None:
        super().begin_matches(lasting=lasting)
        self._told, self._news, self._is_alone = None, [], False

    def seed(self, seed: int, first: int) -> None:
        self._seed = seed, first

    def restart(self, tables: Array) -> None:
        self._news.append(("restart", tables))
        if self._is_sandboxed:
            self._news = []
            self._seed = derive_seed(self._seed[0]), self._seed[1]
            self.close()

    def renew(self, tables: Array) -> None:
        super().renew(tables)
        self._news.append(("renew", tables))

    def release(self) -> None:
        if self._is_sandboxed:
            self.close()
        else:
            self._factory.released.append(self._number)
        self._number, self._told = next(self._factory.numbers), None

    def exchange(self, views: Views, *, is_outcome: bool) -> Iterator[Any]:
        factory, process, seed = self._factory, self.process(), None
        if process is not self._told:
            self._told, self._packer, seed = process, Packer(), self._seed
        news, released, self._news, factory.released = self._news, factory.released, [], []
        may_build = bool(seed or news or not self._is_alone)
        request = seed, news, self._is_alone, may_build, is_outcome, self._packer.pack(views)
        process.send(pack((released, self._number, request), is_plain=True))
        if may_build and _read(process, process.reply_to_start()):
            process.find_family()  # it has forked, and the fork's memory counts
        for table in views.tables.tolist():
            yield _read(process, process.reply(self.clocks[table]))


def _read(process: BotProcess, line: bytes) -> Any:
    """The bot can write to the pipe itself, so a line may hold anything."""
    try:
        if line.lstrip(b"-").isdigit():
            return int(line)
        if not isinstance(reply := json.loads(line), dict):
            return reply
        told = [reply[key].encode(errors="replace").decode() for key in ("reason", "trace")]
    except (ValueError, LookupError, AttributeError, RecursionError):
        raise process.fault("wrote to the pipe that Gelt uses") from None
    raise process.own_fault(*told)
