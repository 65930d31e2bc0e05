"""Errors that tell the user what to do next."""

import contextlib
import difflib
import importlib
from collections.abc import Iterable, Iterator
from types import ModuleType
from typing import TypeAlias

Place: TypeAlias = tuple[str | int, ...]
"""The keys that lead to a value, such as `("agents", 2, "style")`."""


class InputError(ValueError):
    """Bad input from the user. The command line prints it without a traceback and exits 2."""

    def __init__(self, cause: str, place: Place = ()) -> None:
        super().__init__(cause, place)
        self.cause = cause
        self.place = place

    def __str__(self) -> str:
        """
        >>> str(InputError("too high", ("agents", 2, "bluff")))
        'agents[2].bluff: too high'
        """
        steps = (f"[{key}]" if isinstance(key, int) else f".{shorten(key)}" for key in self.place)
        path = "".join(steps).removeprefix(".")
        return f"{path}: {self.cause}" if path else self.cause

    def under(self, *keys: str | int) -> "InputError":
        """The same error, with `keys` put before its place."""
        return InputError(self.cause, (*keys, *self.place))


@contextlib.contextmanager
def under(*keys: str | int) -> Iterator[None]:
    """Put `keys` before the place of any `InputError` that the block raises."""
    try:
        yield
    except InputError as error:
        raise error.under(*keys) from None


def shorten(value: object, limit: int = 60) -> str:
    text = str(value)
    return text if len(text) <= limit else text[: limit - 3] + "..."


def unknown(kind: str, word: object, known: Iterable[str]) -> str:
    """Say that a word is unknown, with the near miss or else the choices.

    >>> unknown("game", "pokr", ["poker", "dreidel"])
    'unknown game "pokr". Did you mean "poker"?'
    """
    choices, text = list(known), shorten(word)
    close = difflib.get_close_matches(text.lower(), choices, n=1, cutoff=0.65)
    listing = f"Choose from: {', '.join(choices)}." if choices else "None is expected here."
    advice = f'Did you mean "{close[0]}"?' if close else listing
    return f'unknown {kind} "{text}". {advice}'


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional library, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f'this needs {module}, which comes with the "{extra}" extra. '
            f'Install Gelt again with it: pip install ".[{extra}]" in its folder, or else '
            f'pip install "gelt[{extra}] @ git+URL"'
        ) from error
