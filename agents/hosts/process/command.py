"""Start a bot's processes when they are needed, and again after a fault."""

import functools
import os
import re
import shutil
import zlib
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator, Field

from agents.hosts.process.connection import (
    BotOptions,
    BotProcess,
    ChildProcess,
    Clock,
    Log,
    out_of_resources,
    start_command,
)
from agents.hosts.process.workspace import Prepared, Workspace
from agents.hosts.sources import listed_files, with_siblings
from agents.player import ConfiguredAgent
from envs.core.faults import Fault
from envs.core.game import Game
from envs.core.views import Views
from envs.inputs.errors import InputError, shorten
from envs.jit import Array
from envs.jit.cache import cache_folder
from envs.players.instances import PlayerFactory, PlayerInstances


class HostedAgent(ConfiguredAgent):
    """A user's code, which may be a submission."""

    workspace: Workspace | None = None
    """A submission's, if it is sandboxed or has to be built."""

    @property
    def is_sandboxed(self) -> bool:
        return bool(self.workspace and self.workspace.is_sandboxed)

    @property
    def may_be_stateless(self) -> bool:
        return not (self.is_submission or self.options.match_time)  # a clock is state too

    def readable(self, files: list[Path]) -> list[Path]:
        """Those of the files that it can read."""
        own = set(self.workspace.files if self.workspace else ())
        return [file for file in files if file in own] if self.is_sandboxed else files

    def prepare_folder(self, game: Game) -> Prepared:
        """Where it runs from. A submission is built first, which may `Fault`."""
        if not self.workspace:
            return Prepared(self.folder, self.folder, ())
        return self.workspace.prepare(game, self.options, Log(log_path(self)))


class ProcessFactory(PlayerFactory):
    def __init__(self, agent: HostedAgent, game: Game) -> None:
        self.agent, self.game = agent, game
        self.log = Log(log_path(agent))
        self._processes: dict[Hashable, BotProcess] = {}
        self._has_loaded = False
        self._failure: Fault | None = None

    @functools.cached_property
    def prepared(self) -> Prepared:
        return self.agent.prepare_folder(self.game)

    @abstractmethod
    def start(self, owner: "ProcessInstances | None") -> BotProcess:
        """A new process that is ready to play. A sandboxed one is its `owner`'s alone."""

    def process(self, key: Hashable, owner: "ProcessInstances | None" = None) -> BotProcess:
        """The process under `key`, started if need be. One that never loaded is not retried."""
        if key in self._processes and self._processes[key].end.alive:
            return self._processes[key]
        if self._failure:
            raise self._failure.with_traceback(None)
        try:
            self._processes[key] = self.start(owner)
        except OSError as error:
            raise out_of_resources(error.strerror) from None
        except Fault as fault:
            self._failure = None if self._has_loaded else fault.while_loading()
            raise fault.while_loading() from None
        self._has_loaded = True
        return self._processes[key]

    def end(self, key: Hashable) -> None:
        if key in self._processes:
            self._processes.pop(key).close()

    def start_sandboxed(self, command: list[str], owner: "ProcessInstances | None") -> BotProcess:
        assert owner and owner.printed is not None
        options = self.agent.options
        return self.prepared.start_sandboxed(command, self.game, options, self.log, owner.printed)

    def run_command(self, *more: str, **streams: Any) -> ChildProcess:
        options, folder = self.agent.options, self.prepared.folder
        return start_command([*options.command, *more], folder, options, self.log, **streams)


