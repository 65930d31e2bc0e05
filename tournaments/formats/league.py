"""A league: every set of agents that fills a table meets equally often."""

from typing import Any

from envs.native.compiler import Array
from tournaments.formats.base import Format, Plan, require_agents, rotated
from tournaments.formats.designs import Design, shuffled


class League(Format):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        seats = self.game.seats
        require_agents(self.agents, seats, seats)
        self._design = Design(self.agents, seats, self.seed)
        self.is_head_to_head = seats == 2
        self.round = self._design.round
        self.rotations = seats if self.rotates else 1

    def plan(self, samples: Array) -> Plan:
        members = self._design.sets(samples)
        orders = shuffled(members, samples, self.seed, "seating")
        return Plan(members, rotated(orders, self.rotations))
