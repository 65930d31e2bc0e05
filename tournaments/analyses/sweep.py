"""One config under several sets of rules, and the table that compares them."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from envs.display.words import counted
from envs.inputs.errors import InputError, import_extra
from tournaments.config.entrants import has_models
from tournaments.config.loading import Variant
from tournaments.present.document import Document, Section, Table, Text
from tournaments.present.figures import decimals
from tournaments.present.sentences import faults, overview
from tournaments.present.terminal import as_text
from tournaments.result import FORMAT_VERSION, Result, Standing
from tournaments.version import __version__

if TYPE_CHECKING:
    import pandas

_MOST_COLUMNS = 8
"""With more agents than this, the table has only the leader."""


@dataclass(frozen=True)
class SweepResult:
    """`results`, `to_dict()` and `to_pandas()` are public."""

    swept: list[dict[str, Any]]
    """By result, the values of the rules that vary."""
    results: list[Result]
    is_whole: bool

    def to_dict(self) -> dict[str, Any]:
        sets = zip(self.swept, self.results, strict=True)
        rows = [{"swept": swept, **result.to_dict()} for swept, result in sets]
        return {"format_version": FORMAT_VERSION, "version": __version__, "sweep": rows}

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each set of rules and each agent, or each seat if there are no decisions."""
        return import_extra("pandas", "pandas").DataFrame(sweep_rows(self))

    def __repr__(self) -> str:
        return as_text(sweep_document(self))


def play_sweep(variants: Sequence[Variant], play: Callable[[Variant], Result]) -> SweepResult:
    """Ctrl-C gives the sets that were played to their end."""
    if has_models(variants[0].tournament.entrants):
        raise InputError(
            "a sweep over rules would spend a language model's budget once for each set. "
            "Play the sets one by one, with --set rules.KEY=VALUE"
        )
    results: list[Result] = []
    for variant in variants:
        if (result := play(variant)).stopped == "interrupted":
            break
        results.append(result)
    swept = [variant.swept for variant in variants[: len(results)]]
    return SweepResult(swept, results, is_whole=len(results) == len(variants))


def sweep_document(sweep: SweepResult) -> Document:
    """One table, with a row for each set of rules."""
    results = sweep.results
    findings = [f"Row {n}: {line}" for n, each in enumerate(results, 1) for line in faults(each)]
    if not sweep.is_whole:
        findings.append("Interrupted: these are the sets that were played to their end.")
    if not results:
        return Document(findings=findings)
    first, figures = results[0], list(map(_figures, results))
    titles = list({title: 0 for row in figures for title in row})
    rows = [
        [*map(as_word, swept.values()), *(row.get(title, "") for title in titles)]
        for swept, row in zip(sweep.swept, figures, strict=True)
    ]
    keys = sweep.swept[0]
    table = Table.of_rows([*keys, *map(str.strip, titles)], rows, names=len(keys))
    notes = [Text(note, "note") for note in dict.fromkeys(map(_note, results))]
    sets = counted(len(results), "set")
    played = counted(sum(result.episodes for result in results), first.episode_word)
    return Document(
        heading=f"{first.game} under {sets} of rules: {played}, seed {first.seed}",
        sections=[Section([table, *notes])],
        findings=findings,
    )


def as_word(value: Any) -> str:
    """
    >>> as_word(None), as_word(True), as_word("20bb"), as_word([50, 100])
    ('none', 'true', '20bb', '[50, 100]')
    """
    return "none" if value is None else value if isinstance(value, str) else json.dumps(value)


def _figures(result: Result) -> dict[str, str]:
    """By heading. A name has a space after it, so that it cannot clash with another heading."""
    if found := overview(result):
        return found.brief
    (leader, *others), places = result.verdicts.order, decimals(result)
    is_sure = all(result.verdicts.is_better(leader, other) for other in others)
    scores = {f"{row.name} ": _score(row, places) for row in result.standings}
    figures, name = {"best": "~" * (not is_sure) + result.names[leader]}, result.names[leader]
    if len(scores) > _MOST_COLUMNS:
        return figures | {result.unit: scores[f"{name} "]}
    return figures | {key: scores[key] for name in result.names if (key := f"{name} ") in scores}


def _score(row: Standing, places: int) -> str:
    score = f"{row.score:z,.{places}f}"
    if row.low is None or row.high is None:
        return score
    return f"{score} ±{(row.high - row.low) / 2:,.{places}f}"


def _note(result: Result) -> str:
    if found := overview(result):
        return found.brief_note
    return (
        "best: the leader, with ~ if it cannot be told from all the others; "
        f"scores: {result.played_format.unit_meaning}, with 95% intervals."
    )


def sweep_rows(sweep: SweepResult) -> list[dict[str, object]]:
    """For a spreadsheet: a row for each set and agent, or each seat if there are no decisions."""
    rows = []
    for rules, result in zip(sweep.swept, sweep.results, strict=True):
        if overview(result):
            shared = {
                key: each for key, each in result.details.items() if not isinstance(each, list)
            }
            seats = enumerate(result.details["seats"])
            rows += [rules | {"seat": seat} | figures | shared for seat, figures in seats]
        else:
            keys = ("rank", "name", "episodes", "score", "low", "high")
            rows += [rules | {key: getattr(row, key) for key in keys} for row in result.standings]
    return rows
