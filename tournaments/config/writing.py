"""Write a config as YAML that reads back as the same config."""

from collections.abc import Mapping
from typing import Any

import yaml

from envs.inputs.settings import Unquoted, with_types


class _Dumper(yaml.SafeDumper):
    """Bare words stay bare, and quoted text stays quoted, since `params` tell them apart."""

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        if kind is yaml.ScalarNode:
            return self.DEFAULT_SCALAR_TAG
        return super().resolve(kind, value, implicit)  # type: ignore[no-untyped-call]


def config_text(written: Mapping[str, Any]) -> str:
    """
    >>> print(config_text({"seed": 1, "params": {"a": Unquoted("007"), "b": "7", "c": None}}))
    seed: 1
    params: {a: 007, b: "7", c: null}
    <BLANKLINE>
    """
    return yaml.serialize(_node(written), Dumper=_Dumper, allow_unicode=True, width=100)


def _node(value: Any) -> yaml.Node:
    if isinstance(value, Mapping):
        pairs = [(_key(key), _node(item)) for key, item in value.items()]
        is_flat = all(isinstance(item, yaml.ScalarNode) for _, item in pairs)
        return yaml.MappingNode(_Dumper.DEFAULT_MAPPING_TAG, pairs, flow_style=is_flat)
    if isinstance(value, list | tuple):
        items = list(map(_node, value))
        is_flat = all(isinstance(item, yaml.ScalarNode) for item in items)
        return yaml.SequenceNode(_Dumper.DEFAULT_SEQUENCE_TAG, items, flow_style=is_flat)
    if isinstance(value, str):
        return _scalar(value, None if isinstance(value, Unquoted) else '"')
    return _scalar("null" if value is None else str(value), None)


def _key(key: Any) -> yaml.Node:
    is_word = type(key) is str and key.isidentifier() and with_types(Unquoted(key)) == key
    return _node(Unquoted(key) if is_word else key)


def _scalar(text: str, style: str | None) -> yaml.Node:
    return yaml.ScalarNode(_Dumper.DEFAULT_SCALAR_TAG, str(text), style=style)
