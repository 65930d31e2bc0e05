"""What a round of a season has left to play: its tables, less what the season's folder holds."""

import math
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import replace

from envs.jit import Array
from tournaments.config.tournament import Tournament
from tournaments.play.chunks import Chunk, ChunkResult, Span, table_chunk_size
from tournaments.play.models import allowed_faults
from tournaments.play.schedules import Schedule
from tournaments.play.state import LOOK_GROWTH, RunState, first_look
from tournaments.season import team_records
from tournaments.season.ledger import SeasonFolder
from tournaments.season.records import first_faults, note_of
from tournaments.season.tables import (
    Table,
    Versions,
    are_drawn,
    asked_samples,
    short_hash,
    tables_of,
)
from tournaments.season.whole import SeasonState
from tournaments.stats.tally import Tally
from tournaments.stats.verdicts import Verdicts


class SeasonSchedule(Schedule):
    """A round is played in stages, each of which brings the tables up to a number of samples.
    Without `stop` there is one stage. With it, the verdicts after each choose the next."""

    def __init__(self, state: RunState, season: SeasonFolder) -> None:
        """The `state` counts only what this process plays."""
        self._state, self._season = state, season
        self._asked = asked = state.tournament
        header, self._last_span = season.header, Span(-1, 0, 0)
        self.last_round = header.latest.samples if header.latest else {}
        self.versions = Versions(asked, header.aliases, header.data)
        self.tables = tables_of(asked, self.versions.hashes, header.out)
        self._records = season.records({table.key for table in self.tables}, asked.game)
        self._whole: SeasonState | None = None
        stored = self.add_up()  # faults against an entrant who has returned count again
        self._disqualify(stored.tally, stored.first_faults)
        self.share = self._even_share()
        # A round that was cut short goes on with the stage that it was in.
        aims = asked.episodes, asked.config.stop, asked.format.ranking
        self._goal = short_hash(self.versions.hashes, aims)
        goal, stage = header.stage or ("", {})
        self._stage: dict[str, int] = stage if goal == self._goal else {}
        self._plan_stage()

    def what_is_left(self) -> Tournament:
        """Progress, and whether workers are worth starting, go by its length."""
        left = sum(max(self.share - samples, 0) for samples in self.samples().values())
        return replace(self._asked, episodes=max(left, 1) * self._asked.format.episodes_per_sample)

    def begin(self) -> None:
        self._plan_stage()
        self._counted = Tally(dict(self.add_up().tally.sums))
        self._unsent, self._sent = deque(self._owed()), deque[Table]()

    def next_chunk(self) -> Chunk | None:
        if not self._unsent:
            return None
        (table, samples), last = self._unsent.popleft(), self._last_span
        span = self._last_span = Span(last.number + 1, last.stop, last.stop + len(samples))
        shift = table.first_sample(self._asked) + samples.start - span.start
        sums, coming = self._counted.sums, len(samples) * self._asked.format.episodes_per_sample
        faults_left = allowed_faults(self._asked.config, sums, coming) - sums["faults"]
        weights = self._state.luck_weights  # never fitted, or a table would depend on the others
        self._sent.append(table)
        return Chunk(span, weights, False, faults_left, None, span.stop, table.members, shift)

    def merge(self, played: ChunkResult) -> bool:
        self.versions.note_data(played.chunk.table)
        self._season.update(data=self.versions.data)
        faults, allowed = played.tally.sums["faults"], played.chunk.faults_left
        self._counted.merge(Tally(played.tally.sums))
        if self._disqualify(self._counted, first_faults(played, self._asked), faults >= allowed):
            return False
        self._state.tally.merge(played.tally)
        self._state.samples += played.chunk.span.stop - played.chunk.span.start
        self._state.cpu_seconds += played.cpu_seconds
        return True

    def keep(self, played: ChunkResult) -> None:
        """Last, since a history skips a chunk that is played again, but cannot make up for one."""
        note = note_of(played, table := self._sent.popleft(), self._asked)
        team_records.store(self._season.path, number := self._season.chunks, played)
        self._season.add_chunk(note)
        self._whole = None
        self._records[table.key].add(number, note, self._asked.game)
        if not (self._sent or self._unsent):
            self.begin()

    def add_up(self) -> SeasonState:
        """It is kept until a table gains a chunk, or an entrant is put out."""
        if not self._whole:
            records = {table: self._records[table.key] for table in self.tables}
            self._whole = SeasonState(self._asked, records, self.out())
        return self._whole

    def out(self) -> dict[int, str]:
        """The first fault of each agent that is disqualified."""
        out = self._season.header.out
        return {agent: out[each] for agent, each in enumerate(self.versions.hashes) if each in out}

    def samples(self) -> dict[str, int]:
        return {table.key: self._records[table.key].samples for table in self.tables}

    def _owed(self) -> Iterator[tuple[Table, range]]:
        """The samples of each chunk that this stage has yet to play, as its table counts them."""
        size = table_chunk_size(self._asked, is_slow=self._state.is_slow)
        first_target = self._first_target()
        for table in self.tables:
            target = self._stage.get(table.key, first_target)
            for start in range(self._records[table.key].samples, target, size):
                yield table, range(start, min(start + size, target))

    def _plan_stage(self) -> None:
        """Once a stage is complete, choose the next one, or note why the round is over."""
        if next(self._owed(), None):
            return
        self._stage, reason = {}, None
        if self._asked.config.stop.is_early:
            whole = self.add_up()
            if not (reason := whole.reason_to_stop()):
                self._stage = self._next_targets(whole.verdicts())
        if self._stage:
            self._season.update(stage=(self._goal, self._stage))
        else:
            self._state.stopped = reason or "episodes"

    def _even_share(self) -> int:
        """Each table's samples. They grow only if the config asks for more episodes than before,
        so a withdrawal leaves nothing to play."""
        asked, latest = self._asked, self._season.header.latest
        share = -(-asked_samples(asked) // len(self.tables))
        if latest and asked.episodes <= latest.episodes and not are_drawn(asked):
            return min(share, latest.share or share)
        return share

    def _first_target(self) -> int:
        """What every table has before `stop` is first looked at."""
        league = self._asked.format
        least = first_look(league)
        least = least if league.is_head_to_head else -(-least * league.agents // len(self.tables))
        return min(self.share, least) if self._asked.config.stop.is_early else self.share

    def _next_targets(self, verdicts: Verdicts) -> dict[str, int]:
        """The samples to reach, by key, at the tables that `stop` still waits for.

        The cap is an even share for each table, wherever it is spent. Tables that the last round
        did not have get their shares even if the older ones have used up the cap.
        """
        played, before = self.samples(), self.last_round
        total, kept = sum(played.values()), [before[key] for key in played if key in before]
        brought = self.share * (len(played) - len(kept)) - (total - sum(kept))
        spare = max(self.share * len(played) - total, brought, 0)
        if self._asked.game.seats == 2:
            is_open = verdicts.open_pairings()
            played = {each.key: played[each.key] for each in self.tables if is_open[each.members]}
        growth = min(LOOK_GROWTH - 1, spare / sum(played.values()))
        return {key: n + math.ceil(n * growth) for key, n in played.items()} if spare else {}

    def _disqualify(
        self, counted: Tally, texts: Mapping[int, str], ran_out: Array | bool = False
    ) -> bool:
        """Put out the agents that have used up their faults, and say whether there were any.

        All their tables begin again with them forfeiting, so that every opponent is treated alike.
        """
        is_out = ran_out | (
            counted.sums["faults"] >= allowed_faults(self._asked.config, counted.sums)
        )
        versions = self.versions.hashes
        if out := {versions[agent]: text for agent, text in texts.items() if is_out[agent]}:
            self._whole = None
            self._season.update(out=self._season.header.out | out)
            self.tables = tables_of(self._asked, versions, self._season.header.out)
        return bool(out)
