"""A progress bar on stderr, when that is a terminal."""

import contextlib
import sys
from collections.abc import Iterator

from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

from tournaments.execution.chunks import Played
from tournaments.execution.ledger import Ledger
from tournaments.output.console import make_console
from tournaments.runner import Listener
from tournaments.tournament import Tournament


@contextlib.contextmanager
def progress_bar(tournament: Tournament) -> Iterator[Listener]:
    schedule = tournament.format
    count = f"{{task.completed:,}} of {{task.total:,}} {schedule.episode_word}s"
    with Progress(
        BarColumn(),
        TextColumn(count),
        TimeRemainingColumn(),
        console=make_console(sys.stderr),
        disable=not sys.stderr.isatty(),
        transient=True,
        refresh_per_second=5,
    ) as bar:
        task = bar.add_task("", total=tournament.samples * schedule.episodes_per_sample)

        def advance(ledger: Ledger, played: Played) -> None:
            bar.update(task, completed=ledger.episodes)

        yield advance
