"""The process of an isolated bot. A class has dozens of them, so it imports only what it needs."""

import faulthandler
import json
import signal
import time
from collections import defaultdict
from collections.abc import Iterator
from typing import IO, Any

import numpy as np

from agents.bots.class_factory import ClassFactory
from agents.processes.messages import connect_to_parent
from envs.core.engine import EVENT
from envs.core.faults import Fault, read_action
from envs.core.game import Game
from envs.core.views import Views
from envs.players.generators import seeded_run
from envs.players.local import LocalFactory, LocalInstances

_SHARE_OF_LIMIT = 1 / 8


def serve() -> None:
    """The main function of the bot's process."""
    messages, replies = connect_to_parent()
    faulthandler.enable()
    if hasattr(faulthandler, "register"):
        faulthandler.register(signal.SIGTERM, all_threads=False, chain=True)
    game = next(messages)
    game.warm_up()
    _write(replies, "booted")
    options, folder, name, seed = next(messages)
    with seeded_run(seed):
        factory = ClassFactory(options, folder, game, name)
        _serve_requests(factory, game, options.time_limit, messages, replies)


def _serve_requests(
    factory: LocalFactory,
    game: Game,
    time_limit: float,
    messages: Iterator[Any],
    replies: IO[bytes],
) -> None:
    try:
        _write(replies, [factory.instances().width(), factory.instances().observes()])
    except Fault as fault:
        _write(replies, fault)
    servers: dict[int, _Server] = defaultdict(lambda: _Server(factory, game, time_limit))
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
        self, pending: Any, method: str, records: bytearray, tables: bytearray, new_events: Any
    ) -> Any:
        instances, (size, known, events) = self._instances, new_events
        for name, arguments in pending.items():
            getattr(instances, name)(**arguments)
        if not known:
            self._log = np.zeros(size, EVENT)
        self._log[known : known + len(events) // EVENT.itemsize] = np.frombuffer(events, EVENT)
        rows = np.frombuffer(records, self._game.engine.dtype)
        views = self._game.views_type(self._game, rows, self._log, np.frombuffer(tables, np.int64))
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
