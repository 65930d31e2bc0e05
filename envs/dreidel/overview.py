"""Dreidel's part of a report, and what a family asks: is it fair, and how long does it take?"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from envs.core.parts import ChartData, Charts
from envs.core.tables import Tables
from envs.display.chart_data import Bars, Chart, Figures, Lines, Overview, Sentences
from envs.display.words import ordinal
from envs.dreidel.narration import opening, turns
from envs.dreidel.settings import DreidelRules
from envs.dreidel.statistics import FAIR, NEARLY_FAIR, TOLERANCE, UNFAIR, fairness

_LENGTHS = {
    "median_spins": ("half the games are over within", "half are over in"),
    "nine_in_ten_spins": ("nine games in ten are over within", "9 in 10 in"),
    "first_out_spins": ("in half the games, someone is out within", "first out"),
}
"""By the key of a result's details: its words, and its heading in a sweep."""


def overview(details: Mapping[str, Any], rules: DreidelRules) -> Overview:
    seats, pace = details["seats"], rules.seconds_per_spin
    chances = [
        [ordinal(seat + 1), f"{row['chance']:.1%}", f"{row['low']:.1%} to {row['high']:.1%}"]
        for seat, row in enumerate(seats)
    ]
    lengths = {key: details[key] for key in _LENGTHS if key in details}
    times = [
        [_LENGTHS[key][0], "-" if spins is None else f"{spins:,}", minutes(spins, pace)]
        for key, spins in lengths.items()
    ]
    times.append(["on average", f"{(mean := details['mean_spins']):,.0f}", minutes(mean, pace)])
    note = f"At {pace:g} seconds a spin, which rules.seconds_per_spin sets."
    if lengths.get("first_out_spins", 0) is None:
        note += " In most games nobody goes out."
    if share := details["share_truncated"]:
        note += f" {share:.2%} of games reached max_spins, unwon, and count as that long."
    best, worst = _extremes([row["chance"] for row in seats])
    brief = {
        "fair": {FAIR: "yes", NEARLY_FAIR: "nearly", UNFAIR: "no"}.get(
            details["fairness"], "unsure"
        )
    }
    for title, seat in (("best seat", best), ("worst seat", worst)):
        row = seats[seat]
        brief[title] = (
            f"{ordinal(seat + 1)} {row['chance']:.1%} ±{50 * (row['high'] - row['low']):.1f}"
        )
    brief |= {_LENGTHS[key][1]: minutes(spins, pace) for key, spins in lengths.items()}
    return Overview(
        _fairness_in_words(details["fairness"], [row["chance"] for row in seats]),
        [
            Figures(
                "Is it fair?",
                ["spins", "chance to win", "95% interval"],
                chances,
                "Nobody has a choice to make, so only the order of play can matter.",
            ),
            Figures("How long does it take?", ["", "spins", "time"], times, note),
        ],
        brief,
        f"fair: every seat's chance is surely within {TOLERANCE:.0%} of an even share; "
        "best seat, worst seat: by the order of spinning, with the chance to win and its 95% "
        "interval; first out: when half the games have lost a player. Times are at "
        f"{pace:g} seconds a spin.",
    )


def length_in_words(details: Mapping[str, Any]) -> str:
    pace = details["seconds_per_spin"]

    def length(spins: float) -> str:
        return f"{spins:,.0f} spins ({minutes(spins, pace)})"

    told = f"At {pace:g} seconds a spin, a game takes {length(details['mean_spins'])} on average."
    if "median_spins" in details:
        half, most = (length(details[key]) for key in ("median_spins", "nine_in_ten_spins"))
        told += f" Half are over within {half}, and nine in ten within {most}."
    return told


def _extremes(chances: list[float]) -> tuple[int, int]:
    return chances.index(max(chances)), chances.index(min(chances))


