"""`init` and `agents`: for the author of a bot or a config."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any

from agents.catalog import PRESETS, TYPES, agent_type, make
from agents.hosts.sandbox.confinement import why_unavailable
from envs.display.words import listed
from envs.inputs.errors import InputError
from envs.inputs.files import file_errors
from tournaments.cli import options, outputs
from tournaments.cli.parser import DONE
from tournaments.config.installation import bundled_configs
from tournaments.present.document import Table, plain
from tournaments.present.terminal import say

_STARTER = Path(__file__).parents[1] / "starter"


def init_command(arguments: argparse.Namespace) -> int:
    folder: Path = arguments.folder
    sources = [_STARTER / "tournament.yaml", _STARTER / "my_bot.py"]
    if arguments.language != "python":
        sources = sorted((_STARTER / arguments.language).iterdir())
    files = {folder / source.name: source for source in sources}
    if arguments.models:
        files = {folder / "tournament.yaml": bundled_configs()["two-models"]}
    with file_errors("written", folder):
        for path in files:
            if path.exists():
                raise InputError(f"{path} already exists, so nothing was written")
        folder.mkdir(parents=True, exist_ok=True)
        for path, source in files.items():
            path.write_bytes(source.read_bytes())
    config, wrote = next(iter(files)), f"Wrote {listed(list(map(str, files)))}."
    if arguments.models:
        steps = (
            options.command_line("check", config),
            options.command_line("run", config, "--out", folder / "run"),
        )
        say("\n  ".join([f"{wrote} Put in your own models and servers, and then:", *steps]))
    elif arguments.language != "python":
        words = "check", folder, *["--trusted"] * bool(why_unavailable())
        say(f"{wrote} Next:\n  {options.command_line(*words)}")
    else:
        say(f"{wrote} Next:\n  {options.command_line('run', config)}")
    return DONE


def agents_command(arguments: argparse.Namespace) -> int:
    presets = [
        [name, entry["type"], _settings_text(make(name).settings())]
        for name, entry in PRESETS.items()
    ]
    types: list[list[str]] = []
    headings = []
    for name in TYPES:
        kind = agent_type(name)
        headings.append(len(types))
        types.append([name, (kind.__doc__ or "").splitlines()[0]])
        for key, field in kind.options_type.model_fields.items():
            types.append([f"  {field.alias or key}", field.description or ""])
    document = plain(
        Table.of_rows(["built-in name", "type", "settings"], presets, names=3),
        replace(Table.of_rows(["type and options", ""], types, names=2), bold_rows=headings),
        "A type that needs no options, such as random, is a built-in name too.",
        "Every entry also takes name, group, copies, salt and sweep.",
    )
    outputs.print_answer(document)
    return DONE


def _settings_text(settings: dict[str, Any]) -> str:
    return ", ".join(f"{key}: {value}".replace("'", "") for key, value in settings.items())
