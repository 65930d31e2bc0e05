"""A document as one web page that needs nothing else, or as a piece of a notebook."""

import functools
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from markupsafe import Markup

from envs.display.chart_data import Chart
from tournaments.present.document import Document, HeatMap, Replay, Replays, Table
from tournaments.present.terminal import printable
from tournaments.version import __version__

if TYPE_CHECKING:
    import jinja2

MAX_BYTES = 4_900_000
_MOST_REPLAY_BYTES, _REPLAYER_BYTES = 2_500_000, 10_000
_SEAT_LABEL = 18
_LARGE_HEAT_MAP = 100
_SCRIPTS = ("page.js", "charts.js", "grids.js", "replayer.js")
_ASSETS = Path(__file__).with_name("assets")


def as_page(document: Document) -> str:
    """The HTML, with its scripts and their data, and as many replays as it has room for."""
    blocks = [block for section in document.sections for block in section.blocks]
    charts = [block for block in blocks if isinstance(block, Chart)]
    names = list(map(printable, document.agents.names))
    data = document.agents._asdict() | {
        "names": names,
        "labels": _short_names(names, _SEAT_LABEL),
        "charts": list(map(asdict, charts)),
    }
    page = functools.partial(
        _templates().get_template("page.html").render,
        document=document,
        charts=charts,
        data=data,
        version=__version__,
        style=_asset("report.css"),
        scripts=list(map(_asset, _SCRIPTS)),
    )
    room = min(MAX_BYTES - len(page(replays=[]).encode()) - _REPLAYER_BYTES, _MOST_REPLAY_BYTES)
    replays = (each for block in blocks if isinstance(block, Replays) for each in block.episodes)
    return page(replays=list(_within(room, replays)))


def as_notebook(document: Document) -> str:
    """HTML without styles, scripts or details, for Jupyter."""
    return _templates().get_template("notebook.html").render(document=document)


def _within(size: int, replays: Iterable[Replay]) -> Iterator[Replay]:
    """The first of them, as many as fit in `size` bytes of JSON."""
    for replay in replays:
        size -= len(json.dumps(replay, separators=(",", ":")))
        if size < 0:
            return
        yield replay


def _interval_bars(table: Table) -> list[list[float | None]]:
    """By row, where zero, the low, the score and the high lie on a common scale, in percent."""
    bars = [(0.0, *interval) for interval in table.intervals]
    ends = [0.0, *(end for bar in bars for end in bar if end is not None)]
    least, span = min(ends), max(ends) - min(ends) or 1.0
    return [
        [None if end is None else round(2 + 96 * (end - least) / span, 2) for end in bar]
        for bar in bars
    ]


def _shaded_rows(heat: HeatMap) -> Iterator[list[tuple[str, str, int] | None]]:
    """For each cell its text, its side of the centre, and the depth of its colour in percent."""
    matrix, centre = heat.matrix, heat.matrix.centre
    values = sorted(value for _, row in matrix.rows for value in row if value is not None)
    full = most = max([1e-9, *(abs(value - centre) for value in values)])
    if matrix.is_ranked and len(values) > _LARGE_HEAT_MAP:
        # A few lopsided cells must not wash out all the others.
        full = max(values[len(values) * 19 // 20] - centre, 1e-9)
    places = 0 if most >= 100 or matrix.suffix else heat.places

    def cell(row: int, column: int, value: float) -> tuple[str, str, int]:
        text = f"{value:z,.{places}f}{matrix.suffix}" + "?" * ((row, column) in matrix.unsure)
        depth = int(70 * min(abs(value - centre) / full, 1) ** 0.6)
        return text, "up" if value > centre else "down", depth

    for row, (_, cells) in enumerate(matrix.rows):
        yield [None if value is None else cell(row, at, value) for at, value in enumerate(cells)]


def _short_names(names: Sequence[str], length: int) -> list[str]:
    """Long names lose their middle, or where that makes two alike, all but where they differ.

    >>> _short_names(["submission_2026_alice_v1", "submission_2026_alice_v2", "Pro"], 12)
    ['submi…ice_v1', 'submi…ice_v2', 'Pro']
    >>> _short_names(["student_alice_final_version", "student_bob_final_version"], 12)
    ['…alice_fina…', '…bob_final_…']
    """
    head = (length - 1) // 2
    cut = [n if len(n) <= length else f"{n[:head]}…{n[head + 1 - length :]}" for n in names]
    for label, uses in Counter(cut).items():
        alike = [index for index, each in enumerate(cut) if each == label] if uses > 1 else []
        start = _shared_start([names[index] for index in alike])
        for index in alike:
            rest = names[index][start:]
            cut[index] = f"…{rest}" if len(rest) < length else f"…{rest[: length - 2]}…"
    counts = Counter(cut)
    return [label if counts[label] == 1 else name for label, name in zip(cut, names, strict=True)]


def _shared_start(names: list[str]) -> int:
    letters = list(zip(*names, strict=False))
    return next((at for at, each in enumerate(letters) if len(set(each)) > 1), len(letters))


def _asset(name: str) -> Markup:
    return Markup((_ASSETS / name).read_text("utf-8"))


@functools.cache
def _templates() -> "jinja2.Environment":
    import jinja2  # slow to import, and most commands write no page

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_ASSETS),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    templates.filters["printable"] = printable
    templates.filters["figure"] = lambda text: re.sub(r"-(?=\d)", "\u2212", printable(text))
    templates.filters["kind"] = lambda block: type(block).__name__
    templates.filters["interval_bars"] = _interval_bars
    templates.filters["shaded_rows"] = _shaded_rows
    return templates
