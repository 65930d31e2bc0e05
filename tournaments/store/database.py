"""The SQLite file of a run folder or a season. docs/reference/files.md describes its format.

Rows hold JSON and NumPy arrays, and nothing is ever unpickled. SQLite does not notice a changed
byte in a row, so each value is a zlib stream, which carries a checksum.
"""

import contextlib
import io
import json
import sqlite3
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from envs.core.parts import Counts
from envs.inputs.errors import InputError
from envs.inputs.files import file_errors, replacing
from tournaments.play.executors import RunError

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


FORMAT_VERSION = 2
_APPLICATION_ID = int.from_bytes(b"Gelt")
_SCHEMA = f"""
PRAGMA application_id = {_APPLICATION_ID};
CREATE TABLE run (header BLOB NOT NULL);
CREATE TABLE chunks (number INTEGER PRIMARY KEY, notes BLOB NOT NULL);
CREATE TABLE totals (number INTEGER PRIMARY KEY, state BLOB NOT NULL, arrays BLOB NOT NULL);
"""
_BUSY_SECONDS = 30
_DISK_TROUBLE = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_BUSY")


@dataclass(frozen=True)
class Totals:
    """A run as it stood after one of its chunks."""

    state: dict[str, Any]
    arrays: Counts


def _file_uri(path: PurePath) -> str:
    r"""A path's URI for SQLite, which wants the server of a UNC path in the path part.

    >>> from pathlib import PureWindowsPath
    >>> _file_uri(PureWindowsPath(r"\\nas\runs\a b")), _file_uri(PureWindowsPath(r"C:\runs"))
    ('file:////nas/runs/a%20b', 'file:///C:/runs')
    """
    uri = path.as_uri()
    return uri if uri.startswith("file:///") else uri.replace("file://", "file:////", 1)


class Database:
    holds, how_to_go_on, format_version = "run", "use `resume`", FORMAT_VERSION
    """The first two are for error messages."""

    def __init__(self, path: Path, *, is_writer: bool) -> None:
        self._path = path
        self._is_writer = is_writer
        self._is_journalled = False
        address = f"{_file_uri(path.resolve())}?mode={'rw' if is_writer else 'ro'}"
        with self._as_user_errors():
            self._connection = sqlite3.connect(address, timeout=_BUSY_SECONDS, uri=True)
        try:
            self._check()
        except BaseException:
            self._connection.close()
            raise

    @classmethod
    def create(cls, path: Path, header: dict[str, Any]) -> None:
        """Write a new database, which appears whole or not at all."""
        try:
            with replacing(path) as draft, contextlib.closing(sqlite3.connect(draft)) as connection:
                connection.executescript(f"PRAGMA journal_mode = MEMORY; BEGIN; {_SCHEMA}")
                connection.execute(f"PRAGMA user_version = {cls.format_version}")
                connection.execute("INSERT INTO run VALUES (?)", [_pack(header)])
                connection.commit()
        except (OSError, sqlite3.Error) as error:
            raise RunError(f"{path}: cannot be written: {error}") from None

    def close(self) -> None:
        if self._is_journalled:  # back to one file, which opens from read-only media too
            with contextlib.suppress(sqlite3.Error):
                self._connection.executescript("PRAGMA busy_timeout=0; PRAGMA journal_mode=DELETE")
        self._connection.close()

    def header(self) -> dict[str, Any]:
        with self._as_user_errors():
            ((header,),) = self._connection.execute("SELECT header FROM run")
            return dict(_unpack(header))

    def totals(self) -> list[Totals]:
        """The totals after each of the last two chunks, the older first."""
        with self._as_user_errors():
            rows = self._connection.execute("SELECT state, arrays FROM totals ORDER BY number")
            found = [Totals(_unpack(state), _read_arrays(arrays)) for state, arrays in rows]
            (chunks,) = self._connection.execute("SELECT count(*) FROM chunks").fetchone()
            if chunks != (found[-1].state["chunks"] if found else 0):
                raise ValueError("some chunks are missing")
            return found

    def notes(self) -> Iterator[dict[str, Any]]:
        """The hooks' notes of each chunk in turn."""
        with self._as_user_errors():
            for (notes,) in self._connection.execute("SELECT notes FROM chunks ORDER BY number"):
                yield _unpack(notes)

    def replace_header(self, header: dict[str, Any]) -> None:
        with self._writing() as write:
            write("UPDATE run SET header = ?", [_pack(header)])
            write(f"PRAGMA user_version = {self.format_version}")

    def commit_chunk(self, number: int, notes: dict[str, Any], totals: Totals) -> None:
        arrays = io.BytesIO()
        np.savez(arrays, **totals.arrays)  # type: ignore[arg-type]
        with self._writing() as write:
            write("REPLACE INTO chunks VALUES (?, ?)", [number, _pack(notes)])
            write("DELETE FROM totals WHERE number < ?", [number - 1])
            row = number, _pack(totals.state), zlib.compress(arrays.getbuffer(), 0)
            write("REPLACE INTO totals VALUES (?, ?, ?)", row)

    def _check(self) -> None:
        with self._as_user_errors():
            if not self._is_writer:  # one snapshot, however far a writer gets meanwhile
                self._connection.execute("BEGIN")
            application, version = (
                self._connection.execute(f"PRAGMA {name}").fetchone()[0]
                for name in ("application_id", "user_version")
            )
            self.stored_format: int = version
            if application != _APPLICATION_ID or version < 1:
                raise ValueError(f"it is not a {self.holds} of Gelt's")
            if version > self.format_version:
                raise InputError(
                    f"{self._path}: this {self.holds} has format {version}, which is newer than "
                    f"this Gelt reads ({self.format_version}). Upgrade Gelt to open it."
                )
            (finding,) = self._connection.execute("PRAGMA quick_check(1)").fetchone()
            if finding != "ok":
                raise ValueError(finding.splitlines()[-1])

    @contextlib.contextmanager
    def _writing(self) -> Iterator[Callable[..., object]]:
        with self._as_user_errors():
            if not self._is_journalled:
                # Readers then never hold a run up. A power cut may cost the last chunks, no more.
                self._connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL")
                self._is_journalled = True
            with self._connection:
                yield self._connection.execute

    @contextlib.contextmanager
    def _as_user_errors(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (sqlite3.Error, zlib.error, ValueError, TypeError) as error:
            if getattr(error, "sqlite_errorname", "").startswith(_DISK_TROUBLE):
                raise RunError(
                    f"{self._path}: {error}. What was stored before is safe. If the disk is full "
                    f"or read-only, mend that and {self.how_to_go_on}."
                ) from None
            cause = f"the database is damaged ({error}). It was left as it is."
            raise InputError(f"{self._path}: {cause}") from None


def _pack(data: Any) -> bytes:
    return zlib.compress(json.dumps(data).encode(), 1)


def _unpack(blob: bytes) -> Any:
    return json.loads(zlib.decompress(blob))


def _read_arrays(blob: bytes) -> Counts:
    with np.load(io.BytesIO(zlib.decompress(blob)), allow_pickle=False) as arrays:
        return dict(arrays)
