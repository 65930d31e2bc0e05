"""A strategy, and a solver's checkpoint, as NumPy archives. Nothing is pickled."""

import io
import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from agents.poker.blueprint.playing import STRATEGY
from agents.poker.blueprint.solver import Solver
from agents.poker.blueprint.tree import NODE
from envs.inputs.errors import InputError
from envs.native.compiler import Array

FORMAT_VERSION = 1
MAX_BYTES = 2**31
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, MemoryError, SyntaxError),
    *(KeyError, TypeError, ValueError),
)


def strategy_bytes(solver: Solver) -> bytes:
    strategy = np.zeros(len(solver.nodes), STRATEGY)
    for field in NODE.names or ():
        strategy[field] = solver.nodes[field]
    strategy["stack"] = solver.game.rules.stacks_and_spread()[0][0]
    strategy["big_blind"] = solver.game.rules.blinds[1]
    strategy["percentages"] = solver.percentages()
    return _archive(np.savez_compressed, solver, strategy=strategy)


def checkpoint_bytes(solver: Solver) -> bytes:
    return _archive(np.savez, solver, sums=solver.sums)


def read_strategy(path: Path) -> Array:
    strategy = _read(path, "strategy")[1]
    if strategy.dtype != STRATEGY or strategy.ndim != 1 or not len(strategy):
        raise InputError(f"{path} is not a strategy that `gelt solve` wrote")
    return strategy


def resume(solver: Solver, path: Path) -> None:
    label, sums = _read(path, "sums")
    for key, value in _label(solver).items():
        if key != "iterations" and label.get(key) != value:
            raise InputError(f"{path} was solved with {key}: {label.get(key)}, and not {value}")
    is_whole = sums.shape == solver.sums.shape and sums.dtype == solver.sums.dtype
    if not is_whole or type(label.get("iterations")) is not int:
        raise InputError(f"{path} is not a checkpoint of this game")
    solver.sums[:], solver.iterations = sums, label["iterations"]


def _label(solver: Solver) -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        "rules": solver.game.rules.model_dump(mode="json"),
        "seed": solver.seed,
        "iterations": solver.iterations,
    }


def _archive(save: Any, solver: Solver, **arrays: Array) -> bytes:
    content = io.BytesIO()
    save(content, label=np.array(json.dumps(_label(solver))), **arrays)
    return content.getvalue()


def _read(path: Path, name: str) -> tuple[dict[str, Any], Array]:
    try:
        with zipfile.ZipFile(path) as archive:
            is_small = sum(member.file_size for member in archive.infolist()) <= MAX_BYTES
            label = json.loads(str(_member(archive, "label"))) if is_small else {}
            if label["format_version"] == FORMAT_VERSION:
                return label, _member(archive, name)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}") from None
    except _DAMAGE:
        raise InputError(f"{path} is damaged, or is not a file that `gelt solve` wrote") from None
    raise InputError(f"{path} was written by another version of Gelt. Solve it again")


def _member(archive: zipfile.ZipFile, name: str) -> Array:
    """One array of an archive. It is read whole, so its checksum is tested before parsing."""
    return np.asarray(np.load(io.BytesIO(archive.read(f"{name}.npy")), allow_pickle=False))
