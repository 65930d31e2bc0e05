"""A progress bar on stderr, when that is a terminal."""

import contextlib
import sys
from collections.abc import Callable, Iterator

from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

from tournaments.output.console import make_console
from tournaments.runner import Listener
from tournaments.tournament import Tournament


@contextlib.contextmanager
def counting(total: int, unit: str) -> Iterator[Callable[[int, str], None]]:
    """Gives a function that takes how many are done, and a note to show beside that."""
    with Progress(
        BarColumn(),
        TextColumn(f"{{task.completed:,}} of {{task.total:,}} {unit}"),
        TimeRemainingColumn(),
        TextColumn("{task.description}", markup=False),
        console=make_console(sys.stderr),
        disable=not sys.stderr.isatty(),
        transient=True,
        refresh_per_second=5,
    ) as bar:
        task = bar.add_task("", total=total)
        yield lambda done, note: bar.update(task, completed=min(done, total), description=note)


@contextlib.contextmanager
def progress_bar(tournament: Tournament) -> Iterator[Listener]:
    schedule = tournament.format
    total = tournament.samples * schedule.episodes_per_sample
    with counting(total, f"{schedule.episode_word}s") as show:
        yield lambda ledger, played: show(ledger.episodes, "")
