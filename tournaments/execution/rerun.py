"""Play episodes of a run again, by its agents or from stored actions."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from envs.core.tables import Tables
from envs.native.compiler import Array
from envs.players.dealer import Roster
from envs.players.generators import seeded_run
from tournaments.config.tournament import Tournament
from tournaments.execution.rotations import AgentFaultError, RotationDealer, play_matches
from tournaments.formats.base import Finished, Format


class Episode(NamedTuple):
    tables: Tables
    """A batch of one, with its log."""
    agents: list[int]
    """By seat."""
    reasoning: Mapping[int, str] | None = None
    """What models said of their moves, by the action's number."""


def rerun(
    tournament: Tournament, roster: Roster, deal: int, rotation: int
) -> tuple[list[Episode], list[AgentFaultError]]:
    """One of the game's episodes, or all the hands of a freezeout, and the faults in them.

    The deal's match is played up to it, so that its agents remember what they did then.
    In a run that stops at a fault, the episode is left where the fault came.
    """
    schedule = tournament.format
    episodes: list[Episode] = []
    faults: list[AgentFaultError] = []

    def keep(finished: Finished) -> None:
        said = dealer.reasoning.pop((int(finished.deals[0]), rotation), None)
        episodes.append(_episode(finished.tables, finished.seating)._replace(reasoning=said))

    sample, last = divmod(deal, schedule.match_length)
    numbers = range(0 if roster.factories else last, last + 1)  # compiled agents have no memory
    samples = np.array([sample])
    seatings = schedule.plan(samples).seatings[rotation : rotation + 1]
    dealer = RotationDealer(tournament, roster, rotation, lambda _, error: faults.append(error))
    try:
        with seeded_run(schedule.seed):
            for batch in play_matches(schedule, [dealer], samples, seatings, numbers, keep):
                if batch.deals[0] != deal:
                    del episodes[:], faults[:]
    except AgentFaultError as error:
        said = dealer.reasoning.get((error.deal, rotation))
        episodes.append(_episode(*dealer.latest)._replace(reasoning=said))
        faults.append(error)
    finally:
        dealer.close()
    return episodes, faults


def from_actions(schedule: Format, deal: int, rotation: int, actions: list[int]) -> Episode:
    tables = schedule.game.deal(schedule.seed, deal)
    for action in actions:
        tables.apply(0, action)
    return _episode(tables, schedule.seatings_of(np.array([deal]), np.array([rotation])))


def _episode(tables: Tables, seating: Array) -> Episode:
    return Episode(tables, seating[0, : tables.records["seats"][0]].tolist())
