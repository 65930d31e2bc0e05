"""The one loop behind every run: send chunks out, merge them in order, stop when told."""

import contextlib
import itertools
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import TypeAlias

from envs.inputs.errors import InputError, under
from envs.inputs.settings import whole_number
from tournaments.execution.chunks import Played, Recorder, Span, spans
from tournaments.execution.executors import Executor, Job
from tournaments.execution.run_state import RunState
from tournaments.execution.workers import MAX_WORKERS, LocalWorkers
from tournaments.result import Result
from tournaments.tournament import Tournament

Listener: TypeAlias = Callable[[RunState, Played], None]
"""Hears of each chunk, in order, just after it is merged."""


def play(
    tournament: Tournament,
    *,
    workers: int | None = None,
    recorders: Sequence[Recorder] = (),
    listeners: Sequence[Listener] = (),
    ledger: RunState | None = None,
    start_executor: Callable[[Job], Executor] | None = None,
) -> Result:
    """Play a tournament, or go on from a `ledger`. Ctrl-C gives the result so far."""
    with under("workers"):
        if workers is not None and not 1 <= (workers := whole_number(workers)) <= MAX_WORKERS:
            raise InputError(f"expected a number from 1 to {MAX_WORKERS}, got {workers}")
    ledger = ledger or RunState(tournament)
    began, used = time.perf_counter() - ledger.seconds, 1

    def keep_time(ledger: RunState, played: Played) -> None:
        ledger.seconds = time.perf_counter() - began

    if not ledger.stopped:
        job = Job(tournament, recorders)
        # A bot may change the working folder, from which the outputs' paths start.
        with contextlib.chdir("."), contextlib.suppress(KeyboardInterrupt):
            executor = start_executor(job) if start_executor else LocalWorkers(job, workers)
            try:
                _play_chunks(ledger, executor, [keep_time, *listeners])
            finally:
                used = executor.workers
                executor.close()
    return Result(ledger, workers=used)


def _play_chunks(ledger: RunState, executor: Executor, listeners: Sequence[Listener]) -> None:
    unsent = itertools.islice(spans(ledger.tournament), ledger.chunks, None)
    span: Span | None = next(unsent, None)
    under_way: deque[Callable[[], Played]] = deque()
    while not ledger.stopped:
        while span and len(under_way) < executor.capacity and ledger.can_send(span):
            under_way.append(executor.submit(ledger.chunk(span)))
            span = next(unsent, None)
        played = under_way.popleft()()
        if not ledger.accepts(played):
            played = executor.submit(ledger.chunk(played.chunk.span))()
        ledger.merge(played)
        for listener in listeners:
            listener(ledger, played)