class ProcessInstances(PlayerInstances):
    """Keeps a clock for each table's match. Define `exchange`.

    A sandboxed bot plays one match at a time, in a process that ends with the match.
    """

    def __init__(self, factory: ProcessFactory, key: Hashable = None) -> None:
        """Instances with the same `key` share a process, unless that is sandboxed."""
        self._processes, limits = factory, factory.agent.options
        self._is_sandboxed, self._has_clock = factory.agent.is_sandboxed, bool(limits.match_time)
        self._key = object() if self._is_sandboxed else key
        self.printed = bytearray() if self._is_sandboxed else None
        self.clocks: dict[int, Clock] = defaultdict(lambda: Clock.full(limits))

    def process(self) -> BotProcess:
        return self._processes.process(self._key, self)

    def close(self) -> None:
        self._processes.end(self._key)

    def exchange(self, views: Views, *, is_outcome: bool) -> Iterator[Any]:
        """Send the views, and yield the answer to each."""
        raise NotImplementedError

    def plays_alone(self) -> bool:
        return self._has_clock or self._is_sandboxed

    def begin_matches(self, *, lasting: bool) -> None:
        self.clocks.clear()
        self.end_matches()

    def end_matches(self) -> None:
        if self._is_sandboxed:
            self.close()

    def renew(self, tables: Array) -> None:
        for table in tables.tolist():
            self.clocks.pop(table, None)

    def act_each(self, views: Views) -> Iterator[Any]:
        return self._on_the_clock(views, is_outcome=False)

    def observe_each(self, outcomes: Views) -> Iterator[Any]:
        return self._on_the_clock(outcomes, is_outcome=True)

    def _on_the_clock(self, views: Views, *, is_outcome: bool) -> Iterator[Any]:
        """With a `match_time` views go one by one, so that each match pays for its own. A bot that
        has run out has had its fault, and forfeits the rest of that match unasked."""
        if not self._has_clock:
            yield from self.exchange(views, is_outcome=is_outcome)
            return
        for row, table in enumerate(views.tables.tolist()):
            view = views.take([row])
            view.time_left = left = self.clocks[table].left
            if left > 0:
                yield from self.exchange(view, is_outcome=is_outcome)
            else:
                yield views.game.forfeit_action


def log_path(agent: ConfiguredAgent) -> Path:
    if agent.options.log:
        return Path(agent.folder / agent.options.log)
    name = re.sub(r"[^\w-]", "_", agent.name or agent.default_name() or "", flags=re.ASCII)
    which = zlib.crc32(ascii((agent.folder, agent.files())).encode())
    return cache_folder() / "logs" / f"{name}-{which:08x}.log"


def read_command(value: Any) -> list[str]:
    if not isinstance(value, list | tuple) or not value:
        raise InputError("expected a list of words, such as [node, bot.js]: no shell splits it")
    for index, word in enumerate(value):
        if not isinstance(word, str | int | float | os.PathLike) or "\0" in str(word):
            raise InputError(f'expected a word, got "{shorten(word)}": put it in quotes', (index,))
    return list(map(str, value))


class CommandOptions(BotOptions):
    command: Annotated[list[str], BeforeValidator(read_command)] = Field(
        description="the program and its arguments, run in the config's folder"
    )


class CommandAgent(HostedAgent):
    """A bot that a command starts."""

    options_type: ClassVar[type[CommandOptions]] = CommandOptions

    def default_name(self) -> str:
        return (self.script() or Path(self.options.command[0])).stem or "bot"

    def check(self, game: Game) -> None:
        super().check(game)
        listed_files(self.options.files, self.folder)

    def files(self) -> list[Path]:
        script = self.script()
        own = with_siblings(script) if script else []
        return self.readable([*own, *listed_files(self.options.files, self.folder)])

    def argument_files(self) -> list[Path]:
        """The files that its arguments name, also as `--option=FILE`, but no installed program.

        They are not among its `files`, which must not change, since it may write to one.
        """
        words = [
            each for word in self.options.command[1:] for each in (word, word.partition("=")[2])
        ]
        return [
            Path(os.path.normpath(self.folder / word))
            for word in words
            if os.path.isfile(self.folder / word)  # noqa: PTH113 - takes a name of any length
            and not (Path(word).is_absolute() and shutil.which(word))
        ]

    def script(self) -> Path | None:
        """The command's first word that names a file, unless that is an interpreter's path."""
        program, *arguments = self.options.command
        programs = [program, f"{program}.exe"]  # Windows runs bot.exe for ./bot
        for word in programs * (not Path(program).is_absolute()) + arguments:
            if os.path.isfile(self.folder / word):  # noqa: PTH113 - takes a name of any length
                return Path(os.path.normpath(self.folder / word))
        return None
