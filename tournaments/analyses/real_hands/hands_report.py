"""The standings of real hands as a document, and the report that adds charts and replays."""

import functools
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from envs.display.chart_data import Chart, Lines
from envs.display.words import counted
from envs.poker.display.narration import BADGE_KEY, tell
from envs.poker.display.styles import GLOSSARY, position_scores, starting_hands
from envs.poker.game import Poker
from envs.poker.histories.reader import read_recording
from envs.poker.histories.replay import replay
from tournaments.analyses.real_hands.known_cards import RAW
from tournaments.analyses.real_hands.win_rates import BigHand, HandStandings, HandTally
from tournaments.present.document import Agents, Document, Replay, Section, chart_section
from tournaments.present.figures import decimals_for
from tournaments.present.report import (
    MOST_LINES,
    again_section,
    losers,
    replay_section,
    without_lines,
)
from tournaments.present.sentences import some_of
from tournaments.present.standings import standings_section, style_section
from tournaments.present.terminal import printable
from tournaments.recording.frames import replay_from
from tournaments.recording.highlights import Biggest
from tournaments.result import Standing
from tournaments.stats.intervals import MIN_SAMPLES

MOST_SHOWN = 40
_LUCK = {
    "adjusted": "Every card is known, so the luck of hole cards, boards and all-ins is taken out.",
    "all-in": "Some cards are unknown, so only the luck of all-ins is taken out.",
    "none": "No luck is taken out: that needs every card, or all-ins whose cards are all shown.",
}
_INTRODUCTION = (
    "These are real hands, read from hand histories. Each result is counted in the big blinds of "
    "its own hand. A sure winner or loser is one with 95% confidence, for all players at once."
)


def hands_document(result: HandStandings, tally: HandTally) -> Document:
    rows = _shown(result)
    files = counted(len(result.files), "file") if result.files[1:] else Path(result.files[0]).name
    sure = {"winners": result.details["winners"], "losers": result.details["losers"]}
    verdict = " ".join(f"Sure {key}: {some_of(names)}." for key, names in sure.items() if names)
    findings = [_LUCK[result.luck], *_remarks(result, tally)]
    if len(rows) < len(result.standings):
        findings.append(f"These are the {MOST_SHOWN} with most hands. JSON and CSV have them all.")
    players = counted(len(result.standings), "player")
    positions = [chart_section(each, 0, "position") for each in _positions(rows)]
    return Document(
        heading=f"{files}: {counted(result.hands, 'hand')}, {players}",
        verdict=verdict or "These hands show no player to be a sure winner or loser.",
        sections=[_standings(result, rows), _styles(rows), *positions],
        findings=findings,
        introduction=_INTRODUCTION,
    )


def hands_report(result: HandStandings, tally: HandTally, command: str) -> Document:
    """With charts and replays, for which the tally must have kept highlights."""
    rows = _shown(result)
    numbers, order = {row.name: number for number, row in enumerate(rows)}, list(range(len(rows)))
    replays = list(_replays(rows, tally, numbers))
    charted = sorted(sorted(order, key=lambda number: -rows[number].episodes)[:MOST_LINES])
    sure = [row for row in rows if row.name in result.details["losers"]]
    charts = [*losers(rows, sure, _decimals(rows)), *_charts(rows, tally, charted)]
    return replace(
        hands_document(result, tally),
        sections=[
            _standings(result, rows),
            *(chart_section(each, _decimals(rows)) for each in charts),
            _styles(rows),
            replay_section(replays, who="player"),
            again_section("Make this page again", command),
        ],
        agents=Agents(list(numbers), order, charted),
    )


def _shown(result: HandStandings) -> list[Standing]:
    """The players with the most hands, in the order of the standings."""
    busiest = sorted(result.standings, key=lambda row: -row.episodes)[:MOST_SHOWN]
    return sorted(busiest, key=lambda row: row.rank)


def _decimals(rows: list[Standing]) -> int:
    return decimals_for([row.high - row.score for row in rows if row.high is not None])


