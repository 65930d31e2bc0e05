"""What a family asks of a game without choices: is it fair, and how long does it take?"""

from collections.abc import Mapping
from typing import Any

from envs.display.overview import Figures, Overview
from envs.display.words import ordinal
from envs.dreidel.fairness import FAIR, NEARLY_FAIR, TOLERANCE, UNFAIR
from envs.dreidel.settings import DreidelRules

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
        [_LENGTHS[key][0], "-" if spins is None else f"{spins:,}", _minutes(spins, pace)]
        for key, spins in lengths.items()
    ]
    times.append(["on average", f"{(mean := details['mean_spins']):,.0f}", _minutes(mean, pace)])
    note = f"At {pace:g} seconds a spin, which rules.seconds_per_spin sets."
    if lengths.get("first_out_spins", 0) is None:
        note += " In most games nobody goes out."
    if share := details["share_truncated"]:
        note += f" {share:.2%} of games reached max_spins, unwon, and count as that long."
    best, worst = _extremes(seats)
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
    brief |= {_LENGTHS[key][1]: _minutes(spins, pace) for key, spins in lengths.items()}
    return Overview(
        _verdict(details["fairness"], seats),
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


def _extremes(seats: list[dict[str, float]]) -> tuple[int, int]:
    chances = [row["chance"] for row in seats]
    return chances.index(max(chances)), chances.index(min(chances))


def _verdict(fairness: str, seats: list[dict[str, float]]) -> str:
    even, (best, worst) = sum(row["chance"] for row in seats) / len(seats), _extremes(seats)
    if not even:
        return "Nobody won a game."
    if fairness == FAIR:
        return (
            f"Fair: every seat's chance is within {100 * TOLERANCE * even:.1f} points of an even "
            f"share, which is {even:.1%}."
        )
    spread = (
        f"the {ordinal(best + 1)} to spin wins {seats[best]['chance']:.1%} of games and the "
        f"{ordinal(worst + 1)} {seats[worst]['chance']:.1%}, where an even share is {even:.1%}"
    )
    if fairness == UNFAIR:
        return f"Not fair: {spread}. Take turns to go first."
    if fairness == NEARLY_FAIR:
        return f"Nearly fair: {spread}."
    return f"Too few games to say whether it is fair: so far {spread}."


def _minutes(spins: float | None, seconds_per_spin: float) -> str:
    """
    >>> _minutes(4, 5), _minutes(100, 5), _minutes(1800, 5)
    ('0.3 min', '8 min', '150 min')
    """
    if spins is None:
        return "never"
    minutes = spins * seconds_per_spin / 60
    return f"{minutes:,.{int(minutes < 1)}f} min"
