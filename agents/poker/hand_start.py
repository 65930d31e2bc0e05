"""Go back to the start of a hand, knowing only what a view of it shows."""

from envs.core.game import Game
from envs.core.tables import Tables
from envs.jit import Record

_SETUP = ("seats", "small_blind", "big_blind", "ante", "big_blind_ante", "board")


def restart_hand(game: Game, view: Record, *, own_cards: bool = True) -> Tables:
    """The table as the blinds were posted. Cards that the view hides are stand-ins."""
    setup = game.blank_records(1)
    setup["stacks"], setup["stack_spread"] = view["stacks"] + view["paid"], 0
    for field in _SETUP:
        setup[field] = view[field]
    if own_cards:
        setup["hole"], setup["labels"] = view["hole"], view["labels"]
    return Tables(game, setup).begin(0, 0)
