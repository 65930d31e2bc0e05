"""With `luck: rollouts`, score a batch by its decisions and not by its payoffs."""

import numpy as np

from agents.support import SUPPORT
from agents.valuation.episodes import Episodes
from agents.valuation.valuer import Valuer
from envs.core.engine import NOBODY
from envs.native.compiler import Array
from tournaments.config.tournament import Tournament
from tournaments.formats.base import Batch


def make_valuer(tournament: Tournament, worlds: int | None = None) -> Valuer | None:
    make = tournament.reference and SUPPORT[tournament.game.name].valuer
    if not (make and tournament.reference):
        return None
    players = [entrant.agent for entrant in tournament.entrants]
    worlds = worlds or tournament.config.rollouts
    return make(tournament.game, players, tournament.reference.agent, worlds)


def episodes_of(tournament: Tournament, valuer: Valuer, batch: Batch) -> Episodes:
    """A batch's episodes, one rotation after the other.

    The subject is a table's black box, or else a gauntlet's challenger. A league's table of known
    strategies has none.
    """
    schedule, seating = tournament.format, np.concatenate(batch.seatings)
    claims: Array = 2 * (valuer.roster.slots["address"][seating] == 0)
    if not schedule.is_zero_sum:
        claims += seating < schedule.ranked
    subjects = np.where(claims.any(axis=1), claims.argmax(axis=1), NOBODY)
    deals = np.tile(batch.deals, len(batch.rotations))
    return Episodes.from_tables(batch.rotations, schedule.seed, deals, seating, subjects)
