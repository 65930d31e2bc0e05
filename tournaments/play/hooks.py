"""The one way to follow a run: highlights, histories, the run folder and progress are hooks."""

from typing import Any

from agents.rollouts.episodes import Episodes
from agents.rollouts.valuer import Decisions
from envs.jit import Array
from tournaments.config.tournament import Tournament
from tournaments.play.chunks import ChunkResult, Printed
from tournaments.play.state import RunState
from tournaments.schedule.format import Batch, Finished


class Hook:
    """Override the methods that you need. They are listed in the order of their calls.

    `on_chunk` is called in the run's own process. The others are called where a chunk is played,
    and only if the hook has a `name`: such a hook is pickled for each worker before play begins,
    so it should hold only plain data, and look up the rest in the tournament that it is given.
    """

    name = ""
    """The key of its notes in `ChunkResult.notes`."""
    needs_tables = False
    """Whether to call `on_tables`, for which every action has to be logged."""
    needs_decisions = False
    """Whether to call `on_decisions`."""

    def wants_tables(self, samples: Array) -> bool:
        """Override this in place of `needs_tables` to have only some batches logged."""
        return self.needs_tables

    def on_tables(self, tournament: Tournament, finished: Finished) -> None:
        """Hands or games have just ended at some tables."""

    def on_decisions(self, tournament: Tournament, episodes: Episodes, found: Decisions) -> None:
        """Rollouts have valued some decisions of a batch."""

    def on_batch(self, tournament: Tournament, batch: Batch) -> None:
        """Every rotation of some deals has been played."""

    def on_scores(self, samples: Array, members: Array, scores: Array, raw: Array) -> None:
        """Some samples have been scored. The last three arrays are by sample and member."""

    def on_prints(self, tournament: Tournament, prints: list[Printed]) -> None:
        """Bots have printed, or faulted. This may come at any time before `take_notes`."""

    def take_notes(self) -> list[Any]:
        """Return what was noted during this chunk, and forget it. It travels back by pickle."""
        return []

    def on_wait(self, state: RunState) -> None:
        """The run is waiting for slow agents. This too is called in its own process."""

    def on_chunk(self, state: RunState, played: ChunkResult) -> None:
        """A chunk has been merged into `state`. Chunks come in order."""
