"""A bot in any language, which speaks JSON lines on its standard streams. See docs/bots.md."""

import subprocess
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any

from pydantic import Field
from pydantic_core import from_json, to_json  # several times as fast as the standard library

from agents.bots.command import CommandAgent, CommandOptions, ProcessFactory
from agents.processes.connection import BotProcess
from envs.core.game import Game
from envs.core.views import Views
from envs.inputs.errors import shorten
from envs.native.compiler import Array
from envs.players.generators import derive_seed
from envs.players.instances import PlayerFactory, PlayerInstances

PROTOCOL = 1
_MOST_IN_A_MESSAGE = 128


class ProcessOptions(CommandOptions):
    stateless: bool = Field(
        False, description="it keeps no notes, so one process may serve every rotation"
    )


class ProcessAgent(CommandAgent):
    """A program in any language that speaks JSON lines."""

    options_type = ProcessOptions

    def make_factory(self, game: Game) -> PlayerFactory:
        return _JsonLinesFactory(self, game)


@dataclass
class _ProcessState:
    observes: bool
    asked: int = 0


class _JsonLinesFactory(ProcessFactory):
    def instances(self) -> PlayerInstances:
        return _JsonLinesInstances(self)

    def start(self) -> BotProcess:
        process = self.run_command(stdin=subprocess.PIPE, stderr=subprocess.PIPE)
        process.connect()
        game, rules = self.game.name, self.game.rules.model_dump(mode="json")
        _send(process, {"type": "hello", "protocol": PROTOCOL, "game": game, "rules": rules})
        hello = _parse(process, process.reply_to_start().removeprefix(b"\xef\xbb\xbf"), "protocol")
        if hello["protocol"] != PROTOCOL:
            theirs = shorten(hello["protocol"], 20)
            raise process.fault(f"asked for protocol {theirs}, where Gelt speaks {PROTOCOL}")
        process.state = _ProcessState(observes=hello.get("observe") is True)
        return process


class _JsonLinesInstances(PlayerInstances):
    def __init__(self, factory: _JsonLinesFactory) -> None:
        self._factory = factory
        self._key: Hashable = None if factory.agent.options.stateless else object()
        self._is_new_match, self._seed = False, 0

    def seed(self, seed: int, first: int) -> None:
        self._seed = derive_seed(seed, first)

    def observes(self) -> bool:
        return bool(self._factory.process(self._key).state.observes)

    def load(self) -> None:
        self._factory.process(self._key)

    def begin_matches(self, *, lasting: bool) -> None:
        self._is_new_match = True

    def act_each(self, views: Views) -> Iterator[Any]:
        return self._exchange("act", "views", views, "action")

    def observe_each(self, outcomes: Views) -> Iterator[Any]:
        return self._exchange("observe", "outcomes", outcomes, "id")

    def release(self) -> None:
        if self._key is not None:
            self.close()

    def restart(self, tables: Array) -> None:
        self.close()

    def close(self) -> None:
        self._factory.end(self._key)

    def _exchange(self, kind: str, key: str, views: Views, wanted: str) -> Iterator[Any]:
        process = self._factory.process(self._key)
        if self._is_new_match:
            _send(process, {"type": "new_matches", "seed": self._seed})
            self._is_new_match = False
        ids = range(process.state.asked, process.state.asked + len(views))
        process.state.asked = ids.stop
        for first in range(0, len(views), _MOST_IN_A_MESSAGE):  # it answers while the next is made
            part = views.take(range(len(views))[first : first + _MOST_IN_A_MESSAGE])
            rows = part.as_dicts(ended=kind == "observe")
            for row, number in zip(rows, ids[first:], strict=False):
                row["id"] = number
            _send(process, {"type": kind, key: rows})
        for number in ids:
            reply = _parse(process, process.reply(), wanted)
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
