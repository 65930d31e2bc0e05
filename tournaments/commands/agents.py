"""List the built-in agents, and the options of each type."""

import argparse
import sys
from typing import Any

from rich.text import Text

from agents.catalog import PRESETS, TYPES, agent_type, make
from tournaments.commands import DONE
from tournaments.output.console import make_console, make_table


def execute(arguments: argparse.Namespace) -> int:
    console = make_console(sys.stdout)
    names = make_table(["built-in name", "type", "settings"], text_columns=range(3))
    for name, entry in PRESETS.items():
        names.add_row(name, entry["type"], _listed(make(name).settings()))
    console.print(names)
    types = make_table(["type and options", ""], text_columns=range(2))
    for name in TYPES:
        kind = agent_type(name)
        types.add_row(Text(name, "bold"), (kind.__doc__ or "").splitlines()[0])
        for key, field in kind.options_type.model_fields.items():
            types.add_row(f"  {field.alias or key}", field.description)
    console.print(types)
    console.print("A type that needs no options, such as random, is a built-in name too.")
    console.print("Every entry also takes name, group, copies, salt and sweep.")
    return DONE


def _listed(settings: dict[str, Any]) -> str:
    return ", ".join(f"{key}: {value}".replace("'", "") for key, value in settings.items())
