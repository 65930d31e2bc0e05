"""Where chunks are played. Any executor gives the same result."""

import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from envs.inputs.errors import InputError
from tournaments.execution.chunks import Chunk, Played, Recorder
from tournaments.execution.playing import AgentFaultError, ChunkPlayer
from tournaments.tournament import Tournament


class RunError(RuntimeError):
    """The run cannot go on, through no fault of its input. The command line exits 1."""


@dataclass(frozen=True)
class Job:
    """What an executor needs before its first chunk."""

    tournament: Tournament
    recorders: Sequence[Recorder] = ()

    def player(self) -> ChunkPlayer:
        return ChunkPlayer(self.tournament, self.recorders)


def play_or_explain(player: Callable[[], ChunkPlayer], chunk: Chunk) -> Played | Exception:
    """In a worker: the chunk as played, or an error that can travel back to be raised."""
    try:
        return player().play(chunk)
    except (AgentFaultError, InputError) as error:
        return error
    except Exception:
        return RunError(f"a worker failed:\n{traceback.format_exc()}")


class Executor(ABC):
    @property
    def workers(self) -> int:
        return 1

    @property
    def capacity(self) -> int:
        """How many chunks are worth having under way now."""
        return 1

    @abstractmethod
    def submit(self, chunk: Chunk) -> Callable[[], Played]:
        """Start on a chunk. The answer waits for it, and raises what its play raised."""

    @abstractmethod
    def close(self) -> None:
        """Drop whatever is under way, and end every process that was started."""


class InProcess(Executor):
    def __init__(self, job: Job) -> None:
        self._player = job.player()

    def submit(self, chunk: Chunk) -> Callable[[], Played]:
        return lambda: self._player.play(chunk)

    def close(self) -> None:
        self._player.close()
