"""Change the keys of a config: by `--set`, by a function's keywords, and by `rules.sweep`."""

import itertools
import math
from collections.abc import Iterable, Mapping
from typing import Any

from envs.inputs.errors import InputError, shorten, under
from envs.inputs.settings import Settings, as_list, key_word, plain_word
from envs.registry import GAMES, game_type
from tournaments.config.tournament import EPISODE_KEYS
from tournaments.config.yaml_file import YamlFile

MAX_RULE_SETS = 200


def split_sweep(data: Mapping[str, Any]) -> tuple[dict[str, Any], Any]:
    """A config's rules without their `sweep`, and that sweep."""
    rules = data.get("rules")
    with under("rules"):
        rules = Settings.spell_keys(rules) if isinstance(rules, Mapping) else {}
    return rules, rules.pop("sweep", None)


def rule_sets(sweep: Any) -> list[dict[str, Any]]:
    """Every combination of some rules' values, or the sets of a list.

    >>> rule_sets({"bank": [5, 10], "Shin": [1]})
    [{'bank': 5, 'shin': 1}, {'bank': 10, 'shin': 1}]
    """
    if isinstance(sweep, Mapping):
        values = {key: as_list(each) for key, each in Settings.spell_keys(sweep).items()}
        for key, each in values.items():
            if not each:
                raise InputError("at least 1 must be given", (key,))
        _require_few(math.prod(map(len, values.values())))
        return [
            dict(zip(values, each, strict=True)) for each in itertools.product(*values.values())
        ]
    if not isinstance(sweep, list | tuple) or not all(isinstance(each, Mapping) for each in sweep):
        raise InputError(
            "expected rules with their values, such as {ante: [1, 2]}, or a list of sets of rules, "
            f'got "{shorten(sweep)}"'
        )
    _require_few(len(sweep))
    return list(map(Settings.spell_keys, sweep))


def _require_few(count: int) -> None:
    if count > MAX_RULE_SETS:
        raise InputError(f"this makes {count:,} sets of rules, and the limit is {MAX_RULE_SETS}")


def _without_swept(data: dict[str, Any], rule: str) -> dict[str, Any]:
    """The config, no longer sweeping over a rule that an override sets."""
    rules, sweep = split_sweep(data)
    names = _names_of(data, rule)

    def without(each: Any) -> Any:
        if not isinstance(each, Mapping):
            return each
        return {key: value for key, value in each.items() if key_word(key) not in names}

    rest = list(map(without, sweep)) if isinstance(sweep, list | tuple) else without(sweep)
    is_left = any(rest) if isinstance(rest, list) else rest
    return data | {"rules": rules | ({"sweep": rest} if is_left else {})} if sweep else data


def without_other_names(data: dict[str, Any], keys: Iterable[str]) -> dict[str, Any]:
    """The config without those of its rules that these keys set under another name.

    >>> without_other_names({"game": "dreidel", "rules": {"shin": 1, "bank": 5}}, ["Pey", "bank"])
    {'game': 'dreidel', 'rules': {'bank': 5}}
    """
    others = {name for key in keys for name in _names_of(data, key) - {key_word(key)}}
    if not others or not isinstance(rules := data.get("rules"), Mapping):
        return data
    return data | {"rules": {key: rules[key] for key in rules if key_word(key) not in others}}


def _names_of(data: Mapping[str, Any], key: str) -> set[str]:
    """Every name of a rule in this config's game."""
    game = plain_word(data.get("game"))
    others = game_type(game).rules_type.other_names if game in GAMES else {}
    rule = others.get(key_word(key), key_word(key))
    return {rule, *(name for name in others if others[name] == rule)}


def key_path(key: str) -> tuple[str, ...]:
    """
    >>> key_path("agents[0].bluff")
    ('agents', '0', 'bluff')
    """
    return tuple(key.replace("[", ".").replace("]", "").split("."))


def overridden(data: Any, changes: dict[tuple[str, ...], Any]) -> dict[str, Any]:
    if not isinstance(data, Mapping):
        found = "the file is empty" if data is None else f'got "{shorten(data, 30)}"'
        raise InputError(f'expected keys such as "game: poker" and "agents:", but {found}')
    data = Settings.spell_keys(data)
    for path, value in changes.items():
        if key_word(path[0]) in EPISODE_KEYS:
            data = {key: old for key, old in data.items() if key not in EPISODE_KEYS}
        if key_word(path[0]) == "rules" and path[1:]:
            data = without_other_names(_without_swept(data, path[1]), path[1:2])
        data = _with_value(data, path, value)
    return dict(data)


def _with_value(data: Any, path: tuple[str, ...], value: Any) -> Any:
    """A copy of `data` with `value` at `path`."""
    if not path:
        return value
    key = path[0]
    if isinstance(data, list | tuple):
        if not (key.isdecimal() and len(key) < 9 and int(key) < len(data)):
            raise InputError(f"expected an index from 0 to {len(data) - 1}", (key,))
        items = list(data)
        with under(int(key)):
            items[int(key)] = _with_value(items[int(key)], path[1:], value)
        return items
    if isinstance(data, str):  # a built-in's name, which is short for this
        data = {"type": data}
    if data is not None and not isinstance(data, Mapping):
        raise InputError("the value before this key has no keys", (key,))
    keys = dict(data or {})
    key = next((old for old in keys if key_word(old) == key_word(key)), key)
    with under(key):
        return keys | {key: _with_value(keys.get(key), path[1:], value)}


def with_source(
    error: InputError, document: YamlFile | None, changed: list[tuple[str, ...]]
) -> InputError:
    """The error, prefixed with the override that caused it or else with its file and line."""
    place = tuple(map(key_word, error.place))
    for path in changed:
        shared = min(len(path), len(place))
        is_in_file = document and error.place in document.lines and len(place) < len(path)
        if shared and place[:shared] == tuple(map(key_word, path))[:shared] and not is_in_file:
            return InputError(f"in the override {error}")
    return document.locate(error) if document else error
