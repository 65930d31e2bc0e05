"""Who meets whom. A new format is a file and one line here."""

from tournaments.formats.base import Format
from tournaments.formats.freezeout import Freezeout
from tournaments.formats.gauntlet import Gauntlet
from tournaments.formats.league import League

FORMATS: dict[str, type[Format]] = {"league": League, "gauntlet": Gauntlet, "freezeout": Freezeout}
