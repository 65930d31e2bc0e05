"""The groups of a result as rows and sentences, for the terminal and the report."""

import itertools
from collections.abc import Iterator

from tournaments.output.figures import interval
from tournaments.output.summary import Group, Summary

MEANINGS = {
    "95% interval": "for the mean of all agents made in the same way, of which these are a sample",
    "spread": "the standard deviation of the members' scores",
}


def headings(result: Summary) -> list[str]:
    return ["group", "members", result.unit, "95% interval", "spread"]


def rows(result: Summary, places: int) -> Iterator[list[str]]:
    shape = f"z,.{places}f"
    for group in result.groups:
        yield [
            group.name + " (disqualified)" * group.disqualified,
            str(len(result.verdicts.groups.members[group.name])),
            format(group.score, shape),
            interval(group.low, group.high, places),
            "-" if group.spread is None else format(group.spread, shape),
        ]


def sentences(result: Summary, places: int) -> Iterator[str]:
    """The verdicts between neighbours, and then why a group has none."""
    measured = [group for group in result.groups if group.low is not None]
    for a, b in itertools.pairwise(measured):
        yield _verdict(result, a, b, places)
    for group in result.groups:
        if group.disqualified:
            yield f"Group {group.name} has a disqualified member, so it gets no verdict."
        elif group.spread is None:
            copies = " (copies count once)" * (len(group.members) > 1)
            yield (
                f"Group {group.name} has one member{copies}, which shows no spread, so it gets no "
                "interval or verdict."
            )


def _verdict(result: Summary, a: Group, b: Group, places: int) -> str:
    pair, gap = result.group_pair(a, b), result.verdicts.groups.difference(a.name, b.name)
    ends = interval(pair.low, pair.high, places)
    lead = f"{pair.difference:z,.{places}f} {result.unit} (95% interval {ends})"
    if pair.better:
        return f"Group {a.name} is better than group {b.name} by {lead}."
    both = f"Groups {a.name} and {b.name}"
    if gap.mean + gap.width <= result.stop.margin:
        return f"{both} are within {result.stop.margin:g} {result.unit} of each other."
    advice = f"; that needs more members, not more {result.episode_word}s"
    advice *= gap.is_limited_by_members
    return f"{both} cannot be told apart: the difference is {lead}{advice}."
