"""A season's pages. They hold no seed and no deal's number, and each needs no other file.

The site is for everyone, so it has only results. An entrant's own page is made from what that
entrant may know, its own faults and its own cards, and lies outside the site.
"""

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from envs.core.parts import ChartData
from envs.display.chart_data import Chart, Grids, Matrix
from envs.display.words import counted, ordinal
from envs.inputs.errors import InputError
from envs.inputs.files import file_errors
from envs.players.generators import derive_seed
from tournaments.config.uploads import REPLACED, public_names
from tournaments.play.executors import RunError
from tournaments.present import sentences
from tournaments.present.document import (
    Agents,
    Block,
    Bullets,
    Document,
    Section,
    Table,
    Text,
    chart_section,
)
from tournaments.present.figures import decimals, interval
from tournaments.present.report import highlight_replays, why_they_lose
from tournaments.present.standings import head_to_head, main_sections, rank_range, standings, styles
from tournaments.present.terminal import printable
from tournaments.present.webpage import as_page
from tournaments.result import Result, Standing
from tournaments.season import team_records
from tournaments.season.history import Placing, Round
from tournaments.season.rounds import SeasonRun
from tournaments.season.tables import MAX_ENTRANTS
from tournaments.store.database import write_bytes

SITE, PRIVATE, INDEX = "site", "private", "index.html"
_OLD_PAGES = "*-" + "[0-9a-f]" * 10 + ".html"
"""The entrants' pages, which earlier releases put into the site."""
_PLAIN_NAME = re.compile(r"(?!(?i:con|prn|aux|nul|com\d|lpt\d)(\.|$))\w([\w .,'()+=-]{0,58}[\w)])?")


def write_pages(folder: Path, run: SeasonRun, result: Result) -> None:
    remove_old_pages(folder)
    pages = {folder / SITE: _index(run.rounds, result)}
    everyone = {name for each in run.rounds for name in each["standings"]}
    for row in result.standings:
        place = folder / PRIVATE / folder_name(row.name, everyone)
        pages[place] = _entrant_page(run, result, row)
        chunks = run.whole.chunks_of(result.names.index(row.name))
        faults = _own(result, row, "faults") if row.disqualified else ()
        told = "".join(f"Disqualified. In its first fault it {each['first']}" for each in faults)
        team_records.publish(folder, chunks, place, run.tournament.game, told)
    for place, page in pages.items():
        with file_errors("written", place, RunError):
            place.mkdir(parents=True, exist_ok=True)
        write_bytes(place / INDEX, as_page(page).encode())


def remove_old_pages(folder: Path) -> None:
    """With them goes the leaderboard that linked to them, since it told of copies."""
    with file_errors("written", folder / SITE, RunError):
        old = list((folder / SITE).glob(_OLD_PAGES))
        for page in [folder / SITE / INDEX, *old] if old else ():
            page.unlink(missing_ok=True)


def require_outside_site(folder: Path, *targets: str | None) -> None:
    for target in filter(None, targets):
        if Path(target).resolve().is_relative_to((folder / SITE).resolve()):
            raise InputError(
                f"{target}: {folder / SITE} is for publishing, and this file would give away what "
                "the class must not see. Write it elsewhere"
            )


def folder_name(name: str, everyone: Collection[str]) -> str:
    """The name itself, if every file system takes it and tells it from the others'.

    >>> folder_name("Ada Li", ["Ada Li"]), folder_name("../Ada <b>", [])[:6]
    ('Ada Li', 'ada-b-')
    >>> folder_name("ada", ["ada", "ADA"]), folder_name("ADA", ["ada", "ADA"])[:4]
    ('ada', 'ada-')
    """
    has_twin = any(other != name and other.casefold() == name.casefold() for other in everyone)
    if _PLAIN_NAME.fullmatch(name) and not (has_twin and name != name.casefold()):
        return name
    words = "-".join(re.findall("[a-z0-9]+", name.lower()))[:30] or "entrant"
    return f"{words}-{derive_seed(name) % 16**10:010x}"


def _index(rounds: list[Round], result: Result) -> Document:
    told = sentences.on_the_order(result)
    told += [f"{name} was disqualified. Its own page says why." for name in result.disqualified]
    left_out = result.details.get("not_entered", ())
    named = (e | {"file": public_names([Path(e["file"]).name])[0]} for e in left_out)
    absent = (e for e in named if e["reason"] != REPLACED and e["file"] not in result.names)
    told += sentences.not_entered(absent)
    return Document(
        heading=_heading(rounds, result),
        verdict=sentences.verdict(result),
        introduction="A season is a league that is played again as its entrants change. Beside "
        "each name is how far it has moved since the last round. The organiser has a page for each "
        "entrant, with its faults and replays.",
        findings=[sentences.season_round(result, rounds[-1]["played_episodes"])],
        sections=[
            *main_sections(result, [_movement(rounds, row) for row in result.standings]),
            Section([Bullets(told)], "Remarks", id="remarks"),
            *head_to_head(result, MAX_ENTRANTS),
            *styles(result),
            _history(rounds),
        ],
        agents=Agents(result.names, result.verdicts.order),
        look="season",
    )


