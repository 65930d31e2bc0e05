"""The state of a run: its chunks, merged in order."""

from bisect import bisect
from typing import NamedTuple

import numpy as np

from agents.hosts.llm.replies import Usage
from envs.jit import Array
from tournaments.config.tournament import Tournament
from tournaments.play.chunks import Chunk, ChunkResult, Span
from tournaments.play.models import allowed_faults
from tournaments.schedule.format import Format
from tournaments.stats.intervals import by_deal, deals_in_sample, has_too_few
from tournaments.stats.luck import PILOT_SAMPLES, ROLLOUT_PILOTS, fit_weights
from tournaments.stats.runoff import pairings_of, weigh_alike
from tournaments.stats.tally import Tally
from tournaments.stats.verdicts import Verdicts

FIRST_LOOK, _FIRST_LOOK_AT_MATCHES = 32, 6
LOOK_GROWTH = 1.25
"""After `first_look`, runs and seasons alike play the open pairings on by this factor, and look."""


def first_look(format: Format) -> int:
    """The samples that every pairing gets before `stop` may close it."""
    return max(FIRST_LOOK // format.match_length, _FIRST_LOOK_AT_MATCHES)


class Simulation(NamedTuple):
    """The run's tables, played on other deals."""

    samples: int
    tally: Tally


class RunState:
    def __init__(self, tournament: Tournament) -> None:
        self.tournament = tournament
        format = tournament.format
        self.tally = Tally.empty(format.ranked, format.agents)
        self.simulation: Simulation | None = None
        self.chunks = 0
        self.samples = 0
        self.seconds = self.cpu_seconds = 0.0
        self.asking_seconds, self.timed_episodes = 0.0, 0
        """Of the chunks that were played since the run was begun or resumed."""
        self.first_faults: dict[int, str] = {}
        self.warnings: dict[int, str] = {}
        self.undeclared: set[int] = set()
        """The agents that would be taken as stateless if they said so."""
        self.is_slow = False
        """Whether it is being played with slow agents, whose tables are kept in flight."""
        self.usage: dict[int, Usage] = {}
        """By agent, what each model has spent. That includes tables which are not yet scored."""
        self.stopped: str | None = None
        self.focus: Array | None = None
        """The places in a round of the pairings that are open, once any has been closed."""
        self.looks: list[int] = []
        """`focus` is chosen again after the chunk that reaches each of these samples."""
        if format.can_focus:
            self.looks = [
                int(first_look(format) * format.round * LOOK_GROWTH**n) for n in range(150)
            ]
        self.luck_weights: Array = np.tile([*format.luck_weights.values()], (format.ranked, 1))
        pilot = -(-PILOT_SAMPLES // (format.match_length * format.fresh_matches))
        self.fits: tuple[int, ...] = (pilot,) if format.luck_weights else ()
        """The weights are fitted after the chunk that reaches each of these samples."""
        if format.has_rollouts:
            self.fits = tuple(-(-each // format.episodes_per_member) for each in ROLLOUT_PILOTS)

    @property
    def episodes(self) -> int:
        return self.samples * self.tournament.format.episodes_per_sample

    @property
    def faults_left(self) -> Array:
        allowed = allowed_faults(self.tournament.config, self.tally.sums)
        return np.array(allowed - self.tally.sums["faults"])

    @property
    def disqualified(self) -> list[int]:
        """Who has used up `max_faults`, or has faulted and never once given a legal answer."""
        sums = self.tally.sums
        never_answered = (sums["faults"] > 0) & (sums.get("answers", 1) == 0)
        return list(np.flatnonzero((self.faults_left <= 0) | never_answered).tolist())

    @property
    def deals(self) -> int:
        more = self.tally.sums.get("more_deals", np.zeros(0)).sum()
        return self.samples * self.tournament.format.match_length + int(more)

    @property
    def draws_tables(self) -> bool:
        return self.tournament.format.draws_tables

    @property
    def has_few_matches(self) -> bool:
        """Whether an agent with memory has played too few matches to show how they differ."""
        format = self.tournament.format
        if not format.memory.agents or self.deals_in_sample == 1:
            return False
        everyone = range(format.ranked)
        agents = [each for each in format.memory.agents if each in everyone] or [*everyone]
        return has_too_few(self._by_deal(), agents)

    @property
    def deals_in_sample(self) -> int:
        """Intervals go by the deal, and this many stand for each of the tally's samples."""
        return deals_in_sample(self.tally, self.tournament.format.match_length)

    def verdicts(self) -> Verdicts:
        format, stop = self.tournament.format, self.tournament.config.stop
        stakes = format.stakes(format.match_length // self.deals_in_sample)
        simulated = self.simulation.tally if self.simulation else None
        grouping, ranking = self.tournament.grouping, format.ranking
        out, field = self.disqualified, self.field()
        return Verdicts(self._by_deal(), stakes, stop, simulated, out, grouping, ranking, field)

    def reason_to_stop(self) -> str | None:
        reason = self.verdicts().reason_to_stop()
        return None if self.has_few_matches and reason != "disqualified" else reason

    def field(self) -> Tally | None:
        """If tables have been played unequally, a tally that weighs them alike."""
        agents = self.tournament.format.agents
        return None if self.focus is None else weigh_alike(pairings_of(self._by_deal()), agents)

    def _by_deal(self) -> Tally:
        return by_deal(self.tally, self.deals_in_sample, are_drawn=self.draws_tables)

    def needs_intervals(self, span: Span) -> bool:
        """Whether the intervals are looked at once this chunk is merged."""
        return self.tournament.config.stop.is_early or span.stop >= self.tournament.samples

    def can_send(self, span: Span) -> bool:
        """False for a chunk whose luck weights or focus have yet to come from earlier ones."""
        steps = self.fits, self.looks
        return all(bisect(each, span.start) <= bisect(each, self.samples) for each in steps)

    def chunk(self, span: Span) -> Chunk:
        """The chunk to send. It assumes no more faults before its turn, which `accepts` checks."""
        looks = (look for look in self.looks if span.start < look < self.tournament.samples)
        horizon = next((max(look, span.stop) for look in looks), None)
        is_pilot = self._is_pilot(span.start)
        return Chunk(span, self.luck_weights, is_pilot, self.faults_left, self.focus, horizon)

    def accepts(self, played: ChunkResult) -> bool:
        """Whether a chunk went as it would have if it had waited for all those before it."""
        unchanged = played.chunk.faults_left == self.faults_left
        return bool((unchanged | (played.tally.sums["faults"] < self.faults_left)).all())

    def merge(self, played: ChunkResult) -> None:
        # Built aside and set in one step, so that Ctrl-C cannot leave half a merge behind.
        tally = Tally(dict(self.tally.sums), dict(self.tally.counts))
        tally.merge(played.tally)
        span = played.chunk.span
        episodes = (span.stop - span.start) * self.tournament.format.episodes_per_sample
        merged = {
            "tally": tally,
            "chunks": span.number + 1,
            "samples": span.stop,
            "cpu_seconds": self.cpu_seconds + played.cpu_seconds,
            "asking_seconds": self.asking_seconds + played.asking_seconds,
            "timed_episodes": self.timed_episodes + episodes,
            "first_faults": played.first_faults | self.first_faults,
            "undeclared": played.undeclared | self.undeclared,
            "warnings": played.warnings | self.warnings,
        }
        self.__dict__.update(merged)
        if bisect(self.fits, span.start) < bisect(self.fits, span.stop):
            self.luck_weights = self._fit()
        if self.tournament.config.stop.is_early and span.may_stop:
            self.stopped = self.reason_to_stop()
        if bisect(self.looks, span.start) < bisect(self.looks, span.stop):
            self._refocus()
        if not self.stopped and self.samples >= self.tournament.samples:
            self.stopped = "episodes"

    def _refocus(self) -> None:
        format = self.tournament.format
        first, second = format.plan(np.arange(format.round)).members.T
        is_open = self.verdicts().open_pairings()[first, second]
        if self.focus is not None or not is_open.all():
            self.focus = np.flatnonzero(is_open)

    def _fit(self) -> Array:
        if self.tournament.format.has_rollouts:
            return self.tally.sums["pilot_play"]
        return fit_weights(self.tally.sums, self.luck_weights)

    def _is_pilot(self, start: int) -> bool:
        return start < max(self.fits, default=0)
