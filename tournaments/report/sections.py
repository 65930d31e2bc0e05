"""The parts of a report that every game has."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from envs.display.charts import Lines, Matrix
from tournaments.output.summary import Summary
from tournaments.output.wording import decimals
from tournaments.recording.highlights import Highlights

MOST_LINES = 10
_MOST_IN_MATRIX = 20


def verdict(result: Summary) -> str:
    rows, places, unit = result.standings, decimals(result), result.unit
    first = rows[0]
    if first.low is None:
        return "Too little was played to say who is better."
    if len(rows) == 1:
        return f"{first.name} scores {first.score:,.{places}f} {unit}."
    leader, *others = result.verdicts.order
    rivals = [agent for agent in others if not result.verdicts.is_better(leader, agent)]
    gap = f"{first.score - rows[1].score:,.{places}f} {unit}"
    if not rivals:
        return f"{first.name} is the best, {gap} ahead of {rows[1].name}."
    more = f" or {len(rivals) - 1} more" * (len(rivals) > 1)
    return f"{first.name} leads, but cannot be told from {result.names[rivals[0]]}{more}."


def standings(result: Summary) -> dict[str, Any]:
    """The table of standings, with each interval's place on a common scale in percent."""
    rows = result.standings
    bars = [(row.low, row.score, row.high) for row in rows]
    ends = [0.0, *(end for bar in bars for end in bar if end is not None)]
    least, span = min(ends), max(ends) - min(ends) or 1.0

    def along(value: float | None) -> float | None:
        return None if value is None else round(2 + 96 * (value - least) / span, 2)

    return {
        "rows": rows,
        "bars": [tuple(map(along, bar)) for bar in bars],
        "close": result.verdicts.close_calls(),
        "zero": along(0.0),
        "places": decimals(result),
        "has_raw": result.is_luck_adjusted,
        "has_faults": any(row.faults for row in rows),
    }


def charted(result: Summary) -> list[int]:
    """The agents that get a line: all of them, or the top and the bottom of a large field."""
    order = result.verdicts.order
    return order if len(order) <= MOST_LINES else order[: MOST_LINES - 3] + order[-3:]


def winnings(result: Summary, highlights: Highlights) -> Iterator[Lines]:
    """Charts of total winnings over time, in big blinds, games won or prize pools."""
    if not highlights.steps:
        return
    steps = [highlights.steps[step] for step in sorted(highlights.steps)]
    totals = np.cumsum([np.zeros_like(steps[0]), *steps], axis=0) * result.episodes_per_member
    per_hundred = result.unit.endswith(("/100", "%"))
    y_title = result.unit.removesuffix("/100").replace("%", "s") if per_hundred else "total"
    notes = {2: ("Winnings over time", "Actual winnings.")}
    if result.is_luck_adjusted:
        notes = {
            2: ("Winnings over time, with luck", "Actual winnings."),
            1: ("Winnings over time, without luck", "Less the luck that could be measured."),
        }
    for column, (title, note) in notes.items():
        won = np.round(totals[:, column] / (100 if per_hundred else 1), 2)
        lines = [(a, totals[:, 0, a].tolist(), won[:, a].tolist()) for a in charted(result)]
        yield Lines(title, note, f"{result.episode_word}s played", y_title, lines)


def head_to_head(result: Summary) -> Iterator[Matrix]:
    verdicts, names = result.verdicts, result.names
    order = verdicts.order[:_MOST_IN_MATRIX]
    if len(order) < 2:
        return
    means, widths = verdicts.differences.mean, verdicts.difference_widths
    met = ~np.eye(len(means), dtype=np.bool_)
    note = f"How far the row's agent is ahead of the column's, in {result.unit}."
    if "head_to_head" in result.details:
        meetings = verdicts.head_to_head
        means, widths = (meetings.mean - meetings.mean.T) / 2, verdicts.head_to_head_widths
        met &= meetings.samples > 0
        note = f"The row's edge over the column when the two meet, in {result.unit}."
    if len(order) < len(verdicts.order):
        note += f" These are the top {len(order)}."
    cells, unsure = itertools.product(enumerate(order), repeat=2), met & ~(abs(means) > widths)
    yield Matrix(
        "Head to head",
        note,
        [names[agent] for agent in order],
        [(names[a], [float(means[a, b]) if met[a, b] else None for b in order]) for a in order],
        frozenset((i, j) for (i, a), (j, b) in cells if unsure[a, b]),
    )


def styles(result: Summary) -> list[tuple[str, list[tuple[str, int]]]]:
    """For each measure, each agent's figure and its size beside the largest, in percent."""
    measures = []
    for key, (title, shape) in result.style_columns.items():
        values = [row.details.get(key) for row in result.standings]
        most = 1 if "%" in shape else max(abs(value or 0) for value in values) or 1
        texts = ["-" if value is None else format(value, shape) for value in values]
        sizes = [round(100 * abs(value or 0) / most) for value in values]
        measures.append((title, list(zip(texts, sizes, strict=True))))
    return measures if result.has_decisions else []
