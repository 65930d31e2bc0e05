"""What `compare`, `bench` and `exploit` share: their options, and the way that they play runs."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from agents.game_support import Scorer
from envs.core.chance import MAX_SEED
from envs.inputs.errors import InputError
from envs.inputs.settings import Settings, Whole
from envs.jit import Array
from envs.players.generators import derive_seed, reseed_shared, seeded_run
from tournaments.config.loading import load
from tournaments.config.tournament import Episodes
from tournaments.play.dealing import AgentFaultError
from tournaments.play.edits import WatchedFiles
from tournaments.play.executors import MAX_WORKERS, LocalWorkers, SharedWork, Workers
from tournaments.play.hooks import Hook
from tournaments.present.progress import ProgressHook, ProgressLine
from tournaments.result import Result
from tournaments.runner import Run

_PARTS, _LARGEST_PART = 32, 200


class Options(Settings):
    game: str = "poker"
    seed: Annotated[Whole, Field(ge=0, le=MAX_SEED)] | None = None
    episodes: Episodes | None = None
    hands: Episodes | None = None
    workers: Annotated[Whole, Field(ge=1, le=MAX_WORKERS)] | None = None
    progress: bool = True

    @model_validator(mode="after")
    def _one_budget(self) -> Self:
        if self.episodes and self.hands:
            raise InputError('"hands" is another spelling of "episodes"', ("hands",))
        return self

    @property
    def budget(self) -> int | None:
        return self.episodes or self.hands


class Session:
    """Plays runs with one seed and one set of workers, and shows their progress on one line."""

    def __init__(self, seed: int, workers: int | None, progress: ProgressLine) -> None:
        self.seed, self._workers, self.progress = seed, Workers(workers), progress
        self.watched = WatchedFiles()

    def score_deals(self, scorer: Scorer, count: int) -> Array:
        """The first `count` deals, in parts."""
        size, found = min(-(-count // _PARTS), _LARGEST_PART), []
        parts = [range(first, min(first + size, count)) for first in range(0, count, size)]
        opener = functools.partial(_scoring, scorer, self.seed)
        with opener() as score:
            work = SharedWork(self._workers, opener, score, lambda part: (count - part.stop) / size)
            for scores in [work.submit(part) for part in parts]:
                with self.watched.unchanged():
                    found += scores()
                self.progress.show(len(found), count, "hands")
        return np.array(found)

    def close(self) -> None:
        self._workers.close()
        self.progress.close()

    def finish(self, run: Run) -> Result:
        """Play a run. Ctrl-C gives the result so far."""
        tournament, format = run.tournament, run.tournament.format
        total, unit = tournament.samples * format.episodes_per_sample, f"{format.episode_word}s"
        run.hooks.append(
            ProgressHook(lambda done, note: self.progress.show(done, total, unit, note))
        )
        run.watched = self.watched
        try:
            return run.play(start=lambda job: LocalWorkers(job, self._workers))
        except AgentFaultError as fault:
            fault.add_note(f"--seed {self.seed} deals it again.")
            raise

    def play(self, config: dict[str, Any], purpose: str, *hooks: Hook) -> Result:
        """Play a config to its end. Ctrl-C raises, and gives no partial result.

        Each `purpose` has deals of its own, so that a bot meets none twice in a session.
        """
        run = Run(load(config | {"seed": derive_seed(self.seed, purpose)}))
        run.hooks += hooks
        result = self.finish(run)
        if result.stopped == "interrupted":
            raise KeyboardInterrupt
        return result


@contextlib.contextmanager
def _scoring(scorer: Scorer, seed: int) -> Iterator[Callable[[range], list[float]]]:
    with seeded_run(seed), scorer() as score:
        yield lambda deals: [score(seed, deal) for deal in deals]


@contextlib.contextmanager
def open_session(seed: int, options: Options) -> Iterator[Session]:
    """In the block the global generators follow from the seed. They are put back after it."""
    session = Session(seed, options.workers, ProgressLine(is_wanted=options.progress))
    with seeded_run(seed), contextlib.closing(session):
        reseed_shared({}, seed, "session")
        yield session
