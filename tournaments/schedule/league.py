"""A league: every set of agents that fills a table meets equally often."""

from typing import Annotated

from pydantic import Field

from envs.inputs.errors import InputError
from envs.inputs.settings import one_of
from envs.jit import Array
from tournaments.schedule.format import Format, Options, Plan, Setup
from tournaments.stats import runoff


class LeagueOptions(Options):
    ranking: Annotated[str, one_of("ranking", ("mean", "runoff", "nash"))] = Field(
        "mean",
        description="`mean`, `runoff` or `nash`; by default `mean`, and in a season `runoff`. "
        "The last two take up to 100 agents, at two seats, though a season's runoff "
        "takes any table",
    )


class League(Format):
    options_type = LeagueOptions

    def __init__(self, setup: Setup, options: LeagueOptions) -> None:
        super().__init__(setup, options)
        seats = self.game.seats
        self.require_agents(self.agents, seats)
        self.is_head_to_head = seats == 2
        self.rotations = seats if self.rotates else 1
        self.ranking = options.ranking
        if self.ranking != "mean":
            self._check_ranking(options, setup)
            options = options.model_copy(update={"rounds": "whole"})
        self._design = self.make_design(self.agents, seats, setup, options)
        self.round = self._design.round
        has_all_pairings = self.is_head_to_head and self._design.is_complete
        self.can_focus = has_all_pairings and self.round > 1 and setup.stop.is_early

    def _check_ranking(self, options: LeagueOptions, setup: Setup) -> None:
        method = "a runoff" if self.ranking == "runoff" else "Nash averaging"
        if not self.is_head_to_head:
            raise InputError(
                f"{method} needs two seats, and there are {self.game.seats}. With more, leave this "
                "key out and play a season (--season), which ranks by runoff",
                ("ranking",),
            )
        if self.agents > runoff.MAX_RANKED:
            raise InputError(f"{method} takes at most {runoff.MAX_RANKED} agents", ("ranking",))
        if options.rounds not in ("auto", "whole"):
            raise InputError(f"{method} needs every pairing, and so whole rounds", ("rounds",))
        if self.ranking == "nash" and setup.stop.decided:
            cause = "with Nash averaging the best may tie, so it is never decided. Give a precision"
            raise InputError(cause, ("stop",))

    def plan(self, samples: Array) -> Plan:
        return self.seat(self._design.sets(samples), samples)
