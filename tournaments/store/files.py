"""The names of a folder's databases, and writing a file that a user keeps."""

import contextlib
from pathlib import Path

from envs.inputs.files import file_errors
from envs.inputs.storage import replacing
from tournaments.execution.executors import RunError

DATABASE, SEASON_DATABASE = "run.sqlite", "season.sqlite"


def is_season(folder: Path) -> bool:
    with file_errors("read", folder):
        return (folder / SEASON_DATABASE).is_file()


def write_bytes(path: Path, content: bytes) -> None:
    """Replace a file only by a whole new one. A link, pipe or device is written directly."""
    is_plain = not path.is_symlink() and (path.is_file() or not path.exists())
    writing = replacing(path) if is_plain else contextlib.nullcontext(path)
    with file_errors("written", path, RunError), writing as draft:
        draft.write_bytes(content)
