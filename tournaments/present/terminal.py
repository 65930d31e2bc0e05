"""Documents and episodes in a terminal. Users' text never acts as control codes or markup."""

import contextlib
import io
import itertools
import os
import sys
import time
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import IO, Any

import rich.box
import rich.table
import rich.text
from rich.cells import cell_len
from rich.console import Console

from envs.core.game import Game
from envs.core.parts import Narration
from envs.display.scene import Scene
from envs.inputs.errors import InputError, shorten
from tournaments.present.document import (
    Block,
    Bullets,
    Column,
    Document,
    Glossary,
    HeatMap,
    Point,
    Points,
    Table,
    Text,
)

_PIPE_WIDTH, _NARROW = 200, 64
_SHORT_RANK, _SHORT_NAME, _GAP = len("~10"), 12, 2
_LONGEST_QUOTE = 300
_REORDERING = "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"
_COLOURS = (
    *("cyan", "magenta", "green", "yellow", "bright_blue", "red"),
    *("dark_orange", "medium_purple", "dark_cyan", "hot_pink"),
)


def printable(text: object, *, keep: str = "") -> str:
    r"""The text with its control characters escaped.

    >>> print(printable("a\x1b[2Jb\n"))
    a\x1b[2Jb\n
    """

    def is_safe(character: str) -> bool:
        is_control = unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp")
        return character in keep or not (is_control or character in _REORDERING)

    return "".join(c if is_safe(c) else c.encode("unicode_escape").decode() for c in str(text))


def make_console(file: IO[str], **options: Any) -> Console:
    """A console without markup, emoji codes or highlighting."""
    if hasattr(file, "reconfigure"):
        file.reconfigure(errors="backslashreplace")
    if not file.isatty() and "COLUMNS" not in os.environ:
        options.setdefault("width", _PIPE_WIDTH)
    return Console(file=file, markup=False, emoji=False, highlight=False, **options)


def print_line(console: Console, text: str, style: str = "") -> None:
    """Print one line without wrapping it, so that a pipe gets it whole."""
    if console.color_system:
        console.print(rich.text.Text(printable(text, keep="\n"), style), soft_wrap=True)
    else:  # many times quicker
        print(text if text.isprintable() else printable(text, keep="\n"), file=console.file)


def say(message: object) -> None:
    """A message for the user, on stderr."""
    print(printable(message, keep="\n\t"), file=sys.stderr)


@contextlib.contextmanager
def stdout_to_stderr() -> Iterator[None]:
    """Redirect stdout, even from C, so that nothing which bots print lands in the results."""
    sys.stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(saved, 1)
        os.close(saved)


def print_document(document: Document, console: Console, *, details: bool = False) -> None:
    """Print the answer and the findings, and with `details` all else that is not a picture."""
    _print_text(console, document.heading, "bold")
    _print_text(console, document.verdict)
    for section in document.sections:
        if section.is_detail and not details:
            continue
        if section.needs_title:
            print_line(console, f"\n{printable(section.title)}", "bold")
        for block in section.blocks:
            if details or not isinstance(block, Glossary):
                _print_block(console, block)
        if section.needs_title:
            _print_text(console, section.note, "dim")
    for line in document.findings:
        if line != document.verdict:
            _print_text(console, line)


def as_text(document: Document) -> str:
    """What a command would print into a pipe."""
    text = io.StringIO()
    print_document(document, make_console(text, force_jupyter=False, color_system=None))
    return text.getvalue().rstrip()


def _print_text(console: Console, text: str, style: str = "") -> None:
    if text:
        print_line(console, printable(text), style)


def _print_block(console: Console, block: Block) -> None:
    match block:
        case Text(text, "code" | "command"):
            print_line(console, text)
        case Text(text, look):
            print_line(console, printable(text), {"note": "dim", "fault": "red"}.get(look, ""))
        case Bullets(lines):
            for line in lines:
                _print_text(console, line)
        case Glossary(meanings) if meanings:
            legend = "; ".join(f"{title}: {meaning}" for title, meaning in meanings.items())
            print_line(console, f"{printable(legend)}.\n", "dim")
        case Points(points):
            for line in itertools.chain.from_iterable(map(_point_lines, points)):
                _print_text(console, line)
        case HeatMap() if _fits(table := _heat_table(block), console.width):
            _print_table(console, table)
        case Table() if block.look != "styles" or _fits(block, console.width):
            _print_table(console, block)


def _fits(table: Table, width: int) -> bool:
    return len(_parts(table.columns, width)) == 1


