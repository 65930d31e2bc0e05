"""Each agent's biggest hands in a freezeout's first deal.

Such a hand cannot be dealt again by its number, since its stacks come from all the hands before
it. So it is kept as the replayer's data.
"""

from typing import Any

import numpy as np

from envs.core.parts import Narration
from tournaments.formats.base import Finished
from tournaments.recording.frames import replay_of


class OpeningHands:
    def __init__(self, most: int) -> None:
        self._most = most
        self._kept: dict[tuple[int, bool], list[dict[str, Any]]] = {}
        """By agent and whether they are wins, the biggest first."""

    def add(self, narration: Narration, finished: Finished) -> None:
        tables = finished.tables
        for row in np.flatnonzero(finished.deals == 0).tolist():
            agents = finished.seating[row, : tables.records["seats"][row]].tolist()
            number = None if finished.numbers is None else int(finished.numbers[row])
            where = {"agents": agents, "deal": 0, "rotation": finished.rotation, "hand": number}
            for seat, won in enumerate(narration.result_sizes(tables)[row, : len(agents)].tolist()):
                kept = self._kept.setdefault((agents[seat], won > 0), [])
                if abs(won) > (kept[-1]["size"] if len(kept) == self._most else 0):
                    whose = {"agent": agents[seat], "isWin": int(won > 0), "size": abs(won)}
                    replay = replay_of(narration, tables, row, seat, finished.reasoning)
                    kept.append(where | whose | replay)
                    kept[:] = sorted(kept, key=lambda each: -each["size"])[: self._most]

    def take(self) -> list[dict[str, Any]]:
        """Return the replays, every agent's biggest before anyone's second, and forget them."""
        kept, self._kept = self._kept.values(), {}
        return [hand for n in range(self._most) for hands in kept for hand in hands[n : n + 1]]
