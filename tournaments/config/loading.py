"""Find a config, apply overrides to it, and check all of it."""

import logging
import secrets
from collections.abc import Callable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from envs.inputs.errors import InputError, shorten, under, unknown
from envs.inputs.settings import Settings, key_word, plain_word, with_types
from envs.registry import GAMES, game_type, make_game
from tournaments.config.entrants import Entrant, check_entrants, read_entrants
from tournaments.config.fingerprints import same_files
from tournaments.config.folders import not_entered
from tournaments.config.installation import bundled_configs
from tournaments.config.keys import EPISODE_KEYS, read_keys
from tournaments.config.people import explain_names_alone, with_people
from tournaments.config.reference import read_reference
from tournaments.config.rule_sets import rule_sets, split_sweep, without_swept
from tournaments.config.tournament import Tournament
from tournaments.config.yaml_file import Document, read_file
from tournaments.formats import FORMATS
from tournaments.formats.base import Setup
from tournaments.formats.league import League

_Checked = TypeVar("_Checked")


def load(
    source: str | PathLike[str] | Mapping[str, Any],
    overrides: Mapping[str, Any] | None = None,
    folder: Path | None = None,
) -> Tournament:
    """Read and check a tournament. An override's key may be a path, such as `agents.0.bluff`."""
    return read_config(source, overrides, folder, assemble)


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
    rules, sweep = split_sweep(data)
    if not sweep:
        return [Variant({}, assemble(data, folder))]
    with under("rules", "sweep"):
        sets = rule_sets(sweep)
    keys, variants = list({key: 0 for each in sets for key in each}), list[Variant]()
    for number, changes in enumerate(sets):
        try:
            tournament = assemble(data | {"rules": rules | changes}, folder)
        except InputError as error:
            if error.place[:1] != ("rules",) or not set(error.place[1:2]) & changes.keys():
                raise
            within = () if isinstance(sweep, Mapping) else (number,)
            raise InputError(error.cause, ("rules", "sweep", *within, *error.place[1:])) from None
        data, settled = data | {"seed": tournament.seed}, dict(tournament.game.rules)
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
        path = find_config(Path(source))
        document, folder = read_file(path), path.parent
        data = document.data
    changes = {_split(key): value for key, value in (overrides or {}).items()}
    try:
        return check(_overridden(data, changes), (folder or Path()).resolve())
    except InputError as error:
        raise _with_source(error, document, list(changes)) from None


def find_config(path: Path) -> Path:
    """A file, or else a bundled config of that name."""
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


def _split(key: str) -> tuple[str, ...]:
    return tuple(key.replace("[", ".").replace("]", "").split("."))


def _overridden(data: Any, changes: dict[tuple[str, ...], Any]) -> dict[str, Any]:
    if not isinstance(data, Mapping):
        found = "the file is empty" if data is None else f'got "{shorten(data, 30)}"'
        raise InputError(f'expected keys such as "game: poker" and "agents:", but {found}')
    data = Settings.spell_keys(data)
    for path, value in changes.items():
        if key_word(path[0]) in EPISODE_KEYS:
            data = {key: old for key, old in data.items() if key not in EPISODE_KEYS}
        if key_word(path[0]) == "rules" and path[1:]:
            data = without_swept(data, path[1])
        data = _with(data, path, value)
    return dict(data)


def _with(data: Any, path: tuple[str, ...], value: Any) -> Any:
    """A copy of `data` with `value` at `path`."""
    if not path:
        return value
    key = path[0]
    if isinstance(data, list | tuple):
        if not (key.isdecimal() and len(key) < 9 and int(key) < len(data)):
            raise InputError(f"expected an index from 0 to {len(data) - 1}", (key,))
        items = list(data)
        with under(int(key)):
            items[int(key)] = _with(items[int(key)], path[1:], value)
        return items
    if isinstance(data, str):  # a built-in's name, which is short for this
        data = {"type": data}
    if data is not None and not isinstance(data, Mapping):
        raise InputError("the value before this key has no keys", (key,))
    keys = dict(data or {})
    key = next((old for old in keys if key_word(old) == key_word(key)), key)
    with under(key):
        return keys | {key: _with(keys.get(key), path[1:], value)}


def assemble(
    data: dict[str, Any], folder: Path, entrants: list[Entrant] | None = None
) -> Tournament:
    """Check a config. Given `entrants` take the place of those that it describes."""
    if "opponents" in data and "agents" not in data:
        cause = 'this is a training config, for `train`. A tournament lists "agents"'
        raise InputError(cause, ("opponents",))
    _refuse_stray_rules(data)
    config, options = read_keys(data)
    rules, sweep = split_sweep(data)
    if sweep:
        cause = "only `run` plays a sweep over rules. Choose one set, with --set rules.KEY=VALUE"
        raise InputError(f"{cause} for each, or with --set rules.sweep=null", ("rules", "sweep"))
    lists, left_out = options.entries() | {"agents": config.agents}, []
    is_to_play = not entrants
    if not entrants:
        with under("rules"):
            lists["agents"] = with_people(config.agents, game_type(config.game), rules)
        with explain_names_alone(config.agents, game_type(config.game)):
            entrants, left_out = read_entrants(lists, folder), not_entered(lists, folder)
    kind, agents = FORMATS[config.format], len(entrants)
    challengers = sum(entrant.place[0] != "agents" for entrant in entrants)
    implied = options.implied_rules(game_type(config.game))
    with under("rules"):
        rules |= implied
        if rules.get("seats") is None:
            rules["seats"] = kind.default_seats(config.game, agents, challengers)
        game = make_game(config.game, rules)
    seed = secrets.randbelow(2**53) if config.seed is None else config.seed
    episodes = config.asked_episodes or kind.default_episodes
    setup = Setup(
        game, agents, challengers, seed, config.match_length, config.luck, config.stop, episodes
    )
    schedule = kind(setup, options)
    for entrant in entrants[schedule.ranked :]:
        if entrant.group:
            cause = "the field is not ranked, so it has no groups. Pool the challengers"
            raise InputError(cause, (*entrant.place, "group"))
    check_entrants(entrants, game)
    reference = read_reference(config, schedule, entrants, folder) if is_to_play else None
    written = {key: value for key, value in data.items() if key not in (*EPISODE_KEYS, "rounds")}
    written |= {"episodes": episodes, "seed": seed, **schedule.settled_keys}
    twins = same_files(entrants) if kind is League else []
    return Tournament(
        config,
        game,
        entrants,
        schedule,
        seed,
        episodes,
        folder,
        written,
        left_out,
        reference,
        twins,
    )


def _refuse_stray_rules(data: dict[str, Any]) -> None:
    if (game := plain_word(data.get("game"))) in GAMES:
        for key in game_type(game).rules_type.key_names():
            if key in data:
                raise InputError(f'this is a rule: write it as "rules: {{{key}: ...}}"', (key,))
    if "sweep" in data:
        cause = 'write it as "rules: {sweep: ...}", or in the entry of the agent that it varies'
        raise InputError(cause, ("sweep",))


def _with_source(
    error: InputError, document: Document | None, changed: list[tuple[str, ...]]
) -> InputError:
    """The error, prefixed with the override that caused it or else with its file and line."""
    place = tuple(map(key_word, error.place))
    for path in changed:
        shared = min(len(path), len(place))
        is_in_file = document and error.place in document.lines and len(place) < len(path)
        if shared and place[:shared] == tuple(map(key_word, path))[:shared] and not is_in_file:
            return InputError(f"in the override {error}")
    return document.locate(error) if document else error
