"""Play one chunk, in whichever process is asked to."""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from time import process_time

import numpy as np

from agents.valuation.valuer import Decisions, Valuer
from envs.native.compiler import Array, entry
from envs.players.dealer import Roster
from envs.players.generators import seeded_run
from tournaments.config.tournament import Tournament
from tournaments.execution.chunks import Chunk, ChunkResult, Span
from tournaments.execution.hooks import Hook
from tournaments.execution.rotations import AgentFaultError, Answers, RotationDealer, play_matches
from tournaments.execution.same_moves import compare_moves
from tournaments.execution.valuing import episodes_of, make_valuer
from tournaments.formats.base import Batch, Finished, Plan, Show
from tournaments.formats.league import League
from tournaments.statistics.luck import corrections, pilot_sums
from tournaments.statistics.tally import Tally, add_counts

_TABLES_AT_ONCE = 6144
"""Over all rotations: enough to hide Python's share, and few enough to stay in the cache."""
_COST_AT_ONCE = 2**18
"""In tens of decisions. It bounds the history that is held of a batch of long episodes."""
_FEWEST_TABLES = 64
_COMPARED_PER_PAIR = 300
"""Compiled play is slower with a log, so moves are compared only in about so many samples."""


def make_roster(tournament: Tournament) -> Roster:
    return Roster(tournament.game, [entrant.agent for entrant in tournament.entrants])


