"""How much of each measure of luck to take off a score.

Every measure has mean zero, so any weights leave the score unbiased, provided that they do not
depend on the samples which they correct. The first samples of a run are its pilot: they are
corrected with the game's own weights, and all later ones with weights fitted on the pilot.
"""

import numpy as np

from envs.game import Counts
from envs.native.compiler import Array

PILOT_SAMPLES = 8000
_MOST_FITTED_APART = 12
"""In a larger field each agent sees too little of the pilot, so all share one set of weights."""
_PRIOR_SAMPLES = 100
"""The game's own weights count as this many samples, which steadies the fit of a rare term."""


def corrections(members: Array, terms: Array, weights: Array, *, is_zero_sum: bool) -> Array:
    """By sample and member. Where scores add up to a constant, they still do afterwards."""
    luck: Array = np.einsum("smk,smk->sm", terms, weights[members])
    return luck - luck.mean(axis=1, keepdims=True) if is_zero_sum else luck


def pilot_sums(members: Array, raw: Array, terms: Array, agents: int, is_zero_sum: bool) -> Counts:
    """The normal equations for the weights that leave the least variance after `corrections`."""
    groups = agents if agents <= _MOST_FITTED_APART else 1
    seen = np.maximum(np.bincount(members.ravel(), minlength=agents), 1)
    surprise = raw - (np.bincount(members.ravel(), raw.ravel(), agents) / seen)[members]
    if is_zero_sum:
        surprise = surprise - surprise.mean(axis=1, keepdims=True)
    # By sample and member, the terms in the columns of that member's weights.
    design = (members[..., None] % groups == np.arange(groups))[..., None] * terms[:, :, None]
    design = design.reshape(*members.shape, -1)
    rows, by_sample = design.reshape(members.size, -1), design.sum(axis=1)
    gram = rows.T @ rows - is_zero_sum * by_sample.T @ by_sample / members.shape[1]
    return {
        "pilot_gram": gram,
        "pilot_target": surprise.ravel() @ rows,
        "pilot_samples": np.array([members.size / groups]),
    }


def fit_weights(sums: Counts, defaults: Array) -> Array:
    """Least squares, drawn towards the `defaults`. Both are by agent and term."""
    gram, terms = sums["pilot_gram"], defaults.shape[1]
    groups = len(gram) // terms
    variances = np.diag(gram).reshape(groups, terms).mean(axis=0) / sums["pilot_samples"]
    prior = np.tile(_PRIOR_SAMPLES * np.maximum(variances, 0) + 1e-6, groups)
    target = sums["pilot_target"] + prior * defaults[:groups].ravel()
    fitted = np.linalg.solve(gram + np.diag(prior), target).reshape(groups, terms)
    # Rounded, so that machines whose linear algebra differs in the last bits agree.
    return np.round(np.broadcast_to(fitted, defaults.shape), 3)
