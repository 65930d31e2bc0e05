"""A position in which to try an agent."""

from envs.core.engine import NOBODY
from envs.core.game import Game
from envs.core.views import Views

_MOST_DEALS = 1000


def first_decision(game: Game, seed: int) -> Views | None:
    """The first view of the earliest deal with a decision. Short stacks can leave a deal none."""
    tables = (game.deal(seed, deal) for deal in range(_MOST_DEALS))
    return next((table.views(0) for table in tables if table.actors[0] != NOBODY), None)
