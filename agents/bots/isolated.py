"""A user's Python class in a process of its own, which is sent views and nothing else.

One process holds the instances of all rotations. It gets pickles, and answers in lines of JSON: a
line once the instances stand ready, and then one for each view, so that each is timed alone.
"""

import faulthandler
import itertools
import json
import os
import signal
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO, Any

import numpy as np

from agents.base import ConfiguredAgent
from agents.bots.class_factory import ClassFactory
from agents.bots.command import ProcessFactory
from agents.processes.children import ONE_THREAD, connect_to_parent, pack, start_child
from agents.processes.connection import BotProcess
from envs.core.engine import EVENT
from envs.core.faults import Fault, read_action
from envs.core.game import Game
from envs.core.views import Views
from envs.native.compiler import Array
from envs.players.generators import run_seed, seeded_run
from envs.players.instances import PlayerInstances
from envs.players.local import LocalFactory, LocalInstances

_BOOT_SECONDS = 600.0
"""For Gelt's own start in the process, which may have to compile."""
_SHARE_OF_LIMIT = 1 / 8


@dataclass
class _Session:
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

    def instances(self) -> PlayerInstances:
        return _IsolatedInstances(self, next(self.numbers))

    def start(self) -> BotProcess:
        environment = ONE_THREAD | dict(os.environ) | {"PYTHONIOENCODING": "utf-8"}
        child = start_child(f"{__name__}:serve", stderr=subprocess.PIPE, env=environment)
        process = BotProcess(child, self.budget)
        process.connect()
        with process.memory_not_counted():
            process.send(pack(self.game))
            process.reply_to_start(_BOOT_SECONDS)
        try:
            process.send(pack((self.agent, run_seed())))
            process.state = _Session(*_read(process, process.reply_to_start()))
        except Exception as error:
            process.end()
            raise Fault.from_error(error) from None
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
        process.send(
            pack(
                (
                    released,
                    self._number,
                    pending,
                    method,
                    views.records.tobytes(),
                    views.tables,
                    new_events,
                )
            )
        )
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


def serve() -> None:
    """The main function of the bot's process."""
    messages, replies = connect_to_parent()
    faulthandler.enable()
    if hasattr(faulthandler, "register"):
        faulthandler.register(signal.SIGTERM, all_threads=False, chain=True)
    game = next(messages)
    game.warm_up()
    _write(replies, "booted")
    agent, seed = next(messages)
    with seeded_run(seed):
        _serve_requests(agent, game, messages, replies)


def _serve_requests(agent: Any, game: Game, messages: Iterator[Any], replies: IO[bytes]) -> None:
    factory = ClassFactory(agent.options, agent.folder, game, agent.name)
    try:
        _write(replies, [factory.instances().width(), factory.instances().observes()])
    except Fault as fault:
        _write(replies, fault)
    servers: dict[int, _Server] = defaultdict(
        lambda: _Server(factory, game, agent.options.time_limit)
    )
    for released, number, *request in messages:
        for each in released:
            servers.pop(each, None)
        try:
            for answer in servers[number].serve(*request):
                replies.write(b"%d\n" % answer if type(answer) is int else _line(answer))
                replies.flush()
        except Fault as fault:
            _write(replies, fault)


def _write(replies: IO[bytes], reply: Any) -> None:
    if isinstance(reply, Fault):
        reply = {"reason": reply.reason, "trace": reply.trace}
    replies.write(_line(reply))
    replies.flush()


def _line(reply: Any) -> bytes:
    return f"{json.dumps(reply)}\n".encode()


class _Server:
    """One rotation's instances, in the bot's process."""

    def __init__(self, factory: LocalFactory, game: Game, time_limit: float) -> None:
        self._instances, self._game = LocalInstances(factory), game
        self._log = np.zeros(1, EVENT)
        self._seconds_a_call, self._rows_a_call = time_limit * _SHARE_OF_LIMIT, 1

    def serve(
        self, pending: Any, method: str, records: bytes, tables: Array, new_events: Any
    ) -> Any:
        instances, (size, known, events) = self._instances, new_events
        for name, arguments in pending.items():
            getattr(instances, name)(**arguments)
        if not known:
            self._log = np.zeros(size, EVENT)
        self._log[known : known + len(events) // EVENT.itemsize] = np.frombuffer(events, EVENT)
        rows = np.frombuffer(bytearray(records), self._game.engine.dtype)
        views = self._game.views_type(self._game, rows, self._log, tables)
        instances.build_for(views)
        yield instances.warning()
        if method == "observe_each":
            yield from (0 for _ in instances.observe_each(views))
        else:
            yield from map(
                read_action,
                self._in_batches(views) if instances.batches() else instances.act_each(views),
            )

    def _in_batches(self, views: Views) -> Iterator[int]:
        """`act_batch` gets as many rows as it answers well within the time for one decision."""
        first = 0
        while first < len(views):
            began, last = time.monotonic(), min(first + self._rows_a_call, len(views))
            actions, faults = self._instances.act(views.take(np.arange(first, last)))
            if time.monotonic() - began > self._seconds_a_call:
                self._rows_a_call = max((last - first) // 2, 1)
            else:
                self._rows_a_call = max(self._rows_a_call, 2 * (last - first))
            for row, action in enumerate(actions.tolist()):
                if row in faults:
                    raise faults[row]
                yield action
            first = last
