"""The report of a run: its result, with the charts and replays of what was noted during play."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from envs.core.parts import ChartData, Narration
from envs.display.chart_data import Chart, Lines, Matrix, Sentences
from envs.display.words import listed
from envs.inputs.errors import shorten
from envs.poker.display.styles import differences
from tournaments.config.yaml_file import config_text
from tournaments.present.document import (
    Agents,
    Document,
    Replay,
    Replays,
    Section,
    Text,
    chart_section,
)
from tournaments.present.figures import decimals
from tournaments.present.sentences import overview, some_of
from tournaments.present.standings import (
    MOST_IN_MATRIX,
    head_to_head,
    main_sections,
    result_document,
    styles,
)
from tournaments.present.terminal import printable
from tournaments.recording.frames import replay_of
from tournaments.recording.highlights import Highlights
from tournaments.result import Result, Standing
from tournaments.runner import Run

MOST_LINES = 10
_LONGEST_CONFIG = 50_000
_TOTALS = {
    "bb/100": "big blinds won",
    "chips/hand": "chips won",
    "win%": "games won",
    "prize%": "prize pools won",
}
_OF_AGENTS = (
    "Gelt ranks agents, which are programs that play a game. A deal is one shuffle of the cards or "
    "one run of spins. It can be played again with the seats swapped, each time a rotation, so "
    "that luck evens out. The seed repeats the run."
)
_OF_CHANCE = (
    "Gelt has played this game many times, to see what chance does with it. The seed repeats the "
    "run."
)
_KEYS = (
    "Step with the buttons, or with ← and →. Home and End jump; N and P go to the next and the "
    "previous one."
)


def report(run: Run, result: Result, command: str, *, with_config: bool = True) -> Document:
    """`command` is shown as the way to play the run again."""
    order, charted, is_chance = result.verdicts.order, _charted(result), bool(overview(result))
    if is_chance:  # the players' places in the standings are only luck
        order = charted = sorted(order)
    config = config_text(run.tournament.written) if with_config else ""
    return replace(
        result_document(result),
        introduction=_OF_CHANCE if is_chance else _OF_AGENTS,
        agents=Agents(result.names, order, charted),
        sections=[
            *main_sections(result),
            *(_chart_sections(run, result) if result.episodes else ()),
            *styles(result),
            *highlight_replays(run, order),
            again_section("Play it again", command, config),
        ],
    )


def _chart_sections(run: Run, result: Result) -> list[Section]:
    charts: list[Chart] = []
    if not overview(result):
        charts += losers(result.standings, result.standings, decimals(result))
        charts += [*_places(result), *_winnings(result, run.highlights)]
    sections = [*(chart_section(each, decimals(result)) for each in charts), *head_to_head(result)]
    if own := run.tournament.game.charts:
        data = ChartData(
            list(map(printable, result.names)),
            result.verdicts.order,
            result.deals,
            result.counts,
            result.details,
            [standing.details for standing in result.standings],
            lambda: first[:2] if (first := run.find_episode(0, 0)) else None,
        )
        sections += [chart_section(each, decimals(result)) for each in own.make(data)]
    return sorted(sections, key=lambda section: section.look != "sentences")


def again_section(title: str, command: str, config: str = "") -> Section:
    blocks = [Text(_without_folders(printable(command)), "command")]
    blocks += [Text(_without_folders(shorten(config, _LONGEST_CONFIG)), "code")] * bool(config)
    return Section(blocks, title, id="config", is_detail=True)


def _without_folders(text: str) -> str:
    """A page is for others, so its paths begin at the working folder, or else at `~`."""
    for folder, start in ((Path.cwd(), ""), (Path.home(), f"~{os.sep}")):
        if folder.parent != folder:
            text = re.sub(
                rf"(?<![\w./~-]){re.escape(f'{folder}{os.sep}')}", start.replace("\\", r"\\"), text
            )
    return text


def replay_section(
    episodes: Iterable[Replay],
    title: str = "Biggest wins and losses",
    *,
    note: str = "",
    who: str = "agent",
) -> Section:
    return Section([Replays(episodes, who)], title, note + _KEYS, id="replayer", is_detail=True)


def highlight_replays(
    run: Run, order: Sequence[int], *, is_private: bool = False
) -> Iterator[Section]:
    """A private replay has only the cards that its agent saw, and not the number of its deal."""
    if narration := run.tournament.game.narration:
        opening = "These hands are from the tournaments of the run's first deal. "
        episodes = _replays(run, narration, order, is_private=is_private)
        section = replay_section(episodes, note=opening * bool(run.highlights.hands))
        is_sample = narration.has_equal_results
        yield (
            replace(section, title="Some wins and losses, drawn at random")
            if is_sample
            else section
        )


def _replays(
    run: Run, narration: Narration, order: Sequence[int], *, is_private: bool
) -> Iterator[Replay]:
    yield from run.highlights.hands
    for agent, size, (deal, rotation, seat) in run.highlights.biggest.in_turn(order):
        if not (episode := run.find_episode(deal, rotation)):
            continue
        # An agent that has changed since the run may now play this deal to another end.
        now = narration.result_sizes(episode.tables)[0, seat]
        if (now > 0) == (size > 0) if narration.has_equal_results else now == size:
            where = {"where": ""} if is_private else {"deal": deal, "rotation": rotation}
            whose = {"agent": agent, "isWin": int(size > 0), "agents": episode.agents}
            told = episode.tables, 0, seat, episode.reasoning
            yield whose | where | replay_of(narration, *told, viewer=seat if is_private else None)


def why_they_lose(standings: list[Standing], rows: list[Standing], places: int) -> list[str]:
    """In hold'em, how each sure loser among the `rows` plays otherwise than the first does."""
    best, lines = standings[0], []
    for row in rows if "vpip" in best.details else ():
        if row is not best and not row.disqualified and row.high is not None and row.high < 0:
            habits = differences(row.details, best.details)
            alike = f"Its style is much like that of {best.name}."
            style = f"Beside {best.name}, it {listed(habits)}." if habits else alike
            lines.append(f"{row.name} loses {-row.score:,.{places}f} bb/100. {style}")
    return lines


