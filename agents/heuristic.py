"""Agents that follow rules of thumb, in a style that a few numbers describe."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from agents.base import CompiledAgent
from agents.dreidel import heuristic as dreidel
from agents.poker import heuristic as poker
from envs.errors import InputError
from envs.game import Game
from envs.policy import Policy
from envs.settings import Real, Settings, Share, one_of

_GAMES = {"poker": poker, "dreidel": dreidel}


class HeuristicOptions(Settings):
    style: Annotated[str, one_of("style", [*poker.STYLES, *dreidel.STYLES])] | None = Field(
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
    """Plays by rules of thumb, in a `style` whose numbers can be overridden."""

    options_type = HeuristicOptions

    def default_name(self) -> str | None:
        style: str | None = self.options.style
        return style

    def settings(self) -> dict[str, Any]:
        chosen = super().settings()
        style = chosen.pop("style", None)
        for strategy in _GAMES.values():
            if style in strategy.STYLES:
                return dict(zip(strategy.STYLE.names, strategy.STYLES[style], strict=True)) | chosen
        return chosen

    def build_policy(self, game: Game) -> Policy:
        if game.name not in _GAMES:
            raise InputError(f"the heuristic agents do not play {game.name}")
        strategy = _GAMES[game.name]
        chosen = self.options.model_dump(exclude_none=True)
        style = chosen.pop("style", next(iter(strategy.STYLES)))
        if style not in strategy.STYLES:
            styles = ", ".join(strategy.STYLES)
            own = next(name for name, other in _GAMES.items() if style in other.STYLES)
            cause = f'"{style}" does not play {game.name}. Set the game to {own}, or try: {styles}.'
            raise InputError(cause, ("style",))
        numbers = np.array([strategy.STYLES[style]], strategy.STYLE)
        for name, value in chosen.items():
            if name not in strategy.STYLE.names:
                raise InputError(f"this number has no meaning in {game.name}", (name,))
            numbers[name] = value
        return Policy(strategy.decide, numbers)
