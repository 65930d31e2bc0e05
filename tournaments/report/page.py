"""Put a report together as one page that needs nothing else."""

import functools
import importlib.util
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from envs.core.parts import ChartData
from envs.display.charts import Chart, Matrix
from tournaments.output.console import printable
from tournaments.output.files import write_text
from tournaments.output.wording import findings, heading
from tournaments.recording.highlights import Notebook
from tournaments.report import sections
from tournaments.report.replays import Replays
from tournaments.result import Result
from tournaments.version import __version__

MAX_BYTES = 4_900_000
_MOST_REPLAY_BYTES = 1_500_000
_ASSETS = Path(__file__).with_name("assets")


def write_report(target: str, result: Result, notebook: Notebook, command: str) -> None:
    """`notebook` has heard every chunk of the run, and `command` is what plays it again."""
    write_text(target, render(result, notebook, command))


def render(result: Result, notebook: Notebook, command: str) -> str:
    replays, game = Replays(result, notebook), result.tournament.game
    charts = list(_charts(result, notebook, replays)) if result.episodes else []
    data = {
        "names": list(map(printable, result.tournament.names)),
        "order": result.verdicts.order,
        "charted": sections.charted(result),
        "charts": [None if isinstance(each, Matrix) else asdict(each) for each in charts],
    }
    page = functools.partial(
        _templates().get_template("report.html").render,
        **_summary(result),
        charts=[(type(chart).__name__.lower(), chart) for chart in charts],
        styles=sections.styles(result),
        glossary=game.charts.glossary if game.charts else "",
        config=printable(sections.shown_config(result), keep="\n"),
        command=printable(command),
        version=__version__,
        data=data,
        style=_trusted(_ASSETS / "report.css"),
        scripts=list(map(_trusted, _scripts())),
    )
    room = MAX_BYTES - len(page(replays=[]).encode())
    return page(replays=replays.within(min(room - 10_000, _MOST_REPLAY_BYTES)))


def notebook_table(result: Result) -> str:
    """The standings alone, for a Jupyter notebook."""
    return _templates().get_template("notebook.html").render(**_summary(result))


def _summary(result: Result) -> dict[str, Any]:
    return {
        "heading": heading(result),
        "verdict": sections.verdict(result),
        "findings": findings(result),
        "standings": sections.standings(result),
        "unit": result.unit,
    }


def _charts(result: Result, notebook: Notebook, replays: Replays) -> Iterator[Chart]:
    tournament = result.tournament
    yield from sections.winnings(result, notebook)
    yield from sections.head_to_head(result)
    if tournament.game.charts:
        data = ChartData(
            list(map(printable, tournament.names)),
            result.verdicts.order,
            result.deals,
            result.ledger.tally.counts,
            result.details,
            [standing.details for standing in result.standings],
            lambda: replays.episode(0, 0),
        )
        yield from tournament.game.charts.make(data)


def _scripts() -> list[Path]:
    """Bokeh's Python side takes a second to import, and only its JavaScript is needed."""
    package: Any = importlib.util.find_spec("bokeh")
    bokeh = Path(package.origin).parent / "server" / "static" / "js"
    own = [_ASSETS / f"{name}.js" for name in ("page", "charts", "grids", "replayer")]
    return [bokeh / "bokeh.min.js", bokeh / "bokeh-api.min.js", *own]


def _trusted(file: Path) -> Markup:
    return Markup(file.read_text("utf-8"))


@functools.cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_ASSETS),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    templates.filters["printable"] = printable
    templates.filters["figure"] = lambda value, places: f"{value:,.{places}f}".replace(
        "-", "\u2212"
    )
    return templates
