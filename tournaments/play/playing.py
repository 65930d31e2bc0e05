"""Play one chunk, in whichever process is asked to."""

import functools
import math
from collections.abc import Iterator, Sequence
from time import process_time

import numpy as np

from agents.rollouts.valuer import Decisions, Valuer
from envs.jit import Array
from envs.players.dealer import Roster
from envs.players.generators import seeded_run
from tournaments.config.tournament import Tournament
from tournaments.play.chunks import Chunk, ChunkResult, Printed, Span
from tournaments.play.dealing import AgentFaultError, Answers, RunDealer, tables_at_once
from tournaments.play.hooks import Hook
from tournaments.play.same_moves import compare_moves
from tournaments.play.scoring import Scores, episodes_of, make_valuer
from tournaments.schedule.format import Batch, Finished, Show
from tournaments.schedule.league import League
from tournaments.schedule.matches import Matches
from tournaments.stats.tally import Tally, add_counts

_COMPARED_PER_PAIR = 300
"""Compiled play is slower with a log, so moves are compared only in about so many samples."""


def make_roster(tournament: Tournament) -> Roster:
    return Roster(tournament.game, [entrant.agent for entrant in tournament.entrants])


class ChunkPlayer:
    """A chunk's result does not depend on those before it. Close this to end agents' processes."""

    def __init__(
        self, tournament: Tournament, hooks: Sequence[Hook] = (), roster: Roster | None = None
    ) -> None:
        self._tournament = tournament
        self._format = tournament.format
        self._hooks = hooks
        self._roster = roster or make_roster(tournament)
        self._valuer = make_valuer(tournament)
        self.dealer = RunDealer(tournament, self._roster, self._forfeit)

    def play(self, chunk: Chunk) -> ChunkResult:
        began = process_time()
        self._played = ChunkResult(chunk, Tally.empty(self._format.ranked, self._format.agents))
        for agent, faults_left in enumerate(chunk.faults_left.tolist()):
            self._roster.disqualify(agent, undo=faults_left > 0)
        for name in ("answers", "masked"):
            self._played.tally.sums[name] = np.zeros(self._format.agents, np.int64)
        with seeded_run(self._format.seed):
            self._play_span(chunk.span)
        self._add_answers(self.dealer.take_answers())
        self._played.notes = {hook.name: hook.take_notes() for hook in self._hooks}
        self._played.cpu_seconds = process_time() - began
        return self._played

    def close(self) -> None:
        self.dealer.close()
        self._roster.close()

    def _play_span(self, span: Span) -> None:
        """Where matches are to be compared with each other, that is done over the whole span."""
        format = self._format
        width = max(tables_at_once(format, format.rotations) // format.match_length, 1)
        width = span.stop - span.start if format.memory.agents else width
        for start in range(span.start, span.stop, width):
            self._play_samples(start, min(start + width, span.stop))

    def _play_samples(self, start: int, stop: int) -> None:
        format, chunk, tally = self._format, self._played.chunk, self._played.tally
        samples, plan = chunk.plan(format, start, stop)
        scores = Scores(format, plan, chunk, tally)
        value = functools.partial(self._value, self._valuer) if self._valuer else None
        for matches in format.matches(samples, plan, is_one_table=bool(chunk.table)):
            for batch in self._batches(samples, matches):
                scores.add(matches, batch, self._roster.ignores_cards, value)
                add_counts(tally.counts, format.count(batch))
                if len(batch.rotations) > 1 and self._compares_moves():
                    add_counts(tally.sums, [compare_moves(batch, format.agents)])
                for hook in self._hooks:
                    hook.on_batch(self._tournament, batch)
            if matches.places.any():
                firsts = plan.members[matches.samples[matches.places > 0], 0]
                more = np.bincount(firsts, minlength=format.agents) * format.match_length
                add_counts(tally.sums, [{"more_deals": more}])
        scores.finish()
        for hook in self._hooks:
            hook.on_scores(samples, plan.members, scores.scores, scores.raw)

    def _batches(self, samples: Array, matches: Matches) -> Iterator[Batch]:
        needs_tables = any(hook.wants_tables(samples) for hook in self._hooks)
        logged: Show = (lambda _: None) if self._compares_moves() else None
        return self.dealer.play_matches(matches, self._show if needs_tables else logged)

    def _compares_moves(self) -> bool:
        format, chunk = self._format, self._played.chunk
        if not isinstance(format, League) or format.rotations == 1:
            return False
        enough = _COMPARED_PER_PAIR * math.comb(format.agents, 2) / (format.rotations - 1)
        is_logged = bool(self._roster.factories or chunk.table)
        return is_logged or chunk.span.start * format.match_length < enough

    def _add_answers(self, answers: Answers) -> None:
        sums = self._played.tally.sums
        self._played.asking_seconds += answers.seconds
        self._played.warnings |= answers.warnings
        self._played.undeclared |= answers.undeclared
        self._show_prints(answers.prints)
        for (name, agent), count in answers.counts.items():
            sums.setdefault(name, np.zeros(self._format.agents, np.int64))[agent] += count

    def _show_prints(self, prints: list[Printed]) -> None:
        for hook in self._hooks:
            hook.on_prints(self._tournament, prints)

    def _value(self, valuer: Valuer, batch: Batch) -> Array:
        episodes = episodes_of(self._tournament, valuer.subjects, batch)
        hooks = [hook for hook in self._hooks if hook.needs_decisions]

        def note(decisions: Decisions) -> None:
            for hook in hooks:
                hook.on_decisions(self._tournament, episodes, decisions)

        chunk = self._played.chunk
        payoffs, sums = valuer.payoffs(episodes, chunk.luck_weights, note if hooks else None)
        if chunk.is_pilot:
            add_counts(self._played.tally.sums, [{"pilot_play": sums}])
        return payoffs

    def _show(self, finished: Finished) -> None:
        for hook in self._hooks:
            hook.on_tables(self._tournament, finished)

    def _forfeit(self, agent: int, error: AgentFaultError) -> None:
        self._count_fault(agent, error)
        if self._played.tally.sums["faults"][agent] >= self._played.chunk.faults_left[agent]:
            self._roster.disqualify(agent)

    def _count_fault(self, agent: int, error: AgentFaultError) -> None:
        self._played.tally.sums["faults"][agent] += 1
        self._played.first_faults.setdefault(agent, f"in deal {error.deal}, {error.fault}")
        told = f"Fault: it {error.fault}"
        self._show_prints([Printed(agent, error.deal, error.rotation, told, is_fault=True)])
