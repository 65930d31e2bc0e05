"""Hold'em's built-in agents and solvers."""

from agents.game_support import Support
from envs.core.parts import lazy


class GameSupport(Support):
    heuristic = lazy("agents.poker.heuristic:HEURISTIC")
    script = lazy("agents.poker.script:LANGUAGE")
    replies = lazy("agents.poker.bounds:replies_to")
    valuer = lazy("agents.poker.valuation:VALUER")
    references = ("champion", "tight-aggressive")
    rollout_seconds, rollout_gain = 2e-3, 3.0
    situations = lazy("agents.poker.valuation:HoldemSituations")
