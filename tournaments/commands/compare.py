"""Play two agents until it is clear which is better, and say so in one sentence.

An agent is a built-in name, an agent's YAML file, bot.py:Class or a policy file.
"""

import argparse
import sys

from tournaments.commands import CHECK_SAID_NO, DONE, INTERRUPTED, options, results
from tournaments.output.console import say, stdout_to_stderr
from tournaments.output.files import STDOUT, write_json
from tournaments.output.wording import faults
from tournaments.scorecard.comparison import make_comparison


def execute(arguments: argparse.Namespace) -> int:
    results.check_outputs(arguments)
    with options.keywords(arguments, "field", "margin", "precision") as given, stdout_to_stderr():
        found = make_comparison(arguments.a, arguments.b, given, options.overrides(arguments, ()))
    for line in faults(found.result):
        say(line)
    if arguments.json:
        write_json(arguments.json, found.to_dict())
    if arguments.json == STDOUT:
        say(found)
    else:
        encoding = sys.stdout.encoding or "utf-8"
        print(repr(found).encode(encoding, "backslashreplace").decode(encoding))
    if found.stopped == "interrupted":
        return INTERRUPTED
    return CHECK_SAID_NO if arguments.require_better and found.better != found.a else DONE
