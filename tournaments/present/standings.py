"""The document of a result: its standings, groups, meetings and styles."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from envs.display.chart_data import Matrix
from envs.display.words import ordinal
from tournaments.present import sentences
from tournaments.present.document import (
    Agents,
    Column,
    Document,
    Glossary,
    Section,
    Table,
    chart_section,
)
from tournaments.present.figures import decimals, interval, money
from tournaments.present.terminal import as_text
from tournaments.present.webpage import as_notebook
from tournaments.result import Result, Standing
from tournaments.stats.verdicts import NASH_KEYS

MOST_IN_MATRIX = 20
_MOST_IN_BRIEF_MATRIX = 12
_MEANINGS = {
    "#": "the rank, and in brackets those that the data allows, with 95% confidence for all at "
    "once",
    "95% interval": "holds the true score 19 times in 20",
    "raw": "with luck left in",
    "faults": "crashes, timeouts and illegal moves",
    "cost": "of a model's calls in this run, at its price",
    "unreadable": "its replies that held no legal move",
}
_GROUP_MEANINGS = {
    "95% interval": "for the mean of all agents made in the same way, of which these are a sample",
    "spread": "the standard deviation of the members' scores",
}
_NASH = "The weights make the mixture of agents that none of them beats. Its members score 0."
_GROUPS = (
    "A group pools agents, such as the training seeds of one method. Its score is the mean of "
    "theirs, and its interval counts how much they differ as well as the luck of the deals."
)


def result_document(result: Result) -> Document:
    """All that can be said from the result alone. A report adds what was noted during play."""
    return Document(
        heading=sentences.heading(result),
        verdict=sentences.verdict(result),
        sections=[*main_sections(result), *head_to_head(result), *styles(result)],
        findings=sentences.findings(result),
        agents=Agents(result.names, result.verdicts.order),
    )


def result_text(result: Result) -> str:
    return as_text(result_document(result))


def result_html(result: Result) -> str:
    return as_notebook(result_document(result))


def main_sections(result: Result, moves: Sequence[str] = ()) -> Iterator[Section]:
    """The groups and the standings, or a game's own tables if it has no decisions."""
    if overview := sentences.overview(result):
        for each in overview.tables:
            table = Table.of_rows(each.headings, each.rows)
            yield Section([table], each.title, each.note, look="half", needs_title=True)
        return
    if result.groups:
        yield Section([_groups(result), Glossary(_GROUP_MEANINGS)], "Groups", _GROUPS, id="groups")
    yield standings(result, result.standings, sentences.close_calls(result), moves)
    if result.verdicts.is_nash:
        yield Section([_nash(result)], "Nash averaging", _NASH, id="nash", needs_title=True)


def standings(
    result: Result, rows: Sequence[Standing], close: Sequence[bool] = (), moves: Sequence[str] = ()
) -> Section:
    luck = ", luck removed" * result.is_luck_adjusted
    won = f"{result.episode_word}s won" + ", however small" * (not result.unit.endswith("%"))
    return standings_section(
        rows,
        result.unit,
        decimals(result),
        {result.unit: result.played_format.unit_meaning + luck, "won": won},
        with_raw=result.is_luck_adjusted,
        ranked_by=result.verdicts.ranked_by,
        close=close,
        moves=moves,
    )


def standings_section(
    rows: Sequence[Standing],
    unit: str,
    places: int,
    meanings: Mapping[str, str],
    *,
    who: str = "agent",
    with_raw: bool,
    with_hands: bool = False,
    ranked_by: str = "",
    close: Sequence[bool] = (),
    moves: Sequence[str] = (),
) -> Section:
    """`meanings` explain the unit and "won". `close` marks those that cannot be told from the row
    above, and `moves` say how far each has risen."""
    shape, ranks = f"z,.{places}f", _ranks(rows, close)
    costs = [row.details.get("usage", {}).get("cost") for row in rows]
    unreadable = [row.details.get("unreadable") for row in rows]
    extras = {
        "hands": [f"{row.episodes:,}" for row in rows if with_hands],
        "raw": [format(row.raw_score, shape) for row in rows if with_raw],
        "won": [f"{row.share_won:.1%}" for row in rows],
        "faults": [f"{row.faults:,}" for row in rows] * any(row.faults for row in rows),
        "cost": ["" if cost is None else money(cost) for cost in costs],
        "unreadable": ["" if share is None else f"{share:.1%}" for share in unreadable],
    }
    columns = [
        ranks,
        Column(
            who, [row.name + " (disqualified)" * row.disqualified for row in rows], "name", moves
        ),
        Column(unit, [format(row.score, shape) for row in rows], "score"),
        Column("95% interval", [interval(row.low, row.high, places) for row in rows], "range"),
        *(Column(title, cells, "extra") for title, cells in extras.items() if any(cells)),
    ]
    table = Table(
        columns,
        look="standings",
        intervals=[(row.low, row.score, row.high) for row in rows],
        key="~ cannot be told from the agent above" * any(close),
    )
    known = {**_MEANINGS, **meanings}
    explained = [each.title for each in columns if each is not ranks or any(ranks.asides)]
    glossary = Glossary({title: known[title] for title in explained if title in known})
    note = (
        f"{who.title()}s are ranked by {f'{ranked_by}, and shown with ' * bool(ranked_by)}their "
        f"score in {unit}: {meanings[unit]}. The bracket at the end of a bar is its 95% interval. "
        f"Only {'scores decide' if ranked_by else 'the score decides'} the rank, and not how often "
        "one won."
    )
    note += " A ~ marks an agent that cannot be told from the one above." * any(close)
    return Section([table, glossary], "Standings", note, id="standings")


