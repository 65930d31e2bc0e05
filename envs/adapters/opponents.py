"""A learner's opponents: its own copies of them, ready to be seated."""

from typing import Any

import cloudpickle

from envs.adapters.stepping import MAX_POOL
from envs.core.game import Game
from envs.inputs.errors import InputError, under
from envs.players.dealer import Dealer, Roster
from envs.players.protocol import Player, as_player
from envs.players.prototype import Traits
from envs.players.uniform import UniformPlayer


def read_pool(opponents: Any, pool: Any, seats: int) -> list[Player]:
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


def own_copy(candidate: Any) -> Player:
    player = as_player(candidate)
    try:
        return player.copy()
    except InputError:
        if Traits.of(player.bot).stateless:
            return player
        raise


class Opponents:
    """A pickle or a copy of this includes what its players remember."""

    def __init__(self, game: Game, pool: list[Player]) -> None:
        self.pool = pool
        players: list[Player | None] = [None]  # the learner
        self.numbers: list[int] = []
        """Their numbers in the roster. A player without memory can hold several seats."""
        for player in pool:
            if player not in players or Traits.of(player.bot).needs_own_table:
                player.check(game)
                self.numbers.append(len(players))
                players.append(player)
            else:
                self.numbers.append(players.index(player))
        self.roster = Roster(game, players)
        self.dealer = Dealer(self.roster)
        self.dealer.seed(0, 0)

    def forget(self, seed: int = 0) -> None:
        """Start again with instances that have seen nothing. Table 0's draw from `seed`."""
        if self.roster.factories:
            self.dealer.close()
            self.dealer = Dealer(self.roster)
            self.dealer.seed(0, seed)

    def __reduce__(self) -> tuple[Any, ...]:
        memories = {player: each.get_memory() for player, each in self.dealer.instances.items()}
        return _restore, (self.roster.game, cloudpickle.dumps(self.pool), memories)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Opponents":
        copies = {id(player): own_copy(player) for player in self.pool}
        twin = Opponents(self.roster.game, [copies[id(player)] for player in self.pool])
        for player, each in self.dealer.instances.items():
            twin.dealer.instances_of(player).set_memory(each.get_memory())
        return twin


def _restore(game: Game, pool: bytes, memories: dict[int, bytes]) -> Opponents:
    opponents = Opponents(game, cloudpickle.loads(pool))
    for player, memory in memories.items():
        opponents.dealer.instances_of(player).set_memory(memory)
    return opponents
