"""How far a training run has come. A checkpoint stores this as JSON."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class Progress:
    identity: dict[str, Any]
    steps: int = 0
    curve: list[tuple[int, int, float]] = field(default_factory=list)
    """After each rollout: the steps so far, and its finished episodes with their mean score."""
    snapshots: list[str] = field(default_factory=list)
    snapshot_steps: int = 0
    log: list[dict[str, float]] = field(default_factory=list)
    """A row for each rollout: `steps`, the losses, and any evaluation's scores."""
    seed: int | None = None
    """A resumed run keeps it, unless it is given another."""

    def recent_score(self, rollouts: int | None = None) -> float:
        """The mean score of the last ten rollouts in `curve`, or of those before so many."""
        recent = self.curve[:rollouts][-10:]
        episodes = sum(count for _, count, _ in recent)
        return sum(count * score for _, count, score in recent) / max(episodes, 1)

    def scores(self, opponent: str) -> list[tuple[float, ...]]:
        """The steps, and the score with its interval, at each evaluation against an opponent."""
        keys = ["steps", *(f"{part}/{opponent}" for part in ("score", "low", "high"))]
        return [tuple(row[key] for key in keys) for row in self.log if keys[1] in row]
