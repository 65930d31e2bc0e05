"""How far a training run has come: in its checkpoint, as CSV, as a curve and for TensorBoard."""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from scipy.special import stdtrit

from tournaments.present.terminal import printable, say
from tournaments.store.database import write_bytes
from tournaments.train.plan import Plan

Curve: TypeAlias = list[tuple[float, ...]]
"""Points of steps, score, low and high."""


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

    def smoothed_curve(self) -> Curve:
        """The score in training, which has no interval."""
        rollouts = enumerate(self.curve, 1)
        return [(steps, *[self.recent_score(end)] * 3) for end, (steps, _, _) in rollouts]

    def scores(self, opponent: str) -> Curve:
        """The steps, and the score with its interval, at each evaluation against an opponent."""
        keys = ["steps", *(f"{part}/{opponent}" for part in ("score", "low", "high"))]
        return [tuple(row[key] for key in keys) for row in self.log if keys[1] in row]


class TensorBoard:
    def __init__(self, folder: Path, steps: int) -> None:
        """Whatever a killed run logged after its checkpoint at `steps` is dropped."""
        self._writer = None
        try:
            from torch.utils.tensorboard import SummaryWriter
        except ImportError:  # training does not need it
            say("note: tensorboard is not installed, so the log goes only to log.csv.")
        else:
            self._writer = SummaryWriter(folder, purge_step=steps + 1, flush_secs=10)

    def add(self, row: dict[str, float]) -> None:
        if self._writer:
            for key in row.keys() - {"steps"}:
                self._writer.add_scalar(key, row[key], row["steps"])

    def close(self) -> None:
        if self._writer:
            self._writer.close()


def write_log(path: Path, progress: Progress) -> None:
    text, rows = io.StringIO(), {row["steps"]: dict(row) for row in progress.log}
    for steps, episodes, score in progress.curve:
        rows.setdefault(steps, {"steps": steps}).update(episodes=episodes, training_score=score)
    columns = dict.fromkeys(["steps", *(key for row in rows.values() for key in row)])
    writer = csv.DictWriter(text, list(columns), lineterminator="\n")
    writer.writerow({key: printable(key) for key in columns})
    writer.writerows(rows[steps] for steps in sorted(rows))
    write_bytes(path, text.getvalue().encode())


def draw_curve(path: Path, runs: Sequence[Progress], plan: Plan) -> None:
    """The score in training, if there is one, and that of each evaluation with its interval.

    Of several runs it draws the mean, in a band that comes from the spread between them.
    """
    from matplotlib.figure import Figure  # `solve` needs no extra

    game, figure = plan.encoding.game, Figure(figsize=(7, 4), layout="constrained")
    title = f"Score in {game.name} at {game.seats} seats"
    title += f": the mean of {len(runs)} seeds, with its 95% interval" * (len(runs) > 1)
    axes = figure.add_subplot(title=title, xlabel="steps, in millions", ylabel=plan.unit)
    curves = {"in training, over ten rollouts": [run.smoothed_curve() for run in runs]}
    curves |= {f"against {name}": [run.scores(name) for run in runs] for name in plan.ladder}
    for label, each_run in curves.items():
        if points := each_run[0] if len(runs) == 1 else mean_curve(each_run):
            steps, scores, lows, highs = np.array(points).T
            shown = printable(label).replace("$", r"\$")
            (line,) = axes.plot(steps / 1e6, scores, marker="." * (len(steps) < 50), label=shown)
            axes.fill_between(steps / 1e6, lows, highs, color=line.get_color(), alpha=0.2)
    axes.grid(alpha=0.3)
    if axes.lines:
        axes.legend()
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=120)
    write_bytes(path, picture.getvalue())


def mean_curve(curves: Sequence[Curve]) -> Curve:
    """At the steps that two or more curves all have, their mean score with Student's interval."""
    by_steps = [{steps: score for steps, score, *_ in curve} for curve in curves]
    points: Curve = []
    for steps in sorted(set.intersection(*map(set, by_steps))):
        scores = np.array([each[steps] for each in by_steps])
        margin = stdtrit(len(scores) - 1, 0.975) * scores.std(ddof=1) / len(scores) ** 0.5
        points.append((steps, scores.mean(), scores.mean() - margin, scores.mean() + margin))
    return points
