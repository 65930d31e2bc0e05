"""Timing and reporting for all benchmarks. Each module has a `measure()` that yields `Row`s."""

import time
from collections.abc import Callable
from dataclasses import dataclass


def rates(*works: Callable[[], int], rounds: int = 5) -> list[float]:
    """For each work, the units done in a second of CPU, at its best. A work returns its units.

    The works take turns, so that a machine whose speed drifts treats them alike.
    """
    best = [0.0] * len(works)
    for work in works:
        work()  # compiles or loads whatever it needs
    for _ in range(rounds):
        for index, work in enumerate(works):
            began = time.process_time()
            units = work()
            best[index] = max(best[index], units / (time.process_time() - began))
    return best


@dataclass(frozen=True)
class Row:
    work: str
    value: float
    unit: str
    peer: str = ""
    peer_value: float | None = None

    def __str__(self) -> str:
        """A row of a Markdown table."""
        peer = f"{self.peer}: {_figure(self.peer_value)}" if self.peer_value else ""
        ratio = f"{_figure(self.value / self.peer_value)}x" if self.peer_value else ""
        cells = [self.work, f"{_figure(self.value)} {self.unit}", peer, ratio]
        return f"| {' | '.join(cells)} |"


HEADING = "| work | Gelt | beside | ratio |\n|---|---|---|---|"


def _figure(value: float) -> str:
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if rounded >= 100 else f"{rounded:g}"
