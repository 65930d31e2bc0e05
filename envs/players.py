"""What a player must offer to take a seat, and the uniform player that any game can seat.

A player has `act(view)` or `act_batch(views)`, and may have `prepare(game, rules)`,
`observe(outcome)` and `stateless`. Gelt's own may instead have `compiled_policy(game)`, to be
called from inside the engine, or `hire(game)`, which returns an `Agency`.
"""

from typing import Any

from envs.game import Game
from envs.native.compiler import Array
from envs.policy import Policy
from envs.views import Views


class UniformPlayer:
    """Chooses among the legal moves with equal chances."""

    def compiled_policy(self, game: Game) -> Policy:
        return game.random_policy()

    def act_batch(self, views: Views) -> Array:
        return self.compiled_policy(views.game).act(views)

    def act(self, view: Any) -> int:
        return int(self.act_batch(view.as_batch())[0])
