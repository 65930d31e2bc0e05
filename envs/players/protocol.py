"""The `Player` protocol: all that the rest of Gelt may ask of whoever takes a seat."""

import copy
from pathlib import Path
from typing import Any, Self

from envs.core.game import Game
from envs.core.policy import Policy, Probabilities
from envs.core.views import Views
from envs.inputs.errors import InputError, shorten
from envs.players.instances import PlayerFactory
from envs.players.local import LocalFactory
from envs.players.prototype import Source, Traits

USUAL_MATCH_LENGTH = 100
"""In episodes, at a table with a player who is not stateless."""


class Player:
    """The dealer plays its `compiled_policy` if it has one, and otherwise its `PlayerInstances`.

    `Player(bot)` seats a user's object. Gelt's own agents subclass this, and are their own `bot`.
    """

    name: str | None = None
    salt = 0
    """Players with different salts roll different dice in the same seat."""
    on_fault = "stop"
    """What its fault does where the config does not say."""
    is_metered = False
    """Whether each decision is a call that may cost money, as a language model's is."""
    is_trusted = False
    """Whether it is Gelt's own, and so keeps nothing of a deal for its next rotation."""
    is_submission = False
    """Whether it comes from a folder of entrants, whose word that it is stateless is not taken."""
    _bot: Any = None

    def __init__(self, bot: Any = None) -> None:
        self._bot = bot
        if isinstance(name := getattr(bot, "name", None), str):
            self.name = name

    @property
    def bot(self) -> Any:
        """The object whose `act`, `act_batch` and `observe` the default factory calls."""
        return self if self._bot is None else self._bot

    @property
    def has_budget(self) -> bool:
        """Whether it limits what one run may spend on its calls."""
        return False

    def default_name(self) -> str | None:
        """A better name than its type, for when it is given none."""
        return None

    def check(self, game: Game) -> None:
        """Raise an `InputError` if it cannot play this game. Runs none of the user's code."""

    def files(self) -> list[Path]:
        """The user's files that decide how it plays."""
        return []

    def is_stateless(self, game: Game) -> bool:
        """Whether it may meet any deal again, in any order. A user's class is built to find out."""
        return Traits.of(self.bot).is_stateless or bool(self.compiled_policy(game))

    @property
    def may_be_stateless(self) -> bool:
        """Whether its word would be taken."""
        return not (self.is_submission or self.is_metered)

    @property
    def is_bound_to_process(self) -> bool:
        """Whether it may keep notes in code that cannot be imported again, or sent elsewhere."""
        return self._bot is not None and not Traits.of(self._bot).is_stateless

    def compiled_policy(self, game: Game) -> Policy | None:
        """Its strategy as a kernel, or None if Python has to be asked."""
        return None

    def make_factory(self, game: Game) -> PlayerFactory:
        """By default the instances are copies, so a bot that has state is left untouched."""
        is_stateless = Traits.of(self.bot).is_stateless
        return LocalFactory(
            game, lambda: Source(lambda: (self if is_stateless else self.copy()).bot)
        )

    def probabilities(self, views: Views) -> Probabilities | None:
        """How likely it is to make each legal move, or None if it does not say."""
        policy = self.compiled_policy(views.game)
        return policy.probabilities(views) if policy else None

    def holding_probabilities(self, view: Views) -> Probabilities | None:
        """The same for one view, with a row for all the private cards that it could hold there."""
        policy = self.compiled_policy(view.game)
        return policy.holding_probabilities(view) if policy else None

    def take_masked_actions(self) -> int:
        """How many illegal choices it has mended for its policy since the last call."""
        return 0

    def copy(self) -> Self:
        try:
            return copy.deepcopy(self)
        except Exception as error:
            raise InputError(
                f"it cannot be copied ({error}). If it keeps no notes, set stateless = True on it"
            ) from None


def can_act(candidate: object) -> bool:
    traits = Traits.of(candidate)
    return traits.act or traits.act_batch


def as_player(candidate: Any) -> Player:
    """The player for one of Gelt's agents or a user's object. Anything else is refused."""
    if isinstance(candidate, Player):
        return candidate
    if isinstance(candidate, str | dict):
        raise InputError(f"expected an agent: pass agents.make({shorten(repr(candidate))})")
    if isinstance(candidate, type):
        name = candidate.__name__
        raise InputError(f"{name} is a class: pass an instance, {name}()")
    if not can_act(candidate):
        raise InputError(f'an agent needs act or act_batch, and "{shorten(candidate)}" has neither')
    return Player(candidate)


class UniformPlayer(Player):
    """Chooses among the legal moves with equal chances."""

    stateless = True

    def compiled_policy(self, game: Game) -> Policy:
        return game.random_policy()
