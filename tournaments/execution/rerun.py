"""Play one episode of a run again."""

from dataclasses import dataclass, field

import numpy as np

from envs.dealer import Dealer
from envs.faults import Fault
from envs.native.compiler import Array
from envs.tables import Tables
from tournaments.execution.playing import AgentFaultError, make_roster
from tournaments.tournament import Tournament


@dataclass
class Episode:
    tables: Tables
    """A batch of one, with its log."""
    agents: list[int]
    """By seat."""
    faults: list[AgentFaultError] = field(default_factory=list)
    earlier: list["Episode"] = field(default_factory=list)
    """Where the format's episode is many of the game's, those before this last one."""


class Rerun:
    def __init__(self, tournament: Tournament) -> None:
        self._tournament = tournament
        self._roster = make_roster(tournament)

    def play(self, deal: int, rotation: int) -> Episode:
        """The deal's match is played up to it, so that its agents remember what they did then.

        In a run that stops at a fault, the episode is left where the fault came.
        """
        tournament, schedule = self._tournament, self._tournament.format
        sample, last = divmod(deal, schedule.match_length)
        first = deal if tournament.is_compiled else deal - last  # kernels remember nothing
        plan, dealer = schedule.plan(np.array([sample])), _Witness(self._roster)

        def on_fault(agent: int, row: int, fault: Fault) -> None:
            error = AgentFaultError(tournament.names[agent], number, rotation, fault)
            dealer.episode.faults.append(error)
            if tournament.config.on_fault == "stop":
                raise error

        dealer.on_fault = on_fault
        try:
            dealer.begin_matches(schedule.match_length)
            for number in range(first, deal + 1):
                seatings = schedule.seat(plan, number - deal + last)[rotation : rotation + 1]
                schedule.play([dealer], np.array([number]), seatings, logged=True)
        except AgentFaultError:
            pass
        finally:
            dealer.close()
        return dealer.episode


class _Witness(Dealer):
    """Keeps hold of the last table that it was given."""

    episode: Episode

    def play(self, tables: Tables, seating: Array) -> None:
        self.episode = Episode(tables, seating[0].tolist())
        super().play(tables, seating)
