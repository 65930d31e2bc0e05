"""`agents.probabilities`: any stateless agent's chances over an environment's actions."""

import warnings
from typing import Any

import numpy as np

from agents.probe import PolicyProbe
from envs.adapters.arguments import batch_and_encoding
from envs.core.views import View, Views
from envs.inputs.errors import InputError
from envs.jit import Array
from envs.players.protocol import as_player

_ROLLS = 4096
_SAMPLED = (
    "the agent's choices do not follow from the position and one view.random(), so its "
    "probabilities were sampled"
)
_MOVED = (
    "{:.1%} of the agent's probability, or {:.1%} of its raises, lay on sizes that are not among "
    "the actions, and was moved to the nearest. Give raise_sizes that hold its own"
)


def probabilities(agent: Any, views: View | Views, **options: Any) -> Array:
    """A row for each view, with the chance of each action of an environment with these options.

    The agent must be stateless. If it gives its chances, as solvers and policies do, they are read
    exactly. If it mixes by one `view.random()`, or not at all, they are found by bisection, from 33
    rolls for each view of a large batch up to 4,097 for one view, which misses a move that lies
    wholly between two rolls with the same answer. Any other agent is sampled 256 to 20,000 times,
    with a warning.

    A raise that is not among the actions counts as the nearest one, with a warning.
    """
    batch, encoding = batch_and_encoding(views, options)
    player, count = as_player(agent), len(encoding.choices)
    if encoding.has_free_sizes:
        raise InputError("probabilities need a list of sizes, such as [0.5, 1]", ("raise_sizes",))
    if (batch.records["actor"] != batch.records["viewer"]).any():
        raise InputError("each view must be of the seat that is to act")
    player.check(batch.game)
    if player.is_metered or not player.is_stateless(batch.game):
        raise InputError(
            "this needs a stateless agent, which is not a language model. If a bot keeps no "
            "notes, set stateless = True on it"
        )
    if not len(batch):
        return np.zeros((0, count))

    def sort(rows: Array, moves: Array) -> Array:
        """The nearest action, plus `count` if it is another move."""
        choices, is_same = encoding.nearest_choices(batch, rows, moves)
        return np.array(choices + count * ~is_same)

    with PolicyProbe(batch.game, player) as probe:
        kept, moved = np.hsplit(probe.chances(batch, range(2 * count), sort, _ROLLS), 2)
    if not probe.is_exact:
        warnings.warn(_SAMPLED, stacklevel=2)
    if moved.any():
        raises = (kept + moved)[:, 2:].sum()  # after the call and the fold
        warnings.warn(_MOVED.format(moved.sum() / len(batch), moved.sum() / raises), stacklevel=2)
    return np.array(kept + moved)
