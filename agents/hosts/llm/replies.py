"""The SQLite file of models' replies, and of what a run has spent. See docs/reference/files.md."""

import contextlib
import json
import sqlite3
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TypedDict, cast

from agents.hosts.llm.reading import Reply
from envs.core.faults import MachineError
from envs.inputs.errors import InputError
from envs.jit.cache import cache_folder

FILE = "replies.sqlite"
FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"GelR")
_SCHEMA = f"""
BEGIN IMMEDIATE;
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, reply TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS usage (name TEXT PRIMARY KEY, usage TEXT NOT NULL);
COMMIT;
"""
_BUSY_SECONDS = 30


@dataclass
class Usage:
    """What one entrant has spent in a run."""

    prompt: str
    calls: int = 0
    """Counted as each is sent, since one whose reply is lost may still be charged."""
    cached: int = 0
    retries: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    """None without a price."""
    answered: int = 0
    """The calls whose tokens are known."""
    dearest: float = 0.0
    """The most that one call has cost, or could have."""
    is_spent: bool = False
    """Whether its budget has refused a call."""

    def figures(self) -> "UsageFigures":
        return cast(UsageFigures, {key: getattr(self, key) for key in UsageFigures.__annotations__})


class UsageFigures(TypedDict):
    """The part of a `Usage` that a result shows."""

    calls: int
    cached: int
    retries: int
    input_tokens: int
    output_tokens: int
    cost: float | None


class ReplyStore:
    """In a run folder, or else in Gelt's cache, where all runs share it and usage is not kept."""

    def __init__(self, folder: Path | None, *, is_writer: bool = True) -> None:
        self.path = ((folder or cache_folder()) / FILE).absolute()
        self._keeps_usage, self._is_writer = bool(folder) and is_writer, is_writer
        self._connection: sqlite3.Connection | None = None

    def get(self, key: str) -> Reply | None:
        with self._open() as connection:
            row = connection.execute("SELECT reply FROM replies WHERE key = ?", [key]).fetchone()
            return Reply(**json.loads(row[0])) if row else None

    def usages(self) -> dict[str, Usage]:
        """By the entrant's name."""
        with self._open() as connection:
            rows = connection.execute("SELECT name, usage FROM usage")
            return {json.loads(name): Usage(**json.loads(usage)) for name, usage in rows}

    def save(self, name: str, usage: Usage, replies: dict[str, Reply] | None = None) -> None:
        """The usage and the replies that it paid for, together or not at all."""
        with self._open() as connection, connection:
            for key, reply in (replies or {}).items():
                row = key, json.dumps(reply._asdict())
                connection.execute("REPLACE INTO replies VALUES (?, ?)", row)
            if self._keeps_usage:
                row = json.dumps(name), json.dumps(asdict(usage))
                connection.execute("REPLACE INTO usage VALUES (?, ?)", row)

    def close(self) -> None:
        if self._connection:
            if self._keeps_usage:  # back to one file, which opens from read-only media too
                _set_journal(self._connection, "DELETE")
            self._connection.close()
            self._connection = None

    @contextlib.contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            self._connection = self._connection or self._connect()
            yield self._connection
        except InputError:
            raise
        except (OSError, sqlite3.OperationalError) as error:
            raise MachineError(f"{self.path}: replies cannot be stored here: {error}") from None
        except (sqlite3.Error, ValueError, TypeError) as error:
            cause = f"the stored replies are damaged ({error}). The file was left as it is."
            raise InputError(f"{self.path}: {cause}") from None

    def _connect(self) -> sqlite3.Connection:
        if self._is_writer:
            self.path.parent.mkdir(parents=True, exist_ok=True)
        target = self.path if self._is_writer or _has_content(self.path) else ":memory:"
        with contextlib.ExitStack() as on_failure:
            connection = sqlite3.connect(target, timeout=_BUSY_SECONDS, check_same_thread=False)
            on_failure.callback(connection.close)
            application, version = (
                connection.execute(f"PRAGMA {name}").fetchone()[0]
                for name in ("application_id", "user_version")
            )
            if application not in (0, _APPLICATION_ID):
                raise ValueError("it is not a file of Gelt's")
            if version > FORMAT_VERSION:
                cause = f"format {version} is newer than this Gelt reads. Upgrade Gelt to open it."
                raise InputError(f"{self.path}: {cause}")
            if not version:
                connection.executescript(_SCHEMA)
            if self._is_writer:
                # WAL spares each call a wait for the disk, but machines that share a home folder
                # cannot share a file in that mode. A run folder has one writer.
                connection.execute("PRAGMA synchronous=NORMAL")
                _set_journal(connection, "WAL" if self._keeps_usage else "DELETE")
            on_failure.pop_all()
        return connection


def _set_journal(connection: sqlite3.Connection, mode: str) -> None:
    """Unless another process has the file open."""
    with contextlib.suppress(sqlite3.Error):
        connection.executescript(f"PRAGMA busy_timeout=0; PRAGMA journal_mode={mode}")
    connection.execute(f"PRAGMA busy_timeout={1000 * _BUSY_SECONDS}")


def _has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0
