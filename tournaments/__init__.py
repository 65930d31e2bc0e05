"""Play tournaments, and measure agents.

Wherever a function takes an agent, that is an object, a built-in's name, an entry as a dict,
`"bot.py:Class"`, or the path of a YAML or ONNX file. `{"agent": my_object, "name": "Mine"}` gives
an object a name, and may hold a `group`. An object plays as a copy, in the calling process, unless
it is stateless.

`compare`, `bench` and `exploit` take `game`, `seed`, `workers`, `progress`, and `hands` or
`episodes`. Their other options are those of the commands of the same names. A call that takes over
a second shows its progress on stderr, unless `progress=False`. What each returns prints as its
command does, has the command's JSON as `to_dict()`, and has its keys as attributes.

Bad input raises a `ValueError`, an agent's fault a `RuntimeError`, and Ctrl-C a
`KeyboardInterrupt`. The functions need no `__main__` guard, leave stdout alone, and put back the
generators of `random`, NumPy and torch on the CPU.
"""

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
    """Play a tournament from a YAML file, a bundled config's name or a dict. Returns a `Result`.

    `overrides` are config keys. `workers=1` plays in the calling process, and by default a long run
    uses every core. A config with `rules.sweep` gives an object with `results`, one for each set of
    rules, `to_dict()` and `to_pandas()`.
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

    Its own options are `rules`, `field`, `margin`, `precision`, `report`, `require_not_worse`, and
    any config key. `hands` is the most to play. `require_not_worse=True` plays until `not_worse` is
    settled, and leaves the check to you.

    The `Comparison` also has `standing`, with the first agent's own `score`, `low` and `high`, and
    the whole `result`.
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
    """Play an agent against a frozen suite of opponents, and return its score `Card`.

    Its own options are `suite`, `seats`, `full` and `luck`. `hands` is a budget for each opponent.
    """
    _require_own_packages()
    from tournaments.analyses.bench import make_card

    return make_card(agent, options)


def exploit(agent: "AgentEntry", **options: Any) -> "Exploitability":
    """Measure how much a best reply wins against an agent, and return an `Exploitability`.

    Its own options are `rules`, `method`, `rivers`, `steps` and `out`. `hands` is how many the
    reply is measured on. An attribute that the method does not give is None.
    """
    _require_own_packages()
    from tournaments.analyses.exploit import find_best_reply

    return find_best_reply(agent, options)


def _require_own_packages() -> None:
    from tournaments.config.installation import require_own_packages

    require_own_packages()
