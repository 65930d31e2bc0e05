"""The episodes that a season keeps to replay: each member's biggest win and loss of each chunk."""

from typing import Any, NamedTuple

import numpy as np

from tournaments.config.tournament import Tournament
from tournaments.execution.hooks import Hook
from tournaments.formats.base import Batch
from tournaments.recording.highlights import actions_at


class BigEpisode(NamedTuple):
    size: float
    deal: int
    rotation: int
    seat: int
    """Of the member whose win or loss it was."""
    seating: list[int]
    actions: list[int]

    def renumbered(self, numbers: Any) -> "BigEpisode":
        """With the `numbers` of those in its seating."""
        return self._replace(seating=[numbers[each] for each in self.seating])


class BigEpisodesHook(Hook):
    name = "big episodes"
    needs_tables = True

    def __init__(self) -> None:
        self._kept: dict[tuple[int, int], BigEpisode] = {}

    def on_batch(self, tournament: Tournament, batch: Batch) -> None:
        if not (narration := tournament.game.narration):
            return
        sizes = np.array([narration.result_sizes(tables) for tables in batch.rotations])
        for agent in batch.seatings[0, 0].tolist():
            for sign in (1, -1):
                own = sign * sizes * (batch.seatings == agent)
                rotation, row, seat = map(int, np.unravel_index(own.argmax(), own.shape))
                kept = self._kept.get((agent, sign))
                is_bigger = own[rotation, row, seat] > (abs(kept.size) if kept else 0)
                if is_bigger and (actions := actions_at(batch.rotations[rotation], row)):
                    where = int(batch.deals[row]), rotation, seat
                    size, seating = sizes[rotation, row, seat], batch.seatings[rotation, row]
                    self._kept[agent, sign] = BigEpisode(
                        size.item(), *where, seating.tolist(), actions
                    )

    def take_notes(self) -> list[Any]:
        kept, self._kept = self._kept, {}
        return list(kept.values())
