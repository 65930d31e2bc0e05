"""The standings of real hands in a terminal."""

from rich.console import Console
from rich.table import Table
from rich.text import Text

from envs.poker.display.charts import GLOSSARY, IN_ORDER_OF_PLAY
from tournaments.output.columns import rank_meaning
from tournaments.output.console import make_table, print_line, printable
from tournaments.output.figures import interval
from tournaments.output.standings import explain, rank_cells, style_table
from tournaments.real_hands.result import HandStandings


def print_standings(result: HandStandings, console: Console) -> None:
    print_line(console, printable(result.heading), "bold")
    console.print(_standings(result))
    explain(console, rank_meaning(result.shown) | result.columns)
    console.print(style_table(result.shown, result.style_columns))
    explain(console, glossary(result))
    console.print(_positions(result))
    explain(console, {"position": "bb/100 in each seat, with luck left in"})
    for line in (result.verdict, *result.findings):
        print_line(console, printable(line))


def glossary(result: HandStandings) -> dict[str, str]:
    return {title: GLOSSARY[key] for key, (title, _) in result.style_columns.items()}


def _standings(result: HandStandings) -> Table:
    table = make_table(["#", "player", "hands", *result.columns], text_columns=[1])
    shape = f"z,.{result.decimals}f"
    table.columns[0].justify = "left"
    for row, rank in zip(rows := result.shown, rank_cells(rows, [False] * len(rows)), strict=True):
        table.add_row(
            rank,
            Text(printable(row.name)),
            f"{row.episodes:,}",
            Text(format(row.score, shape), "bold"),
            interval(row.low, row.high, result.decimals),
            *[format(row.raw_score, shape)] * ("raw" in result.columns),
            f"{row.share_won:.1%}",
        )
    return table


def _positions(result: HandStandings) -> Table:
    scores = [row.details["score_by_position"] for row in result.shown]
    held = [name for name in IN_ORDER_OF_PLAY if any(name in each for each in scores)]
    table = make_table(["position", *held])
    for row, own in zip(result.shown, scores, strict=True):
        cells = [f"{own[name]:z,.0f}" if name in own else "-" for name in held]
        table.add_row(Text(printable(row.name)), *cells)
    return table
