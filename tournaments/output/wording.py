"""A result in sentences, for the terminal and the report."""

import itertools
import math

from envs.display.scene import counted
from tournaments.output.summary import Summary

_MOST_NEIGHBOURS = 8
_FEW_SAMPLES = 200


def decimals(result: Summary) -> int:
    """How many decimal places show two digits of the narrowest interval."""
    widths = [row.high - row.score for row in result.standings if row.high is not None]
    return min(max(1 - math.floor(math.log10(min(widths))), 1), 4) if widths else 1


def roughly(number: float) -> str:
    """
    >>> roughly(1234), roughly(56_700_000)
    ('1,200', '57 million')
    """
    rounded = round(number, 1 - math.floor(math.log10(max(number, 1))))
    for size, word in ((1e12, "trillion"), (1e9, "billion"), (1e6, "million")):
        if rounded >= size:
            return f"{rounded / size:,g} {word}"
    return f"{rounded:,.0f}"


def heading(result: Summary) -> str:
    return (
        f"{result.game} {result.format}, {result.rules['seats']} seats: "
        f"{counted(result.episodes, result.episode_word)} on "
        f"{counted(result.deals, 'deal')}, seed {result.seed}"
    )


def findings(result: Summary) -> list[str]:
    """Why it stopped, who cannot be told apart, cycles and faults."""
    lines = [*_stopping(result), *_neighbours(result)]
    for ring in result.details.get("cycles", ()):
        lines.append(f"A cycle: {' beats '.join([*ring, ring[0]])}.")
    return [*lines, *faults(result), *result.remarks]


def faults(result: Summary) -> list[str]:
    lines = []
    for agent in result.details.get("faults", ()):
        is_out = agent["count"] >= result.max_faults
        cause, *trace = agent["first"].splitlines()
        if trace:
            cause += f" ({trace[-1].strip()})"
        count = counted(agent["count"], "fault") + ", and was disqualified" * is_out
        lines.append(f"{agent['name']} had {count}. The first: {cause}")
    return lines + [
        f"Warning: {w['name']} {w['text']}." for w in result.details.get("warnings", ())
    ]


def comparison(result: Summary) -> str:
    """The first two agents of a tournament, in one sentence."""
    pair, unit = result.pair(0, 1), result.unit
    how = "heads-up" if len(result.names) == 2 else "against the field"
    after = f"{result.episodes:,} {result.episode_word}s {how} with seed {result.seed}"
    if pair.low is None:
        return f"{pair.a} and {pair.b} cannot be told apart: {after} are too few."
    pair, places = result.pair(*result.verdicts.order[:2]), decimals(result)
    first, second = (f"{row.score:,.{places}f}" for row in result.standings[:2])
    lead = f"{pair.difference:,.{places}f} {unit}"
    figures = f"95% interval {pair.low:,.{places}f} to {pair.high:,.{places}f}"
    figures = f"({figures}; scores {first} and {second}), after {after}"
    if pair.better:
        return f"{pair.a} is better than {pair.b} by {lead} {figures}."
    closeness = _closeness(result, *result.verdicts.order[:2])
    verdict, _, advice = closeness.partition("; ")
    advice = f"; {advice}" if advice else ""
    return f"{pair.a} and {pair.b} {verdict}: the difference is {lead} {figures}{advice}."


def _stopping(result: Summary) -> list[str]:
    stop, unit = result.stop, result.unit
    if result.stopped == "interrupted":
        state = "Interrupted" if result.timing["workers"] else "Interrupted or still under way"
        return [f"{state}: these are the standings so far."]
    if result.stopped == "precision":
        return [f"Stopped early: every interval is within {stop.precision:g} {unit} of its score."]
    if result.stopped == "decided":
        margin = f", or within {stop.margin:g} {unit} of each other" if stop.margin else ""
        return [f"Stopped early: all neighbours in the standings are told apart{margin}."]
    return ["Reached the cap on episodes before the stop condition was met."] * stop.is_early


def _neighbours(result: Summary) -> list[str]:
    verdicts, names = result.verdicts, result.names
    samples = "matches" if result.match_length > 1 else "deals"
    if any(row.low is None for row in result.standings):
        return [f"Too few {samples} for intervals: this order says nothing yet."]
    lines = []
    close = [pair for pair in itertools.pairwise(verdicts.order) if not verdicts.is_better(*pair)]
    for a, b in close[:_MOST_NEIGHBOURS]:
        lines.append(f"{names[a]} and {names[b]} {_closeness(result, a, b)}.")
    if len(close) > _MOST_NEIGHBOURS:
        lines.append(f"In all, {len(close)} pairs of neighbours cannot be told apart.")
    if not close and len(verdicts.order) > 1:
        lines.append("Each agent is better than the next, with 95% confidence for all at once.")
    if verdicts.scores.samples.min() < _FEW_SAMPLES:
        lines.append(
            f"With so few {samples}, the intervals are wide to allow for rare big results."
        )
    return lines


def _closeness(result: Summary, a: int, b: int) -> str:
    if result.verdicts.is_within_margin(a, b):
        return f"are within {result.stop.margin:g} {result.unit} of each other"
    growth = result.verdicts.growth_to_settle(a, b)
    if growth is None:
        return "cannot be told apart, and may well be equal"
    more = roughly(max((growth - 1) * result.episodes, 1))
    episodes = f"{result.episode_word}s"
    return f"cannot be told apart; if the gap holds, about {more} more {episodes} would settle it"