class ChunkPlayer:
    """Holds the agents' instances from one chunk to the next. Close it to end their processes."""

    def __init__(
        self, tournament: Tournament, hooks: Sequence[Hook] = (), roster: Roster | None = None
    ) -> None:
        self._tournament = tournament
        self._format = tournament.format
        self._hooks = hooks
        self._last_chunk = -1
        self._roster = roster or make_roster(tournament)
        self._valuer = make_valuer(tournament)
        self._dealers = [
            RotationDealer(tournament, self._roster, rotation, self._forfeit)
            for rotation in range(self._format.rotations)
        ]

    def play(self, chunk: Chunk) -> ChunkResult:
        began = process_time()
        if chunk.span.number <= self._last_chunk:  # a repeat, so agents must forget its deals
            self.close()
        self._last_chunk = chunk.span.number
        self._played = ChunkResult(chunk, Tally.empty(self._format.ranked, self._format.agents))
        for agent, faults_left in enumerate(chunk.faults_left.tolist()):
            self._roster.disqualify(agent, undo=faults_left > 0)
        for name in ("answers", "masked"):
            self._played.tally.sums[name] = np.zeros(self._format.agents, np.int64)
        with seeded_run(self._format.seed):
            self._play_span(chunk.span)
        self._collect_answers()
        self._played.notes = {hook.name: hook.take_notes() for hook in self._hooks}
        self._played.cpu_seconds = process_time() - began
        return self._played

    def close(self) -> None:
        for dealer in self._dealers:
            dealer.close()
        self._roster.close()

    def _play_span(self, span: Span) -> None:
        """Each group of rotations plays the whole span, and then frees its agents' instances."""
        schedule, groups = self._format, self._format.rotation_groups(self._roster.factories)
        step_cost = schedule.cost / schedule.match_length
        at_once = min(_TABLES_AT_ONCE // schedule.rotations, int(_COST_AT_ONCE / step_cost))
        width = min(self._dealers[0].width, max(at_once, _FEWEST_TABLES))
        unscored: dict[int, tuple[Array, Array]] = {}
        for group, start in itertools.product(groups, range(span.start, span.stop, width)):
            samples, plan = self._played.chunk.plan(schedule, start, min(start + width, span.stop))
            if group is groups[0]:
                unscored[start] = self._blank_sums(plan)
            self._play_samples(samples, plan, group, *unscored[start])
            if group is groups[-1]:
                results, luck = unscored.pop(start)
                self._score(samples, plan.members, results[..., :-1], luck)
            if len(groups) > 1 and start + width >= span.stop:
                self._collect_answers()
                for dealer in self._dealers[group]:
                    dealer.release()

    def _blank_sums(self, plan: Plan) -> tuple[Array, Array]:
        """For `_measure`: the results and the luck."""
        shape = len(plan.members), plan.members.shape[1] + 1  # a spare column for the unscored
        terms = 1 if self._valuer else len(self._format.luck_weights)
        return np.zeros((2, *shape)), np.zeros((*shape, terms))

    def _play_samples(
        self, samples: Array, plan: Plan, group: slice, results: Array, luck: Array
    ) -> None:
        for batch in self._batches(samples, plan, group):
            self._measure(batch, plan.members, results, luck)
            add_counts(self._played.tally.counts, self._format.count(batch))
            if self._compares_moves():
                add_counts(self._played.tally.sums, [compare_moves(batch, self._format.agents)])
            for hook in self._hooks:
                hook.on_batch(self._tournament, replace(batch, first_rotation=group.start))

    def _batches(self, samples: Array, plan: Plan, group: slice) -> Iterator[Batch]:
        schedule, dealers, seatings = self._format, self._dealers[group], plan.seatings[group]
        needs_tables = any(hook.wants_tables(samples) for hook in self._hooks)
        show = functools.partial(self._show, group.start) if needs_tables else None
        logged: Show = (lambda _: None) if self._compares_moves() else None
        episodes = range(schedule.match_length)
        return play_matches(schedule, dealers, samples, seatings, episodes, show or logged)

    def _compares_moves(self) -> bool:
        schedule, chunk = self._format, self._played.chunk
        if not isinstance(schedule, League) or schedule.rotations == 1:
            return False
        enough = _COMPARED_PER_PAIR * math.comb(schedule.agents, 2) / (schedule.rotations - 1)
        is_logged = bool(self._roster.factories or chunk.table)
        return is_logged or chunk.span.start * schedule.match_length < enough

    def _collect_answers(self) -> None:
        for dealer in self._dealers if self._roster.factories else ():
            self._add_answers(dealer.take_answers())

    def _add_answers(self, answers: Answers) -> None:
        sums = self._played.tally.sums
        self._played.asking_seconds += answers.seconds
        self._played.warnings |= answers.warnings
        for (name, agent), count in answers.counts.items():
            sums.setdefault(name, np.zeros(self._format.agents, np.int64))[agent] += count

    def _measure(self, batch: Batch, members: Array, results: Array, luck: Array) -> None:
        """Add each seat's payoff, win and luck to the totals of the member who sat there."""
        schedule, owners = self._format, np.empty(batch.seatings.shape, np.int16)
        payoffs = schedule.payoffs(batch)
        wins, columns = schedule.wins(batch, payoffs), np.empty(schedule.agents, np.int64)
        _credit(batch.seatings, members, payoffs, wins, columns, owners, results)
        if schedule.luck_weights:
            ignores_cards = self._roster.ignores_cards.take(batch.seatings)
            self._tournament.game.add_luck(batch.rotations, ignores_cards, owners, luck)
        elif self._valuer:  # the one term is all that the decisions do not account for
            rest = payoffs - self._value(self._valuer, batch).reshape(payoffs.shape)
            np.add.at(luck[..., 0], (np.arange(len(luck))[:, None], owners), rest)

    def _value(self, valuer: Valuer, batch: Batch) -> Array:
        episodes = episodes_of(self._tournament, valuer, batch)
        hooks = [hook for hook in self._hooks if hook.needs_decisions]

        def note(decisions: Decisions) -> None:
            for hook in hooks:
                hook.on_decisions(self._tournament, episodes, decisions)

        chunk = self._played.chunk
        payoffs, sums = valuer.payoffs(episodes, chunk.luck_weights, note if hooks else None)
        if chunk.is_pilot:
            add_counts(self._played.tally.sums, [{"pilot_play": sums}])
        return payoffs

    def _score(self, samples: Array, members: Array, results: Array, luck: Array) -> None:
        schedule, chunk, tally = self._format, self._played.chunk, self._played.tally
        payoffs, wins = results / schedule.episodes_per_member
        scores = raw = payoffs * schedule.score_per_payoff
        scale = schedule.score_per_payoff / schedule.episodes_per_member
        if self._valuer:
            scores = raw - scale * luck[:, :-1, 0]
        elif schedule.luck_weights:
            is_zero_sum = schedule.is_zero_sum
            scores = raw - scale * corrections(members, luck, chunk.luck_weights, is_zero_sum)
            if chunk.is_pilot:
                sums = pilot_sums(members, raw, luck * scale, schedule.ranked, is_zero_sum)
                add_counts(tally.sums, [sums])
        tally.add_samples(members, scores, raw, wins)
        if schedule.can_focus:
            tally.add_pairings(members, raw, wins)
        for hook in self._hooks:
            hook.on_scores(samples, members, scores, raw)

    def _show(self, first_rotation: int, finished: Finished) -> None:
        for hook in self._hooks:
            hook.on_tables(
                self._tournament, replace(finished, rotation=first_rotation + finished.rotation)
            )

    def _forfeit(self, agent: int, error: AgentFaultError) -> None:
        self._count_fault(agent, error)
        if self._played.tally.sums["faults"][agent] >= self._played.chunk.faults_left[agent]:
            self._roster.disqualify(agent)

    def _count_fault(self, agent: int, error: AgentFaultError) -> None:
        self._played.tally.sums["faults"][agent] += 1
        self._played.first_faults.setdefault(agent, f"in deal {error.deal}, {error.fault}")


@entry
def _credit(
    seatings: Array,
    members: Array,
    payoffs: Array,
    wins: Array,
    columns: Array,
    owners: Array,
    results: Array,
) -> None:
    """Add payoffs and wins to `results`, and write each seat's member into `owners`."""
    for agent in range(len(columns)):
        columns[agent] = members.shape[1]
    for sample in range(len(members)):
        for column in range(members.shape[1]):
            columns[members[sample, column]] = column
        for rotation in range(len(seatings)):
            for seat in range(seatings.shape[2]):
                owner = owners[rotation, sample, seat] = columns[seatings[rotation, sample, seat]]
                results[0, sample, owner] += payoffs[rotation, sample, seat]
                results[1, sample, owner] += wins[rotation, sample, seat]
