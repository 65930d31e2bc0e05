"""Agents for any game, which play by chance, or by rules of thumb in a style."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from agents.game_support import support_for
from agents.player import CompiledAgent
from envs.core.game import Game
from envs.core.policy import Policy
from envs.inputs.errors import InputError, under
from envs.inputs.settings import Real, Settings, Share, one_of
from envs.registry import GAMES


class RandomOptions(Settings):
    weights: dict[str, Annotated[Real, Field(ge=0, le=1e9)]] | None = Field(
        None, description="a weight for each move, such as {fold: 1, call: 3}; others get none"
    )


class RandomAgent(CompiledAgent):
    """Chooses among the legal moves, with equal chances or by `weights`.

    Its moves are `fold`, `call`, `half-pot`, `pot` and `all-in`, or in dreidel `plain`, `careful`
    and `bold`.
    """

    options_type = RandomOptions

    def build_policy(self, game: Game) -> Policy:
        weights = self.options.weights
        with under("weights"):
            if weights is not None and not any(weights.values()):
                raise InputError("at least one weight must be more than 0")
            return game.random_policy(weights)


_HEURISTICS = {game: part for game in GAMES if (part := support_for(game).heuristic)}
STYLES = {style: game for game, each in _HEURISTICS.items() for style in each.styles}
"""Every style, with the game that it plays."""


class HeuristicOptions(Settings):
    style: Annotated[str, one_of("style", STYLES)] | None = Field(
        None, description="the preset numbers; by default tight-aggressive, or survivor"
    )
    range: Share | None = Field(None, description="poker: the share of starting hands it plays")
    aggression: Share | None = Field(
        None, description="poker: how often it bets or raises a good hand, and does not just call"
    )
    bluff: Share | None = Field(None, description="poker: how often it bets a weak hand")
    sizing: Annotated[Real, Field(gt=0, le=100)] | None = Field(
        None, description="poker: its bets, as a fraction of the pot"
    )
    caution: Annotated[Real, Field(ge=0, le=100)] | None = Field(
        None, description="dreidel: how much the risk of going out weighs against coins"
    )


class HeuristicAgent(CompiledAgent):
    """Plays by rules of thumb, in a `style` whose numbers can be overridden.

    In poker, `range` is for six seats. It widens in late position and heads-up, and narrows against
    raises. After the flop the agent weighs its made hand and its draws against the pot odds.

    In dreidel, `greedy` takes the most coins that it can expect from this spin. `survivor` also
    counts the risk of going out, and the ante after an emptied pot.
    """

    options_type = HeuristicOptions
    games = _HEURISTICS.keys()

    def default_name(self) -> str | None:
        style: str | None = self.options.style
        return style

    def settings(self) -> dict[str, Any]:
        chosen = super().settings()
        if style := chosen.pop("style", None):
            own = _HEURISTICS[STYLES[style]]
            return dict(zip(own.numbers.names or (), own.styles[style], strict=True)) | chosen
        return chosen

    def build_policy(self, game: Game) -> Policy:
        heuristic, chosen = _HEURISTICS[game.name], self.options.model_dump(exclude_none=True)
        style = chosen.pop("style", next(iter(heuristic.styles)))
        if style not in heuristic.styles:
            advice = f"Set the game to {STYLES[style]}, or try: {', '.join(heuristic.styles)}."
            raise InputError(f'"{style}" does not play {game.name}. {advice}', ("style",))
        numbers = np.array([heuristic.styles[style]], heuristic.numbers)
        for name, value in chosen.items():
            if name not in (heuristic.numbers.names or ()):
                raise InputError(f"this number has no meaning in {game.name}", (name,))
            numbers[name] = value
        return Policy(heuristic.decide, numbers)
