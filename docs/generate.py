"""The parts of the manual that are written from the code, as Markdown.

A page asks for one with a block whose fence is `{commands}` or another name in `PARTS`. The lines
of the block are its arguments. A key or an option without a description is an error.

A page is also read as plain Markdown, where such blocks mean nothing. So they stand in an HTML
comment, which the build opens, and a quoted note says where else to look, which the build drops.
"""

import inspect
import re
import typing
from collections.abc import Iterator
from pkgutil import resolve_name

import yaml

from agents.catalog import PRESETS, TYPES, agent_type, make
from envs.inputs.settings import Settings
from envs.registry import GAMES, game_type
from tournaments.cli.parser import COMMANDS, make_parsers
from tournaments.config.installation import bundled_configs
from tournaments.schedule import FORMATS
from tournaments.schedule.format import Options


def fill_in(page: str) -> str:
    """A page, with each block that asks for a part replaced by that part."""
    block = rf"^```\{{({'|'.join(PARTS)})\}}\n(.*?)^```"

    def part(found: re.Match[str]) -> str:
        return "\n".join(PARTS[found[1]](*found[2].split()))

    page = re.sub(r"^(<!--|-->|> .*)\n", "", page, flags=re.M)
    return re.sub(block, part, page, flags=re.M | re.S)


def commands() -> Iterator[str]:
    _, parsers = make_parsers()
    for job, group in COMMANDS.items():
        yield f"## {job}\n"
        for name in group:
            yield f"### {name}\n\n{parsers[name].description}\n"
            # argparse has no public list of a parser's arguments.
            arguments = [each for each in parsers[name]._actions if each.dest != "help"]
            for each in sorted(arguments, key=lambda each: bool(each.option_strings)):
                value = "|".join(each.choices or ()) or each.metavar or each.dest.upper()
                value = "" if each.nargs == 0 else value + "..." * (each.nargs in ("+", "*", 2))
                term = f"{', '.join(each.option_strings)} {value}".strip()
                note = " Required." * bool(each.required and each.option_strings)
                yield _item(term, (each.help or "").replace("%%", "%"), f"gelt {name}") + note
            yield ""


def keys(*models: str) -> Iterator[str]:
    for model in models:
        yield from _keys_of(resolve_name(model))


def formats() -> Iterator[str]:
    yield from _keys_of(Options)
    for name, kind in FORMATS.items():
        yield f"\n### {name}\n"
        yield from _keys_of(kind.options_type, skip=Options.model_fields)


def rules() -> Iterator[str]:
    for name in GAMES:
        yield f"\n### {name}\n"
        yield from _keys_of(game_type(name).rules_type)


def agent_types(shared: str) -> Iterator[str]:
    """The keys of the model `shared` are listed elsewhere, once for all types that have them."""
    common = resolve_name(shared)
    for name in TYPES:
        kind = agent_type(name)
        yield f"\n### {name}\n\n{inspect.cleandoc(kind.__doc__)}\n"
        has_common = issubclass(kind.options_type, common)
        if own := list(_keys_of(kind.options_type, skip=common.model_fields if has_common else ())):
            yield from ["Its keys are:\n", *own]
        if has_common:
            yield "\nIt also takes [the limits](#limits)."


def presets() -> Iterator[str]:
    for name, entry in PRESETS.items():
        yield f"- **`{name}`** is `{_as_yaml({'type': entry['type']} | make(name).settings())}`."


def bundled() -> Iterator[str]:
    """Each config's first line says what it is for."""
    for name, path in sorted(bundled_configs().items()):
        comment = re.match(r"(?:# (.*))?", path.read_text("utf-8"))[1]
        yield _item(name, comment, "configs")


def data(name: str) -> Iterator[str]:
    for key, value in resolve_name(name).items():
        yield f"- **`{key}`**: `{_as_yaml(value)}`"


PARTS = {
    part.__name__: part
    for part in (commands, keys, formats, rules, agent_types, presets, bundled, data)
}


def _keys_of(model: type[Settings], prefix: str = "", skip=()) -> Iterator[str]:
    for name, field in model.model_fields.items():
        if name in skip:
            continue
        key = prefix + (field.alias or name)
        line = _item(key, field.description, model.__name__)
        if field.is_required():
            line += " Required."
        elif not (field.default_factory or field.default in (None, (), [], {})):
            line += "" if "by default" in line else f" Default: `{_as_yaml(field.default)}`."
        yield line
        for kind in (field.annotation, *typing.get_args(field.annotation)):
            if inspect.isclass(kind) and issubclass(kind, Settings):
                yield from (f"  {each}" for each in _keys_of(kind, f"{key}."))


def _item(term: str, description: str | None, owner: str) -> str:
    if not description:
        raise ValueError(f"{owner}: {term} has no description")
    return f"- **`{term}`**: {' '.join(description.split()).removesuffix('.')}."


def _as_yaml(value: object) -> str:
    written = yaml.safe_dump([value], default_flow_style=True, sort_keys=False, width=10_000)
    return written.strip()[1:-1]
