"""What would make a slow run quicker. That depends on the clock, so it is not in JSON."""

from typing import NamedTuple

import numpy as np

from agents.game_support import support_for
from tournaments.config.assembly import why_no_rollouts
from tournaments.play.state import RunState
from tournaments.stats.intervals import UNSEEN_EVENTS, score_moments
from tournaments.stats.verdicts import Verdicts

_LEAST_SECONDS = 5.0
"""Less than this may be a bot's loading, and is not worth saving."""
_LEAST_SAVING = 1.2


class RolloutSaving(NamedTuple):
    asking_seconds: float
    rollout_seconds: float
    """What decisions took in an episode, and what rollouts would add."""
    share_of_episodes: float
    share_of_time: float
    """The first is what they would need for the same intervals, and the second what they save."""


def undeclared_bots(state: RunState) -> list[str]:
    """The bots of a slow run that might say they keep no notes, and do not."""
    if state.asking_seconds < _LEAST_SECONDS:
        return []
    return [state.tournament.names[agent] for agent in sorted(state.undeclared)]


def rollout_saving(state: RunState, verdicts: Verdicts) -> RolloutSaving | None:
    """What `luck: rollouts` would probably save, if anything."""
    tournament, format = state.tournament, state.tournament.format
    if tournament.config.luck != "adjusted" or state.asking_seconds < _LEAST_SECONDS:
        return None
    if why_no_rollouts(format, tournament.entrants):
        return None
    game, support = format.game, support_for(format.game.name)
    asking = state.asking_seconds / state.timed_episodes
    rollouts = support.rollout_seconds * game.cost * game.seats**0.5
    widest = int(np.nan_to_num(verdicts.scores.error).argmax())
    # For the same error, solve: allowance * fewer**2 + variance * fewer = error**2.
    allowance = UNSEEN_EVENTS * (format.blunder() / verdicts.scores.samples[widest]) ** 2
    variance = score_moments(verdicts.field).variance[widest] / support.rollout_gain
    root = np.sqrt(variance**2 + 4 * allowance * verdicts.scores.error[widest] ** 2)
    fewer = (root - variance) / (2 * allowance)
    saving = 1 - (asking + rollouts) / (asking * fewer)
    if not (asking > rollouts and fewer > _LEAST_SAVING and saving > 0):
        return None
    return RolloutSaving(asking, rollouts, float(1 / fewer), float(saving))
