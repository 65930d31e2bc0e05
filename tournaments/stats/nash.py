"""`ranking: nash`: Nash averaging (Balduzzi et al., 2018), with a bootstrap.

Choosing an agent to meet another's choice is a game of its own. Its equilibrium is a mixture that
no agent beats, and an agent's score is what it wins from that mixture: 0 at best. A copy only
splits its original's weight, so it moves nobody.
"""

from functools import cached_property
from statistics import NormalDist

import numpy as np

from envs.jit import Array
from tournaments.stats.intervals import CONFIDENCE, Estimates

_DRAWS = 1000
_TAILS = (1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2
_QUANTILE = NormalDist().inv_cdf(_TAILS[1])
_ROUNDING = 1e-7
"""As a share of the largest edge."""


def any_equilibrium(edges: Array) -> Array:
    """Weights that sum to 1, against which no row wins: `edges @ weights` plus slacks is 0."""
    from scipy.optimize import nnls  # slow to import, and workers never need it

    count = len(edges)
    system = np.block(
        [[edges / (abs(edges).max() or 1), np.eye(count)], [np.repeat([1, 0], count)]]
    )
    weights = nnls(system, np.eye(count + 1)[-1], maxiter=100 * count)[0][:count]
    return np.array(weights / weights.sum())


def max_entropy_equilibrium(edges: Array) -> Array:
    """There are several equilibria only where results tie exactly, as between copies."""
    from scipy.optimize import linprog, minimize
    from scipy.special import logsumexp, softmax

    edges, count = edges / (abs(edges).max() or 1), len(edges)
    # Weights at any scale, with as many as possible at 1 or more: all who are in any equilibrium.
    limits = np.block([[edges, 0 * edges], [-np.eye(count), np.eye(count)]])
    bounds = [(0, None)] * count + [(0, 1)] * count
    widest = linprog(np.repeat([0, -1], count), limits, np.zeros(2 * count), bounds=bounds)
    if not widest.success or not (is_in := widest.x[count:] > 0.5).any():
        return any_equilibrium(edges)
    weights, against = widest.x[:count] * is_in, edges[:, is_in]
    if np.linalg.matrix_rank(against[is_in], _ROUNDING) < is_in.sum() - 1:

        def dual(prices: Array) -> tuple[float, Array]:
            return logsumexp(-prices @ against), -against @ softmax(-prices @ against)

        signs, options = [(None if each else 0, None) for each in is_in], {"ftol": 0, "gtol": 1e-12}
        prices = minimize(dual, np.zeros(count), jac=True, bounds=signs, options=options).x
        weights[is_in] = softmax(-prices @ against)
    return np.array(weights / weights.sum())


def _scores(edges: Array, weights: Array) -> Array:
    scores = edges @ weights
    is_best = (weights > _ROUNDING) | (scores > -_ROUNDING * abs(edges).max())
    return np.where(is_best, 0, scores)


class NashAveraging:
    def __init__(self, edges: Estimates, pair_alpha: float, scale: float | None) -> None:
        """`edges` is what each row wins from each column. The rest is as for a pair's interval."""
        self._edges, self._pair_alpha, self._scale = edges, pair_alpha, scale
        self._means = np.round(edges.mean, 9)

    @cached_property
    def weights(self) -> Array:
        return np.array(max_entropy_equilibrium(self._means).round(9) + 0.0)

    @cached_property
    def scores(self) -> Array:
        return np.array(_scores(self._means, self.weights).round(9) + 0.0)

    @cached_property
    def _redrawn(self) -> Array | None:
        """The scores of leagues whose every edge is drawn again within its own interval."""
        errors = np.triu(self._edges.half_width(1 - CONFIDENCE, self._scale) / _QUANTILE, 1)
        if np.isnan(errors).any():
            return None
        dice, scores = np.random.default_rng(0), []
        for _ in range(_DRAWS):
            noise = dice.normal(size=errors.shape) * errors
            scores.append(_scores(edges := self._means + noise - noise.T, any_equilibrium(edges)))
        return np.array(scores)

    @cached_property
    def bounds(self) -> list[tuple[float, float] | tuple[None, None]]:
        """By agent, the interval of its score."""
        if self._redrawn is None:
            return [(None, None)] * len(self.scores)
        low, high = np.quantile(self._redrawn, _TAILS, axis=0)
        ends = np.minimum(low, self.scores).tolist(), np.maximum(high, self.scores).tolist()
        return list(zip(*ends, strict=True))

    @cached_property
    def ahead(self) -> Array:
        """Whether the row surely ranks above the column, for all pairs at once."""
        gaps = self.scores[:, None] - self.scores
        if (redrawn := self._redrawn) is None:
            return np.zeros(gaps.shape, np.bool_)
        lows = np.array([np.quantile(own[:, None] - redrawn, _TAILS[0], 0) for own in redrawn.T])
        widening = NormalDist().inv_cdf(1 - self._pair_alpha / 2) / _QUANTILE
        return np.array(gaps > np.maximum(gaps - lows, 0) * widening)
