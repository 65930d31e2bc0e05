"""A sweep over rules, as one table with a row for each set."""

import json
from collections.abc import Sequence
from typing import Any, Protocol

from rich.console import Console
from rich.text import Text

from envs.display.words import counted
from tournaments.output.columns import legend
from tournaments.output.console import make_table, printable
from tournaments.output.figures import decimals
from tournaments.output.summary import Standing, Summary
from tournaments.output.wording import faults

_MOST_COLUMNS = 8
"""With more agents than this, the table has only the leader."""


class Sweep(Protocol):
    @property
    def swept(self) -> Sequence[dict[str, Any]]: ...
    @property
    def results(self) -> Sequence[Summary]: ...
    @property
    def is_whole(self) -> bool: ...


def print_sweep(sweep: Sweep, console: Console) -> None:
    if sweep.results:
        first, count = sweep.results[0], counted(len(sweep.results), "set")
        played = counted(sum(result.episodes for result in sweep.results), first.episode_word)
        console.print(
            Text(f"{first.game} under {count} of rules: {played}, seed {first.seed}", "bold")
        )
        figures = list(map(_figures, sweep.results))
        rules, headings = list(sweep.swept[0]), list({key: 0 for row in figures for key in row})
        table = make_table([*rules, *(key.strip() for key in headings)], text_columns=())
        for swept, row in zip(sweep.swept, figures, strict=True):
            cells = [*map(as_word, swept.values()), *(row.get(key, "") for key in headings)]
            table.add_row(*(Text(printable(cell)) for cell in cells))
        console.print(table)
        for note in dict.fromkeys(map(_note, sweep.results)):
            console.print(Text(note, "dim"), soft_wrap=True)
    for number, result in enumerate(sweep.results, 1):
        for line in faults(result):
            console.print(printable(f"Row {number}: {line}"), soft_wrap=True)
    if not sweep.is_whole:
        console.print("Interrupted: these are the sets that were played to their end.")


def as_word(value: Any) -> str:
    """
    >>> as_word(None), as_word(True), as_word("20bb"), as_word([50, 100])
    ('none', 'true', '20bb', '[50, 100]')
    """
    return "none" if value is None else value if isinstance(value, str) else json.dumps(value)


def _figures(result: Summary) -> dict[str, str]:
    """By heading. A name has a space after it, so that it cannot clash with another heading."""
    if result.overview:
        return result.overview.brief
    (leader, *others), places = result.verdicts.order, decimals(result)
    is_sure = all(result.verdicts.is_better(leader, other) for other in others)
    scores = {f"{row.name} ": _score(row, places) for row in result.standings}
    figures, name = {"best": "~" * (not is_sure) + result.names[leader]}, result.names[leader]
    if len(scores) > _MOST_COLUMNS:
        return figures | {result.unit: scores[f"{name} "]}
    return figures | {key: scores[key] for name in result.names if (key := f"{name} ") in scores}


def _score(row: Standing, places: int) -> str:
    score = f"{row.score:z,.{places}f}"
    if row.low is None or row.high is None:
        return score
    return f"{score} ±{(row.high - row.low) / 2:,.{places}f}"


def _note(result: Summary) -> str:
    if result.overview:
        return result.overview.brief_note
    meanings = {"best": "the leader, with ~ if it cannot be told from all the others"}
    return legend(meanings | {"scores": f"{result.unit_meaning}, with 95% intervals"})


def sweep_rows(swept: Sequence[dict[str, Any]], results: Sequence[Summary]) -> list[dict[str, Any]]:
    """For a spreadsheet: a row for each set and agent, or each seat if there are no decisions."""
    rows = []
    for rules, result in zip(swept, results, strict=True):
        if result.overview:
            shared = {
                key: each for key, each in result.details.items() if not isinstance(each, list)
            }
            seats = enumerate(result.details["seats"])
            rows += [rules | {"seat": seat} | figures | shared for seat, figures in seats]
        else:
            keys = ("rank", "name", "episodes", "score", "low", "high")
            rows += [rules | {key: getattr(row, key) for key in keys} for row in result.standings]
    return rows
