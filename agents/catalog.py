"""The types of agent and the built-in names. A new agent is a file and one line here."""

import copy
from collections.abc import Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from agents.baselines import STYLES
from agents.player import ConfiguredAgent
from envs.inputs.errors import InputError, shorten, under, unknown
from envs.inputs.settings import Settings, Whole, keyword, plain_word

TYPES = {
    "random": "agents.baselines:RandomAgent",
    "heuristic": "agents.baselines:HeuristicAgent",
    "scripted": "agents.scripted:ScriptedAgent",
    "push-fold": "agents.poker.push_fold:PushFoldAgent",
    "adaptive": "agents.poker.adaptive:AdaptiveAgent",
    "blueprint": "agents.poker.blueprint.agent:BlueprintAgent",
    "shark": "agents.poker.shark:SharkAgent",
    "champion": "agents.poker.champion.agent:ChampionAgent",
    "champion-2": "agents.poker.champion.agent:SecondChampionAgent",
    "resolver": "agents.poker.resolver:ResolverAgent",
    "optimal": "agents.dreidel.optimal:OptimalAgent",
    "planner": "agents.dreidel.planner:PlannerAgent",
    "cfr": "agents.small_poker.cfr:CfrAgent",
    "python": "agents.hosts.python.agent:PythonAgent",
    "process": "agents.hosts.process.json_lines:ProcessAgent",
    "acpc": "agents.hosts.process.acpc:AcpcAgent",
    "llm": "agents.hosts.llm.agent:LlmAgent",
    "model": "agents.hosts.learned.model:ModelAgent",
}

_ALWAYS = {"call": "call", "raise": "min-raise", "fold": "fold"}
_ALWAYS |= {choice: choice for choice in ("plain", "careful", "bold")}

PRESETS: dict[str, dict[str, Any]] = {
    **{style: {"type": "heuristic", "style": style} for style in STYLES},
    **{f"always-{name}": {"type": "scripted", "actions": [do]} for name, do in _ALWAYS.items()},
}
"""Names that stand for an entry. A type that needs no options is a built-in name as well."""

MAX_NAME_LENGTH = 100


def _read_name(value: Any) -> str:
    name = str(value).strip()
    if isinstance(value, list | dict) or not 0 < len(name) <= MAX_NAME_LENGTH:
        raise InputError(f"a name is text of 1 to {MAX_NAME_LENGTH} characters")
    return name


Name = Annotated[str, BeforeValidator(_read_name)]


class Identity(Settings):
    """The keys that every type of entry has."""

    name: Name | None = Field(
        None,
        description="its name in the standings. Unnamed namesakes are numbered, and a name that "
        "is given twice is an error",
    )
    salt: Annotated[Whole, Field(ge=0, lt=2**63)] = Field(
        0,
        description="a number that changes the random numbers it draws. With the same salt, "
        "agents draw the same ones in the same seat, which cancels that luck",
    )


def agent_type(name: str) -> type[ConfiguredAgent]:
    found: type[ConfiguredAgent] = resolve_name(TYPES[name])
    return found


def make(entry: str | Mapping[str, Any], folder: str | Path = ".") -> ConfiguredAgent:
    """Build what a config entry builds: from a built-in's name, or from keys with a `type`.

    Paths in the entry are relative to `folder`. The agent pickles and copies.
    """
    keys = spell_out(entry)
    kind = agent_type(type_name := keys.pop("type"))
    identity = Identity.read({key: keys.pop(key) for key in ("name", "salt") if key in keys})
    agent = kind(kind.options_type.read(keys), Path(folder).resolve())
    agent.name, agent.salt, agent.type_name = identity.name, identity.salt, type_name
    return agent


def spell_out(entry: Any, other_keys: tuple[str, ...] = ()) -> dict[str, Any]:
    """An entry as keys, with a preset replaced by what it stands for and no key unknown."""
    if isinstance(entry, str):
        entry = {"type": keyword("agent", entry, [*TYPES, *PRESETS])}
    if not isinstance(entry, Mapping):
        raise InputError(f'expected a built-in\'s name or keys with a type, got "{shorten(entry)}"')
    keys = Settings.spell_keys(entry)
    if "type" not in keys and plain_word(keys.get("name")) in [*TYPES, *PRESETS]:
        keys["type"] = keys["name"]
    if "type" not in keys:
        _refuse_without_type(keys)
    with under("type"):
        kind = keyword("type", keys["type"], [*TYPES, *PRESETS])
    preset = copy.deepcopy(PRESETS.get(kind, {"type": kind}))
    known = ["type", *Identity.key_names(), *other_keys]
    Settings.require_known(keys, known + agent_type(preset["type"]).options_type.key_names())
    name = {"name": kind} if kind in PRESETS else {}
    return name | preset | keys | {"type": preset["type"]}


def _refuse_without_type(keys: dict[str, Any]) -> None:
    for key in keys:
        if "Did you mean" in (cause := unknown("key", key, ["type"])) and key != "style":
            raise InputError(cause, (key,))
    alone = ". A name alone will do only in dreidel with choices: false" * (set(keys) == {"name"})
    types = ", ".join(TYPES)
    raise InputError(f'this entry needs a "type": one of {types}, or a built-in\'s name{alone}')
