"""Write a file that a user keeps, and put a failure to read or write one in words."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from envs.inputs.errors import InputError
from envs.inputs.storage import replacing
from tournaments.execution.executors import RunError

DATABASE, SEASON_DATABASE = "run.sqlite", "season.sqlite"


def is_season(folder: Path) -> bool:
    with file_errors("read", folder):
        return (folder / SEASON_DATABASE).is_file()


@contextlib.contextmanager
def file_errors(
    verb: str, path: Path | None = None, kind: type[Exception] = InputError
) -> Iterator[None]:
    """Raise an `OSError` as "PATH: cannot be VERB: why". PATH defaults to the file that failed."""
    try:
        yield
    except OSError as error:
        raise kind(f"{path or error.filename}: cannot be {verb}: {error.strerror}") from None


def write_bytes(path: Path, content: bytes) -> None:
    """Replace a file only by a whole new one. A link, pipe or device is written directly."""
    is_plain = not path.is_symlink() and (path.is_file() or not path.exists())
    writing = replacing(path) if is_plain else contextlib.nullcontext(path)
    with file_errors("written", path, RunError), writing as draft:
        draft.write_bytes(content)
