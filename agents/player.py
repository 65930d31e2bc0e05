"""The base of users' agents, and of those that a config entry describes."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import BeforeValidator

from envs.core.game import Game
from envs.core.policy import Policy
from envs.core.views import Views
from envs.inputs.errors import InputError
from envs.inputs.settings import Settings
from envs.jit import Array
from envs.players.protocol import Player

_Loaded = TypeVar("_Loaded")


def _read_path(path: Any) -> Any:
    return str(path).replace("\\", "/") if isinstance(path, str | Path) else path


FilePath = Annotated[str, BeforeValidator(_read_path)]
"""An option that names a file, with the slashes of any platform."""


class Agent:
    """The base of a bot. Define `act(view)`, or `act_batch(views)` for many tables in one call.

    A fresh instance plays each match, its episodes in order, so it may keep notes. If it defines
    `observe(outcome)`, that is called with its seat's view as each episode ends. Set `stateless =
    True` if it keeps no notes and has no `observe`, and one instance then plays many tables at
    once. One instance with `act_batch` and no `observe` also serves many matches. When `act_batch`
    fails, its tables are asked one by one, so the fault falls on the deal that causes it.

    A bot that waits for a server may define `async def act`, and then `async def observe` too. Up
    to `concurrency` decisions are in flight, which is an attribute or a key of its entry, and 16 by
    default. Such a run stays in one process, with all agents in one thread, so none may block. The
    global random generators then depend on the order of replies, and a bot that is a program gets a
    process for each open table. With `isolate`, an async bot is asked one decision at a time.
    """

    stateless = False

    def prepare(self, game: str, rules: Any) -> None:
        """Called once before an instance plays, with the game's name and its settings."""

    def act(self, view: Any) -> int:
        """The action for one view."""
        if not hasattr(self, "act_batch"):
            raise NotImplementedError(f"{type(self).__name__} must define act or act_batch")
        return int(self.act_batch(view.as_batch())[0])


class ConfiguredAgent(Agent, Player):
    """A `type` of config entry. The first line of its docstring is its summary in `gelt agents`.

    Define `act` or `act_batch`, as a user's bot does. If its instances are not copies of itself,
    as with a user's class or a process, define `make_factory` instead. It holds only its options
    until it first plays, so it always pickles and copies.
    """

    options_type: ClassVar[type[Settings]] = Settings
    games: ClassVar[Collection[str]] = ()
    """The names of the games that it plays. Empty for every game."""
    type_name = ""
    goes_by_type: ClassVar[bool] = True
    """Whether an object that is given no name takes its type's, and not its class's."""

    def __init__(self, options: Any, folder: Path) -> None:
        self.options = options
        self.folder = folder
        """What the paths among the options are relative to."""
        self.loaded: dict[Any, Any] = {}
        """Whatever it opened or built to play. Copies start without it."""

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "loaded": {}}

    def default_name(self) -> str | None:
        return self.type_name if self.goes_by_type else None

    def settings(self) -> dict[str, Any]:
        """What it plays by, for `gelt agents`."""
        return dict(self.options.model_dump(exclude_none=True))

    def check(self, game: Game) -> None:
        if self.games and game.name not in self.games:
            own = " and ".join(self.games)
            raise InputError(f'"{self.type_name}" plays {own}, and not {game.name}')

    def load_once(self, game: Game, load: Callable[[Game], _Loaded]) -> _Loaded:
        """`load(game)`, which is kept for these rules."""
        if (key := (game.name, game.rules)) not in self.loaded:
            ConfiguredAgent.check(self, game)
            self.loaded[key] = load(game)
        found: _Loaded = self.loaded[key]
        return found

    def act(self, view: Any) -> int:
        """For direct use. Tournaments and environments have instances of their own."""
        if hasattr(self, "act_batch"):
            return super().act(view)
        views = view.as_batch()
        instances = self.load_once(views.game, lambda game: self.make_factory(game).instances())
        actions, faults = instances.act(views)
        if faults:
            raise faults[0]
        return int(actions[0])


class CompiledAgent(ConfiguredAgent, ABC):
    """A stateless agent whose strategy is a kernel, which the engine calls by itself."""

    stateless = True

    @abstractmethod
    def build_policy(self, game: Game) -> Policy: ...

    def check(self, game: Game) -> None:
        self.compiled_policy(game)

    def compiled_policy(self, game: Game) -> Policy:
        return self.load_once(game, self.build_policy)

    def act_batch(self, views: Views) -> Array:
        return self.compiled_policy(views.game).act(views)
