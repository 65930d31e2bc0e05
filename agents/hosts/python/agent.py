"""A user's own class as an agent, and what stands for a submission whose entry is wrong."""

import functools
import os
from pathlib import Path
from typing import Annotated, Any, NoReturn, Self, cast

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from agents.hosts.process.command import HostedAgent
from agents.hosts.process.connection import BotOptions, Limits
from agents.hosts.python.classes import class_factory, source_files, split_reference
from agents.hosts.python.isolated import IsolatedFactory
from agents.hosts.sources import listed_files
from agents.player import ConfiguredAgent, FilePath
from envs.core.faults import Fault
from envs.core.game import Game
from envs.inputs.errors import InputError
from envs.inputs.settings import Whole, with_types
from envs.players.instances import MAX_CONCURRENCY, PlayerFactory
from envs.players.local import LocalFactory


def _read_reference(text: str) -> str:
    if "\0" in text:
        raise InputError("a file's name cannot hold a NUL character")
    return ":".join(filter(None, split_reference(text)))


class PythonOptions(BotOptions):
    reference: Annotated[FilePath, AfterValidator(_read_reference)] = Field(
        alias="class", description='"my_bot.py:MyBot", "my_bot.py" or "package.module:Bot"'
    )
    params: Annotated[dict[str, Any], BeforeValidator(with_types)] = Field(
        {}, description="keyword arguments for the class"
    )
    isolate: bool | None = Field(
        None, description="run it in its own process, within the limits; any limit implies it"
    )

    concurrency: Annotated[Whole, Field(ge=1, le=MAX_CONCURRENCY)] | None = Field(
        None, description="with async def act, the most decisions in flight"
    )

    @model_validator(mode="after")
    def _limits_need_isolation(self) -> Self:
        if self.isolate is False and self._limits_given:
            raise InputError('this key needs "isolate: true"', (self._limits_given[0],))
        return self

    @property
    def _limits_given(self) -> list[str]:
        return [key for key in Limits.model_fields if key in self.model_fields_set]

    @property
    def is_isolated(self) -> bool:
        return bool(self.isolate or self._limits_given)


class PythonAgent(HostedAgent):
    """Your own class, with `act` or `act_batch`, or a PyPokerEngine player.

    The class can import the files beside it. Two bots' files of the same name stay distinct, except
    to `pickle`, which needs `isolate` for that. The working folder is that of the run, so open data
    as `Path(__file__).parent / "table.txt"`.

    Each match gets a copy of the instance as it was built. On Linux, one that holds some 40 MB or
    cannot be copied is forked instead, unless it has started a thread or uses JAX, TensorFlow or
    CUDA. Failing both, it is built again. Notes on the class or its modules last for one chunk of a
    run at most, since its files are then imported again. Notes on disk are beyond Gelt's reach, but
    meet only fresh deals, apart from the chunk that `resume` takes up again.

    For each match Gelt seeds the global generators of `random`, NumPy and torch, and those that the
    bot holds on itself, its class or its module. An environment seeds only those on the bot itself.
    Numbers that it draws in `__init__`, or from a generator that it makes as it plays, are not
    seeded.

    Each worker starts a process for each isolated bot, and by default a run starts only as many
    workers as there is memory for. No bot's process outlives the run, nor any that it starts,
    unless that leaves its process group.
    """

    options_type = PythonOptions

    def default_name(self) -> str:
        source, name = split_reference(self.options.reference)
        return name or Path(source).stem

    def check(self, game: Game) -> None:
        for file in self.files():
            if not os.path.isfile(file):  # noqa: PTH113 - takes a name of any length
                raise InputError(f"there is no file {file}", ("class",))

    def files(self) -> list[Path]:
        sources = source_files(self.options.reference, self.folder)
        return self.readable([*sources, *listed_files(self.options.files, self.folder)])

    def is_stateless(self, game: Game) -> bool:
        """What was built to ask is kept for whoever plays this `game` first."""
        if not self.may_be_stateless:
            return False
        factory = self.loaded[game] = self.make_factory(game)
        try:
            return factory.is_stateless()
        except Fault:  # which it commits again when it is to act
            return False

    def make_factory(self, game: Game) -> PlayerFactory:
        if built := self.loaded.pop(game, None):
            return cast(PlayerFactory, built)
        if self.options.is_isolated or self.is_sandboxed:
            return IsolatedFactory(self, game)
        folder = functools.cache(lambda: self.prepare_folder(game).folder)
        return class_factory(self.options, folder, game, self.name, self.is_submission)


class UnloadableAgent(ConfiguredAgent):
    def __init__(self, name: str, error: InputError) -> None:
        super().__init__(self.options_type(), Path())
        self.name, self._cause = name, str(error)

    def make_factory(self, game: Game) -> PlayerFactory:
        return LocalFactory(game, self._load)

    def _load(self) -> NoReturn:
        raise InputError(self._cause)
