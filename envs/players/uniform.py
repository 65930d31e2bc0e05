"""The player that any game can seat."""

from envs.core.game import Game
from envs.core.policy import Policy
from envs.players.protocol import Player


class UniformPlayer(Player):
    """Chooses among the legal moves with equal chances."""

    stateless = True

    def compiled_policy(self, game: Game) -> Policy:
        return game.random_policy()
