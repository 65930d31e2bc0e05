"""A progress bar on stderr, when that is a terminal."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

from tournaments.execution.chunks import ChunkResult
from tournaments.execution.hooks import Hook
from tournaments.execution.run_state import RunState
from tournaments.output.console import make_console


@contextlib.contextmanager
def progress_bar(total: int, unit: str) -> Iterator[Callable[[int, str], None]]:
    """Show a bar, and yield a function that takes how many are done and a note to show."""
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


@dataclass(frozen=True)
class ProgressHook(Hook):
    show: Callable[[int, str], None]

    def on_chunk(self, state: RunState, played: ChunkResult) -> None:
        self.show(state.episodes, "")