def losers(standings: list[Standing], rows: list[Standing], places: int) -> Iterator[Sentences]:
    if lines := why_they_lose(standings, rows, places)[-MOST_IN_MATRIX:]:
        note = (
            "Where each sure loser's style is furthest from the leader's, which is where to look "
            "first. The review command measures what each of an agent's habits costs."
        )
        yield Sentences("Why they lose", note, lines)


def without_lines(names: list[str], shown: list[int]) -> str:
    """A note on those who have no line in a chart, if there are any."""
    rest = [name for number, name in enumerate(names) if number not in shown]
    return f" A chart has room for {MOST_LINES} lines, and none for {some_of(rest)}." * bool(rest)


def _charted(result: Result) -> list[int]:
    """The agents that get a line: all of them, or the top and the bottom of a large field."""
    order = result.verdicts.order
    return order if len(order) <= MOST_LINES else order[: MOST_LINES - 3] + order[-3:]


def _winnings(result: Result, highlights: Highlights) -> Iterator[Lines]:
    """Charts of total winnings over time, in big blinds, games won or prize pools."""
    if not highlights.steps:
        return
    steps = [highlights.steps[step] for step in sorted(highlights.steps)]
    totals = np.cumsum([np.zeros_like(steps[0]), *steps], axis=0)
    totals = totals * result.played_format.episodes_per_member
    per_hundred = result.unit.endswith(("/100", "%"))
    y_title, stakes = _TOTALS.get(result.unit, "total"), result.verdicts.stakes
    notes = {2: ("Winnings over time", "Each agent's actual winnings, as a running total.")}
    if result.is_luck_adjusted:
        notes = {
            2: ("Winnings over time, with luck", notes[2][1]),
            1: ("Winnings over time, without luck", "The same, less the measured luck."),
        }
    for column, (title, note) in notes.items():
        possible = np.clip(
            totals[:, column], *(end * totals[:, 0] for end in (stakes.least, stakes.most))
        )
        won = np.round(possible / (100 if per_hundred else 1), 2)
        lines = [(a, totals[:, 0, a].tolist(), won[:, a].tolist()) for a in _charted(result)]
        note += without_lines(result.names[: len(result.standings)], _charted(result))
        yield Lines(title, note, f"{result.episode_word}s played", y_title, lines)


def _places(result: Result) -> Iterator[Matrix]:
    """How often each agent took each place of a freezeout."""
    if "by_place" not in result.counts:
        return
    counts = result.counts["by_place"]
    shares, prizes = 100 * counts / counts.sum(axis=1, keepdims=True), result.details["payouts"]
    titles = [str(place + 1) for place in range(counts.shape[1])]
    titles[-1] += " or lower" * (len(titles) < len(counts))
    paid = ", ".join(f"{prize:.3g}%" for prize in prizes[: len(titles)])
    yield Matrix(
        "Finishing places",
        "The share of its tournaments in which each agent took each place. "
        f"From first place down, the prizes are {paid}{' and more' * bool(prizes[len(titles) :])}.",
        titles,
        [(result.names[agent], shares[agent].tolist()) for agent in result.verdicts.order],
        suffix="%",
    )
