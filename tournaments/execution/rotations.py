"""Play the rotations of a tournament's deals, and report each fault with its agent and deal."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from time import perf_counter
from typing import TypeAlias

import numpy as np

from envs.core.faults import Fault
from envs.core.tables import Tables
from envs.core.views import Views
from envs.native.compiler import Array
from envs.players.dealer import Dealer, Roster
from envs.players.generators import derive_seed
from tournaments.config.tournament import Tournament
from tournaments.formats.base import Batch, Format, Reasoning, Show


class AgentFaultError(RuntimeError):
    """An agent's fault, in a run that stops at the first."""

    def __init__(self, name: str, deal: int, rotation: int, fault: Fault) -> None:
        super().__init__(name, deal, rotation, fault)
        self.name, self.deal, self.rotation, self.fault = name, deal, rotation, fault

    def __str__(self) -> str:
        return (
            f'in deal {self.deal}, rotation {self.rotation}, the agent "{self.name}" {self.fault}'
        )


Forfeit: TypeAlias = Callable[[int, AgentFaultError], None]
"""Called with the agent's number and its fault, in a run that plays on after faults."""


@dataclass
class Answers:
    """How the agents that are not compiled have answered one dealer."""

    seconds: float = 0.0
    counts: Counter[tuple[str, int]] = field(default_factory=Counter)
    """By name and agent: legal `answers`, `masked` actions, and what its instances count."""
    warnings: dict[int, str] = field(default_factory=dict)


class RotationDealer(Dealer):
    """Deals one rotation, and notes its agents' faults, time and reasoning."""

    deals: Array

    def __init__(
        self, tournament: Tournament, roster: Roster, rotation: int, forfeit: Forfeit
    ) -> None:
        def on_fault(agent: int, row: int, fault: Fault) -> None:
            self._faults += 1
            error = AgentFaultError(tournament.names[agent], int(self.deals[row]), rotation, fault)
            if tournament.stops_at_fault(agent):
                raise error
            forfeit(agent, error)

        super().__init__(roster, on_fault)
        self.rotation, self._faults = rotation, 0
        self._answers = Answers()
        self.reasoning: Reasoning = defaultdict(dict)
        self._entrants = tournament.entrants

    def play(self, tables: Tables, seating: Array) -> None:
        self.latest = tables, seating
        """Where play stands, if a fault stops it."""
        super().play(tables, seating)

    def take_answers(self) -> Answers:
        """Those since the last call."""
        answers, self._answers = self._answers, Answers()
        for agent, instances in self.instances.items():
            answers.counts.update({(name, agent): n for name, n in instances.take_counts().items()})
            if warning := instances.warning():
                answers.warnings[agent] = warning
        return answers

    def _ask(self, player: int, rows: Array, views: Views) -> Array:
        earlier, take_masked = self._faults, self._entrants[player].agent.take_masked_actions
        take_masked()  # those of the same object elsewhere, as in an environment
        began = perf_counter()
        try:
            actions = super()._ask(player, rows, views)
        finally:
            self._note_reasoning(player, rows, views)
        answers = self._answers
        answers.seconds += perf_counter() - began
        answers.counts["masked", player] += take_masked()
        answers.counts["answers", player] += max(len(actions) - (self._faults - earlier), 0)
        return actions

    def _note_reasoning(self, player: int, rows: Array, views: Views) -> None:
        for at, text in enumerate(self.instances_of(player).reasoning()):
            step = int(views.records["turns"][at].sum())
            self.reasoning[int(self.deals[rows[at]]), self.rotation][step] = text


def play_matches(
    schedule: Format,
    dealers: Sequence[RotationDealer],
    samples: Array,
    seatings: Array,
    episodes: range,
    show: Show,
) -> Iterator[Batch]:
    """Play these episodes of each sample's match, and yield after each. The button moves on."""
    for dealer in dealers:
        dealer.begin_matches(lasting=schedule.match_length > 1)
        dealer.seed(derive_seed(schedule.seed, dealer.rotation), int(samples[0]))
    for episode in episodes:
        deals = samples * schedule.match_length + episode
        reasoning: Reasoning = defaultdict(dict)
        for dealer in dealers:
            dealer.deals, dealer.reasoning = deals, reasoning
        moved = np.roll(seatings, -episode, axis=2) if episode else seatings
        batch = schedule.play(dealers, deals, moved, show)
        yield replace(batch, reasoning=dict(reasoning)) if reasoning else batch
