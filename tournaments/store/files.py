"""Write a file that a user keeps."""

import contextlib
from pathlib import Path

from envs.inputs.storage import replacing
from tournaments.execution.executors import RunError

DATABASE = "run.sqlite"


def write_bytes(path: Path, content: bytes) -> None:
    """Replace a file only by a whole new one. A link, pipe or device is written directly."""
    is_plain = not path.is_symlink() and (path.is_file() or not path.exists())
    try:
        with replacing(path) if is_plain else contextlib.nullcontext(path) as draft:
            draft.write_bytes(content)
    except OSError as error:
        raise RunError(f"{path}: cannot be written: {error.strerror}") from None
