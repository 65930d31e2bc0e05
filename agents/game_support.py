"""What each game offers to the agents and tools that work for many games. All of it is optional."""

import importlib.util
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeAlias

import numpy as np

from agents.probe import PolicyProbe
from envs.core.engine import Move
from envs.core.game import Game
from envs.core.parts import Part
from envs.core.policy import Policy
from envs.core.views import Views
from envs.jit import Array, Record
from envs.players.protocol import Player
from envs.registry import GAMES

if TYPE_CHECKING:
    from agents.rollouts.valuer import Situations, Valuer


@dataclass(frozen=True)
class Heuristic:
    """A game's rules of thumb, for `type: heuristic`."""

    decide: Callable[[Record, Any], Move]
    numbers: np.dtype[Any]
    """The record of one style."""
    styles: Mapping[str, tuple[float, ...]]
    """The first is the default."""


@dataclass(frozen=True)
class ScriptLanguage:
    """A game's conditions and actions, for `type: scripted`. A rule is a record of an array."""

    conditions: Sequence[str]
    blank_rule: Array
    """One record, whose conditions all hold."""
    set_action: Callable[[Record, str], None]
    set_condition: Callable[[Record, str, Any], None]
    play_first_match: Callable[[Record, Any], Move]
    play_in_turn: Callable[[Record, Any], Move]
    card_conditions: Set[str]
    """Those that look at the agent's cards."""


class BestReply(Protocol):
    """Works out the best reply to an agent, in a game that is small enough."""

    total_payoff: int
    """What the seats' payoffs add up to."""
    shown_as: tuple[str, str]
    """The JSON key of `best_replies`, and the format of its figures."""

    def strategy_of(self, probe: PolicyProbe) -> Array: ...
    def strategy_seen(self, decisions: Iterable[tuple[Views, Array]]) -> Array: ...
    def best_replies(self, strategy: Array) -> list[float]: ...
    def reply_to(self, strategy: Array) -> Policy: ...


Score: TypeAlias = Callable[[int, int], float]
"""From a seed and a deal, a payoff whose mean is what a reply wins."""
Scorer: TypeAlias = Callable[[], AbstractContextManager[Score]]


class Reply(NamedTuple):
    """One way to bound an agent's exploitability from below."""

    method: str
    street: str
    """From which it exploits."""
    hands: int
    """How many it gets by default, or 0 if it is too slow unless it is asked for."""
    way: Player | Scorer
    """It is played at a table, or worked out. Either can be sent to other processes."""


class Support:
    heuristic = Part[Heuristic]()
    script = Part[ScriptLanguage]()
    best_reply = Part[Callable[[Game], BestReply]]()
    replies = Part[Callable[[Game, Player, Views | None, int], list[Reply]]]()
    """In a larger game, the replies to an agent. It is given any one decision of the game, and how
    many of the last cards an exact reply samples."""
    valuer = Part[Callable[[Game, Sequence[Player | None], Player, int], "Valuer"]]()
    """For `luck: rollouts`: from the players, the reference and the number of worlds."""
    references: Sequence[str] = ("random",)
    """Built-ins, from the strongest. The first that plays the rules is the default reference."""
    rollout_seconds, rollout_gain = 1e-4, 1.0
    """Roughly what rollouts add to an episode, for a `Game.cost` and a root of the seats of 1; and
    how many times less variance they leave than `luck: adjusted`. Both are only for advice."""
    situations = Part[Callable[[Game], "Situations"]]()
    """For `review`."""


def support_for(game: str) -> type[Support]:
    """The `GameSupport` of the folder in `agents` that is named like the game's in `envs`."""
    folder = f"agents.{GAMES[game].split('.')[1]}"
    package = importlib.import_module(folder) if importlib.util.find_spec(folder) else None
    return getattr(package, "GameSupport", Support)
