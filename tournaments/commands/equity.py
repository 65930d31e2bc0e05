"""Work out the share of the pot that each poker hand or range can expect."""

import argparse
from dataclasses import asdict

from envs.poker.analysis.range_equity import FEWEST_SAMPLES, MAX_SAMPLES, equities
from tournaments.commands import DONE, options, results
from tournaments.output.console import make_table, printable


def execute(arguments: argparse.Namespace) -> int:
    samples = options.whole(arguments, "samples", FEWEST_SAMPLES, MAX_SAMPLES)
    found = equities(
        arguments.hands, arguments.board, samples=samples, seed=options.seed(arguments)
    )
    table = make_table(["hand", "equity", *["95% interval"] * (not found.exact)])
    for hand, equity, margin in zip(arguments.hands, found.equity, found.margin, strict=True):
        interval = f"{max(equity - margin, 0):.2%} to {min(equity + margin, 1):.2%}"
        table.add_row(printable(hand), f"{equity:.2%}", *[interval] * (not found.exact))
    how = "Exact, over all" if found.exact else "Sampled, from"
    data = {"hands": arguments.hands, **asdict(found)}
    results.show_data(arguments, data, table, f"{how} {found.showdowns:,} showdowns.")
    return DONE
