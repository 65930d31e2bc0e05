"""The games by name. A new game is a folder and one line here."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from envs.core.game import Game

GAMES = {
    "poker": "envs.poker.game:Poker",
    "dreidel": "envs.dreidel.game:Dreidel",
    "kuhn": "envs.small_poker.game:Kuhn",
    "leduc": "envs.small_poker.game:Leduc",
}


def game_type(name: str) -> "type[Game]":
    from envs.inputs.settings import keyword

    found: type[Game] = resolve_name(GAMES[keyword("game", name, GAMES)])
    return found


def make_game(name: str, rules: Mapping[str, Any] | None = None) -> "Game":
    return game_type(name)(rules)