def _parts(columns: Sequence[Column], width: int) -> list[Sequence[Column]]:
    """The columns, in as many tables as it takes for every figure to be whole, and the names not
    folded beyond reading. Each table repeats the ranks and names."""

    def needs(column: Column) -> int:
        longest = max(map(cell_len, [printable(column.title), *_cells(column)]))
        return _GAP + (min(longest, _SHORT_NAME) if column.role == "name" else longest)

    labels = [each for each in columns if each.role in ("rank", "name")]
    parts: list[list[Column]] = []
    for column in (each for each in columns if each not in labels):
        if not parts or sum(map(needs, [*parts[-1], column])) > width:
            parts.append([*labels])
        parts[-1].append(column)
    return [*parts] if parts[1:] else [columns]


def _point_lines(point: Point) -> Iterator[str]:
    yield point.claim
    yield point.advice and f"  {point.advice}"
    yield f"  To find it: {point.test}"
    for example in point.examples[:1]:
        yield f"  For example: {example.command}"
        if said := " ".join(example.reasoning.split()):
            yield f"  There it said: {shorten(said, _LONGEST_QUOTE)}"


def _heat_table(heat: HeatMap) -> Table:
    matrix, rows = heat.matrix, []
    for row, (name, values) in enumerate(matrix.rows):
        marks = ["~" * ((row, column) in matrix.unsure) for column in range(len(values))]
        cells = [
            "" if value is None else f"{mark}{value:z,.{heat.places}f}{matrix.suffix}"
            for mark, value in zip(marks, values, strict=True)
        ]
        rows.append([f"{row + 1} " * matrix.is_ranked + name, *cells])
    titles = [str(n + 1) for n in range(len(rows))] if matrix.is_ranked else matrix.columns
    columns = Table.of_rows([heat.corner or matrix.title, *titles], rows).columns
    return Table(columns, key="~ not settled" * bool(matrix.unsure))


def _print_table(console: Console, table: Table) -> None:
    """Figures are never cut. In a narrow terminal names fold, extras go, and the table is split."""
    ranks = [cell for each in table.columns if each.role == "rank" for cell in _cells(each)]
    room = console.width + _SHORT_RANK - max(map(len, ranks), default=_SHORT_RANK)
    is_roomy = room >= _NARROW and _fits(table, console.width)
    columns = [each for each in table.columns if each.role != "extra" or is_roomy]
    for part in _parts(columns, console.width):
        console.print(_drawn(replace(table, columns=part)))


def _drawn(table: Table) -> rich.table.Table:
    drawn = rich.table.Table(
        box=rich.box.SIMPLE_HEAD,
        pad_edge=False,
        collapse_padding=True,
        caption=f" {table.key}" if table.key else None,
        caption_justify="left",
    )
    for column in table.columns:
        title, style = rich.text.Text(printable(column.title)), "bold" * (column.role == "score")
        if column.role == "name":
            drawn.add_column(title, overflow="fold")
        elif any(column.asides):
            drawn.add_column(title, no_wrap=True)
        else:
            drawn.add_column(title, justify="right", no_wrap=True, style=style)
    for number, row in enumerate(zip(*map(_cells, table.columns), strict=True)):
        drawn.add_row(*map(rich.text.Text, row), style="bold" * (number in table.bold_rows))
    return drawn


def _cells(column: Column) -> list[str]:
    cells = list(map(printable, column.cells))
    if not any(column.asides):
        return cells
    width, both = max(map(len, cells)), zip(cells, column.asides, strict=True)
    return [f"{cell:>{width}} {printable(aside)}".rstrip() for cell, aside in both]


def narration(game: Game) -> Narration:
    if not game.narration:
        raise InputError(f"{game.name} has no narration, so it cannot be shown here")
    return game.narration


def marked(scenes: Iterable[Scene], move: int | None) -> Iterator[Scene]:
    """The scenes, with an arrow at the move that has this number, from 0."""
    moves = itertools.count()
    for scene in scenes:
        is_marked = scene.is_move and next(moves) == move
        yield scene._replace(text=f"{scene.text}   <-- this decision") if is_marked else scene


def _paced(console: Console, scenes: Iterable[Scene], pace: float) -> Iterator[Scene]:
    for scene in scenes:
        yield scene
        if pace and not scene.is_setup:
            console.file.flush()
            time.sleep(pace)


def print_scenes(
    console: Console,
    scenes: Iterable[Scene],
    names: Sequence[str],
    players: Sequence[int] = (),
    pace: float = 0,
) -> None:
    """`names` are by seat. With `players`, by seat too, a colour follows a player who moves.

    `pace` is how many seconds to wait after each line.
    """
    names = list(map(printable, names))
    for scene in _paced(console, scenes, pace):
        word, sign = scene.symbol
        if sign and sign.encode(console.encoding, "ignore"):
            scene = scene._replace(text=scene.text.replace(word, f"{word} {sign}", 1))
        if scene.is_heading:
            print_line(console, scene.text, "bold")
        else:
            colour = _COLOURS[(players[scene.seat] if players else scene.seat) % len(_COLOURS)]
            print_line(console, f"  {scene.line(names)}", colour)
            for line in scene.reasoning.splitlines():
                print_line(console, f"    | {printable(line)}", "dim")
