"""Play a run with language models or bots with `async def act`, by keeping many tables in flight.

Each rotation of each sample is played alone by the ordinary play loop, so a slow reply holds up
only its own table. Tables start in order and are taken in order, however they finish. Whenever
the run ends, its deals are therefore the first ones, and not the quickest.
"""

import asyncio
import concurrent.futures
import contextlib
import contextvars
import functools
import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from agents.hosts.llm.caller import BudgetError, Caller
from envs.core.faults import Fault
from envs.jit import Array
from envs.players.dealer import Roster
from envs.players.generators import seeded_run
from envs.players.waiting import event_loop, pausable, wait
from tournaments.config.tournament import Tournament
from tournaments.play.chunks import Chunk, ChunkResult, Span
from tournaments.play.dealing import AgentFaultError, Answers, RunDealer
from tournaments.play.hooks import Hook
from tournaments.play.models import connect_models
from tournaments.play.playing import ChunkPlayer
from tournaments.schedule.format import Batch, Finished
from tournaments.schedule.matches import Matches

_TABLES_PER_CALL = 1.25
"""Over 1, so that a table is always ready when a call returns."""
_MOST_HELD = 16_384
"""Episodes that have been played, and wait for an earlier one."""
_CALLS_PER_COST = 4
"""A guess at a table's calls for each unit of `Format.cost`, until some have been played."""
_TICK_SECONDS = 0.2


@dataclass
class PlayedTable:
    """One rotation of one sample."""

    batches: list[Batch] = field(default_factory=list)
    shown: list[Finished] = field(default_factory=list)
    faults: list[tuple[int, AgentFaultError]] = field(default_factory=list)
    answers: Answers = field(default_factory=Answers)


class _TableDealer(RunDealer):
    def __init__(self, tournament: Tournament, roster: Roster) -> None:
        self.faults: list[tuple[int, AgentFaultError]] = []
        super().__init__(tournament, roster, lambda *fault: self.faults.append(fault))

    def _reuse(self, rotations: int, deals: int) -> None:
        """None, since a table is kept until it is scored."""


