"""Texas hold'em.

An action is an integer: `FOLD` (-1), `CALL` (0, which also checks), or the total to raise to on
this street. `CATEGORIES` names the kinds of five-card hand from the worst up, and `HAND_CLASSES`
the values of a view's `hand_class`. As a number, a card is 4 * rank + suit, with the suits in the
order `cdhs`, so `2c` is 0 and `As` is 51.
"""

from envs.poker.analysis.range_equity import equities
from envs.poker.analysis.setups import situation
from envs.poker.analysis.showdown import best_hand, rank_hands
from envs.poker.cards.hand_classes import HAND_CLASSES
from envs.poker.cards.ranking import CATEGORIES
from envs.poker.rules.table import CALL, FOLD
from envs.poker.views import PokerView, PokerViews

__all__ = [
    "CALL",
    "CATEGORIES",
    "FOLD",
    "HAND_CLASSES",
    "PokerView",
    "PokerViews",
    "best_hand",
    "equities",
    "rank_hands",
    "situation",
]