def _heading(rounds: list[Round], result: Result) -> str:
    played = counted(result.episodes, result.episode_word)
    return f"{result.game} season, round {len(rounds)} ({rounds[-1]['date']}): {played}"


def _movement(rounds: list[Round], row: Standing) -> str:
    """Since the round before."""
    if not rounds[1:] or row.disqualified:
        return ""
    if not (before := rounds[-2]["standings"].get(row.name)):
        return "new"
    risen = before["rank"] - row.rank
    return f"{'▲' if risen > 0 else '▼'} {abs(risen)}" if risen else "="


def _history(rounds: list[Round]) -> Section:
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
    note = (
        "Each entrant's rank, from the latest round back. A * marks a new version, and "
        '"out" a disqualified one.'
    )
    return Section([Table.of_rows(["entrant", *numbers], rows)], "History", note, id="history")


def _rounds_of(rounds: list[Round], name: str) -> Iterator[tuple[int, Placing, bool]]:
    """The number of each round that it played, its standing, and whether it had changed."""
    version = None
    for number, each in enumerate(rounds, 1):
        if standing := each["standings"].get(name):
            yield number, standing, version not in (None, standing["version"])
            version = standing["version"]


def _rank(standing: Placing, *, with_range: bool = True) -> str:
    others = rank_range(standing["rank_low"], standing["rank_high"]) * with_range
    return "out" if standing["disqualified"] else f"{ordinal(standing['rank'])} {others}".strip()


def _entrant_page(run: SeasonRun, result: Result, row: Standing) -> Document:
    agent, places = result.names.index(row.name), decimals(result)
    past = [
        [f"round {number}" + "*" * is_new, _rank(standing), f"{standing['score']:z,.{places}f}"]
        for number, standing, is_new in _rounds_of(run.rounds, row.name)
    ]
    history = Table.of_rows(["", "rank", result.unit], past[::-1])
    note = "A * marks a new version." + " This one had no faults." * (
        not _own(result, row, "faults")
    )
    stands = f"is {_rank(run.rounds[-1]['standings'][row.name])} of {len(result.standings)}"
    return Document(
        heading=_heading(run.rounds, result),
        verdict=f"{row.name} {'was disqualified' if row.disqualified else stands}.",
        introduction="This page is for this entrant alone. The replays show only the cards that "
        "it saw.",
        findings=why_they_lose(result.standings, [row], places),
        sections=[
            *_faults(result, row),
            standings(result, [row], moves=[_movement(run.rounds, row)]),
            _results(result, agent),
            Section([history], "History", note, id="history", look="half"),
            *(chart_section(chart, places) for chart in _own_charts(run, result, agent, row)),
            *styles(result, [row]),
            *highlight_replays(run, [agent], is_private=True),
        ],
        agents=Agents(result.names, [agent]),
        look="season",
    )


def _own(result: Result, row: Standing, key: str) -> list[dict[str, Any]]:
    named: Any = result.details.get(key, ())
    return [each for each in named if each["name"] == row.name]


def _faults(result: Result, row: Standing) -> Iterator[Section]:
    blocks: list[Block] = []
    for each in _own(result, row, "faults"):
        told = (
            "A fault is a crash, a timeout or an illegal move, and forfeits that decision. "
            f"It had {each['count']:,}, and in the first it"
        )
        blocks += [Text(told, "note"), Text(each["first"], "code")]
    if blocks and row.disqualified:
        told = "It forfeits every decision until its files or its entry change"
        blocks.append(Text(f"{told}, and the figures below are of that.", "note"))
    blocks += [Text(f"Warning: it {each['text']}.") for each in _own(result, row, "warnings")]
    if blocks:
        yield Section(blocks, "Faults", id="faults")


def _results(result: Result, agent: int) -> Section:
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
    note = f"{what}. A ? marks a pair of which either could be the better."
    table = Table.of_rows(["against", result.unit, "95% interval"], rows)
    return Section([table], "Results", note, id="results", look="half")


def _own_charts(run: SeasonRun, result: Result, agent: int, row: Standing) -> list[Chart]:
    """Those of the game's charts that have a row or a square for each agent."""
    names, charts = list(map(printable, result.names)), run.tournament.game.charts
    figures = result.deals, result.counts, result.details, [row.details]
    made = charts.make(ChartData(names, [agent], *figures, lambda: None)) if charts else ()
    return [chart for chart in made if isinstance(chart, Matrix | Grids)]
