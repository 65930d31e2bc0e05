"""Texas hold'em."""

from envs.poker.situations import situation
from envs.poker.table import CALL, FOLD
from envs.poker.views import PokerView, PokerViews

__all__ = ["CALL", "FOLD", "PokerView", "PokerViews", "situation"]
