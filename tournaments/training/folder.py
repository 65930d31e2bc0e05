"""A training run's folder: its policy, checkpoint, snapshots and learning curve."""

import io
import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from matplotlib.figure import Figure

from envs.inputs.errors import InputError
from envs.inputs.storage import with_checksum, without_checksum
from tournaments.store.files import file_errors, write_bytes

FORMAT_VERSION = 1


@dataclass
class Progress:
    identity: dict[str, Any]
    steps: int = 0
    curve: list[tuple[int, int, float]] = field(default_factory=list)
    """After each rollout: the steps so far, and its finished episodes with their mean score."""
    snapshots: list[str] = field(default_factory=list)
    snapshot_steps: int = 0


class TrainingFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.policy = path / "policy.onnx"
        self.checkpoint = path / "checkpoint.bin"
        self.curve = path / "learning-curve.png"

    def open(self, identity: dict[str, Any], *, resume: bool) -> tuple[Progress, Any]:
        """The progress so far, and the network's and optimiser's state if there is any."""
        with file_errors("used"):
            if resume:
                return self._load(identity)
            if self.checkpoint.exists() or self.policy.exists():
                raise InputError(
                    f"{self.path} already holds a training run. "
                    "Add --resume to go on with it, or choose another folder"
                )
            self.path.mkdir(parents=True, exist_ok=True)
        if not os.access(self.path, os.W_OK):
            raise InputError(f"{self.path}: no permission to write here")
        return Progress(identity), None

    def save(self, progress: Progress, state: Any, policy: bytes) -> None:
        buffer = io.BytesIO()
        keys = {"format_version": FORMAT_VERSION, "progress": json.dumps(asdict(progress))}
        torch.save(keys | {"state": state}, buffer)
        write_bytes(self.checkpoint, with_checksum(buffer.getvalue()))
        write_bytes(self.policy, policy)

    def draw_curve(self, progress: Progress, title: str, unit: str) -> None:
        rows = ["steps,episodes,score", *(",".join(map(str, row)) for row in progress.curve)]
        write_bytes(self.curve.with_suffix(".csv"), "\n".join([*rows, ""]).encode())
        figure = Figure(figsize=(7, 4), layout="constrained")
        axes = figure.add_subplot(title=title, xlabel="steps, in millions", ylabel=unit)
        millions = [steps / 1e6 for steps, _, _ in progress.curve]
        axes.plot(millions, [row[2] for row in progress.curve], alpha=0.3, label="each rollout")
        smooth = [recent_score(progress.curve[: end + 1]) for end in range(len(millions))]
        axes.plot(millions, smooth, color="C0", linewidth=2, label="mean of the last ten")
        axes.grid(alpha=0.3)
        axes.legend()
        picture = io.BytesIO()
        figure.savefig(picture, format="png", dpi=120)
        write_bytes(self.curve, picture.getvalue())

    def _load(self, identity: dict[str, Any]) -> tuple[Progress, Any]:
        if not self.checkpoint.is_file():
            raise InputError(f"{self.path} holds no checkpoint to resume")
        if not (content := without_checksum(self.checkpoint.read_bytes())):
            raise InputError(f"{self.checkpoint} is damaged")
        saved = torch.load(io.BytesIO(content), weights_only=True)
        if saved["format_version"] > FORMAT_VERSION:
            raise InputError(f"{self.checkpoint} was written by a newer version of Gelt")
        progress = Progress(**json.loads(saved["progress"]))
        for key, value in identity.items():
            if progress.identity.get(key) != value:
                before = progress.identity.get(key)
                raise InputError(f"{self.path} was trained with {key}: {before}, and not {value}")
        return progress, saved["state"]


def recent_score(curve: list[tuple[int, int, float]]) -> float:
    episodes = sum(count for _, count, _ in curve[-10:])
    return sum(count * score for _, count, score in curve[-10:]) / max(episodes, 1)