class TablesInFlight:
    """Tables are numbered by sample and then rotation. Only `take` and `close` are called from
    outside the event loop's thread."""

    def __init__(
        self,
        tournament: Tournament,
        roster: Roster,
        hooks: Sequence[Hook],
        concurrency: int,
        callers: Collection[Caller],
    ) -> None:
        self._tournament, self._roster, self._hooks = tournament, roster, hooks
        self._most_at_once, self._callers = math.ceil(_TABLES_PER_CALL * concurrency), callers
        self._idle: list[_TableDealer] = []
        self._dealers: list[_TableDealer] = []
        self._playing: dict[int, asyncio.Task[None]] = {}
        self._played: dict[int, PlayedTable | BaseException] = {}
        self._finished = asyncio.Event()
        self._is_open = self._has_failed = False
        self._fatal: BaseException | None = None
        self._next = self._wanted = self._count = 0
        # Tables outlast chunks, so they need a `seeded_run` that does too.
        self._context, self._seeding = contextvars.copy_context(), contextlib.ExitStack()

    def take(self, chunk: Chunk, on_wait: Callable[[], None]) -> list[PlayedTable]:
        """The tables of a chunk, which follow those last taken. Raises their first error."""
        rotations, self._chunk = self._tournament.format.rotations, chunk
        numbers = range(chunk.span.start * rotations, chunk.span.stop * rotations)
        if not self._is_open:
            self._context.run(self._seeding.enter_context, seeded_run(self._tournament.seed))
            self._is_open, self._next = True, numbers.start
        future = asyncio.run_coroutine_threadsafe(self._collect(numbers), event_loop())
        try:
            while not concurrent.futures.wait([future], _TICK_SECONDS).done:
                on_wait()
        finally:
            future.cancel()
        if isinstance(found := future.result(), BaseException):
            raise found
        return found

    def close(self) -> None:
        """Give up the tables that have not been taken. It can start again afterwards."""
        try:
            wait(self._stop())
        finally:
            for dealer in self._dealers:
                dealer.close()
            self._dealers.clear()
            self._idle.clear()
            self._context.run(self._seeding.close)

    async def _collect(self, numbers: range) -> list[PlayedTable] | BaseException:
        self._wanted = numbers.stop
        self._start_tables()
        for number in numbers:
            while number not in self._played and not self._fatal:
                self._finished.clear()
                await self._finished.wait()
            if isinstance(found := self._fatal or self._played[number], BaseException):
                return found
        return [table for table in map(self._played.pop, numbers) if isinstance(table, PlayedTable)]

    async def _stop(self) -> None:
        self._is_open = False
        for task in (tasks := list(self._playing.values())):
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        self._playing.clear()
        self._played.clear()
        self._has_failed, self._fatal = False, None

    def _start_tables(self) -> None:
        while self._is_open and not self._has_failed and self._has_room():
            context = self._context.copy()
            self._playing[self._next] = asyncio.create_task(self._run(self._next), context=context)
            self._next += 1

    def _has_room(self) -> bool:
        format = self._tournament.format
        if self._next >= (self._chunk.horizon or self._tournament.samples) * format.rotations:
            return False
        if len(self._playing) >= max(min(self._most_at_once, self._affordable()), 1):
            return False
        # Scoring may lag, and its next look at the standings may end the run.
        is_scored = min(self._playing, default=self._next) < self._wanted + self._most_at_once
        most_held = max(_MOST_HELD // format.match_length, self._most_at_once)
        return is_scored and self._next < self._wanted + most_held

    def _affordable(self) -> float:
        """How many tables the budgets can finish. An unfinished one is paid for in vain."""
        format = self._tournament.format
        guess = _CALLS_PER_COST * format.cost / format.rotations
        each = (
            caller.budget.calls_left() * (self._count + 1) / (caller.replies + guess)
            for caller in self._callers
        )
        return min(each, default=math.inf)

    async def _run(self, number: int) -> None:
        try:
            self._played[number] = await pausable(functools.partial(self._play, number))
        except BaseException as error:
            if not self._is_open:
                return
            self._played[number], self._has_failed = error, True
            if not isinstance(error, AgentFaultError | BudgetError):  # those wait for their turn
                self._fatal = self._fatal or error
        del self._playing[number]
        self._count += 1
        self._finished.set()
        self._start_tables()

    def _play(self, number: int) -> PlayedTable:
        format, table = self._tournament.format, PlayedTable()
        sample, seating = divmod(number, format.rotations)
        if not self._idle:
            self._idle.append(_TableDealer(self._tournament, self._roster))
            self._dealers.append(self._idle[0])
        dealer, (samples, plan) = self._idle.pop(), self._chunk.plan(format, sample, sample + 1)
        dealer.faults = table.faults
        (matches,) = format.matches(samples, plan, is_one_table=bool(self._chunk.table))
        rotation, match = divmod(seating, len(matches.first_deals))

        def keep(finished: Finished) -> None:
            if not format.has_plain_episodes:
                said = dealer.reasoning.pop((int(finished.deals[0]), rotation), None)
                finished = replace(finished, reasoning=said)
            table.shown.append(finished)

        show = keep if any(hook.wants_tables(samples) for hook in self._hooks) else None
        table.batches += dealer.play_matches(matches.only(rotation, match), show, rotation)
        table.answers = dealer.take_answers()
        self._idle.append(dealer)
        return table


def concurrency_of(tournament: Tournament, roster: Roster) -> int:
    """How many decisions the slow agents take at once, in all. 0 if there are none."""
    total = 0
    with seeded_run(tournament.seed):
        for factory in roster.factories.values():
            with contextlib.suppress(Fault):  # it faults again when it is to act
                total += factory.concurrency()
    return total


class SlowChunkPlayer(ChunkPlayer):
    """Scores chunks from the tables that are in flight. It needs the chunks in order."""

    def __init__(
        self, tournament: Tournament, hooks: Sequence[Hook], roster: Roster, folder: Path | None
    ) -> None:
        super().__init__(tournament, hooks, roster)
        self.callers = connect_models(tournament, roster, folder)
        self.on_wait: Callable[[], None] = lambda: None
        """Called a few times a second while a chunk is waited for."""
        concurrency, callers = concurrency_of(tournament, roster), self.callers.values()
        self._in_flight = TablesInFlight(tournament, roster, hooks, concurrency, callers)
        self._tables: list[PlayedTable] = []

    def play(self, chunk: Chunk) -> ChunkResult:
        """Score a chunk. If an agent has just been disqualified, the tables in flight restart."""
        out = self._roster.factories.keys() & np.flatnonzero(chunk.faults_left <= 0).tolist()
        if out != self._roster.disqualified:
            self._in_flight.close()
        return super().play(chunk)

    def close(self) -> None:
        try:
            self._in_flight.close()
        finally:
            super().close()

    def _play_span(self, span: Span) -> None:
        self._tables = self._in_flight.take(self._played.chunk, self.on_wait)
        for table in self._tables:
            self._add_answers(table.answers)
            for agent, error in table.faults:
                self._count_fault(agent, error)
        self._play_samples(span.start, span.stop)

    def _batches(self, samples: Array, matches: Matches) -> Iterator[Batch]:
        rotations, seatings = len(matches.seatings), self._format.rotations
        firsts = matches.samples * seatings + matches.places
        by_rotation = [
            [self._tables[first + rotation * seatings // rotations] for first in firsts]
            for rotation in range(rotations)
        ]
        for finished in (each for row in by_rotation for table in row for each in table.shown):
            self._show(finished)
        yield self._format.join(
            [[b for table in row for b in table.batches] for row in by_rotation]
        )
