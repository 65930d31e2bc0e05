"""A checked config: everything that is needed to play any chunk of it."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from envs.core.game import Game
from tournaments.config.entrants import Entrant
from tournaments.config.keys import Config
from tournaments.formats.base import Format
from tournaments.statistics.groups import Grouping


@dataclass(frozen=True)
class Tournament:
    config: Config
    game: Game
    entrants: list[Entrant]
    format: Format
    seed: int
    episodes: int
    """How many the config asks for. `samples` rounds this up to whole rounds."""
    folder: Path
    """What the config's paths are relative to."""
    written: dict[str, Any]
    """The config with its overrides and seed, from which this tournament can be loaded again."""
    not_entered: list[dict[str, str]]
    """The `file` and the `reason` for each one in a folder of bots that does not play."""
    reference: Entrant | None = None
    """With `luck: rollouts`, the strategy that decisions are measured against."""
    same_files: list[list[str]] = field(default_factory=list)
    """In a league, the names of each set of entrants whose files are copies of each other."""

    def files(self) -> list[Path]:
        """The user's files that decide how it is played and scored."""
        everyone = [*self.entrants, *filter(None, [self.reference])]
        return [file for entrant in everyone for file in entrant.files()]

    def stops_at_fault(self, agent: int) -> bool:
        is_given = "on_fault" in self.config.model_fields_set
        return (self.config if is_given else self.entrants[agent].agent).on_fault == "stop"

    @cached_property
    def names(self) -> list[str]:
        return [entrant.name for entrant in self.entrants]

    @cached_property
    def grouping(self) -> Grouping:
        members: dict[str, list[list[int]]] = {}
        for agent, entrant in enumerate(self.entrants):
            if entrant.group and entrant.is_copy:
                members[entrant.group][-1].append(agent)
            elif entrant.group:
                members.setdefault(entrant.group, []).append([agent])
        return Grouping(members, self.format.is_zero_sum, self.format.is_head_to_head)

    @property
    def samples(self) -> int:
        """The independent samples to play: deals, or matches if those are longer than one deal."""
        per_round = self.format.round * self.format.episodes_per_sample
        return -(-self.episodes // per_round) * self.format.round

    @cached_property
    def is_compiled(self) -> bool:
        policies = (entrant.agent.compiled_policy(self.game) for entrant in self.entrants)
        return not self.game.has_decisions or all(policies)
