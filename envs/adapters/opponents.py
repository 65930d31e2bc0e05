"""A learner's opponents: its own copies of them, ready to be seated."""

from typing import Any

import cloudpickle

from envs.adapters.stepping import MAX_POOL
from envs.crews import copy_player, needs_own_table
from envs.dealer import Dealer, Roster
from envs.errors import InputError, shorten, under
from envs.game import Game
from envs.players import UniformPlayer


def read_pool(opponents: Any, pool: Any, seats: int) -> list[Any]:
    """The players from whom each episode draws its `seats` - 1, each entry at most once."""
    if pool is not None:
        with under("opponent_pool"):
            if opponents is not None:
                raise InputError("give either this or opponents, and not both")
            if not isinstance(pool, list | tuple) or not 0 < len(pool) <= MAX_POOL:
                raise InputError(f"expected a list of 1 to {MAX_POOL} agents")
            return [own_copy(player) for player in pool] * -(-(seats - 1) // len(pool))
    with under("opponents"):
        if not isinstance(opponents, list | tuple):
            return [own_copy(UniformPlayer() if opponents is None else opponents)] * (seats - 1)
        if len(opponents) != seats - 1:
            raise InputError(
                f"{seats} seats need one agent or a list of {seats - 1}, got {len(opponents)}. "
                "To draw from a list of any length, pass it as opponent_pool"
            )
        return [own_copy(player) for player in opponents]


def own_copy(player: Any) -> Any:
    if isinstance(player, str | dict):
        raise InputError(f"expected an agent: pass agents.make({shorten(repr(player))})")
    if isinstance(player, type):
        raise InputError(f"{player.__name__} is a class: pass an instance, {player.__name__}()")
    if not hasattr(player, "act") and not hasattr(player, "act_batch"):
        raise InputError(f'an agent needs act or act_batch, and "{shorten(player)}" has neither')
    try:
        return copy_player(player)
    except InputError:
        if getattr(player, "stateless", False):
            return player
        raise


class Opponents:
    """Pickles and copies with the notes that its players have taken."""

    def __init__(self, game: Game, pool: list[Any]) -> None:
        self.pool = pool
        players: list[Any] = [None]  # the learner
        self.numbers: list[int] = []
        """Their numbers in the roster. A player without notes can hold several seats."""
        for player in pool:
            known = [number for number, other in enumerate(players) if other is player]
            if not known or needs_own_table(player) or hasattr(player, "observe"):
                known = [len(players)]
                players.append(player)
                if hasattr(player, "check"):
                    player.check(game)
            self.numbers.append(known[0])
        self.roster = Roster(game, players)
        self.dealer = Dealer(self.roster)

    def forget(self) -> None:
        """Start again with instances that have seen nothing."""
        if self.dealer.crews:
            self.dealer.close()
            self.dealer = Dealer(self.roster)

    def __reduce__(self) -> tuple[Any, ...]:
        notes = {player: crew.notes() for player, crew in self.dealer.crews.items()}
        return _restore, (self.roster.game, cloudpickle.dumps(self.pool), notes)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Opponents":
        copies = {id(player): own_copy(player) for player in self.pool}
        twin = Opponents(self.roster.game, [copies[id(player)] for player in self.pool])
        for player, crew in self.dealer.crews.items():
            twin.dealer.crews[player].recall(crew.notes())
        return twin


def _restore(game: Game, pool: bytes, notes: dict[int, bytes]) -> Opponents:
    opponents = Opponents(game, cloudpickle.loads(pool))
    for player, crew in opponents.dealer.crews.items():
        crew.recall(notes[player])
    return opponents
