"""Timing and reporting for all benchmarks. Each module has a `measure()` that yields `Row`s."""

import time
from collections.abc import Callable
from dataclasses import dataclass


def rate(work: Callable[[], int], repeats: int = 3) -> float:
    """Units done for each second of CPU, at the best of `repeats`. `work` returns its units."""
    work()  # compiles or loads whatever it needs
    rates = []
    for _ in range(repeats):
        began = time.process_time()
        units = work()
        rates.append(units / (time.process_time() - began))
    return max(rates)


@dataclass(frozen=True)
class Row:
    work: str
    value: float
    unit: str
    peer: str = ""
    peer_value: float | None = None
    target: str = ""

    def __str__(self) -> str:
        """A row of a Markdown table."""
        peer = f"{self.peer}: {_figure(self.peer_value)}" if self.peer_value else ""
        ratio = f"{_figure(self.value / self.peer_value)}x" if self.peer_value else ""
        cells = [self.work, f"{_figure(self.value)} {self.unit}", peer, ratio, self.target]
        return f"| {' | '.join(cells)} |"


HEADING = "| work | Gelt | beside | ratio | target |\n|---|---|---|---|---|"


def _figure(value: float) -> str:
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if rounded >= 100 else f"{rounded:g}"
