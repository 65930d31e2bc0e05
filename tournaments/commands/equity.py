"""Work out the share of the pot that each poker hand or range can expect."""

import argparse
from dataclasses import asdict

from tournaments.commands import DONE, options, results


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("hands", nargs="+", metavar="HAND", help='as in AhAs, KK or "22+, AQs+"')
    parser.add_argument("--board", default="", help="three to five cards")
    parser.add_argument(
        "--samples", default=10**6, metavar="N", help="where enumerating would be slow (1,000,000)"
    )
    parser.add_argument("--seed", default=0, metavar="N", help="for the samples")
    options.add_json(parser)


def execute(arguments: argparse.Namespace) -> int:
    from envs.poker.analysis.range_equity import FEWEST_SAMPLES, MAX_SAMPLES, equities
    from tournaments.output.console import printable
    from tournaments.output.standings import make_table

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
    results.answer(arguments, data, table, f"{how} {found.showdowns:,} showdowns.")
    return DONE
