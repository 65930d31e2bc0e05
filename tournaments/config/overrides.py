"""Change the keys of a config, as `--set` and a function's keywords do."""

from collections.abc import Mapping
from typing import Any

from envs.inputs.errors import InputError, shorten, under
from envs.inputs.settings import Settings, key_word
from tournaments.config.keys import EPISODE_KEYS
from tournaments.config.rule_sets import without_other_names, without_swept
from tournaments.config.yaml_file import Document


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
            data = without_other_names(without_swept(data, path[1]), path[1:2])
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
