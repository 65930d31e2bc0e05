"""Each seat's chance to win, and whether they are even, from games that are independent."""

from statistics import NormalDist

import numpy as np

from envs.native.compiler import Array

FAIR, NEARLY_FAIR, UNFAIR, UNSURE = "fair", "nearly fair", "unfair", "unsure"
TOLERANCE = 0.05
"""As a share of an even chance. No order of play is exactly fair, but nobody could feel less."""
_ALPHA = 0.05
_FEWEST_WINS = 10
"""For a seat, on average. With fewer, a run of luck would too often pass for an edge."""


def seat_intervals(wins: Array, games: int, alpha: float = _ALPHA) -> tuple[Array, Array]:
    """Wilson's intervals. Shared wins vary less than whole ones, so they hold for those too."""
    squared, shares = NormalDist().inv_cdf(1 - alpha / 2) ** 2 / games, wins / games
    width = np.sqrt(squared * (shares * (1 - shares) + squared / 4))
    low, high = ((shares + squared / 2 + each) / (1 + squared) for each in (-width, width))
    return low.clip(0, 1), high.clip(0, 1)


def fairness(wins: Array, games: int) -> str:
    """`FAIR` if every seat is surely near even, and `UNSURE` if none surely differs from it.

    Otherwise there is an edge, and its estimate decides between the other two.
    """
    low, high = seat_intervals(wins, games, _ALPHA / len(wins))
    even = wins.mean() / games
    if (low >= even * (1 - TOLERANCE)).all() and (high <= even * (1 + TOLERANCE)).all():
        return FAIR
    if wins.mean() < _FEWEST_WINS or ((low <= even) & (high >= even)).all():
        return UNSURE
    return NEARLY_FAIR if (abs(wins / games - even) <= even * TOLERANCE).all() else UNFAIR
