"""The keyword arguments of an environment, and what its `reset` and `render` make of theirs."""

import functools
from collections.abc import Iterable, Mapping
from typing import Annotated, Any

import gymnasium
import numpy as np
from pydantic import Field

from envs.core.encoding import (
    Encoding,
    EncodingOptions,
    encoding_type,
    no_carry_over,
)
from envs.core.game import Game
from envs.core.views import View, Views
from envs.display.rendering import render
from envs.inputs.errors import InputError, shorten, under
from envs.inputs.settings import Settings, Whole, whole_number
from envs.jit import Array
from envs.registry import game_type

RENDER_MODES = ["ansi", "human", "rgb_array"]
METADATA: dict[str, Any] = {"render_modes": RENDER_MODES, "render_fps": 1}


class MatchOptions(Settings):
    """What every kind of environment takes, beside the rules and the encoding's options."""

    hands_per_episode: Annotated[Whole, Field(ge=1, le=10**12)] = Field(
        default=1,
        description="in hold'em, an episode has this many hands, each with its reward. Stacks "
        "carry over, and it ends early when the learner has no chips or all of them",
    )
    match_length: Annotated[Whole, Field(ge=1, le=10**12)] | None = Field(
        default=None,
        description="episodes against the same instances, while the button moves on; by default "
        "100 if an opponent is not stateless, and otherwise 1. A `reset` with a "
        "seed starts a new match",
    )


class EnvOptions(MatchOptions):
    """What those of Gymnasium and PettingZoo take."""

    render_mode: str | None = Field(
        None,
        description="`ansi` returns text, `human` prints it, and `rgb_array` draws the table, "
        "with the extra `render`",
    )
    mask_in_observation: bool = Field(
        False,
        description="observations become dicts of `observation` and `action_mask`, for RLlib "
        "and Tianshou",
    )


class LearnerOptions(EnvOptions):
    """What an environment with one learner takes."""

    opponents: Any = Field(
        None,
        description="one agent for all other seats, or a list with one for each, which is "
        "shuffled for each match. The environment takes its own copy; by default "
        "they play at random",
    )
    opponent_pool: Any = Field(
        None, description="in place of `opponents`: up to 100 agents, from which each match draws"
    )
    seat: Whole | None = Field(
        None, description="a fixed seat for the learner; by default drawn for each match"
    )


def read_arguments(
    game: str, arguments: Mapping[str, Any], own_type: type[Settings]
) -> tuple[Encoding, Any]:
    """Sort the keywords into the game's rules, its encoding's options and the adapter's own."""
    kind = game_type(game)
    groups = kind.rules_type, encoding_type(kind).options_type, own_type
    Settings.require_known(arguments, [key for group in groups for key in group.key_names()])
    rules, options, rest = (
        {key: value for key, value in arguments.items() if key in group.key_names()}
        for group in groups
    )
    chosen, own = encoding_type(kind).options_type.read(options), own_type.read(rest)
    encoding = encode_own_game(kind(rules | chosen.implied_rules()), chosen)
    if not isinstance(own, MatchOptions):
        return encoding, own
    if own.hands_per_episode > 1 and encoding.codec.carry_over is no_carry_over:
        raise InputError(f"{kind.name} has no stacks to carry over", ("hands_per_episode",))
    for key in ("hands_per_episode", "match_length"):
        if encoding.payouts and (own[key] or 1) > 1:
            raise InputError("with levels or payouts, each episode is a whole freezeout", (key,))
    if not isinstance(own, EnvOptions):
        return encoding, own
    if own.render_mode not in (None, *RENDER_MODES):
        cause = f'expected one of {", ".join(RENDER_MODES)}, got "{shorten(own.render_mode)}"'
        raise InputError(cause, ("render_mode",))
    if own.render_mode and not kind.drawing:
        raise InputError(f"{kind.name} has no drawing to render", ("render_mode",))
    if isinstance(own, LearnerOptions):
        _read_seat(own.seat, encoding)
    return encoding, own


def encode_own_game(game: Game, options: EncodingOptions) -> Encoding:
    """For a game that nobody else plays. Its views then show the prizes of a freezeout."""
    encoding = encoding_type(game)(game, options)
    encoding.game.payouts = encoding.payouts
    return encoding


def _read_seat(seat: Any, encoding: Encoding) -> int | None:
    with under("seat"):
        if seat is not None and not 0 <= whole_number(seat) < encoding.game.seats:
            raise InputError(f"seats run from 0 to {encoding.game.seats - 1}, got {seat}")
    return None if seat is None else whole_number(seat)


def read_situation(options: Any, encoding: Encoding) -> tuple[dict[str, Any], int | None]:
    """The options that the game reads, and the learner's seat if they name one."""
    if not isinstance(options, Mapping):
        raise InputError(f'expected a dict, got "{shorten(options)}"', ("options",))
    Settings.require_known(options, ["seat", *encoding.situation_keys])
    given = {key: value for key, value in options.items() if value is not None}
    return given, _read_seat(given.pop("seat", None), encoding)


def render_views(seated: Iterable[tuple[View, list[str]]], mode: str | None) -> list[Any]:
    """A frame for each view, given with the names by seat. Without a mode there are none."""
    if mode is None:
        gymnasium.logger.warn("render() needs a render_mode, given when the env is made.")
        return []
    return [render(view.as_batch().game.drawing(view), names, mode) for view, names in seated]


def encode_views(views: Any, options: Mapping[str, Any]) -> tuple[Array, Array]:
    batch, encoding = batch_and_encoding(views, options)
    observations, masks = encoding.encode(batch)
    return observations, masks.view(np.bool_)


def batch_and_encoding(views: Any, options: Mapping[str, Any]) -> tuple[Views, Encoding]:
    batch = views.as_batch() if isinstance(views, View) else views
    if not isinstance(batch, Views):
        raise InputError(f'expected a view or a batch of views, got "{shorten(views)}"')
    return batch, _cached_encoding(batch.game, encoding_type(batch.game).options_type.read(options))


@functools.lru_cache(maxsize=16)
def _cached_encoding(game: Game, options: EncodingOptions) -> Encoding:
    return encoding_type(game)(game, options)
