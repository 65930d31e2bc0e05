"""Solved strategies and their checkpoints, as labelled NumPy archives. Nothing is pickled."""

import io
import json
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from envs.inputs.errors import InputError
from envs.native.compiler import Array

MAX_BYTES = 2**31
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, MemoryError, SyntaxError),
    *(KeyError, TypeError, ValueError),
)


@dataclass(frozen=True)
class ArchiveFormat:
    command: str
    """That writes it."""
    version: int

    def write(self, label: Mapping[str, Any], arrays: Mapping[str, Any], *, packed: bool) -> bytes:
        content, text = io.BytesIO(), json.dumps({"format_version": self.version, **label})
        (np.savez_compressed if packed else np.savez)(content, label=np.array(text), **arrays)
        return content.getvalue()

    def read(self, path: Path, names: Iterable[str]) -> tuple[dict[str, Any], list[Array]]:
        """Its label, and these arrays."""
        try:
            with zipfile.ZipFile(path) as archive:
                is_small = sum(member.file_size for member in archive.infolist()) <= MAX_BYTES
                label = json.loads(str(_member(archive, "label"))) if is_small else {}
                if label["format_version"] == self.version:
                    return label, [_member(archive, name) for name in names]
        except OSError as error:
            raise InputError(f"{path} cannot be read: {error.strerror or error}") from None
        except _DAMAGE:
            raise self.damaged(path) from None
        raise InputError(f"{path} was written by another version of Gelt. Make it again")

    def damaged(self, path: Path) -> InputError:
        return InputError(f"{path} is damaged, or is not a file that `gelt {self.command}` wrote")


def _member(archive: zipfile.ZipFile, name: str) -> Array:
    """One array of an archive. It is read whole, so its checksum is tested before parsing."""
    return np.asarray(np.load(io.BytesIO(archive.read(f"{name}.npy")), allow_pickle=False))
