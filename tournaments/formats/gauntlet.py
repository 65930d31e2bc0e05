"""A gauntlet: each challenger in turn takes the same seat against the same field."""

from typing import TYPE_CHECKING

import numpy as np

from envs.core.game import Game
from envs.inputs.errors import InputError
from envs.native.compiler import Array
from tournaments.formats.base import Format, Plan, require_agents, rotated
from tournaments.formats.designs import Design, shuffled

if TYPE_CHECKING:
    from tournaments.config.keys import Config

_CHALLENGER = -1


class Gauntlet(Format):
    is_zero_sum = False

    def __init__(self, config: "Config", game: Game, agents: int, challengers: int, seed: int):
        super().__init__(config, game, agents, challengers, seed)
        if not challengers:
            raise InputError('a gauntlet needs "challengers": the agents to rank', ("format",))
        if challengers == 1 and config.stop.decided:
            cause = 'one challenger has no rival to be told from. Use "precision", or add another'
            raise InputError(cause, ("stop", "decided"))
        require_agents(agents - challengers, game.seats - 1, game.seats)
        self._design = Design(agents - challengers, game.seats - 1, seed)
        self._seats_held = game.seats if self.rotates else 1
        self.ranked = challengers
        self.round = self._design.round
        self.rotations = challengers * self._seats_held

    @property
    def episodes_per_member(self) -> int:
        return self._seats_held * self.match_length

    def plan(self, samples: Array) -> Plan:
        field = self._design.sets(samples) + self.ranked
        table = np.insert(field, 0, _CHALLENGER, axis=1)
        seatings = rotated(shuffled(table, samples, self.seed, "seating"), self._seats_held)
        challengers = np.arange(self.ranked)
        each = np.where(seatings == _CHALLENGER, challengers[:, None, None, None], seatings)
        members = np.tile(challengers, (len(samples), 1))
        return Plan(members, each.reshape(self.rotations, *table.shape))
