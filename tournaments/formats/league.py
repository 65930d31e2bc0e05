"""A league: every set of agents that fills a table meets equally often."""

from envs.native.compiler import Array
from tournaments.formats.base import Format, Options, Plan, Setup, rotated
from tournaments.formats.designs import shuffled


class League(Format):
    def __init__(self, setup: Setup, options: Options) -> None:
        super().__init__(setup, options)
        seats = self.game.seats
        self.require_agents(self.agents, seats)
        self.is_head_to_head = seats == 2
        self.rotations = seats if self.rotates else 1
        self._design = self.make_design(self.agents, seats, setup, options)
        self.round = self._design.round

    def plan(self, samples: Array) -> Plan:
        members = self._design.sets(samples)
        orders = shuffled(members, samples, self.seed, "seating")
        return Plan(members, rotated(orders, self.rotations))
