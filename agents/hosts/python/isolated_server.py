"""The process of an isolated bot. A class has dozens of them, so it imports only what it needs."""

import faulthandler
import json
import signal
import sys
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from agents.hosts.process.children import connect_to_parent
from agents.hosts.python.classes import class_factory
from envs.core.faults import Fault, read_action
from envs.core.game import Game
from envs.core.lone_views import lone_view
from envs.core.views import Views
from envs.players.generators import seeded_run
from envs.players.instances import Direct
from envs.players.local import LocalFactory
from envs.players.packets import LonePacket, Packet, Unpacker

_SHARE_OF_LIMIT = 1 / 8


class Greeting(NamedTuple):
    """What the process says of the bot once it is built."""

    is_stateless: bool
    plays_alone: bool
    observes: bool


class Introduction(NamedTuple):
    """What the process is told of its bot."""

    options: Any
    folder: Path
    name: str | None
    is_doubted: bool
    """Whether its word that it is stateless is not taken."""
    plays_once: bool
    seed: int


def serve() -> None:
    """The main function of a process that has started afresh."""
    messages, replies = connect_to_parent()
    (game := next(messages)).warm_up()
    _write(replies, "booted")
    _serve_bot(game, messages, replies)


def serve_in_fork() -> None:
    """The same, in a fork of the sandbox's server, which has loaded the game's kernels."""
    messages, replies = connect_to_parent()
    _serve_bot(next(messages), messages, replies)


def _serve_bot(game: Game, messages: Iterator[Any], replies: IO[bytes]) -> None:
    if sys.version_info >= (3, 14):
        faulthandler.enable(c_stack=False)  # which would bury the bot's own line
    else:
        faulthandler.enable()
    if hasattr(faulthandler, "register"):
        faulthandler.register(signal.SIGTERM, all_threads=False, chain=True)
    bot: Introduction = next(messages)
    with seeded_run(bot.seed):
        factory = class_factory(
            bot.options, lambda: bot.folder, game, bot.name, bot.is_doubted, bot.plays_once
        )
        _serve_requests(factory, game, bot.options.time_limit, messages, replies)


def _serve_requests(
    factory: LocalFactory,
    game: Game,
    time_limit: float,
    messages: Iterator[Any],
    replies: IO[bytes],
) -> None:
    try:
        any_of = factory.instances()
        _write(replies, Greeting(factory.is_stateless(), any_of.plays_alone(), any_of.observes()))
    except Fault as fault:
        _write(replies, fault)
    servers: dict[int, _Server] = defaultdict(lambda: _Server(factory, game, time_limit))
    for released, number, request in messages:
        for each in released:
            servers.pop(each, None)
        try:
            server = servers[number]
            for answer in (server.serve_alone if len(request) == 2 else server.serve)(*request):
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
    """One dealer's instances, in the bot's process."""

    def __init__(self, factory: LocalFactory, game: Game, time_limit: float) -> None:
        self._instances, self._unpacker = factory.instances(), Unpacker(game)
        self._direct: Direct | None = None
        self._seconds_a_call, self._rows_a_call = time_limit * _SHARE_OF_LIMIT, 1

    def serve(
        self,
        seed: tuple[int, int] | None,
        news: list[tuple[str, Any]],
        is_alone: bool,
        may_build: bool,
        is_outcome: bool,
        packet: Packet,
    ) -> Iterator[Any]:
        instances, views = self._instances, self._unpacker.unpack(packet)
        if seed:
            instances.begin_matches(lasting=True)
            instances.seed(*seed)
        for method, tables in news:
            getattr(instances, method)(tables)
        if may_build:
            self._direct = None  # first, which ends any fork
            self._direct = instances.direct() if is_alone else None
            instances.build_for(views)
            yield instances.has_forked
        yield from self._answers(views, is_outcome=is_outcome)

    def serve_alone(self, is_outcome: bool, packet: LonePacket) -> Iterable[int]:
        view = self._unpacker.unpack_alone(packet)
        if self._direct:
            return (self._ask(self._direct, view, is_outcome=is_outcome),)
        return self._answers(view.as_batch(), is_outcome=is_outcome)

    def _answers(self, views: Views, *, is_outcome: bool) -> Iterator[int]:
        instances = self._instances
        if self._direct:
            yield self._ask(self._direct, lone_view(views), is_outcome=is_outcome)
        elif is_outcome:
            yield from (0 for _ in instances.observe_each(views))
        else:
            answers = self._in_batches(views) if instances.batches() else instances.act_each(views)
            yield from map(read_action, answers)

    def _ask(self, direct: Direct, view: Any, *, is_outcome: bool) -> int:
        try:
            if is_outcome and direct.observe:
                direct.observe(view)
                return 0
            return read_action(direct.act(view))
        except BaseException as error:
            raise Fault.from_error(error) from None

    def _in_batches(self, views: Views) -> Iterator[int]:
        """`act_batch` gets as many rows as it answers well within the time for one decision."""
        first = 0
        while first < len(views):
            began, last = time.perf_counter(), min(first + self._rows_a_call, len(views))
            actions, faults = self._instances.act(views.take(np.arange(first, last)))
            if time.perf_counter() - began > self._seconds_a_call:
                self._rows_a_call = max((last - first) // 2, 1)
            else:
                self._rows_a_call = max(self._rows_a_call, 2 * (last - first))
            for row, action in enumerate(actions.tolist()):
                if row in faults:
                    raise faults[row]
                yield action
            first = last
