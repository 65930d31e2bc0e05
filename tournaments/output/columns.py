"""The columns of the standings: which there are, and what they mean."""

from collections.abc import Sequence

from envs.display.words import ordinal
from tournaments.output.figures import money
from tournaments.output.summary import Standing, Summary

_RANK_RANGE = (
    "the rank, and in brackets those that the data allows, with 95% confidence for all at once"
)
_MODEL_MEANINGS = {
    "cost": "of a model's calls in this run, at its price",
    "unreadable": "its replies that held no legal move",
}


def columns(result: Summary) -> dict[str, str]:
    """What the figures of the standings mean, by their headings."""
    luck = ", luck removed" * result.is_luck_adjusted
    meanings = rank_meaning(result.standings) | {result.unit: f"{result.unit_meaning}{luck}"}
    meanings["95% interval"] = "holds the true score 19 times in 20"
    if result.is_luck_adjusted:
        meanings["raw"] = "with luck left in"
    size = ", however small" * (not result.unit.endswith("%"))
    meanings["won"] = f"{result.episode_word}s won{size}"
    if any(row.faults for row in result.standings):
        meanings["faults"] = "crashes, timeouts and illegal moves"
    shown = model_columns(result.standings)
    meanings |= {title: text for title, text in _MODEL_MEANINGS.items() if title in shown}
    return meanings


def has_rank_ranges(rows: Sequence[Standing]) -> bool:
    return any(row.rank_low < row.rank_high for row in rows)


def rank_meaning(rows: Sequence[Standing]) -> dict[str, str]:
    return {"#": _RANK_RANGE} if has_rank_ranges(rows) else {}


def rank_range(best: int, worst: int) -> str:
    """Such as "(2nd to 5th)", or nothing for a rank that is sure."""
    return f"({ordinal(best)} to {ordinal(worst)})" * (best < worst)


def model_columns(rows: list[Standing]) -> dict[str, list[str]]:
    """The cells of the columns that only language models fill, by their headings."""
    costs = [row.details.get("usage", {}).get("cost") for row in rows]
    shares = [row.details.get("unreadable") for row in rows]
    cells = {
        "cost": ["" if cost is None else money(cost) for cost in costs],
        "unreadable": ["" if share is None else f"{share:.1%}" for share in shares],
    }
    return {title: column for title, column in cells.items() if any(column)}


def style_meanings(result: Summary) -> dict[str, str]:
    """What the style columns that this result shows mean, by their headings."""
    meanings = result.style_glossary
    shown = result.style_columns.items()
    return {title: meanings[key] for key, (title, _) in shown if key in meanings}


def legend(meanings: dict[str, str]) -> str:
    return "; ".join(f"{title}: {meaning}" for title, meaning in meanings.items()) + "."
