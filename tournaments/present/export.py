"""Write JSON, CSV and pages, with the care that writing any output file needs."""

import csv
import io
import json
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from pathlib import Path

from envs.inputs.errors import InputError
from envs.inputs.files import file_errors
from tournaments.present.document import Document
from tournaments.present.terminal import printable
from tournaments.present.webpage import as_page
from tournaments.result import Standing
from tournaments.stats.verdicts import NASH_KEYS
from tournaments.store.database import DATABASE, SEASON_DATABASE, write_bytes

STDOUT = "-"
_INPUT_SUFFIXES = (".yaml", ".yml", ".py", ".js", ".onnx", ".phh", ".phhs")
"""Never overwritten: in `replay --json *.phh` the first input is taken for the output's name."""
_FORMULA_STARTS = ("=", "+", "-", "@")


def require_writable(target: str, *, is_history: bool = False) -> None:
    """Refuse before a run what would fail after it, or would replace a config, bot or history."""
    if target == STDOUT:
        return
    path = Path(target)
    with file_errors("written", path):
        if path.is_dir():
            raise InputError(f"{path}: this is a folder, and a file's name is needed")
        if path.name in (DATABASE, SEASON_DATABASE):
            raise InputError(f"{path}: this name is kept for the database of a run folder")
        if path.suffix.lower() in _INPUT_SUFFIXES and path.exists() and not is_history:
            raise InputError(f"{path}: this looks like an input, and is not overwritten")
        if not path.parent.is_dir():
            raise InputError(f"{path}: there is no folder {path.parent}")
        if not os.access(path if path.exists() else path.parent, os.W_OK):
            raise InputError(f"{path}: no permission to write here")


def require_report_name(target: str | None) -> None:
    if target == STDOUT:
        raise InputError("--report needs a file's name, such as report.html")


def require_report_file(target: str) -> None:
    require_report_name(target)
    require_writable(target)


def write_text(target: str, text: str, encoding: str = "utf-8") -> None:
    """To stdout, or to a file. Either gets UTF-8, so that no name is lost."""
    if target == STDOUT:
        if hasattr(sys.stdout, "reconfigure") and not sys.stdout.isatty():
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
        sys.stdout.write(text)
    else:
        write_bytes(Path(target), text.encode(encoding, "backslashreplace"))


def write_page(target: str, document: Document) -> None:
    write_text(target, as_page(document))


def write_json(target: str, data: object) -> None:
    write_text(target, json.dumps(data, indent=1, allow_nan=False) + "\n")


def write_csv(
    target: str,
    standings: Sequence[Standing],
    style_keys: Iterable[str],
    left_out: Sequence[Mapping[str, str]] = (),
    groups: Mapping[str, Mapping[str, object]] | None = None,
) -> None:
    """The standings with their `groups`, and a row for each file that was `left_out`."""
    columns = [column.name for column in fields(Standing)]
    columns, ranks = columns[: columns.index("details")], ["rank_low", "rank_high"]
    styles = list(style_keys)
    styles += ["cost", "unreadable"] * any("usage" in row.details for row in standings)
    columns += [*styles, *ranks]  # the ranks came later, so that no column has moved
    groups = groups or {}
    columns += NASH_KEYS * any(NASH_KEYS[0] in row.details for row in standings)
    extras = list(next(iter(groups.values()), ()))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*columns, *["not_entered"] * bool(left_out), *extras])
    for row in standings:
        details = row.details | row.details.get("usage", {})
        cells = details | vars(row) | {"name": _spreadsheet_text(row.name)}
        group = map(_cell, map(groups.get(row.name, {}).get, extras))
        writer.writerow([*map(cells.get, columns), *[None] * bool(left_out), *group])
    for each in left_out:
        cells = {"name": _spreadsheet_text(each["file"])}
        writer.writerow([*map(cells.get, columns), each["reason"], *[None] * len(extras)])
    _write_sheet(target, text.getvalue())


def write_rows(target: str, rows: Sequence[Mapping[str, object]]) -> None:
    """As CSV, with a column for each key."""
    text, columns = io.StringIO(), list({key: 0 for row in rows for key in row})
    writer = csv.writer(text, lineterminator="\n")
    for cells in (columns, *(map(row.get, columns) for row in rows)):
        writer.writerow(map(_cell, cells))
    _write_sheet(target, text.getvalue())


def _write_sheet(target: str, text: str) -> None:
    # Excel only reads UTF-8 as such after a byte order mark, which plain ASCII does not need.
    write_text(target, text, "utf-8" if text.isascii() else "utf-8-sig")


def _cell(value: object) -> object:
    return _spreadsheet_text(value) if isinstance(value, str) else value


def _spreadsheet_text(text: str) -> str:
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