def _fairness_in_words(fairness: str, chances: list[float]) -> str:
    even, (best, worst) = sum(chances) / len(chances), _extremes(chances)
    if not even:
        return "Nobody won a game."
    if fairness == FAIR:
        return (
            f"Fair: every seat's chance is within {100 * TOLERANCE * even:.1f} points of an even "
            f"share, which is {even:.1%}."
        )
    spread = (
        f"the {ordinal(best + 1)} to spin wins {chances[best]:.1%} of games and the "
        f"{ordinal(worst + 1)} {chances[worst]:.1%}, where an even share is {even:.1%}"
    )
    if fairness == UNFAIR:
        return f"Not fair: {spread}. Take turns to go first."
    if fairness == NEARLY_FAIR:
        return f"Nearly fair: {spread}."
    return f"Too few games to say whether it is fair: so far {spread}."


def minutes(spins: float | None, seconds_per_spin: float) -> str:
    """
    >>> minutes(4, 5), minutes(100, 5), minutes(1800, 5)
    ('0.3 min', '8 min', '150 min')
    """
    if spins is None:
        return "never"
    minutes = spins * seconds_per_spin / 60
    return f"{minutes:,.{int(minutes < 1)}f} min"


GLOSSARY = {
    "share_plain": "spins by the classic rules",
    "share_careful": "spins that pay 1 or take half the pot",
    "share_bold": "spins that pay in or take the whole pot",
    "mean_place": "its average finishing place, where 1 is the best",
}
_MOST_POINTS = 1000


def charts(data: ChartData) -> Iterator[Chart]:
    by_seat, lengths = data.details["share_won_by_seat"], data.details["game_lengths"]
    even = 1 / len(by_seat)
    noise = 1.96 * (even * (1 - even) / data.deals) ** 0.5  # as if rotations were all alike
    seats = data.details.get("seats", ())
    if not seats:  # or else the overview says it
        verdict = _fairness_in_words(fairness(data.deals * np.array(by_seat), data.deals), by_seat)
        lines = [verdict, length_in_words(data.details)]
        yield Sentences("Is it fair, and how long does it take?", "", lines)
    about = f"and chance alone can move a bar by about {100 * noise:.1f} points"
    yield Bars(
        "Win rate by seat",
        f"The dashed line is an even share, {even:.1%}, "
        f"{'and the mark on each bar is its 95% interval' if seats else about}.",
        "order of spinning",
        "% of games won",
        [ordinal(seat + 1) for seat in range(len(by_seat))],
        [100 * share for share in by_seat],
        [(100 * seat["low"], 100 * seat["high"]) for seat in seats],
        100 * even,
    )
    marks = [
        f" {share} are over within {spins:,}."
        for share, key in (("Half", "median_spins"), ("Nine in ten", "nine_in_ten_spins"))
        if (spins := data.details.get(key))
    ]
    yield Bars(
        "Game lengths",
        f"A game takes {data.details['mean_spins']:,.1f} spins on average.{''.join(marks)} "
        "There are four bars to each doubling.",
        "spins, from",
        "% of games",
        [f"{bar['from']:,}" for bar in lengths],
        [100 * bar["share"] for bar in lengths],
    )
    if episode := data.first_episode():
        yield _banks(*episode)


def _banks(tables: Tables, agents: Sequence[int]) -> Lines:
    record = tables.records[0]
    spins = int(record["spins"])
    stride = spins // _MOST_POINTS + 1
    banks = itertools.chain([opening(tables)[1]], (turn.banks for turn in turns(tables, 0)))
    points = [(spin, each) for spin, each in enumerate(banks) if not spin % stride or spin == spins]
    x = [float(spin) for spin, _ in points]
    return Lines(
        "Banks over time",
        "Each player's coins through the first game of the run.",
        "spins",
        "coins",
        [(agent, x, [each[seat] for _, each in points]) for seat, agent in enumerate(agents)],
    )


CHARTS = Charts(charts, GLOSSARY)
