"""The records of a round's tables, added up as the state of one run."""

import functools
from collections.abc import Mapping

import numpy as np

from tournaments.config.tournament import Tournament
from tournaments.play.rerun import Episode, from_actions
from tournaments.play.state import RunState
from tournaments.recording.highlights import Highlights, Seated
from tournaments.season.records import BigEpisode, Record, counts_by_agent
from tournaments.season.tables import Table, are_drawn
from tournaments.stats.intervals import by_deal
from tournaments.stats.runoff import table_sums, weigh_alike
from tournaments.stats.tally import Tally
from tournaments.store.totals import blank_counts


class SeasonState(RunState):
    def __init__(
        self, tournament: Tournament, records: Mapping[Table, Record], out: Mapping[int, str]
    ) -> None:
        """`out` has the first fault of each agent that has used up `max_faults`."""
        super().__init__(tournament)
        self._records = {table: record for table, record in records.items() if record.samples}
        self._episodes: dict[tuple[int, int], BigEpisode] = {}
        if self._records:
            self.tally.counts = blank_counts(tournament.game, tournament.format.agents)
        most = max((record.samples for record in self._records.values()), default=0)
        for table, record in self._records.items():
            self._add(list(table.members), record, most / record.samples)
        self.first_faults |= out
        self.tally.sums["faults"][list(out)] = tournament.config.max_faults

    @property
    def draws_tables(self) -> bool:
        return are_drawn(self.tournament)

    def field(self) -> Tally | None:
        if not self._records:
            return None
        tallies = [by_deal(each.tally, self.deals_in_sample) for each in self._records.values()]
        tables = table_sums(np.array([table.members for table in self._records]), tallies)
        agents = self.tournament.format.agents
        return weigh_alike(tables, agents, are_drawn=self.draws_tables)

    def highlights(self) -> Highlights:
        """An agent's are all of different deals, since two rotations together show every card."""
        found, shown = Highlights(self.tournament.format.agents), set[tuple[int, int]]()
        episodes = [
            each.renumbered(table.members)
            for table, record in self._records.items()
            for each in record.episodes
        ]
        for each in sorted(episodes, key=lambda each: -abs(each.size)):
            if (agent := each.seating[each.seat], each.deal) not in shown:
                shown.add((agent, each.deal))
                found.biggest.offer(agent, each.size, functools.partial(Seated, *each[1:4]))
                self._episodes[each.deal, each.rotation] = each
        return found

    def chunks_of(self, agent: int) -> list[tuple[int, int]]:
        """The number of each chunk that it has played, with its place at that table."""
        own = ((table, each) for table, each in self._records.items() if agent in table.members)
        return [(n, table.members.index(agent)) for table, each in own for n in each.chunks]

    def find_episode(self, deal: int, rotation: int) -> Episode | None:
        """One of the `highlights`."""
        if not (kept := self._episodes.get((deal, rotation))):
            return None
        return from_actions(self.tournament.format, deal, rotation, kept.actions, kept.seating)

    def _add(self, members: list[int], record: Record, weight: float) -> None:
        """An agent's counts get the `weight` that makes its tables alike, as its score does."""
        sums, counts, format = self.tally.sums, self.tally.counts, self.tournament.format
        cells = {1: np.ix_(members), 2: np.ix_(members, members)}
        for name, each in record.tally.sums.items():
            if name not in sums:
                sums[name] = np.zeros((format.agents,) * each.ndim, each.dtype)
            sums[name][cells[each.ndim]] += each
        for name in counts.keys() & record.tally.counts.keys():
            if name in counts_by_agent(format.game):
                counts[name] = counts[name].astype(float, copy=False)
                counts[name][members] += weight * record.tally.counts[name]
            else:
                counts[name] += record.tally.counts[name]
        self.samples += record.samples
        for place, text in record.first_faults.items():
            self.first_faults.setdefault(members[place], text)
        for place, text in record.warnings.items():
            self.warnings.setdefault(members[place], text)
