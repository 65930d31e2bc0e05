"""The pages to publish. They hold no seed and no deal's number, and each needs no other file.

An entrant's page is made from what that entrant may know: its own faults and its own cards.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from envs.core.parts import ChartData
from envs.display.charts import Chart, Grids, Matrix
from envs.display.words import counted, ordinal
from envs.inputs.files import file_errors
from envs.players.generators import derive_seed
from tournaments.execution.executors import RunError
from tournaments.output import wording
from tournaments.output.columns import columns, rank_range, style_meanings
from tournaments.output.console import printable
from tournaments.output.figures import decimals, interval
from tournaments.output.summary import Standing
from tournaments.report import sections
from tournaments.report.page import fill, standings_part
from tournaments.report.replays import replays
from tournaments.result import Result
from tournaments.season.history import Round, in_words
from tournaments.season.rounds import SeasonRun
from tournaments.season.tables import MAX_ENTRANTS
from tournaments.store.files import write_bytes

SITE, INDEX = "site", "index.html"
_PAGES = "*-" + "[0-9a-f]" * 10 + ".html"


def write_site(folder: Path, run: SeasonRun, result: Result) -> None:
    """The index comes last, so that its links always lead somewhere."""
    site = folder / SITE
    with file_errors("written", site, RunError):
        site.mkdir(exist_ok=True)
        for row in result.standings:
            write_bytes(site / page_name(row.name), _entrant_page(run, result, row).encode())
        write_bytes(site / INDEX, _index(run.rounds, result).encode())
        for withdrawn in {*site.glob(_PAGES)} - {site / page_name(name) for name in result.names}:
            withdrawn.unlink()


def page_name(name: str) -> str:
    """Safe on any file system and in a link, distinct, and the same in every round.

    >>> page_name("../Ada <b>")[:6], page_name("ada") == page_name("ADA")
    ('ada-b-', False)
    """
    words = "-".join(re.findall("[a-z0-9]+", name.lower()))[:30] or "entrant"
    return f"{words}-{derive_seed(name) % 16**10:010x}.html"


def _index(rounds: list[Round], result: Result) -> str:
    parts, rows = standings_part(result), result.standings
    told = wording.on_the_order(result)
    told += [f"{name} was disqualified. Its page says why." for name in result.disqualified]
    left_out = result.details.get("not_entered", ())
    told += wording.not_entered(each | {"file": Path(each["file"]).name} for each in left_out)
    parts |= _common(rounds, result) | {
        "findings": [in_words(result, rounds, rounds[-1]["played_episodes"])],
        "remarks": told,
        "styles": sections.styles(result),
        "history": _history(rounds),
    }
    parts["standings"] |= {
        "links": [page_name(row.name) for row in rows],
        "moves": [_movement(rounds, row) for row in rows],
    }
    charts: list[Chart] = list(sections.head_to_head(result, MAX_ENTRANTS))
    return fill("season.html", parts, charts, result.names, result.verdicts.order, [], ())


def _common(rounds: list[Round], result: Result) -> dict[str, Any]:
    played = counted(result.episodes, result.episode_word)
    return {
        "heading": f"{result.game} season, round {len(rounds)} ({rounds[-1]['date']}): {played}",
        "unit": result.unit,
        "glossary": style_meanings(result),
    }


def _movement(rounds: list[Round], row: Standing) -> str:
    """Since the round before."""
    if not rounds[1:] or row.disqualified:
        return ""
    if not (before := rounds[-2]["standings"].get(row.name)):
        return "new"
    risen = before["rank"] - row.rank
    return f"{'▲' if risen > 0 else '▼'} {abs(risen)}" if risen else "="


def _history(rounds: list[Round]) -> dict[str, Any]:
    """Everyone who has ever played: those of the latest round first, in its order."""
    names = dict.fromkeys(name for each in rounds[::-1] for name in each["standings"])
    rows = []
    for name in names:
        cells = {
            number: _rank(standing, with_range=False) + "*" * is_new_version
            for number, standing, is_new_version in _rounds_of(rounds, name)
        }
        label = name + " (withdrawn)" * (len(rounds) not in cells)
        rows.append([label, *(cells.get(number, "") for number in range(len(rounds), 0, -1))])
    numbers = (f"round {number}" for number in range(len(rounds), 0, -1))
    return {"headings": ["entrant", *numbers], "rows": rows}


def _rounds_of(rounds: list[Round], name: str) -> Iterator[tuple[int, dict[str, Any], bool]]:
    """The number of each round that it played, its standing, and whether it had changed."""
    version = None
    for number, each in enumerate(rounds, 1):
        if standing := each["standings"].get(name):
            yield number, standing, version not in (None, standing["version"])
            version = standing["version"]


def _rank(standing: dict[str, Any], *, with_range: bool = True) -> str:
    others = rank_range(standing["rank_low"], standing["rank_high"]) * with_range
    return "out" if standing["disqualified"] else f"{ordinal(standing['rank'])} {others}".strip()


def _entrant_page(run: SeasonRun, result: Result, row: Standing) -> str:
    agent, game = result.names.index(row.name), run.tournament.game
    places = decimals(result)
    own = {
        key: [each for each in result.details.get(key, ()) if each["name"] == row.name]
        for key in ("faults", "warnings")
    }
    past = [
        [f"round {number}" + "*" * is_new, _rank(standing), f"{standing['score']:z,.{places}f}"]
        for number, standing, is_new in _rounds_of(run.rounds, row.name)
    ]
    stands = f"is {_rank(vars(row))} of {len(result.standings)}"
    standings = sections.standings_table([row], places, columns(result))
    standings |= {"moves": [_movement(run.rounds, row)], "is_runoff": result.verdicts.is_runoff}
    parts = _common(run.rounds, result) | own
    parts |= {
        "verdict": f"{row.name} {'was disqualified' if row.disqualified else stands}.",
        "findings": [],
        "disqualified": row.disqualified,
        "standings": standings,
        "results": _results(result, agent),
        "history": {"headings": ["", "rank", result.unit], "rows": past[::-1]},
        "styles": sections.style_bars([row], result.style_columns, game.seats),
    }
    found = replays(game.narration, [agent], run.highlights, run.find_episode, is_private=True)
    charts = _own_charts(run, result, agent, row)
    return fill("entrant.html", parts, charts, result.names, [agent], [], found)


def _results(result: Result, agent: int) -> dict[str, Any]:
    """Heads-up what it wins from each opponent, and otherwise how their scores differ."""
    verdicts, places, rows = result.verdicts, decimals(result), []
    is_head_to_head = "head_to_head" in result.details
    for other in (each for each in verdicts.order if each != agent):
        if is_head_to_head:
            figure, is_above = verdicts.head_to_head.mean[agent, other], verdicts.beats
            low, high = verdicts.score_bounds(figure, verdicts.head_to_head_widths[agent, other])
        else:
            pair, is_above = result.pair(agent, other), verdicts.ahead
            figure, low, high = pair.difference, pair.low, pair.high
        is_compared = not verdicts.is_out[[agent, other]].any()
        mark = "?" * (is_compared and not is_above[agent, other] and not is_above[other, agent])
        name = result.names[other] + " (disqualified)" * bool(verdicts.is_out[other])
        rows.append([name, f"{figure:z,.{places}f}{mark}", interval(low, high, places)])
    what = "What it wins from each opponent" if is_head_to_head else "Its score less each other's"
    return {
        "note": f"{what}. A ? marks a pair of which either could be the better.",
        "headings": ["against", result.unit, "95% interval"],
        "rows": rows,
    }


def _own_charts(run: SeasonRun, result: Result, agent: int, row: Standing) -> list[Chart]:
    """Those of the game's charts that have a row or a square for each agent."""
    names, charts = list(map(printable, result.names)), run.tournament.game.charts
    figures = result.deals, result.counts, result.details, [row.details]
    made = charts.make(ChartData(names, [agent], *figures, lambda: None)) if charts else ()
    return [chart for chart in made if isinstance(chart, Matrix | Grids)]
