"""Who meets whom. A new format is a file and one line here."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tournaments.formats.base import Format

FORMATS = {
    "league": "tournaments.formats.league:League",
    "gauntlet": "tournaments.formats.gauntlet:Gauntlet",
    "freezeout": "tournaments.formats.freezeout:Freezeout",
}


def format_type(name: str) -> "type[Format]":
    found: type[Format] = resolve_name(FORMATS[name])
    return found
