"""A bot in any language, which speaks JSON lines on its standard streams. See docs/bots.md."""

import itertools
import json
import subprocess
from collections.abc import Hashable, Iterator
from typing import Any

from pydantic import Field

from agents.outside.agency import CommandAgent, CommandOptions, OutsideAgency
from agents.outside.running import BotProcess
from envs.crews import Agency, Crew
from envs.errors import shorten
from envs.game import Game
from envs.native.compiler import Array
from envs.views import Views

PROTOCOL = 1
_MOST_IN_A_MESSAGE = 256
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_decode = json.JSONDecoder().decode


class ProcessOptions(CommandOptions):
    stateless: bool = Field(
        False, description="it keeps no notes, so one process may serve every rotation"
    )


class ProcessAgent(CommandAgent):
    """A program in any language that speaks JSON lines."""

    options_type = ProcessOptions

    def hire(self, game: Game) -> Agency:
        return _ProcessAgency(self, game)


class _Session:
    def __init__(self, *, observes: bool) -> None:
        self.observes = observes
        self.ids = itertools.count()


class _ProcessAgency(OutsideAgency):
    def crew(self) -> Crew:
        return _ProcessCrew(self)

    def start(self) -> BotProcess:
        process = self.run_command(stdin=subprocess.PIPE, stderr=subprocess.PIPE)
        process.talk_over()
        game, rules = self.game.name, self.game.rules.model_dump(mode="json")
        _send(process, {"type": "hello", "protocol": PROTOCOL, "game": game, "rules": rules})
        hello = _parse(process, process.reply_to_start().removeprefix(b"\xef\xbb\xbf"), "protocol")
        if hello["protocol"] != PROTOCOL:
            theirs = shorten(hello["protocol"], 20)
            raise process.fault(f"asked for protocol {theirs}, where Gelt speaks {PROTOCOL}")
        process.state = _Session(observes=hello.get("observe") is True)
        return process


class _ProcessCrew(Crew):
    def __init__(self, agency: _ProcessAgency) -> None:
        self._agency = agency
        self._key: Hashable = None if agency.agent.options.stateless else object()
        self._owes_notice = False

    @property
    def observes(self) -> bool:  # type: ignore[override]
        return bool(self._agency.process(self._key).state.observes)

    def load(self) -> None:
        self._agency.process(self._key)

    def begin_matches(self, *, lasting: bool) -> None:
        self._owes_notice = True

    def answers(self, views: Views) -> Iterator[Any]:
        return self._exchange("act", "views", views.as_dicts(), "action")

    def hearings(self, outcomes: Views) -> Iterator[Any]:
        return self._exchange("observe", "outcomes", outcomes.as_dicts(ended=True), "id")

    def restart(self, tables: Array) -> None:
        self.close()

    def close(self) -> None:
        self._agency.end(self._key)

    def _exchange(self, kind: str, key: str, rows: list[Any], wanted: str) -> Iterator[Any]:
        process = self._agency.process(self._key)
        if self._owes_notice:
            _send(process, {"type": "new_matches"})
            self._owes_notice = False
        for row in rows:
            row["id"] = next(process.state.ids)
        for first in range(0, len(rows), _MOST_IN_A_MESSAGE):
            _send(process, {"type": kind, key: rows[first : first + _MOST_IN_A_MESSAGE]})
        for row in rows:
            reply = _parse(process, process.reply(), wanted)
            if (given := reply.get("id")) != row["id"]:
                raise process.fault(f"replied to id {shorten(given, 20)} when {row['id']} was due")
            yield reply[wanted]


def _send(process: BotProcess, message: dict[str, Any]) -> None:
    process.send(f"{_encode(message)}\n".encode())


def _parse(process: BotProcess, line: bytes, key: str) -> dict[str, Any]:
    try:
        reply = _decode(line.decode())
    except (ValueError, RecursionError):
        reply = None
    if not isinstance(reply, dict) or key not in reply:
        written = shorten(line.decode(errors="replace").strip())
        raise process.fault(
            f'wrote {written!r} in place of a JSON object with "{key}" (print notes to stderr)'
        )
    return reply
