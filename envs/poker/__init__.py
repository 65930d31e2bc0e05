"""Texas hold'em."""

from envs.poker.matchups import equities
from envs.poker.showdown import best_hand, rank_hands
from envs.poker.situations import situation
from envs.poker.table import CALL, FOLD
from envs.poker.views import PokerView, PokerViews

__all__ = [
    "CALL",
    "FOLD",
    "PokerView",
    "PokerViews",
    "best_hand",
    "equities",
    "rank_hands",
    "situation",
]