def _ranks(rows: Sequence[Standing], close: Sequence[bool]) -> Column:
    """Plain numbers if every rank is sure, and otherwise as in "3rd (2nd to 5th)"."""
    ranges = [rank_range(row.rank_low, row.rank_high) for row in rows]
    shape = ordinal if any(ranges) else str
    marked = zip(rows, close or [False] * len(rows), strict=True)
    ranks = ["-" if row.disqualified else "~" * mark + shape(row.rank) for row, mark in marked]
    return Column("#", ranks, "rank", ranges)


def rank_range(best: int, worst: int) -> str:
    """Such as "(2nd to 5th)", or nothing for a rank that is sure."""
    return f"({ordinal(best)} to {ordinal(worst)})" * (best < worst)


def _nash(result: Result) -> Table:
    places, rows = decimals(result), []
    for row in result.standings[: len(result.verdicts.contenders)]:
        weight, score, low, high = (row.details[key] for key in NASH_KEYS)
        rows.append(
            [row.name, f"{weight:.1%}", f"{score:z,.{places}f}", interval(low, high, places)]
        )
    return Table.of_rows(
        ["agent", "weight", f"{result.unit} against the mixture", "95% interval"], rows
    )


def _groups(result: Result) -> Table:
    places = decimals(result)
    rows = [
        [
            group.name + " (disqualified)" * group.disqualified,
            str(len(result.verdicts.groups.members[group.name])),
            f"{group.score:z,.{places}f}",
            interval(group.low, group.high, places),
            "-" if group.spread is None else f"{group.spread:z,.{places}f}",
        ]
        for group in result.groups
    ]
    return Table.of_rows(["group", "members", result.unit, "95% interval", "spread"], rows)


def head_to_head(result: Result, most: int = MOST_IN_MATRIX) -> Iterator[Section]:
    """It is a detail, unless it holds a sure result of a meeting, which the standings lack."""
    verdicts, names = result.verdicts, result.names
    order, unit = verdicts.contenders[:most], f"{result.unit} ({result.played_format.unit_meaning})"
    if len(order) < 2 or not result.episodes or sentences.overview(result):
        return
    means, centre = verdicts.differences.mean, 0.0
    is_sure, met = abs(means) > verdicts.difference_widths, ~np.eye(len(means), dtype=np.bool_)
    note, corner = f"The row's score less the column's, in {unit}.", f"{result.unit} ahead of"
    if "head_to_head" in result.details or result.is_duel:
        means, is_sure = verdicts.head_to_head.mean, verdicts.beats | verdicts.beats.T
        met &= verdicts.head_to_head.samples > 0
        centre = float(means[met].mean()) if met.any() else 0.0
        note = f"The row's score against the column when the two meet, in {unit}."
        corner = f"{result.unit} against"
    if len(order) < len(verdicts.contenders):
        note += f" These are the top {len(order)}."
    cells, unsure = itertools.product(enumerate(order), repeat=2), met & ~is_sure
    matrix = Matrix(
        "Head to head",
        f"{note} Columns are numbered like the rows.",
        [names[agent] for agent in order],
        [(names[a], [float(means[a, b]) if met[a, b] else None for b in order]) for a in order],
        frozenset((i, j) for (i, a), (j, b) in cells if unsure[a, b]),
        centre,
        is_ranked=True,
    )
    is_news = "head_to_head" in result.details and (met & is_sure)[np.ix_(order, order)].any()
    is_brief = 2 < len(order) <= _MOST_IN_BRIEF_MATRIX
    yield replace(
        chart_section(matrix, decimals(result), corner), is_detail=not (is_news and is_brief)
    )


def styles(result: Result, rows: Sequence[Standing] = ()) -> Iterator[Section]:
    """Of these `rows`, or else of all the standings."""
    played = result.played_format
    if result.episodes and result.has_decisions and played.style_columns:
        last_place = len(result.names) if result.format == "freezeout" else result.rules["seats"]
        measures = played.style_columns, played.style_glossary()
        yield style_section(rows or result.standings, *measures, last_place=last_place)


def style_section(
    rows: Sequence[Standing],
    measures: Mapping[str, tuple[str, str]],
    meanings: Mapping[str, str],
    *,
    who: str = "agent",
    last_place: int = 2,
) -> Section:
    """By the key of a standing's details, `measures` has a title and a format."""
    columns = [Column(who, [row.name for row in rows], "name")]
    for key, (title, shape) in measures.items():
        values = [row.details.get(key) for row in rows]
        cells = ["-" if value is None else format(value, shape) for value in values]
        most = 1 if "%" in shape else max(abs(value or 0) for value in values) or 1
        if key == "mean_place":  # the lowest is the best, and gets the longest bar
            values, most = [last_place - (value or last_place) for value in values], last_place - 1
        columns.append(Column(title, cells, bars=[round(100 * abs(v or 0) / most) for v in values]))
    glossary = {title: meanings[key] for key, (title, _) in measures.items() if key in meanings}
    blocks = Table(columns, look="styles"), Glossary(glossary)
    return Section(blocks, "Playing styles", id="styles", is_detail=True)
