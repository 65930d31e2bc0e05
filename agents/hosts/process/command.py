"""Start a bot's processes when they are needed, and again after a fault."""

import errno
import os
import re
import shutil
import subprocess
import sys
import zlib
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator, Field

from agents.hosts.process.children import start_guarded
from agents.hosts.process.connection import (
    BotOptions,
    BotProcess,
    Clock,
    Limits,
    Log,
    out_of_resources,
)
from agents.hosts.sources import listed_files, with_siblings
from agents.player import ConfiguredAgent
from envs.core.faults import Fault
from envs.core.game import Game
from envs.core.views import Views
from envs.inputs.errors import InputError, shorten
from envs.jit import Array
from envs.jit.cache import cache_folder
from envs.players.instances import PlayerFactory, PlayerInstances

_EXHAUSTION = (errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.EAGAIN)


class ProcessFactory(PlayerFactory):
    def __init__(self, agent: ConfiguredAgent, game: Game) -> None:
        self.agent, self.game = agent, game
        self.log = Log(log_path(agent))
        self._processes: dict[Hashable, BotProcess] = {}
        self._has_loaded = False
        self._failure: Fault | None = None

    @abstractmethod
    def start(self) -> BotProcess:
        """A new process that is ready to play."""

    def process(self, key: Hashable) -> BotProcess:
        """The process under `key`, started if need be. One that never loaded is not retried."""
        if key in self._processes and self._processes[key].end.alive:
            return self._processes[key]
        if self._failure:
            raise self._failure.with_traceback(None)
        try:
            self._processes[key] = self.start()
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

    def run_command(self, *more: str, **streams: Any) -> BotProcess:
        program, *arguments = self.agent.options.command
        folder = self.agent.folder
        try:
            command = [_find_program(program, folder), *arguments, *more]
            child = start_guarded(command, cwd=folder, stdout=subprocess.PIPE, **streams)
        except OSError as error:
            if error.errno in _EXHAUSTION:
                raise
            raise Fault(f'could not be loaded: "{shorten(program)}": {error.strerror}') from None
        return BotProcess(child, self.agent.options, self.log)


class ProcessInstances(PlayerInstances):
    """Keeps a clock for each table's match. Define `exchange`."""

    def __init__(self, limits: Limits) -> None:
        self._has_clock = bool(limits.match_time)
        self.clocks: dict[int, Clock] = defaultdict(lambda: Clock.full(limits))

    def exchange(self, views: Views, *, is_outcome: bool) -> Iterator[Any]:
        """Send the views, and yield the answer to each."""
        raise NotImplementedError

    def plays_alone(self) -> bool:
        return self._has_clock

    def begin_matches(self, *, lasting: bool) -> None:
        self.clocks.clear()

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


def _find_program(program: str, folder: Path) -> str:
    if os.path.dirname(program):  # noqa: PTH120 - pathlib drops the "./"
        return str(folder / program)
    found = shutil.which(program)
    if program not in ("python", "python3"):
        return found or str(folder / program)
    # On Windows those names often lead to a stub that opens the Store.
    return sys.executable if not found or "WindowsApps" in Path(found).parts else found


def _read_command(value: Any) -> list[str]:
    if not isinstance(value, list | tuple) or not value:
        raise InputError("expected a list of words, such as [node, bot.js]: no shell splits it")
    for index, word in enumerate(value):
        if not isinstance(word, str | int | float | os.PathLike) or "\0" in str(word):
            raise InputError(f'expected a word, got "{shorten(word)}": put it in quotes', (index,))
    return list(map(str, value))


class CommandOptions(BotOptions):
    command: Annotated[list[str], BeforeValidator(_read_command)] = Field(
        description="the program and its arguments, run in the config's folder"
    )


class CommandAgent(ConfiguredAgent):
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
        return [*own, *listed_files(self.options.files, self.folder)]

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
        for word in [program] * (not Path(program).is_absolute()) + arguments:
            if os.path.isfile(self.folder / word):  # noqa: PTH113 - takes a name of any length
                return Path(os.path.normpath(self.folder / word))
        return None
