"""Agents for Kuhn and Leduc poker."""

from agents.game_support import Support
from envs.core.parts import lazy


class GameSupport(Support):
    script = lazy("agents.small_poker.script:LANGUAGE")
    best_reply = lazy("agents.small_poker.cfr:Tree")
    valuer = lazy("agents.small_poker.valuation:make_valuer")
    references = ("cfr",)
    rollout_gain = 6.0
    situations = lazy("agents.small_poker.valuation:SmallPokerSituations")
