"""A learner's opponents: its own copies of them, ready to be seated."""

from typing import Any

import cloudpickle

from envs.adapters.stepping import MAX_POOL
from envs.core.game import Game
from envs.inputs.errors import InputError, under
from envs.jit import Array
from envs.players.dealer import Dealer, Roster
from envs.players.protocol import Player, UniformPlayer, as_player
from envs.players.prototype import Traits


def read_pool(opponents: Any, pool: Any, seats: int) -> list[Player]:
    """The players from whom each episode draws its `seats` - 1, each entry at most once."""
    if pool is not None:
        with under("opponent_pool"):
            if opponents is not None:
                raise InputError("give either this or opponents, and not both")
            if not isinstance(pool, list | tuple) or not 0 < len(pool) <= MAX_POOL:
                raise InputError(f"expected a list of 1 to {MAX_POOL} agents")
            return [_own_copy(player) for player in pool] * -(-(seats - 1) // len(pool))
    with under("opponents"):
        if not isinstance(opponents, list | tuple):
            return [_own_copy(UniformPlayer() if opponents is None else opponents)] * (seats - 1)
        if len(opponents) != seats - 1:
            raise InputError(
                f"{seats} seats need one agent or a list of {seats - 1}, got {len(opponents)}. "
                "To draw from a list of any length, pass it as opponent_pool"
            )
        return [_own_copy(player) for player in opponents]


def _own_copy(candidate: Any) -> Player:
    player = as_player(candidate)
    try:
        return player.copy()
    except InputError:
        if Traits.of(player.bot).is_stateless:
            return player
        raise


class Opponents:
    """A pickle or a copy of this includes what its players remember."""

    def __init__(self, game: Game, pool: list[Player]) -> None:
        self.pool = pool
        players: list[Player | None] = [None]  # the learner
        self.numbers: list[int] = []
        """Their numbers in the roster. A player without memory can hold several seats."""
        self.have_memory, self.is_lasting = False, False
        remembers: dict[int, bool] = {}
        for player in pool:
            if id(player) not in remembers:
                player.check(game)
                remembers[id(player)] = not (player.is_metered or player.is_stateless(game))
                self.have_memory |= remembers[id(player)]
            if player not in players or remembers[id(player)] or player.is_metered:
                self.numbers.append(len(players))
                players.append(player)
            else:
                self.numbers.append(players.index(player))
        self.roster = Roster(game, players)
        self.dealer = Dealer(self.roster)
        self._seed = self._matches = 0

    def forget(self, seed: int = 0) -> None:
        """Start again with instances that have seen nothing. Table 0's draw from `seed`."""
        self._seed, self._matches = seed, 0
        if self.roster.factories:
            self.dealer.close()
            self.dealer.begin_matches(0, seed, lasting=self.is_lasting)

    def begin_matches(self, tables: Array, among: int) -> None:
        """These tables start new matches, with fresh instances."""
        if len(tables) == among:
            self.dealer.begin_matches(self._matches, self._seed, lasting=self.is_lasting)
            self._matches += 1
        else:
            self.dealer.renew(tables)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self.roster.game, cloudpickle.dumps(self.pool), self._state())

    def __deepcopy__(self, memo: dict[int, Any]) -> "Opponents":
        copies = {id(player): _own_copy(player) for player in self.pool}
        twin = Opponents(self.roster.game, [copies[id(player)] for player in self.pool])
        twin.go_on_from(self._state())
        return twin

    def go_on_from(self, state: tuple[Any, ...]) -> None:
        self._seed, self._matches, self.is_lasting, memories = state
        self.dealer.begin_matches(max(self._matches - 1, 0), self._seed, lasting=self.is_lasting)
        for player, memory in memories.items():
            self.dealer.instances_of(player).set_memory(memory)

    def _state(self) -> tuple[Any, ...]:
        players = list(self.dealer.instances)
        memories = {player: self.dealer.instances_of(player).get_memory() for player in players}
        return self._seed, self._matches, self.is_lasting, memories


def _restore(game: Game, pool: bytes, state: tuple[Any, ...]) -> Opponents:
    opponents = Opponents(game, cloudpickle.loads(pool))
    opponents.go_on_from(state)
    return opponents
