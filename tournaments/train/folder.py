"""A training run's folder: its policy, checkpoint, snapshots and learning curve."""

import contextlib
import io
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from envs.inputs.errors import InputError
from envs.inputs.files import file_errors, locked, with_checksum, without_checksum
from tournaments.store.database import write_bytes
from tournaments.train.progress import Progress

FORMAT_VERSION = 2
"""Of checkpoints. Format 1 had no log, and its algorithm was always ppo."""


class TrainingFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.policy = path / "policy.onnx"
        self.checkpoint = path / "checkpoint.bin"
        self.curve = path / "learning-curve.png"
        self.log = path / "log.csv"
        self.tensorboard = path / "tensorboard"
        self.kept = path / "kept"

    def lock(self) -> contextlib.AbstractContextManager[object]:
        with file_errors("used"):
            self.path.mkdir(parents=True, exist_ok=True)
        return locked(self.path / ".lock", f"{self.path}: another process is already writing here")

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
            for file in (self.log, self.curve, *self.kept.glob("[0-9]" * 12 + ".onnx")):
                if file.exists():  # ours are written after the checkpoint
                    raise InputError(f"{file} would be overwritten. Choose another folder")
            self.path.mkdir(parents=True, exist_ok=True)
        return Progress(identity), None

    def identity(self) -> dict[str, Any]:
        """That of its checkpoint."""
        with file_errors("used"):
            return self._read()[0].identity

    def of_seed(self, number: int) -> "TrainingFolder":
        """Where this one holds a group of runs, from 1."""
        return TrainingFolder(self.path / f"run-{number}")

    def save(self, progress: Progress, state: Any, policy: bytes) -> None:
        buffer = io.BytesIO()
        keys = {"format_version": FORMAT_VERSION, "progress": json.dumps(asdict(progress))}
        torch.save(keys | {"state": state}, buffer)
        write_bytes(self.checkpoint, with_checksum(buffer.getvalue()))
        write_bytes(self.policy, policy)

    def keep(self, steps: int, policy: bytes) -> None:
        with file_errors("used"):
            self.kept.mkdir(exist_ok=True)
        write_bytes(self.kept / f"{steps:012}.onnx", policy)

    def _read(self) -> tuple[Progress, Any]:
        if not self.checkpoint.is_file():
            if self.of_seed(1).checkpoint.exists():
                raise InputError(f"{self.path} holds a group of runs. To go on, add --seeds too")
            anew = "choose another folder" if self.policy.exists() else "leave out --resume"
            raise InputError(f"{self.path} holds no checkpoint to resume. To start afresh, {anew}")
        if not (content := without_checksum(self.checkpoint.read_bytes())):
            raise InputError(f"{self.checkpoint} is damaged")
        saved = torch.load(io.BytesIO(content), "cpu", weights_only=True)
        if saved["format_version"] > FORMAT_VERSION:
            raise InputError(f"{self.checkpoint} was written by a newer version of Gelt")
        progress = Progress(**json.loads(saved["progress"]))
        if progress.identity.setdefault("algorithm", "ppo") == "mmd":
            progress.identity.setdefault("mmd.learn_from", 1.0)
        return progress, saved["state"]

    def _load(self, identity: dict[str, Any]) -> tuple[Progress, Any]:
        progress, state = self._read()
        for key in identity | progress.identity:
            if (before := progress.identity.get(key)) != (value := identity.get(key)):
                raise InputError(f"{self.path} was trained with {key}: {before}, and not {value}")
        return progress, state
