"""What `compare`, `bench` and `exploit` return."""

import copy
from collections.abc import Iterable
from typing import Any

from tournaments.output.console import printable


class Findings:
    """`to_dict()` is the command's JSON, whose keys are attributes too. The repr is its text."""

    def __init__(self, data: dict[str, Any], lines: Iterable[str]) -> None:
        self._data = data
        self._lines = [printable(line).rstrip() for line in lines]

    def to_dict(self) -> dict[str, Any]:
        return copy.deepcopy(self._data)

    def __getattr__(self, key: str) -> Any:
        if key.startswith("_"):  # as pickle asks, before there is any data
            raise AttributeError(key)
        if key not in self._data:
            raise AttributeError(f'there is no "{key}" here, only {", ".join(self._data)}')
        return self._data[key]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._data]

    def __repr__(self) -> str:
        return "\n".join(self._lines)
