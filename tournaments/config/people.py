"""Players who are given by name alone, which will do in a game without choices."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from agents.catalog import PRESETS, TYPES
from envs.core.game import Game
from envs.inputs.errors import InputError
from envs.inputs.settings import key_word, plain_word


def is_name_alone(entry: Any) -> bool:
    """Whether an entry is `Miriam` or `{name: Miriam}`, and names no built-in agent.

    >>> [is_name_alone(entry) for entry in ("Miriam", {"name": "Avi", "copies": 2}, "Random")]
    [True, True, False]
    """
    if isinstance(entry, Mapping):
        keys = {key_word(key): value for key, value in entry.items()}
        entry = keys.get("name") if keys.keys() <= {"name", "copies"} else None
    return isinstance(entry, str) and plain_word(entry) not in [*TYPES, *PRESETS]


def with_people(entries: list[Any], game: type[Game], rules: Mapping[str, Any]) -> list[Any]:
    """The entries, with a type added to each name alone if these rules leave no decisions."""
    if any(map(is_name_alone, entries)) and game.overview and not game(rules).has_decisions:
        return list(map(_with_type, entries))
    return entries


def _with_type(entry: Any) -> Any:
    """Any type will do, since it is never asked."""
    if not is_name_alone(entry):
        return entry
    return {"type": "random", **(entry if isinstance(entry, Mapping) else {"name": entry})}


@contextlib.contextmanager
def explain_names_alone(entries: Sequence[Any], game: type[Game]) -> Iterator[None]:
    """Add to the error of an unknown agent, in a game that can be played without choices."""
    try:
        yield
    except InputError as error:
        words = [("agents", at) for at, entry in enumerate(entries) if isinstance(entry, str)]
        if game.overview and error.place in words and error.cause.startswith("unknown agent"):
            advice = 'For players by name alone, add "choices: false" to the rules.'
            raise InputError(f"{error.cause} {advice}", error.place) from None
        raise
