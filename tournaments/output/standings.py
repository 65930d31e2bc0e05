"""The standings in a terminal."""

import io
from collections.abc import Callable
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from envs.display.overview import Overview
from envs.display.words import ordinal
from tournaments.output import groups
from tournaments.output.columns import (
    columns,
    has_rank_ranges,
    legend,
    model_columns,
    rank_range,
    style_meanings,
)
from tournaments.output.console import make_console, make_table, printable
from tournaments.output.figures import decimals, interval
from tournaments.output.summary import Standing, Summary
from tournaments.output.wording import close_calls, findings, heading

_MOST_IN_MATRIX = 12
_MATRIX_COLUMN = 10
_MOST_WITH_STYLES = 20
_NARROW = 64


def print_result(result: Summary, console: Console) -> None:
    console.print(Text(heading(result), "bold"))
    if result.overview:
        _print_overview(result.overview, findings(result), console)
        return
    console.print(table := _standings(result, console.width))
    shown = {str(column.header) for column in table.columns}
    explain(console, {title: text for title, text in columns(result).items() if title in shown})
    if result.groups:
        console.print(_groups(result))
        explain(console, groups.MEANINGS)
    fits = min(_MOST_IN_MATRIX, max(console.width, _NARROW) // _MATRIX_COLUMN)
    if 2 < len(result.verdicts.contenders) <= fits and result.details.get("head_to_head"):
        console.print(_head_to_head(result))
        explain(console, {"each row": "its score against each column", "~": "not settled"})
    if len(result.standings) <= _MOST_WITH_STYLES and console.width >= _NARROW:
        print_styles(result, console)
    for line in findings(result):
        console.print(printable(line), soft_wrap=True)


def _print_overview(overview: Overview, lines: list[str], console: Console) -> None:
    for number, figures in enumerate(overview.tables):
        console.print(Text(f"\n{figures.title}", "bold"))
        table = make_table(figures.headings)
        for row in figures.rows:
            table.add_row(*row)
        console.print(table)
        if not number:
            console.print(overview.verdict, soft_wrap=True)
        console.print(Text(figures.note, "dim"), soft_wrap=True)
    for line in lines:
        console.print(printable(line), soft_wrap=True)


def print_styles(result: Summary, console: Console) -> None:
    if result.episodes and result.style_columns and result.has_decisions:
        console.print(style_table(result.standings, result.style_columns))
        explain(console, style_meanings(result))


def as_text(result: Any, show: Callable[[Any, Console], None] = print_result) -> str:
    text = io.StringIO()
    show(result, make_console(text, force_jupyter=False, color_system=None))
    return text.getvalue().rstrip()


def explain(console: Console, meanings: dict[str, str]) -> None:
    if meanings:
        console.print(Text(legend(meanings), "dim"), soft_wrap=True, end="\n\n")


def _standings(result: Summary, width: int) -> Table:
    places, rows = decimals(result), result.standings
    headings = ["#", "agent", result.unit, "95% interval"]
    extras = {"won": [f"{row.share_won:.1%}" for row in rows]}
    ranks = rank_cells(rows, is_close := close_calls(result))
    room = width - max(map(len, ranks)) + len("~10")
    if result.is_luck_adjusted:
        extras = {"raw": [f"{row.raw_score:z,.{places}f}" for row in rows], **extras}
    if any(row.faults for row in rows):
        extras["faults"] = [f"{row.faults:,}" for row in rows]
    if room < _NARROW:
        extras = {title: extras[title] for title in extras.keys() & {"faults"} if width >= _NARROW}
    extras |= model_columns(rows) if width >= _NARROW else {}
    table = make_table([*headings, *extras], text_columns=[1])
    table.columns[0].justify = "left" if has_rank_ranges(rows) else "right"
    for index, row in enumerate(rows):
        table.add_row(
            ranks[index],
            Text(printable(row.name) + " (disqualified)" * row.disqualified),
            Text(f"{row.score:z,.{places}f}", "bold"),
            interval(row.low, row.high, places),
            *(column[index] for column in extras.values()),
        )
    if any(is_close):
        table.caption, table.caption_justify = " ~ cannot be told from the agent above", "left"
    return table


def rank_cells(rows: list[Standing], is_close: list[bool]) -> list[str]:
    """Plain numbers if every rank is sure, and otherwise as in "3rd (2nd to 5th)"."""
    shape = ordinal if has_rank_ranges(rows) else str
    marked = zip(rows, is_close, strict=True)
    ranks = ["-" if row.disqualified else "~" * mark + shape(row.rank) for row, mark in marked]
    width, both = max(map(len, ranks), default=0), zip(ranks, rows, strict=True)
    return [f"{rank:>{width}} {rank_range(r.rank_low, r.rank_high)}".rstrip() for rank, r in both]


def _groups(result: Summary) -> Table:
    table = make_table(groups.headings(result))
    for name, *figures in groups.rows(result, decimals(result)):
        table.add_row(Text(printable(name)), *figures)
    return table


def _head_to_head(result: Summary) -> Table:
    verdicts, places = result.verdicts, decimals(result)
    means, order = verdicts.head_to_head.mean, verdicts.contenders
    met, is_sure = verdicts.head_to_head.samples > 0, verdicts.beats | verdicts.beats.T
    table = make_table([f"{result.unit} against", *(str(n + 1) for n in range(len(order)))])
    for number, a in enumerate(order, 1):
        cells = [
            f"{'~' * (not is_sure[a, b])}{means[a, b]:z,.{places}f}" * bool(a != b and met[a, b])
            for b in order
        ]
        table.add_row(Text(f"{number} {printable(result.names[a])}"), *cells)
    return table


def style_table(rows: list[Standing], shown: dict[str, tuple[str, str]]) -> Table:
    table = make_table(["style", *(title for title, _ in shown.values())])
    for row in rows:
        values = [(row.details[key], shape) for key, (_, shape) in shown.items()]
        cells = ["-" if value is None else format(value, shape) for value, shape in values]
        table.add_row(Text(printable(row.name)), *cells)
    return table
