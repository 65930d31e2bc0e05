"""The owner of a run: it sends chunks out, merges them in order, and tells its hooks."""

import contextlib
import functools
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path

from agents.hosts.llm.caller import BudgetError
from envs.inputs.errors import InputError, under
from envs.inputs.settings import whole_number
from envs.players.dealer import Roster
from tournaments.config.tournament import Tournament
from tournaments.play.chunks import ChunkResult
from tournaments.play.edits import WatchedFiles
from tournaments.play.executors import MAX_WORKERS, Executor, Job, LocalWorkers, Workers
from tournaments.play.hooks import Hook
from tournaments.play.models import require_limit
from tournaments.play.playing import make_roster
from tournaments.play.rerun import Episode, from_actions, rerun
from tournaments.play.schedules import InOrder, Schedule
from tournaments.play.state import RunState
from tournaments.recording.highlights import Highlights, HighlightsHook
from tournaments.recording.histories import HistoryHook
from tournaments.result import Result, make_result
from tournaments.store import folder as folders
from tournaments.store.header import Header


class Run(contextlib.ExitStack):
    """A tournament, its state and its hooks. Leaving it as a context closes what it writes to."""

    def __init__(
        self,
        tournament: Tournament,
        invocation: list[str] | None = None,
        state: RunState | None = None,
    ) -> None:
        super().__init__()
        require_limit(tournament)
        self.tournament, self.state = tournament, state or RunState(tournament)
        self.schedule: Schedule = InOrder(self.state)
        self.invocation = invocation or []
        """The command-line words that name its config and overrides, if there are any."""
        self.hooks: list[Hook] = []
        self.watched = WatchedFiles()
        self.highlights = Highlights(tournament.format.agents)
        self._header: Header | None = None
        self._folder: Path | None = None

    @classmethod
    def resume(cls, folder: Path, episodes: int | None = None) -> "Run":
        """A stored run, locked so that it can play on, if need be to a new length."""
        with contextlib.ExitStack() as opened:
            state, hook, invocation = opened.enter_context(folders.resume(folder, episodes))
            run = cls(state.tournament, invocation, state)
            run.hooks = [HighlightsHook(state.tournament), hook]
            run._folder = folder.absolute()
            run.push(opened.pop_all())
        return run

    @classmethod
    def read(cls, folder: Path) -> "Run":
        """A stored run, for its `result` and `report` only."""
        state, highlights, header = folders.read(folder)
        run = cls(state.tournament, header.invocation, state)
        run.highlights, run._header = highlights, header
        return run

    def words(self) -> list[str]:
        """The invocation, with what seats the agents alike in a run of any length."""
        settled = self.tournament.format.settled_keys.items() if self.invocation else ()
        return [*self.invocation, *(f"--set={key}={value}" for key, value in settled)]

    def record(self, *, report: bool, history: str | None, folder: Path | None) -> None:
        """Before play, add the hooks for a report, a file of histories and a run folder."""
        if report or folder:
            self.hooks.append(noting := HighlightsHook(self.tournament))
            self.highlights = noting.gathered
        if history:
            self.hooks.append(writing := HistoryHook(self.tournament, history))
            self.callback(writing.close)
        if folder:
            self._folder = folder.absolute()
            started = folders.start(folder, self.tournament, self.invocation)
            self.hooks.append(self.enter_context(started))

    def play(
        self, workers: int | None = None, start: Callable[[Job], Executor] | None = None
    ) -> Result:
        """Play here, or on the executor that `start` makes. Ctrl-C gives the result so far."""
        with under("workers"):
            if workers is not None and not 1 <= (workers := whole_number(workers)) <= MAX_WORKERS:
                raise InputError(f"expected a number from 1 to {MAX_WORKERS}, got {workers}")
        began, used = time.perf_counter() - self.state.seconds, 1
        if not self.state.stopped:
            self.watched.add(self.tournament.entrants)
            job = Job(self.tournament, [hook for hook in self.hooks if hook.name], self._folder)
            own = contextlib.closing(Workers(workers))
            # A bot may change the working folder, from which the outputs' paths start.
            with contextlib.chdir("."), contextlib.suppress(KeyboardInterrupt), own as pool:
                executor = start(job) if start else LocalWorkers(job, pool)
                try:
                    if slow := executor.slow_player:
                        self.state.is_slow, slow.on_wait = True, self._tell_of_wait
                        self.state.usage = {
                            agent: each.usage for agent, each in slow.callers.items()
                        }
                    self._play_chunks(executor, began)
                except BudgetError:
                    self.state.stopped = "budget"
                finally:
                    used = executor.workers
                    executor.close()
        return self.result(used)

    def result(self, workers: int = 0) -> Result:
        """The result so far. `workers` is 0 for a run that was read and not played."""
        return make_result(self.state, workers)

    def _play_chunks(self, executor: Executor, began: float) -> None:
        state, schedule = self.state, self.schedule
        under_way: deque[Callable[[], ChunkResult]] = deque()
        schedule.begin()
        while not state.stopped:
            while len(under_way) < executor.capacity and (chunk := schedule.next_chunk()):
                under_way.append(executor.submit(chunk))
            with self.watched.unchanged():
                played = under_way.popleft()()
            if schedule.merge(played):
                state.seconds = time.perf_counter() - began
                for hook in self.hooks:
                    hook.on_chunk(state, played)
                schedule.keep(played)
            else:
                while under_way:
                    under_way.popleft()()
                schedule.begin()

    def _tell_of_wait(self) -> None:
        for hook in self.hooks:
            hook.on_wait(self.state)

    def find_episode(self, deal: int, rotation: int) -> Episode | None:
        """An episode, from its stored actions or else by asking compiled agents again."""
        if not self.tournament.format.has_plain_episodes:
            return None
        if (actions := self.highlights.actions.get((deal, rotation))) is not None:
            episode = from_actions(self.tournament.format, deal, rotation, actions)
            return episode._replace(reasoning=self.highlights.reasoning.get((deal, rotation)))
        return rerun(self.tournament, self._roster, deal, rotation)[0][0] if self._roster else None

    @functools.cached_property
    def _roster(self) -> Roster | None:
        tournament = (self._header.with_built_ins() if self._header else None) or self.tournament
        return make_roster(tournament) if tournament.is_compiled else None
