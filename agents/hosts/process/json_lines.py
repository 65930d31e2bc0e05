"""A bot in any language, which speaks the JSON lines of docs/reference/protocol.md."""

import itertools
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pydantic import Field
from pydantic_core import from_json, to_json  # several times as fast as the standard library

from agents.hosts.process.command import (
    CommandAgent,
    CommandOptions,
    ProcessFactory,
    ProcessInstances,
)
from agents.hosts.process.connection import BotProcess
from envs.core.game import Game
from envs.core.views import Views
from envs.inputs.errors import shorten
from envs.jit import Array
from envs.players.generators import derive_seed
from envs.players.instances import PlayerFactory, PlayerInstances

PROTOCOL = 1
_MOST_IN_A_MESSAGE = 128
_FIRST_NEW_TABLE = 2**20
"""Beyond the tables of any batch."""


class ProcessOptions(CommandOptions):
    stateless: bool = Field(False, description="it keeps no notes, so it may meet a deal again")


class ProcessAgent(CommandAgent):
    """A program in any language that speaks JSON lines."""

    options_type = ProcessOptions

    def is_stateless(self, game: Game) -> bool:
        return self.options.stateless and self.may_be_stateless

    def make_factory(self, game: Game) -> PlayerFactory:
        return _JsonLinesFactory(self, game)


@dataclass
class _ProcessState:
    observes: bool
    asked: int = 0


class _JsonLinesFactory(ProcessFactory):
    def instances(self) -> PlayerInstances:
        return _JsonLinesInstances(self)

    def start(self, owner: ProcessInstances | None) -> BotProcess:
        if self.agent.is_sandboxed:
            process = self.start_sandboxed(self.agent.options.command, owner)
        else:
            process = child = self.run_command(stdin=subprocess.PIPE, stderr=subprocess.PIPE)
            child.connect()
        game, rules = self.game.name, self.game.rules.model_dump(mode="json")
        _send(process, {"type": "hello", "protocol": PROTOCOL, "game": game, "rules": rules})
        hello = _parse(process, process.reply_to_start().removeprefix(b"\xef\xbb\xbf"), "protocol")
        if hello["protocol"] != PROTOCOL:
            theirs = shorten(hello["protocol"], 20)
            raise process.fault(f"asked for protocol {theirs}, where Gelt speaks {PROTOCOL}")
        process.state = _ProcessState(observes=hello.get("observe") is True)
        return process


class _JsonLinesInstances(ProcessInstances):
    def __init__(self, factory: _JsonLinesFactory) -> None:
        super().__init__(factory, None if factory.agent.is_stateless(factory.game) else object())
        self._told: BotProcess | None = None
        """The process that knows of the present matches."""
        self._seed = 0
        self._renamed: dict[int, int] = {}
        """By table, the number that the bot is given for a match which began after the others."""
        self._numbers = itertools.count(_FIRST_NEW_TABLE)

    def seed(self, seed: int, first: int) -> None:
        self._seed = derive_seed(seed, first)

    def observes(self) -> bool:
        return bool(self.process().state.observes)

    def load(self) -> None:
        self.process()

    def begin_matches(self, *, lasting: bool) -> None:
        super().begin_matches(lasting=lasting)
        self._told, self._renamed = None, {}

    def renew(self, tables: Array) -> None:
        super().renew(tables)
        self._renamed |= zip(tables.tolist(), self._numbers, strict=False)

    def restart(self, tables: Array) -> None:
        self._seed = derive_seed(self._seed)
        self.close()

    def exchange(self, views: Views, *, is_outcome: bool) -> Iterator[Any]:
        kind, key, wanted = (
            ("observe", "outcomes", "id") if is_outcome else ("act", "views", "action")
        )
        if (process := self.process()) is not self._told:
            _send(process, {"type": "new_matches", "seed": self._seed})
            self._told = process
        ids = range(process.state.asked, process.state.asked + len(views))
        process.state.asked = ids.stop
        for first in range(0, len(views), _MOST_IN_A_MESSAGE):  # it answers while the next is made
            part = views.take(range(len(views))[first : first + _MOST_IN_A_MESSAGE])
            rows = part.as_dicts(ended=is_outcome)
            for row, number in zip(rows, ids[first:], strict=False):
                row["id"], row["table"] = number, self._renamed.get(row["table"], row["table"])
            _send(process, {"type": kind, key: rows})
        for number, table in zip(ids, views.tables.tolist(), strict=True):
            reply = _parse(process, process.reply(self.clocks[table]), wanted)
            if (given := reply.get("id")) != number:
                raise process.fault(f"replied to id {shorten(given, 20)} when {number} was due")
            yield reply[wanted]


def _send(process: BotProcess, message: dict[str, Any]) -> None:
    process.send(to_json(message) + b"\n")


def _parse(process: BotProcess, line: bytes, key: str) -> dict[str, Any]:
    try:
        reply = from_json(line)
    except ValueError:
        reply = None
    if not isinstance(reply, dict) or key not in reply:
        written = shorten(line.decode(errors="replace").strip())
        raise process.fault(
            f'wrote {written!r} in place of a JSON object with "{key}" (print notes to stderr)'
        )
    return reply
