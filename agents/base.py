"""The base of users' agents, and of those that a config entry describes."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator

from envs.crews import Agency
from envs.game import Game
from envs.native.compiler import Array
from envs.policy import Policy
from envs.settings import Settings
from envs.views import Views


def _read_path(path: Any) -> Any:
    return str(path).replace("\\", "/") if isinstance(path, str | Path) else path


FilePath = Annotated[str, BeforeValidator(_read_path)]
"""An option that names a file, with the slashes of any platform."""


class Agent:
    """Define `act(view)`, or `act_batch(views)` to decide at many tables in one call.

    An instance with `act` gets one episode at a time, so it may keep notes on `self`. Set
    `stateless = True` if it keeps none, and one instance then serves every table.
    If it defines `observe(outcome)`, that is called with its seat's view as each episode ends.
    """

    stateless = False

    def prepare(self, game: str, rules: Any) -> None:
        """Called once before an instance plays, with the game's name and its settings."""

    def act(self, view: Any) -> int:
        """The action for one view."""
        if not hasattr(self, "act_batch"):
            raise NotImplementedError(f"{type(self).__name__} must define act or act_batch")
        return int(self.act_batch(view.as_batch())[0])


class ConfiguredAgent(Agent):
    """A `type` of config entry. The first line of its docstring is its summary in `gelt agents`.

    It holds only its options until it first plays, so it always pickles and copies.
    """

    options_type: ClassVar[type[Settings]] = Settings

    def __init__(self, options: Any, folder: Path) -> None:
        self.options = options
        self.folder = folder
        """What the paths among the options are relative to."""
        self.name: str | None = None
        self.salt = 0
        self.loaded: dict[Any, Any] = {}
        """Whatever it opened or built to play. Copies start without it."""

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "loaded": {}}

    def default_name(self) -> str | None:
        """A better name than its type, for an entry that has none."""
        return None

    def settings(self) -> dict[str, Any]:
        """What it plays by, for `gelt agents`."""
        return dict(self.options.model_dump(exclude_none=True))

    def check(self, game: Game) -> None:
        """Raise an `InputError` if it cannot play this game. Runs none of the user's code."""

    def files(self) -> list[Path]:
        """The user's files that decide how it plays."""
        return []


class HiredAgent(ConfiguredAgent, ABC):
    """An agent whose instances or processes come from an `Agency`."""

    @abstractmethod
    def hire(self, game: Game) -> Agency: ...

    def act(self, view: Any) -> int:
        """For direct use. Tournaments and environments `hire` crews of their own."""
        views = view.as_batch()
        key = views.game.name, views.game.rules
        if key not in self.loaded:
            self.loaded[key] = self.hire(views.game).crew()
        actions, faults = self.loaded[key].act(views)
        if faults:
            raise faults[0]
        return int(actions[0])


class CompiledAgent(ConfiguredAgent, ABC):
    """An agent whose strategy is a kernel, which the engine calls without returning to Python."""

    stateless = True

    @abstractmethod
    def build_policy(self, game: Game) -> Policy: ...

    def check(self, game: Game) -> None:
        self.compiled_policy(game)

    def compiled_policy(self, game: Game) -> Policy:
        key = game.name, game.rules
        if key not in self.loaded:
            self.loaded[key] = self.build_policy(game)
        policy: Policy = self.loaded[key]
        return policy

    def act_batch(self, views: Views) -> Array:
        return self.compiled_policy(views.game).act(views)
