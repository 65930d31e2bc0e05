"""Run the benchmarks, or the named ones: `python -m benchmarks [runner ...]`."""

import importlib
import sys

from benchmarks.measure import HEADING

SUITES = (
    "runner",
    "journey",
    "waits",
    "scaling",
    "environments",
    "bots",
    "classroom",
    "solvers",
    "spots",
)

print(HEADING)
for suite in sys.argv[1:] or SUITES:
    for row in importlib.import_module(f"benchmarks.{suite}").measure():
        print(row, flush=True)
