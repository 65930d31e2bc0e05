"""What `compare`, `bench` and `exploit` share: their options, and the way that they play runs."""

import contextlib
import functools
import pickle
import time
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from typing import Annotated, Any, Self

import cloudpickle
import numpy as np
from pydantic import Field, model_validator

from agents.game_support import Score, Scorer
from envs.core.chance import MAX_SEED
from envs.inputs.errors import InputError
from envs.inputs.settings import Settings, Whole
from envs.jit import Array
from envs.players.generators import derive_seed, reseed_shared, seeded_run
from envs.players.instances import usable_cores
from tournaments.config.loading import load
from tournaments.config.tournament import Episodes
from tournaments.play.dealing import AgentFaultError
from tournaments.play.executors import (
    MAX_WORKERS,
    WORTH_WORKERS_SECONDS,
    RunError,
    finished,
    start_pool,
)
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
    """Plays runs with one seed, and shows their progress on one line."""

    def __init__(self, seed: int, workers: int | None, progress: ProgressLine) -> None:
        self.seed, self._workers, self.progress = seed, workers, progress
        self._pool: Executor | None = None

    def score_deals(self, scorer: Scorer, count: int) -> Array:
        """The first `count` deals, in parts, by workers if there is enough to do.

        Each process opens the scorer once, since that may load a model or start a program.
        """
        size, found = min(-(-count // _PARTS), _LARGEST_PART), []
        parts = [range(first, min(first + size, count)) for first in range(0, count, size)]
        futures: dict[range, Future[list[float]]] = {}
        packed = self._pack(scorer)
        with seeded_run(self.seed), scorer() as score:
            for index, part in enumerate(parts):
                began, rest = time.perf_counter(), parts[index + 1 :]
                found += _await(futures[part]) if futures else [score(self.seed, n) for n in part]
                self.progress.show(part.stop, count, "hands")
                # The first part also loads the kernels, so its time says little.
                seconds = (time.perf_counter() - began) * len(rest) * (index > 0)
                is_worth = self._pool or self._workers or seconds > WORTH_WORKERS_SECONDS
                if packed and is_worth and not futures:
                    self._pool = pool = self._pool or start_pool(self._workers or usable_cores())
                    futures = {each: pool.submit(_score, packed, self.seed, each) for each in rest}
        return np.array(found)

    def _pack(self, scorer: Scorer) -> bytes:
        """Empty if it is to stay in this process, as an agent that cannot be sent does."""
        if (self._workers or usable_cores()) > 1:
            with contextlib.suppress(Exception):
                return bytes(cloudpickle.dumps(scorer))
        return b""

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=True)  # type: ignore[call-arg]
        self.progress.close()

    def finish(self, run: Run) -> Result:
        """Play a run. Ctrl-C gives the result so far."""
        tournament, format = run.tournament, run.tournament.format
        total, unit = tournament.samples * format.episodes_per_sample, f"{format.episode_word}s"
        run.hooks.append(
            ProgressHook(lambda done, note: self.progress.show(done, total, unit, note))
        )
        try:
            return run.play(self._workers)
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


def _await(future: Future[list[float]]) -> list[float]:
    try:
        return finished(future).result()
    except BrokenExecutor:
        raise RunError("a worker died. To see why, use one worker") from None


_open_in_worker = contextlib.ExitStack()


@functools.lru_cache(1)
def _opened(packed: bytes, seed: int) -> Score:
    """In a worker, a scorer stays open until the next one comes."""
    _open_in_worker.close()
    _open_in_worker.enter_context(seeded_run(seed))
    scorer: Scorer = pickle.loads(packed)
    return _open_in_worker.enter_context(scorer())


def _score(packed: bytes, seed: int, deals: range) -> list[float]:
    return [_opened(packed, seed)(seed, deal) for deal in deals]


@contextlib.contextmanager
def open_session(seed: int, options: Options) -> Iterator[Session]:
    """In the block the global generators follow from the seed. They are put back after it."""
    session = Session(seed, options.workers, ProgressLine(is_wanted=options.progress))
    with seeded_run(seed), contextlib.closing(session):
        reseed_shared({}, seed, "session")
        yield session
