"""Write the web page of a stored run, also while it goes on."""

import argparse

from tournaments.commands import DONE, options, results


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_run_folder(parser)
    parser.add_argument("--report", metavar="FILE", help="by default report.html in the folder")


def execute(arguments: argparse.Namespace) -> int:
    from tournaments.output.console import say
    from tournaments.output.files import require_writable
    from tournaments.runner import Run

    run = Run.read(arguments.folder)
    target = arguments.report or str(arguments.folder / "report.html")
    require_writable(target)
    results.write_report(target, run, run.result())
    say(f"Wrote {target}")
    return DONE
