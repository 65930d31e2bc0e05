"""A score card in a terminal."""

from collections.abc import Iterator
from typing import Any


def card_lines(card: dict[str, Any]) -> Iterator[str]:
    yield f"{card['agent']}: {card['game']}, suite {card['suite']}, seed {card['seed']}"
    if card["budget"]:
        yield (
            f"On a budget of {card['budget']:,} episodes for each opponent: "
            "not comparable with the suite's own cards."
        )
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
