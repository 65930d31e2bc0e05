"""Write the web page of a stored run, also while it goes on."""

import argparse

from tournaments.commands import DONE, results
from tournaments.output.console import say
from tournaments.output.files import require_writable
from tournaments.runner import Run


def execute(arguments: argparse.Namespace) -> int:
    run = Run.read(arguments.folder)
    target = arguments.report or str(arguments.folder / "report.html")
    require_writable(target)
    results.write_report(target, run, run.result())
    say(f"Wrote {target}")
    return DONE
