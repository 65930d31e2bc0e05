"""A gauntlet: each challenger in turn takes the same seat against the same field."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import Field

from envs.inputs.errors import InputError
from envs.jit import Array
from tournaments.schedule.designs import shuffled
from tournaments.schedule.format import MAX_AGENTS, Format, Options, Plan, Setup, rotated

_CHALLENGER = -1


class GauntletOptions(Options):
    challengers: list[Any] = Field(
        [],
        max_length=MAX_AGENTS,
        description="the entries to rank. `agents` is the field that each one meets",
    )

    def entries(self) -> dict[str, list[Any]]:
        return {"challengers": self.challengers}


class Gauntlet(Format):
    options_type = GauntletOptions
    is_zero_sum = False

    def __init__(self, setup: Setup, options: GauntletOptions) -> None:
        super().__init__(setup, options)
        challengers, seats = setup.challengers, setup.game.seats
        if not challengers:
            raise InputError('a gauntlet needs "challengers": the agents to rank', ("format",))
        if challengers == 1 and setup.stop.decided:
            cause = 'one challenger has no rival to be told from. Use "precision", or add another'
            raise InputError(cause, ("stop", "decided"))
        self.require_agents(self.agents - challengers, seats - 1)
        self._seats_held = seats if self.rotates else 1
        self.ranked = challengers
        self.rotations = challengers * self._seats_held
        self._design = self.make_design(self.agents - challengers, seats - 1, setup, options)
        # Every challenger plays in every sample, so a short run can end after any.
        self.round = 1 if self.rounds == "short" else self._design.round

    @property
    def episodes_per_member(self) -> int:
        return self._seats_held * self.match_length

    def meeting_among(self, agents: Sequence[int]) -> Sequence[int]:
        challengers = [agent for agent in agents if agent < self.ranked]
        field = [agent for agent in agents if agent >= self.ranked]
        return super().meeting_among(challengers[:1] + field[: self.game.seats - 1])

    @property
    def fresh_matches(self) -> int:
        """Challengers share deals, each in the same seat, unless two could pass notes on them."""
        memory, matches = self.memory, super().fresh_matches
        may_share = len(memory.unseen_only) < 2 and max(memory.unseen_only, default=0) < self.ranked
        return min(matches, self._seats_held) if may_share else matches

    def plan(self, samples: Array) -> Plan:
        field = self._design.sets(samples) + self.ranked
        table = np.insert(field, 0, _CHALLENGER, axis=1)
        seatings = rotated(shuffled(table, samples, self.seed, "seating"), self._seats_held)
        challengers = np.arange(self.ranked)
        each = np.where(seatings == _CHALLENGER, challengers[:, None, None, None], seatings)
        members = np.tile(challengers, (len(samples), 1))
        return Plan(members, each.reshape(self.rotations, *table.shape))
