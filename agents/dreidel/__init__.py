"""Dreidel's built-in agents."""

from agents.game_support import Support
from envs.core.parts import lazy


class GameSupport(Support):
    heuristic = lazy("agents.dreidel.heuristic:HEURISTIC")
    script = lazy("agents.dreidel.script:LANGUAGE")
    best_reply = lazy("agents.dreidel.optimal:Chain")
    valuer = lazy("agents.dreidel.valuation:SpinValuer")
    references = ("optimal", "planner", "survivor")
    rollout_gain = 3.0
    situations = lazy("agents.dreidel.valuation:DreidelSituations")
