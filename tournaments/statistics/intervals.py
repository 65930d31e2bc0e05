"""Means with honest intervals. docs/statistics.md explains the methods."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from envs.native.compiler import Array
from tournaments.statistics.tally import Tally

CONFIDENCE = 0.95
MIN_SAMPLES = 10
UNSEEN_EVENTS = 2.5
"""Every variance allows for this many big samples beyond those that were seen.

With no variation at all, the half-width is then about 3 swings over the number of samples: the
rule of three for an event that has not happened yet.
"""

_SCALES = np.array([1.0, 5.0, 25.0, 125.0, 625.0])
_SCALE_SHARES = np.array([0.6, 0.1, 0.1, 0.1, 0.1])


@dataclass(frozen=True)
class Estimates:
    """Arrays of one shape."""

    mean: Array
    error: Array
    """The standard error: NaN where the samples are too few."""
    samples: Array

    def half_width(self, alpha: float, scale: float | None = None) -> Array:
        """Of a fixed-length interval, or with a `scale` of a confidence sequence tuned to it."""
        if scale is None:
            quantile = np.full(self.error.shape, NormalDist().inv_cdf(1 - alpha / 2))
        else:
            quantile = sequence_quantile(self.error, alpha, scale)
        return np.array(self.error * student_quantile(quantile, np.maximum(self.samples - 1, 2)))


def student_quantile(normal: Array, freedom: Array) -> Array:
    """Student's t quantile at the tail of a normal one, within 0.5% from 9 degrees of freedom."""
    exponent = normal**2 * (freedom - 1.5) / (freedom - 1) ** 2
    return np.array(np.sqrt(freedom * np.expm1(np.minimum(exponent, 100))))


def sequence_quantile(error: Array, alpha: float, scale: float) -> Array:
    """How many standard errors make an interval that holds at every look at once.

    This is Robbins's normal mixture boundary, which is tightest when the half-width is about
    `scale`. Larger scales share `alpha` with it, so that a large edge is seen early too.
    """
    ratio = (scale * _SCALES / error[..., None]) ** 2
    squares = (1 + 1 / ratio) * (np.log1p(ratio) - 2 * np.log(alpha * _SCALE_SHARES))
    return np.array(np.sqrt(squares.min(axis=-1)))


def estimate_scores(tally: Tally, swing: float) -> Estimates:
    samples = np.diag(tally.sums["together"])
    means, covariances = _means_and_covariances(tally)
    return _padded(means, np.diag(covariances), samples, swing)


def estimate_differences(tally: Tally, swing: float) -> Estimates:
    """Of every row's agent less every column's, paired on the samples that they share."""
    samples = np.diag(tally.sums["together"])
    means, covariances = _means_and_covariances(tally)
    variances = np.diag(covariances)
    paired = variances[:, None] + variances - 2 * covariances
    # What one agent loses in a rare pot the other may win, which doubles the swing.
    return _padded(means[:, None] - means, paired, np.minimum.outer(samples, samples), 2 * swing)


def estimate_head_to_head(tally: Tally, swing: float) -> Estimates:
    """Of every row's agent against every column's, where a sample has just those two."""
    sums = tally.sums
    samples = np.maximum(sums["together"], 1)
    means = sums["scores"] / samples
    # The two scores add up to a constant, so their covariance is minus their variance.
    variances = (means * means.T - sums["products"] / samples) / np.maximum(samples - 1, 1)
    return _padded(means, variances, sums["together"], swing)


def _means_and_covariances(tally: Tally) -> tuple[Array, Array]:
    together, scores = tally.sums["together"], tally.sums["scores"]
    samples = np.maximum(np.diag(together), 2)
    means = np.diag(scores) / np.maximum(np.diag(together), 1)
    centred = (
        tally.sums["products"]
        - scores * means
        - scores.T * means[:, None]
        + together * np.outer(means, means)
    )
    weights = 1 / np.sqrt(samples * (samples - 1))
    return means, centred * np.outer(weights, weights)


def _padded(mean: Array, variance: Array, samples: Array, swing: float) -> Estimates:
    unseen = UNSEEN_EVENTS * (swing / np.maximum(samples, 1)) ** 2
    error = np.sqrt(np.maximum(variance, 0) + unseen)
    return Estimates(mean, np.where(samples >= MIN_SAMPLES, error, np.nan), samples)
