"""From a config to its standings: schedule, play, statistics and output."""

from collections.abc import Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any

from tournaments.version import __version__

if TYPE_CHECKING:
    from tournaments.analyses.bench import Card
    from tournaments.analyses.compare import Comparison
    from tournaments.analyses.exploitability import Exploitability
    from tournaments.analyses.sweep import SweepResult
    from tournaments.config.parse_agent import AgentEntry
    from tournaments.result import Result

__all__ = ["__version__", "bench", "compare", "exploit", "run"]

# Each function imports what it needs, so that `--help` does not wait for NumPy and Numba.


def run(
    config: str | PathLike[str] | Mapping[str, Any], *, workers: int | None = None, **overrides: Any
) -> "Result | SweepResult":
    """Play a tournament from a YAML file, a bundled config's name or a dict.

    `overrides` are config keys. `workers=1` plays in the calling process, and by default a long
    run uses every core. Bad input raises a `ValueError`, and an agent's fault a `RuntimeError`.
    A config with `rules.sweep` gives an object whose `results` has one for each set of rules.
    """
    _require_own_packages()
    from tournaments.analyses.sweep import play_sweep
    from tournaments.config.loading import load_variants
    from tournaments.runner import Run

    variants = load_variants(config, overrides)
    if variants[0].swept:
        return play_sweep(variants, lambda variant: Run(variant.tournament).play(workers))
    return Run(variants[0].tournament).play(workers)


def compare(a: "AgentEntry", b: "AgentEntry", **options: Any) -> "Comparison":
    """Play two agents, each an object or an entry, until it is clear which is better.

    The options are `game`, `rules`, `field`, `margin`, `precision`, `seed`, `workers`, `progress`,
    `hands` or `episodes` (a budget), `report` (a file), `require_not_worse` (play until `not_worse`
    is settled), and any other config key.
    """
    _require_own_packages()
    from tournaments.analyses.compare import make_comparison
    from tournaments.present.export import write_page

    found, page = make_comparison(a, b, options)
    if page:
        write_page(str(options["report"]), page)
    if found.result.stopped == "interrupted":  # or Ctrl-C would not end the caller's loop
        raise KeyboardInterrupt
    return found


def bench(agent: "AgentEntry", **options: Any) -> "Card":
    """Play an agent against a frozen suite of opponents, and return its score card.

    The options are `game`, `suite`, `seats`, `seed`, `workers`, `progress`, and `hands` or
    `episodes` (a budget for each opponent).
    """
    _require_own_packages()
    from tournaments.analyses.bench import make_card

    return make_card(agent, options)


def exploit(agent: "AgentEntry", **options: Any) -> "Exploitability":
    """Measure how much a best reply wins against an agent.

    The options are `game`, `rules`, `method` ("auto", "local", "exact-river", "exact-turn" or
    "learned"), `rivers`, `steps`, `out` (a folder for the learned reply), `hands` or `episodes`,
    `seed`, `workers` and `progress`.
    """
    _require_own_packages()
    from tournaments.analyses.exploit import find_best_reply

    return find_best_reply(agent, options)


def _require_own_packages() -> None:
    from tournaments.config.installation import require_own_packages

    require_own_packages()
