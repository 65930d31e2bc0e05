"""One config under several sets of rules, and the table that compares them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from envs.inputs.errors import InputError, import_extra
from tournaments.config.loading import Variant
from tournaments.execution.models import has_models
from tournaments.output.standings import as_text
from tournaments.output.sweeps import print_sweep, sweep_rows
from tournaments.result import FORMAT_VERSION, Result
from tournaments.version import __version__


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

    def to_pandas(self) -> Any:
        """A row for each set of rules and each agent, or each seat if there are no decisions."""
        return import_extra("pandas", "pandas").DataFrame(sweep_rows(self.swept, self.results))

    def __repr__(self) -> str:
        return as_text(self, print_sweep)


def play_sweep(variants: Sequence[Variant], play: Callable[[Variant], Result]) -> SweepResult:
    """Ctrl-C gives the sets that were played to their end."""
    if has_models(variants[0].tournament):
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
