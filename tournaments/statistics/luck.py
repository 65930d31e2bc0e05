"""How much of each measure of luck to take off a score.

Every measure has mean zero, so any weights leave the score unbiased, provided that they do not
depend on the samples which they correct. The first samples of a run are its pilot: they are
corrected with the game's own weights, and all later ones with weights fitted on the pilot.
"""

import numpy as np

from envs.game import Counts
from envs.native.compiler import Array

PILOT_SAMPLES = 3000
_PRIOR_SAMPLES = 100
"""The game's own weights count as this many samples, which steadies the fit of a rare term."""


def pilot_sums(members: Array, raw: Array, terms: Array, agents: int) -> Counts:
    """By agent, the sums of products of 1, each term, and the raw score."""
    columns = np.concatenate([np.ones_like(raw)[..., None], terms, raw[..., None]], axis=-1)
    sums = np.zeros((agents, columns.shape[-1], columns.shape[-1]))
    for agent in np.unique(members).tolist():
        own = columns[members == agent]
        sums[agent] = np.einsum("ij,ik->jk", own, own)
    return {"pilot": sums}


def fit_weights(sums: Array, defaults: Array) -> Array:
    """Least squares for each agent, drawn towards the defaults."""
    samples = np.maximum(sums[:, :1, :1], 1)
    centred = sums[:, 1:, 1:] - sums[:, 1:, :1] * sums[:, :1, 1:] / samples
    gram, covariance = centred[:, :-1, :-1], centred[:, :-1, -1]
    variance = np.einsum("akk->k", gram) / samples.sum()
    prior = np.diag(_PRIOR_SAMPLES * variance + 1e-12)
    target = covariance + defaults @ prior
    # Rounded, so that machines whose linear algebra differs in the last bit agree.
    return np.round(np.linalg.solve(gram + prior, target[..., None])[..., 0], 4)


def corrections(members: Array, terms: Array, weights: Array, *, is_zero_sum: bool) -> Array:
    """By sample and member. Where scores add up to a constant, they still do afterwards."""
    luck: Array = np.einsum("smk,smk->sm", terms, weights[members])
    return luck - luck.mean(axis=1, keepdims=True) if is_zero_sum else luck
