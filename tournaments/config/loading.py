"""Find a config and read it, as one tournament or as one for each set of rules."""

import functools
import logging
import re
from collections.abc import Callable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from envs.inputs.errors import InputError, shorten, under, unknown
from envs.inputs.settings import with_types
from envs.players.generators import derive_seed
from tournaments.config.assembly import assemble, why_no_rollouts
from tournaments.config.entrants import has_models
from tournaments.config.installation import bundled_configs
from tournaments.config.overrides import (
    key_path,
    overridden,
    rule_sets,
    split_sweep,
    with_source,
    without_other_names,
)
from tournaments.config.tournament import Tournament
from tournaments.config.yaml_file import read_file
from tournaments.schedule.matches import Memory

_Checked = TypeVar("_Checked")
_AGENT_FILE = re.compile(r"\.(py(:\w+)?|onnx|npz|js|java|cpp|zip|tar|gz|tgz)$", re.I)


def load(
    source: str | PathLike[str] | Mapping[str, Any],
    overrides: Mapping[str, Any] | None = None,
    folder: Path | None = None,
) -> Tournament:
    """Read and check a tournament. An override's key may be a path, such as `agents.0.bluff`."""
    return read_config(source, overrides, folder, _assemble_new)


def assemble_again(written: Mapping[str, Any], folder: Path, memory: Memory | None) -> Tournament:
    """A tournament from its `written` config, without any default that is for new ones."""
    return read_config(written, None, folder, functools.partial(assemble, memory=memory))


def _assemble_new(data: dict[str, Any], folder: Path) -> Tournament:
    """A model's calls cost more than any rollouts, so those are its default where they apply.

    A stored run keeps the `luck` that it began with, and a season must admit more black boxes.
    """
    tournament = assemble(data, folder)
    entrants, is_given = tournament.entrants, "luck" in tournament.config.model_fields_set
    if is_given or not has_models(entrants) or why_no_rollouts(tournament.format, entrants):
        return tournament
    return assemble(data | {"luck": "rollouts", "seed": tournament.seed}, folder)


class Variant(NamedTuple):
    swept: dict[str, Any]
    """The values of the rules that the config sweeps over. Empty if it does not."""
    tournament: Tournament


def load_variants(
    source: str | PathLike[str] | Mapping[str, Any], overrides: Mapping[str, Any] | None = None
) -> list[Variant]:
    """Like `load`, with a tournament for each set of `rules.sweep`. All are checked first."""
    return read_config(source, overrides, None, _assemble_variants)


def _assemble_variants(data: dict[str, Any], folder: Path) -> list[Variant]:
    _, sweep = split_sweep(data)
    if not sweep:
        return [Variant({}, _assemble_new(data, folder))]
    with under("rules", "sweep"):
        sets = rule_sets(sweep)
    keys, variants = list({key: 0 for each in sets for key in each}), list[Variant]()
    for number, changes in enumerate(sets):
        rules, _ = split_sweep(without_other_names(data, changes))
        try:
            tournament = _assemble_new(data | {"rules": rules | changes}, folder)
        except InputError as error:
            if error.place[:1] != ("rules",) or not set(error.place[1:2]) & changes.keys():
                raise
            within = () if isinstance(sweep, Mapping) else (number,)
            raise InputError(error.cause, ("rules", "sweep", *within, *error.place[1:])) from None
        seed = tournament.seed  # the sets share their deals, unless a bot might remember them
        seed = derive_seed(seed, "next") if tournament.format.gives_fresh_deals else seed
        data, settled = data | {"seed": seed}, dict(tournament.game.rules)
        shown = {key: settled.get(key, with_types(changes.get(key))) for key in keys}
        variants.append(Variant(shown, tournament))
    return variants


def read_config(
    source: str | PathLike[str] | Mapping[str, Any],
    overrides: Mapping[str, Any] | None,
    folder: Path | None,
    check: Callable[[dict[str, Any], Path], _Checked],
) -> _Checked:
    """Read any kind of config and return `check` of it. Errors name their line or override."""
    document = None
    if isinstance(source, Mapping):
        data: Any = source
    else:
        path = _find_config(Path(source))
        document, folder = read_file(path), path.parent
        data = document.data
        if isinstance(data, Mapping) and "type" in data and "game" not in data:
            raise document.locate(_not_a_config(path))
    changes = {key_path(key): value for key, value in (overrides or {}).items()}
    try:
        return check(overridden(data, changes), (folder or Path()).resolve())
    except InputError as error:
        raise with_source(error, document, list(changes)) from None


def _find_config(path: Path) -> Path:
    """A file, or else a bundled config of that name."""
    if _AGENT_FILE.search(path.name):
        raise _not_a_config(path)
    bundled = bundled_configs()
    try:
        if path.exists() and not path.is_dir():
            return path
        is_bare_name = path.name in (path.stem, f"{path.stem}.yaml") and not path.parent.name
        if is_bare_name and path.stem in bundled:
            return bundled[path.stem]
        if path.stem in bundled and path == Path("configs", f"{path.stem}.yaml"):
            logging.getLogger(__name__).warning(
                "There is no %s here, so the bundled one is used.", path
            )
            return bundled[path.stem]
        if path.is_dir():
            raise InputError(f"{path}: this is a folder. Name the YAML file in it.")
        nearby = [str(file) for file in path.parent.glob("*.y*ml")]
    except OSError as error:
        raise InputError(f"{shorten(path)}: cannot be read: {error.strerror}") from None
    raise InputError(f"{path}: no such file; {unknown('config', path, [*nearby, *bundled])}")


def _not_a_config(path: Path) -> InputError:
    advice = "Name it in the agents of a config, such as the one that `gelt init` writes"
    if re.search(r"\.(py(:\w+)?|onnx|ya?ml)$", path.name, re.I):
        advice = f"To try it, run: gelt compare {path} random --hands 100. Or n{advice[1:]}"
    return InputError(f"{path.name} is an agent, and this command takes a YAML config. {advice}")
