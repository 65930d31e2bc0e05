"""What a move says of a player's cards, if it plays roughly as the champion does."""

import numpy as np

from envs.core.engine import Move
from envs.core.policy import Policy
from envs.core.views import Views
from envs.native.compiler import Array
from envs.poker.rules.table import CALL

_ANY_HOLDING = 0.01
"""The share of a range that is any two cards, for opponents who play otherwise."""
_LEAST_CHANCE = 1e-4


def chances_of_move(champion: Policy, view: Views, move: Move) -> Array:
    """By holding, in proportion to its chance. A raise counts as the two nearest in size."""
    known = champion.holding_probabilities(view)
    assert known
    moves, chances = known
    played = np.flatnonzero(chances.any(axis=0) & (moves > CALL))
    shares = 1.0 * (moves == move)
    if move > CALL and len(played):
        sizes = np.log(np.append(moves[played], move) - view.records["bet"][0])
        shares[played] = [np.interp(sizes[-1], sizes[:-1], each) for each in np.eye(len(played))]
    fits = (chances * shares).sum(axis=1)
    return np.asarray(fits + _ANY_HOLDING * fits.mean() + _LEAST_CHANCE)
