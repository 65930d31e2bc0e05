"""Print to a terminal without letting users' text act as control codes or markup."""

import contextlib
import os
import sys
import unicodedata
from collections.abc import Iterator, Sequence
from typing import IO, Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

_PIPE_WIDTH = 200
_REORDERING = "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"


def printable(text: object, *, keep: str = "") -> str:
    r"""The text with its control characters escaped.

    >>> print(printable("a\x1b[2Jb\n"))
    a\x1b[2Jb\n
    """

    def is_safe(character: str) -> bool:
        is_control = unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp")
        return character in keep or not (is_control or character in _REORDERING)

    return "".join(c if is_safe(c) else c.encode("unicode_escape").decode() for c in str(text))


def make_console(file: IO[str], **options: Any) -> Console:
    """A console without markup, emoji codes or highlighting."""
    if hasattr(file, "reconfigure"):
        file.reconfigure(errors="backslashreplace")
    if not file.isatty() and "COLUMNS" not in os.environ:
        options.setdefault("width", _PIPE_WIDTH)
    return Console(file=file, markup=False, emoji=False, highlight=False, **options)


def print_line(console: Console, text: str, style: str = "") -> None:
    """Print one line without wrapping it, so that a pipe gets it whole."""
    if console.color_system:
        console.print(Text(printable(text, keep="\n"), style), soft_wrap=True)
    else:  # many times quicker
        print(text if text.isprintable() else printable(text, keep="\n"), file=console.file)


def make_table(headings: Sequence[str], text_columns: Sequence[int] = (0,)) -> Table:
    """A table whose numbers are right-aligned and never cut. Text folds in a narrow terminal."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, padding=(0, 1))
    for index, title in enumerate(headings):
        if index in text_columns:
            table.add_column(Text(printable(title)), overflow="fold")
        else:
            table.add_column(Text(printable(title)), justify="right", no_wrap=True)
    return table


def say(message: object) -> None:
    """A message for the user, on stderr."""
    print(printable(message, keep="\n\t"), file=sys.stderr)


@contextlib.contextmanager
def stdout_to_stderr() -> Iterator[None]:
    """Redirect stdout, even from C, so that nothing which bots print lands in the results."""
    sys.stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(saved, 1)
        os.close(saved)
