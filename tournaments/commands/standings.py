"""Print the standings of a stored run or season, also while it goes on, or of PHH histories."""

import argparse
import functools

from tournaments.commands import DONE, real_hands, results
from tournaments.real_hands.reading import are_histories
from tournaments.real_hands.text import print_standings
from tournaments.season.rounds import read_folder


def execute(arguments: argparse.Namespace) -> int:
    results.check_outputs(arguments)
    if not are_histories(arguments.sources):
        results.show_result(read_folder(arguments.sources[0]).result(), arguments)
        return DONE
    result, _ = real_hands.score(arguments.sources, for_report=False)
    results.write_outputs(result, arguments, functools.partial(print_standings, result))
    return real_hands.exit_code(result)
