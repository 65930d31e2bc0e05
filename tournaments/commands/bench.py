"""Play a frozen suite of opponents, and print one score card."""

import argparse
from collections.abc import Iterator
from typing import Any

from envs.core.engine import MAX_SEATS
from envs.inputs.errors import InputError
from envs.inputs.settings import keyword
from tournaments.commands import DONE, options, results
from tournaments.output.console import stdout_to_stderr
from tournaments.scorecard.card import make_card
from tournaments.scorecard.suites import SUITES


def execute(arguments: argparse.Namespace) -> int:
    results.check_outputs(arguments)
    name = keyword("suite", arguments.suite, SUITES)
    game = keyword("game", arguments.game, SUITES[name].ladders)
    ladders = {ladder.rules["seats"]: ladder for ladder in SUITES[name].ladders[game]}
    if arguments.seats is not None:
        if (seats := options.whole(arguments, "seats", 2, MAX_SEATS)) not in ladders:
            raise InputError(f"--seats: {name} plays {game} at {' and '.join(map(str, ladders))}")
        ladders = {seats: ladders[seats]}
    seed = SUITES[name].seed if arguments.seed is None else options.seed(arguments)
    play = results.make_play(seed, arguments)
    with stdout_to_stderr():
        card = make_card(arguments.agent, name, list(ladders.values()), game, seed, play)
    results.show_data(arguments, card, *_lines(card))
    return DONE


def _lines(card: dict[str, Any]) -> Iterator[str]:
    yield f"{card['agent']}: {card['game']}, suite {card['suite']}, seed {card['seed']}"
    for table in card["tables"]:
        yield ""
        if "left_out" in table:
            yield f"{table['seats']} seats: left out. {table['left_out']}"
            continue
        narrowest = min((rung["high"] - rung["low"]) / 2 for rung in table["rungs"])
        shape = f"z,.{1 if narrowest >= 1 else 2 if narrowest >= 0.05 else 3}f"
        yield f"{table['seats']} seats, against{card['unit']:>13}  {'95% interval':^22}"
        for rung in table["rungs"]:
            score, low, high = (format(rung[key], shape) for key in ("score", "low", "high"))
            verdict = "wins" if rung["beaten"] else "loses" * (rung["high"] < table["even"])
            yield f"  {rung['opponent']:<18}{score:>9}  {low:>9} to {high:<9} {verdict}"
        yield f"  Highest rung beaten: {table['highest_beaten'] or 'none'}"
    yield ""
    yield f"Exploitability: {card['exploitability']['summary']}"
    yield f"Time a decision: {card['timing']['seconds_per_decision'] * 1e6:,.2f} microseconds"
