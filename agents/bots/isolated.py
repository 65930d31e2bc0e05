"""A user's Python class in a process of its own, which is sent views and nothing else.

One process holds the instances of all rotations. It gets pickles, and answers in lines of JSON: a
line once the instances stand ready, and then one for each view, so that each is timed alone.
"""

import contextlib
import itertools
import json
import os
import subprocess
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

import numpy as np

from agents.base import ConfiguredAgent
from agents.bots.command import ProcessFactory
from agents.processes.children import ONE_THREAD, start_child
from agents.processes.connection import BotProcess
from agents.processes.messages import pack
from envs.core.faults import Fault
from envs.core.game import Game
from envs.core.tables import integers
from envs.core.views import Views
from envs.native.compiler import Array
from envs.players.generators import run_seed
from envs.players.instances import PlayerInstances, usable_cores

_SERVER = "agents.bots.isolated_server:serve"
_BOOT_SECONDS = 600.0
"""For Gelt's own start in the process, which may have to compile."""


@dataclass
class _ProcessState:
    width: int
    observes: bool
    logs_sent: dict[int, tuple[Array, int]] = field(default_factory=dict)
    """By rotation, the log that the process has a copy of, and how many entries."""


class IsolatedFactory(ProcessFactory):
    def __init__(self, agent: ConfiguredAgent, game: Game) -> None:
        super().__init__(agent, game)
        self.numbers = itertools.count()
        self.released: list[int] = []
        """The numbers of instances that the process is yet to be told to drop."""
        self._spare: BotProcess | None = None
        """A process that is starting or has started, and has not seen the bot."""

    def instances(self) -> PlayerInstances:
        return _IsolatedInstances(self, next(self.numbers))

    def start_early(self) -> None:
        if not (self._spare or self._processes or self._failure):
            with contextlib.suppress(OSError):  # `start` reports it, if it lasts
                self._spare = self._launch()

    def start(self) -> BotProcess:
        process, self._spare = self._spare or self._launch(), None
        if self._processes and usable_cores() > 1:  # one has been lost, and so may this one be
            self._spare = self._launch()
        with process.memory_not_counted():
            process.reply_to_start(_BOOT_SECONDS)
        try:
            options = SimpleNamespace(**vars(self.agent.options))  # its class is slow to import
            process.send(pack((options, self.agent.folder, self.agent.name, run_seed())))
            process.state = _ProcessState(*_read(process, process.reply_to_start()))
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

    def _launch(self) -> BotProcess:
        self.game.warm_up()  # so that no two processes compile the same
        environment = ONE_THREAD | dict(os.environ) | {"PYTHONIOENCODING": "utf-8"}
        child = start_child(_SERVER, stderr=subprocess.PIPE, env=environment)
        process = BotProcess(child, self.budget)
        process.connect()
        process.send(pack(self.game))
        return process


class _IsolatedInstances(PlayerInstances):
    def __init__(self, factory: IsolatedFactory, number: int) -> None:
        self._factory, self._number = factory, number
        self._warning = ""
        self._pending: dict[str, dict[str, Any]] = {}
        """Calls for the instances in the process. They are sent with the next views."""

    def width(self) -> int:
        return int(self._factory.process(None).state.width)

    def observes(self) -> bool:
        return bool(self._factory.process(None).state.observes)

    def load(self) -> None:
        self._factory.process(None)

    def begin_matches(self, *, lasting: bool) -> None:
        if lasting:
            self._pending.pop("restart", None)
        self._pending["begin_matches"] = {"lasting": lasting or self._is_lasting_pending()}

    def seed(self, seed: int, first: int) -> None:
        self._pending["seed"] = {"seed": seed, "first": first}

    def warning(self) -> str:
        return self._warning

    def release(self) -> None:
        self._factory.released.append(self._number)
        self._number = next(self._factory.numbers)

    def _is_lasting_pending(self) -> bool:
        return bool(self._pending.get("begin_matches", {}).get("lasting"))

    def restart(self, tables: Array) -> None:
        earlier = self._pending.get("restart", {}).get("tables", tables)
        self._pending["restart"] = {"tables": np.union1d(earlier, tables)}

    def act_each(self, views: Views) -> Iterator[Any]:
        return self._exchange("act_each", views)

    def observe_each(self, outcomes: Views) -> Iterator[Any]:
        return self._exchange("observe_each", outcomes)

    def close(self) -> None:
        self._factory.end(None)

    def _exchange(self, method: str, views: Views) -> Iterator[Any]:
        process = self._factory.process(None)
        # A log only grows until it is replaced, so only its new events need to travel.
        log, known = process.state.logs_sent.get(self._number, (None, 0))
        known, used = known * (log is views.log), int(views.log["previous"][0]) + 1
        process.state.logs_sent[self._number] = views.log, used
        new_events = len(views.log), known, views.log[known:used].tobytes()
        pending, self._pending = self._pending, {}
        released, self._factory.released = self._factory.released, []
        for number in released:
            process.state.logs_sent.pop(number, None)
        arrays = (
            bytearray(each.view(np.uint8)) for each in (views.records, integers(views.tables))
        )
        request = released, self._number, pending, method, *arrays, new_events
        process.send(pack(request, is_plain=True))
        self._warning = _read(process, process.reply_to_start()) or self._warning
        for _ in range(len(views)):
            line = process.reply()
            yield int(line) if line.isdigit() else _read(process, line)


def _read(process: BotProcess, line: bytes) -> Any:
    try:
        reply = json.loads(line)
    except ValueError:
        raise process.fault("wrote to the pipe that Gelt uses") from None
    if isinstance(reply, dict):
        raise Fault(**reply)
    return reply
