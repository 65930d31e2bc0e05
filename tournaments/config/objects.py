"""An agent object as an entry: alone, or as `{"agent": object, "name": ...}`."""

import copy
from collections.abc import Mapping
from typing import Any

from agents.bots.pypokerengine import adapted
from agents.catalog import Name
from envs.inputs.settings import Settings
from envs.players.protocol import Player, as_player, can_act


class _Keys(Settings):
    agent: Any
    name: Name | None = None


def is_object_entry(entry: Any) -> bool:
    if isinstance(entry, Mapping) and not can_act(entry):
        return "agent" in entry and not isinstance(entry["agent"], str | Mapping | list | None)
    entry = adapted(entry)
    return isinstance(entry, Player) or can_act(entry)


def read_object(entry: Any) -> Player:
    """A player of its own with a name, so that naming it leaves the caller's object as it was."""
    has_keys = isinstance(entry, Mapping) and not can_act(entry)
    name = _Keys.read(entry).name if has_keys else None
    player = copy.copy(as_player(adapted(entry["agent"] if has_keys else entry)))
    player.name = name or player.name or player.default_name() or type(player.bot).__name__
    return player
