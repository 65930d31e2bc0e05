"""Write the web page of a stored run, also while it goes on."""

import argparse

from tournaments.commands import DONE, options, results


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_run_folder(parser)
    parser.add_argument("--report", metavar="FILE", help="by default report.html in the folder")


def execute(arguments: argparse.Namespace) -> int:
    from tournaments.output.console import say
    from tournaments.output.files import require_writable
    from tournaments.recording.highlights import Notebook
    from tournaments.store.folder import read

    notebook = Notebook()
    result, invocation = read(arguments.folder, notebook)
    target = arguments.report or str(arguments.folder / "report.html")
    require_writable(target)
    results.write_report(target, result, notebook, invocation)
    say(f"Wrote {target}")
    return DONE
