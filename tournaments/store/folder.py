"""Start, resume and read a run folder."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import filelock

from envs.inputs.errors import InputError
from tournaments.config.writing import config_text
from tournaments.config.yaml_file import read_file, read_yaml
from tournaments.execution.chunks import Played, spans
from tournaments.execution.executors import InProcess, Job
from tournaments.execution.run_state import RunState
from tournaments.output.files import DATABASE, write_text
from tournaments.recording.highlights import Notebook, ReportRecorder
from tournaments.result import Result
from tournaments.store import header as headers
from tournaments.store.database import Database
from tournaments.store.totals import restore, restore_to_resume, totals_of
from tournaments.tournament import Tournament
from tournaments.version import __version__

CONFIG, _LOCK = "config.yaml", ".lock"


@dataclass(frozen=True)
class StoredRun:
    """A run that this process may add to. It is a listener, and commits each chunk it hears of."""

    database: Database
    ledger: RunState
    invocation: list[str]

    def __call__(self, ledger: RunState, played: Played) -> None:
        span = played.chunk.span
        notes = {ReportRecorder.name: played.records[ReportRecorder.name]}
        if span.number == 0:
            notes["opening"] = _opening(played)
        self.database.commit_chunk(span.number, notes, totals_of(ledger, span))


def make(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot be made a run folder: {error.strerror}") from None


@contextlib.contextmanager
def start(folder: Path, tournament: Tournament, invocation: list[str]) -> Iterator[StoredRun]:
    """In a folder that exists. `invocation` names the config as the user did."""
    header: dict[str, Any] = headers.describe(tournament, folder) | {"invocation": invocation}
    with _only_writer(folder):
        if (folder / DATABASE).exists():
            _clear_unplayed_run(folder)
        if (folder / CONFIG).exists():
            raise InputError(f"{folder / CONFIG} would be overwritten. Choose another folder.")
        Database.create(folder / DATABASE, header)
        write_text(str(folder / CONFIG), header["config"])
        with contextlib.closing(Database(folder / DATABASE, is_writer=True)) as database:
            yield StoredRun(database, RunState(tournament), invocation)


@contextlib.contextmanager
def resume(folder: Path, episodes: int | None = None) -> Iterator[StoredRun]:
    path = _database_in(folder)
    with _only_writer(folder), contextlib.closing(Database(path, is_writer=True)) as database:
        header, totals = database.header(), database.totals()
        openings = [notes["opening"] for notes in database.notes() if "opening" in notes]
        _require_same_config(folder / CONFIG, header)
        if episodes is not None:
            header["lengths"].append(episodes)
        tournament = headers.tournament_to_play(header, folder)
        so_far = restore(tournament, totals)
        if so_far.samples > tournament.samples:
            raise InputError(f"--episodes: {folder} already holds {so_far.episodes:,} episodes")
        ledger = restore_to_resume(tournament, totals)
        made_by = header["versions"]["gelt"]
        if made_by != __version__ and ledger.chunks and not ledger.stopped:
            _require_same_play(folder, made_by, tournament, openings[0])
        if episodes is not None:
            database.replace_header(header)
        if episodes is not None or not (folder / CONFIG).exists():
            write_text(str(folder / CONFIG), config_text(tournament.written))
        yield StoredRun(database, ledger, header["invocation"])


def read(folder: Path, notebook: Notebook | None = None) -> tuple[Result, list[str]]:
    """The result so far and the run's invocation. A `notebook` gets the report's notes."""
    with contextlib.closing(Database(_database_in(folder), is_writer=False)) as database:
        header = database.header()
        ledger = restore(headers.tournament_to_show(header), database.totals())
        for notes in database.notes():  # read even if unwanted, so that any damage is reported
            if notebook:
                notebook.add(notes)
    return Result(ledger, workers=0), header["invocation"]


def _clear_unplayed_run(folder: Path) -> None:
    """A run that failed before its first chunk should not stand in the way of the mended one."""
    with contextlib.closing(Database(folder / DATABASE, is_writer=True)) as database:
        if database.totals():
            raise InputError(
                f"{folder} already holds a run. Use `resume` to go on with it, or another folder."
            )
        _require_same_config(folder / CONFIG, database.header())
    (folder / CONFIG).unlink(missing_ok=True)


def _database_in(folder: Path) -> Path:
    try:
        if (folder / DATABASE).is_file():
            return folder / DATABASE
    except OSError as error:
        raise InputError(f"{folder}: cannot be read: {error.strerror}") from None
    raise InputError(f"{folder}: there is no run here. `run CONFIG --out DIR` makes a run folder.")


@contextlib.contextmanager
def _only_writer(folder: Path) -> Iterator[None]:
    """The operating system lets go of the lock when its holder dies, however that happens."""
    lock = filelock.FileLock(folder / _LOCK, timeout=0)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise InputError(f"{folder}: another process is already playing this run") from None
    except OSError as error:
        raise InputError(f"{folder}: cannot be written: {error.strerror}") from None
    try:
        yield
    finally:
        lock.release()


def _require_same_config(path: Path, header: dict[str, Any]) -> None:
    """A crash may have come between storing a new length and writing it here, so any will do."""
    if not path.exists():
        return
    found, stored = read_file(path).data, read_yaml(header["config"], str(path)).data
    if not any(found == stored | {"episodes": str(length)} for length in header["lengths"]):
        raise InputError(
            f"{path} has changed since the run began. Undo the change or delete this file, and "
            "use `resume --episodes N` for a longer run."
        )


def _opening(played: Played) -> list[Any]:
    """Figures of the first chunk, which show whether another version plays a config alike."""
    return [played.chunk.span.stop, played.tally.sums["scores"].diagonal().round(6).tolist()]


def _require_same_play(folder: Path, made_by: str, tournament: Tournament, opening: Any) -> None:
    with contextlib.closing(InProcess(Job(tournament))) as executor:
        played = executor.submit(RunState(tournament).chunk(next(spans(tournament))))()
    if _opening(played) != opening:
        raise InputError(
            f"{folder}: Gelt {made_by} began this run, and {__version__} plays it differently. "
            f"`standings` and `report` still read it; resume it with {made_by}."
        )