def _standings(result: HandStandings, rows: list[Standing]) -> Section:
    is_corrected = result.luck != "none"
    meanings = {
        result.unit: Poker.unit_meaning + ", luck removed" * is_corrected,
        "95% interval": f"holds the true score 19 times in 20, and needs {MIN_SAMPLES} hands",
        "won": "hands won, however small",
    }
    return standings_section(
        rows,
        result.unit,
        _decimals(rows),
        meanings,
        who="player",
        with_raw=is_corrected,
        with_hands=True,
    )


def _styles(rows: list[Standing]) -> Section:
    return style_section(rows, Poker.style_columns, GLOSSARY, who="player")


def _positions(rows: list[Standing]) -> Iterator[Chart]:
    return position_scores([row.name for row in rows], [row.details for row in rows])


def _remarks(result: HandStandings, tally: HandTally) -> list[str]:
    counts = {
        "Left out: {} that could not be replayed.": result.details["unreadable"],
        "Left out: {} whose outcome is not recorded.": result.details["unfinished"],
        "Winnings are after the rake, which was taken in {}.": tally.hands["raked"],
        "In {} the players have no names, so p1, p2 and so on are seats.": tally.hands["unnamed"],
        "In {} some players have no name, and are not scored.": tally.hands["partly_named"],
        "Limit and no-limit are added together, with {} of limit.": (
            tally.hands["limit"] if tally.hands["no-limit"] else 0
        ),
    }
    return [text.format(counted(count, "hand")) for text, count in counts.items() if count]


def _charts(rows: list[Standing], tally: HandTally, charted: list[int]) -> Iterator[Chart]:
    names = [row.name for row in rows]
    notes = {RAW: ("Winnings over time", "Actual winnings, as a running total.")}
    if tally.correction != RAW:
        notes[tally.correction] = "Winnings without luck", "The same, less the measured luck."
    for correction, (title, note) in notes.items():
        lines = [(number, *_curve(tally, names[number], correction)) for number in charted]
        note += without_lines(names, charted)
        yield Lines(title, note, "hands played", "big blinds won", lines)
    yield from _positions(rows)
    # Cards that are known only when they are shown would make a player look far too tight.
    if seen := [name for name in names if tally.highlights[name].shows_all_cards]:
        counts = np.concatenate([tally.players[name].counts["starting_hands"] for name in seen])
        yield starting_hands(list(map(printable, seen)), counts)


def _curve(tally: HandTally, name: str, correction: int) -> tuple[list[float], list[float]]:
    totals, points = tally.players[name], tally.highlights[name].curve
    points = np.vstack([points[points[:, 0] < totals.hands], [totals.hands, *totals.sums]])
    return points[:, 0].tolist(), points[:, 1 + correction].round(2).tolist()


def _replays(rows: list[Standing], tally: HandTally, numbers: dict[str, int]) -> Iterator[Replay]:
    """The biggest hands, each player's first before any second. Adds opponents to `numbers`."""
    shown = Biggest[BigHand](len(rows))
    for player, row in enumerate(rows):
        for _, size, hand in tally.highlights[row.name].biggest.in_turn():
            shown.offer(player, size, functools.partial(BigHand, *hand))
    for player, size, hand in shown.in_turn():
        yield _replay(hand, numbers) | {"agent": numbers[rows[player].name], "isWin": int(size > 0)}


def _replay(big: BigHand, numbers: dict[str, int]) -> dict[str, object]:
    recording = read_recording(big.entry)
    hand = replay(recording).hand
    hole = " ".join(hand.holes[big.seat]) or "unknown cards"
    size = f"{abs(big.won):,.1f}".removesuffix(".0")
    caption = f"{'wins' if big.won > 0 else 'loses'} {size} bb with {hole}"
    scenes = [scene for scene in tell(hand) if not scene.is_setup]
    return replay_from(scenes, big.seat, caption) | {
        "agents": [numbers.setdefault(name, len(numbers)) for name in recording.players],
        "where": printable(f"{big.file.name}, hand {big.entry.label}."),
        "key": f"Amounts are as the history gives them. SB and BB post the blinds. {BADGE_KEY}",
    }
