"""Deal a tournament's matches, and report each fault with its agent and deal."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from time import perf_counter
from typing import TypeAlias

import numpy as np

from envs.core.faults import Fault
from envs.core.tables import Tables
from envs.core.views import Views
from envs.jit import Array
from envs.players.dealer import Dealer, Roster
from envs.players.generators import derive_seed
from tournaments.config.tournament import Tournament
from tournaments.play.chunks import Printed
from tournaments.schedule.format import Batch, Finished, Format, Reasoning, Show
from tournaments.schedule.matches import Matches, moved_on

_TABLES_AT_ONCE = 6144
"""Over all rotations: enough to hide Python's share, and few enough to stay in the cache."""
_COST_AT_ONCE = 2**18
"""In tens of decisions. It bounds the history that is held of a batch of long episodes."""
_FEWEST_TABLES = 64
_PARTS_OF_A_BATCH = 6
_MOST_LINES = 40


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
    undeclared: set[int] = field(default_factory=set)
    prints: list[Printed] = field(default_factory=list)


class RunDealer(Dealer):
    """Deals matches, and notes its agents' faults, time and reasoning."""

    def __init__(self, tournament: Tournament, roster: Roster, forfeit: Forfeit) -> None:
        super().__init__(roster, self._note_fault)
        self._tournament, self._format, self.forfeit = tournament, tournament.format, forfeit
        self.on_error: Callable[[int, int, AgentFaultError], None] = self._stop_or_forfeit
        self._answers = Answers()
        self.reasoning: Reasoning = defaultdict(dict)
        self._buffer = np.empty(0, roster.game.engine.dtype)

    def play_matches(
        self, matches: Matches, show: Show, first_rotation: int = 0
    ) -> Iterator[Batch]:
        """Play them, and yield their episodes in batches. The next may reuse a batch's memory."""
        format, rotations = self._format, len(matches.seatings)
        if not matches.has_memory:
            depth = min(most := tables_at_once(format, rotations), format.match_length)
            yield from self._play(matches, first_rotation, most // depth, depth, show)
            return
        most = tables_at_once(format, 1)
        for rotation, seating in enumerate(matches.seatings, first_rotation):
            self.release(format.memory.agents)
            seated = np.unique(seating).tolist()
            is_alone = np.isin(seating, self.lone_players(seated)).any(axis=1)
            self._answers.undeclared.update(filter(self._could_be_stateless, seated))
            for chosen, width, depth in ((is_alone, 1, most), (~is_alone, most, 1)):
                some = matches._replace(
                    first_deals=matches.first_deals[chosen], seatings=seating[None, chosen]
                )
                parts = self._play(some, rotation, width, depth, show, alone=chosen is is_alone)
                yield from _joined(format, parts, most // _PARTS_OF_A_BATCH)

    def play_out(self, tables: Tables, seating: Array, rows: Array | None = None) -> None:
        self.latest, began = (tables, seating), perf_counter()
        """Where play stands, if a fault stops it."""
        super().play_out(tables, seating, rows)
        if self._is_alone:  # where a clock on each answer would slow them down
            self._answers.seconds += perf_counter() - began

    def on_prints(self, player: int, row: int, printed: bytes) -> None:
        text = printed.decode(errors="replace")
        self._answers.prints.append(Printed(player, int(self._deals[row]), self._rotation, text))

    def take_answers(self) -> Answers:
        """Those since the last call."""
        answers, self._answers = self._answers, Answers()
        for agent, instances in self.instances.items():
            answers.counts.update({(name, agent): n for name, n in instances.take_counts().items()})
            answers.counts["answers", agent], self.answered[agent] = self.answered[agent], 0
            if warning := instances.warning():
                answers.warnings[agent] = warning
        return answers

    def _play(
        self,
        matches: Matches,
        rotation: int,
        width: int,
        depth: int,
        show: Show,
        *,
        alone: bool = False,
    ) -> Iterator[Batch]:
        """Play `width` matches side by side, `depth` episodes of each at a time."""
        format, length = self._format, self._format.match_length

        def shown(finished: Finished) -> None:
            assert show
            show(replace(finished, rotation=rotation + finished.rotation))

        def ready(is_new: bool) -> Iterator[Dealer]:
            for self._rotation in range(rotation, rotation + len(matches.seatings)):
                if is_new:
                    seed, first = derive_seed(format.seed, self._rotation), int(self._deals[0])
                    self.begin_matches(seed, first, lasting=format.has_long_matches, alone=alone)
                yield self

        for start in range(0, len(matches.first_deals), width):
            some = slice(start, start + width)
            for first in range(0, length, depth):
                episodes = np.arange(first, min(first + depth, length))
                deals = self._deals = (matches.first_deals[some, None] + episodes).ravel()
                seatings = matches.seatings[:, some].repeat(len(episodes), axis=1)
                seatings = moved_on(seatings, deals % length) if length > 1 else seatings
                self.reasoning = defaultdict(dict)
                buffer = None if matches.has_memory else self._reuse(*seatings.shape[:2])
                dealers = ready(not (first and matches.has_memory))
                batch = format.play(dealers, deals, seatings, shown if show else None, buffer)
                if first + depth >= length:
                    self.end_matches()
                yield replace(batch, first_rotation=rotation, reasoning=dict(self.reasoning))

    def _could_be_stateless(self, agent: int) -> bool:
        player = self._tournament.entrants[agent].agent
        is_asked = agent in self._format.memory.unseen_only and player.may_be_stateless
        return is_asked and not self._observes(agent)

    def _reuse(self, rotations: int, deals: int) -> Array | None:
        """Memory for a batch's records: fresh pages cost more than a hand."""
        if len(self._buffer) < rotations * deals:
            self._buffer = np.empty(rotations * deals, self._buffer.dtype)
        return self._buffer[: rotations * deals].reshape(rotations, deals)

    def _note_fault(self, agent: int, row: int, fault: Fault) -> None:
        deal = int(self._deals[row])
        error = AgentFaultError(self._tournament.names[agent], deal, self._rotation, fault)
        self.on_error(agent, row, error)

    def _stop_or_forfeit(self, agent: int, row: int, error: AgentFaultError) -> None:
        if self._tournament.stops_at_fault(agent):
            if story := self._story(row):
                error.add_note(story)
            raise error
        self.forfeit(agent, error)

    def _story(self, row: int) -> str:
        """The episode up to a fault, which a bot with dice or a clock of its own may not repeat."""
        (tables, seating), game = self.latest, self._format.game
        if not game.narration:
            return ""
        names = [self._tournament.names[agent] for agent in seating[row]]
        scenes = deque(game.narration.narrate(tables, row), _MOST_LINES)
        lines = (each.text if each.is_heading else f"  {each.line(names)}" for each in scenes)
        return "\n  ".join([f"The {game.episode_word} so far:", *lines])

    def _ask(self, player: int, rows: Array, views: Views) -> Array:
        take_masked = self._tournament.entrants[player].agent.take_masked_actions
        take_masked()  # those of the same object elsewhere, as in an environment
        began = perf_counter()
        try:
            actions = super()._ask(player, rows, views)
        finally:
            self._note_reasoning(player, rows, views)
        self._answers.seconds += (perf_counter() - began) * (not self._is_alone)
        self._answers.counts["masked", player] += take_masked()
        return actions

    def _note_reasoning(self, player: int, rows: Array, views: Views) -> None:
        for at, text in enumerate(self.instances_of(player).reasoning()):
            step = int(views.records["turns"][at].sum())
            self.reasoning[int(self._deals[rows[at]]), self._rotation][step] = text


def tables_at_once(format: Format, rotations: int) -> int:
    """How many deals make a batch, if each has so many rotations."""
    cost = format.cost / format.episodes_per_sample * rotations
    return max(min(_TABLES_AT_ONCE // rotations, int(_COST_AT_ONCE / cost)), _FEWEST_TABLES)


def _joined(format: Format, parts: Iterator[Batch], fewest: int) -> Iterator[Batch]:
    """Small batches put together, since scoring one costs as much as some hundred hands."""
    held, deals = list[Batch](), 0
    for part in parts:
        held.append(part)
        if (deals := deals + len(part.deals)) >= fewest:
            yield format.join([held])
            held, deals = [], 0
    if held:
        yield format.join([held])
