"""`rules.sweep`: the sets of rules under which one config is played."""

import itertools
import math
from collections.abc import Iterable, Mapping
from typing import Any

from envs.inputs.errors import InputError, shorten, under
from envs.inputs.settings import Settings, as_list, key_word, plain_word
from envs.registry import GAMES, game_type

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


def without_swept(data: dict[str, Any], rule: str) -> dict[str, Any]:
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
