"""From finished batches to the scores of their samples: by payoffs less luck, or by rollouts."""

from collections.abc import Callable

import numpy as np

from agents.game_support import support_for
from agents.rollouts.episodes import Episodes
from agents.rollouts.valuer import Valuer
from envs.core.engine import NOBODY
from envs.core.parts import Counts
from envs.jit import Array, entry
from tournaments.config.tournament import Tournament
from tournaments.play.chunks import Chunk
from tournaments.schedule.format import Batch, Format, Plan
from tournaments.schedule.matches import Matches
from tournaments.stats.intervals import scatter_sums
from tournaments.stats.luck import corrections, pilot_sums
from tournaments.stats.tally import Tally, add_counts


class Scores:
    """Of the samples of one plan. Give it all their batches, and then `finish`."""

    def __init__(self, format: Format, plan: Plan, chunk: Chunk, tally: Tally) -> None:
        self._format, self._plan, self._chunk, self._tally = format, plan, chunk, tally
        samples, members = plan.members.shape
        self.scores, self.raw, self._wins = np.zeros((3, samples, members))
        """By sample and member."""
        self._places = format.episodes_per_member // format.match_length
        if format.match_length > 1:
            self._by_deal = np.zeros((samples, format.match_length, members))
            self._by_match = np.zeros((samples, self._places, members))
            self._matches = np.zeros(samples)

    def add(
        self,
        matches: Matches,
        batch: Batch,
        ignores_cards: Array,
        value: Callable[[Batch], Array] | None,
    ) -> None:
        """With rollouts, `value` gives what the decisions account for, in the payoffs' place."""
        format, held = self._format, matches.holding(batch.deals)
        rows = matches.samples[held]
        scores, raw, wins = self._measure(batch, self._plan.members[rows], ignores_cards, value)
        for total, values in ((self.scores, scores), (self.raw, raw), (self._wins, wins)):
            _add_rows(total, rows, values)
        if (length := format.match_length) > 1:
            places, members = matches.places[held] % self._places, scores.shape[1]
            _add_rows(
                self._by_deal.reshape(-1, members), rows * length + batch.deals % length, scores
            )
            _add_rows(self._by_match.reshape(-1, members), rows * self._places + places, scores)
            np.maximum.at(self._matches, rows, (places + 1) * matches.has_memory)

    def finish(self) -> None:
        format, members, tally = self._format, self._plan.members, self._tally
        tally.add_samples(members, self.scores, self.raw, self._wins)
        if format.can_focus:
            tally.add_pairings(members, self.raw, self._wins)
        if format.match_length > 1:
            add_counts(tally.sums, [self._scatter()])

    def _scatter(self) -> Counts:
        plan = self._plan
        tables = np.unique(np.sort(plan.seatings[0]), axis=0, return_inverse=True)[1].ravel()
        parts = self._by_deal, self._by_match, self._matches
        return scatter_sums(self._format.ranked, plan.members, tables, *parts)

    def _measure(
        self,
        batch: Batch,
        members: Array,
        ignores_cards: Array,
        value: Callable[[Batch], Array] | None,
    ) -> tuple[Array, Array, Array]:
        """By deal and member, its part of its sample's score, raw score and share of wins."""
        format, owners = self._format, np.empty(batch.seatings.shape, np.int16)
        shape = len(members), members.shape[1] + 1  # a spare column for the unscored
        results, payoffs = np.zeros((2, *shape)), format.payoffs(batch)
        wins, columns = format.wins(batch, payoffs), np.empty(format.agents, np.int64)
        _credit(batch.seatings, members, payoffs, wins, columns, owners, results)
        won, shares = results[..., :-1] / format.episodes_per_member
        raw = won * format.score_per_payoff
        scale = format.score_per_payoff / format.episodes_per_member
        if value:  # the luck is all that the decisions do not account for
            luck, rest = np.zeros(shape), payoffs - value(batch).reshape(payoffs.shape)
            np.add.at(luck, (np.arange(len(luck))[:, None], owners), rest)
            return raw - scale * luck[:, :-1], raw, shares
        if not format.luck_weights:
            return raw, raw, shares
        terms, is_zero_sum = np.zeros((*shape, len(format.luck_weights))), format.is_zero_sum
        format.game.add_luck(batch.rotations, ignores_cards.take(batch.seatings), owners, terms)
        if self._chunk.is_pilot:
            sums = pilot_sums(members, raw, terms * scale, format.ranked, is_zero_sum)
            add_counts(self._tally.sums, [sums])
        luck = corrections(members, terms, self._chunk.luck_weights, is_zero_sum)
        return raw - scale * luck, raw, shares


@entry
def _add_rows(total: Array, rows: Array, values: Array) -> None:
    for index in range(len(rows)):
        for column in range(values.shape[1]):
            total[rows[index], column] += values[index, column]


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


def make_valuer(tournament: Tournament, worlds: int | None = None) -> Valuer | None:
    """The valuer of a run with rollouts, or else None.

    Its subjects are the black boxes, and in a gauntlet with a known field all challengers.
    """
    game, format = tournament.game, tournament.format
    make = tournament.reference and support_for(game.name).valuer
    if not (make and tournament.reference):
        return None
    agents = [entrant.agent for entrant in tournament.entrants]
    known = [agent if agent.compiled_policy(game) else None for agent in agents]
    if not format.is_zero_sum and None not in known[format.ranked :]:
        known[: format.ranked] = [None] * format.ranked
    return make(game, known, tournament.reference.agent, worlds or tournament.config.rollouts)


def episodes_of(tournament: Tournament, valued: list[int], batch: Batch) -> Episodes:
    """A batch's episodes, one rotation after the other. The `valued` are their subjects."""
    is_subject = np.isin(seating := np.concatenate(batch.seatings), valued)
    subjects = np.where(is_subject.any(axis=1), is_subject.argmax(axis=1), NOBODY)
    deals = np.tile(batch.deals, len(batch.rotations))
    return Episodes.from_tables(
        batch.rotations, tournament.seed, deals, seating, subjects, batch.first_rotation
    )
