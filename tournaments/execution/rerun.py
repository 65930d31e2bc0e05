"""Play one episode of a run again."""

from dataclasses import dataclass, field

import numpy as np

from envs.core.faults import Fault
from envs.core.tables import Tables
from envs.native.compiler import Array
from envs.players.dealer import Dealer
from tournaments.execution.playing import AgentFaultError, make_roster
from tournaments.formats.base import Finished
from tournaments.tournament import Tournament


@dataclass
class Episode:
    tables: Tables
    """A batch of one, with its log."""
    agents: list[int]
    """By seat."""
    faults: list[AgentFaultError] = field(default_factory=list)


class Rerun:
    def __init__(self, tournament: Tournament) -> None:
        self._tournament = tournament
        self._roster = make_roster(tournament)

    def play(self, deal: int, rotation: int) -> list[Episode]:
        """One of the game's episodes, or all the hands of a freezeout.

        The deal's match is played up to it, so that its agents remember what they did then.
        In a run that stops at a fault, the episode is left where the fault came.
        """
        tournament, schedule = self._tournament, self._tournament.format
        sample, last = divmod(deal, schedule.match_length)
        first = deal if tournament.is_compiled else deal - last  # kernels remember nothing
        plan, dealer = schedule.plan(np.array([sample])), _Witness(self._roster)

        def on_fault(agent: int, row: int, fault: Fault) -> None:
            error = AgentFaultError(tournament.names[agent], number, rotation, fault)
            dealer.episodes[-1].faults.append(error)
            if tournament.config.on_fault == "stop":
                raise error

        def keep(finished: Finished) -> None:
            dealer.episodes[-1].tables = finished.tables

        dealer.on_fault = on_fault
        try:
            dealer.begin_matches(lasting=schedule.match_length > 1)
            for number in range(first, deal + 1):
                seatings = schedule.seat(plan, number - deal + last)[rotation : rotation + 1]
                dealer.episodes = []
                schedule.play([dealer], np.array([number]), seatings, True, [keep])
        except AgentFaultError:
            pass
        finally:
            dealer.close()
        return dealer.episodes


class _Witness(Dealer):
    """Keeps hold of the tables that it is given."""

    episodes: list[Episode]

    def play(self, tables: Tables, seating: Array) -> None:
        self.episodes.append(Episode(tables, seating[0, : tables.records["seats"][0]].tolist()))
        super().play(tables, seating)
