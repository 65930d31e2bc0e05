"""From a config to its standings: schedule, play, statistics and output."""

from collections.abc import Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any

from tournaments.version import __version__

if TYPE_CHECKING:
    from tournaments.result import Result

__all__ = ["__version__", "run"]


def run(
    config: str | PathLike[str] | Mapping[str, Any], *, workers: int | None = None, **overrides: Any
) -> "Result":
    """Play a tournament from a YAML file, a bundled config's name or a dict.

    `overrides` are config keys. `workers=1` plays in the calling process, and by default a long
    run uses every core. Bad input raises a `ValueError`, and an agent's fault a `RuntimeError`.
    """
    # Imported here so that `--help` does not wait for NumPy and Numba.
    from tournaments.config.installation import require_own_packages

    require_own_packages()
    from tournaments.config.loading import load
    from tournaments.runner import Run

    return Run(load(config, overrides)).play(workers)
