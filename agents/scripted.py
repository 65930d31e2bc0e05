"""Agents that follow a list of actions, or a script of rules that is parsed, never evaluated."""

import math
import re
from collections.abc import Callable, Mapping, Set
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from agents.game_support import ScriptLanguage, support_for
from agents.player import CompiledAgent
from envs.core.engine import Move
from envs.core.game import Game
from envs.core.policy import Policy
from envs.inputs.errors import InputError, shorten, under
from envs.inputs.settings import Settings, as_list, keyword, real_number
from envs.jit import Record, Row, kernel
from envs.registry import GAMES

ANYTHING = (-math.inf, math.inf)
_COMPARISON = re.compile(r"(>=|<=|==|=|>|<|)(.+)", re.S)


def read_bounds(written: Any, number: Callable[[str], float] = real_number) -> tuple[float, float]:
    """The closed interval that a comparison allows.

    >>> read_bounds(">= 0.6"), read_bounds("2..5"), read_bounds(3)
    ((0.6, inf), (2.0, 5.0), (3.0, 3.0))
    """
    text = str(written).strip().replace("≥", ">=").replace("≤", "<=")
    match = _COMPARISON.fullmatch(text)
    if not match or isinstance(written, list | dict):
        raise InputError(f'expected a comparison such as ">= 2" or "2..5", got "{shorten(text)}"')
    if ".." in text:
        low, high = (number(end.strip()) for end in text.split("..", 1))
        if low > high:
            raise InputError(f'the range "{shorten(text)}" must start with its smaller end')
        return low, high
    value = number(match[2].strip())
    return {
        ">=": (value, math.inf),
        ">": (math.nextafter(value, math.inf), math.inf),
        "<=": (-math.inf, value),
        "<": (-math.inf, math.nextafter(value, -math.inf)),
    }.get(match[1], (value, value))


def read_share(written: Any) -> float:
    share = real_number(written)
    if not 0 <= share <= 1:
        raise InputError(f'expected a share from 0 to 1, or a percentage, got "{shorten(written)}"')
    return share


def simple_language(
    actions: Mapping[str, Move],
    readers: Mapping[str, Callable[[str], float]],
    play_first_match: Callable[[Record, Any], Move],
    play_in_turn: Callable[[Record, Any], Move],
    card_conditions: Set[str] = frozenset(),
) -> ScriptLanguage:
    """A language whose actions are words, and whose conditions each compare a number.

    A rule has an `action`, a `chance`, and bounds for each condition, which `readers` parse.
    """

    def set_action(rule: Record, written: str) -> None:
        rule["action"] = actions[keyword("action", written, actions)]

    def set_condition(rule: Record, name: str, written: Any) -> None:
        rule[name] = read_bounds(written, readers[name])

    layout = [("action", "i8"), ("chance", "f8"), *((name, "f8", 2) for name in readers)]
    blank = np.array([(0, 1.0, *[ANYTHING] * len(readers))], layout)
    return ScriptLanguage(
        [*readers],
        blank,
        set_action,
        set_condition,
        play_first_match,
        play_in_turn,
        card_conditions,
    )


@kernel
def within(bounds: Row[float], value: float) -> bool:
    return (bounds[0] <= value) & (value <= bounds[1])


@kernel
def is_bounded(bounds: Row[float]) -> bool:
    return (bounds[0] > -math.inf) | (bounds[1] < math.inf)


MAX_RULES = 1000
_OTHER_SPELLINGS = {"players": "players_left", "made": "made_hand", "range": "hand"}


class Rule(Settings):
    conditions: dict[str, Any] = Field(
        {}, alias="if", description="conditions, which must all hold"
    )
    do: str = Field(description="the action")


class ScriptedOptions(Settings):
    actions: Annotated[list[str], BeforeValidator(as_list)] | None = Field(
        None,
        min_length=1,
        max_length=MAX_RULES,
        description="played in order and repeated, afresh in each episode",
    )
    script: list[Rule] | None = Field(
        None,
        min_length=1,
        max_length=MAX_RULES,
        description="rules of the form {if: {...}, do: action}; the first that matches is played",
    )

    @model_validator(mode="after")
    def _has_one_kind(self) -> Self:
        if (self.actions is None) == (self.script is None):
            raise InputError('a scripted agent needs either "actions" or "script", and not both')
        return self


class ScriptedAgent(CompiledAgent):
    """Plays a list of `actions` in turn, or the first rule of its `script` that matches."""

    options_type = ScriptedOptions
    games = tuple(game for game in GAMES if "script" in vars(support_for(game)))
    goes_by_type = False

    def build_policy(self, game: Game) -> Policy:
        language = support_for(game.name).script
        assert language
        if self.options.actions:
            rules = language.blank_rule.repeat(len(self.options.actions))
            for index, action in enumerate(self.options.actions):
                with under("actions", index):
                    language.set_action(rules[index], action)
            return Policy(language.play_in_turn, rules, ignores_cards=True)
        rules = language.blank_rule.repeat(len(self.options.script))
        used = set()
        for index, rule in enumerate(self.options.script):
            with under("script", index, "do"):
                language.set_action(rules[index], rule.do)
            with under("script", index, "if"):
                used |= _set_conditions(language, rules[index], rule.conditions)
        looks_at_cards = used & language.card_conditions
        return Policy(language.play_first_match, rules, ignores_cards=not looks_at_cards)


def _set_conditions(language: ScriptLanguage, rule: Record, written: dict[str, Any]) -> set[str]:
    """Write conditions into a rule's record, and return their names."""
    spelled = Settings.spell_keys(written)
    known = [*language.conditions, "chance"]
    names = set()
    for key, value in spelled.items():
        name = _OTHER_SPELLINGS[key] if _OTHER_SPELLINGS.get(key) in known else key
        if value is None and name not in known:
            cause = "this looks like part of the value before it. Put a value with commas in quotes"
            raise InputError(f'{cause}, as in hand: "TT+, AQs+"', (key,))
        Settings.require_known([name], known)
        with under(key):
            if value is None or name in names:
                raise InputError("a condition needs one value")
            if name == "chance":
                rule["chance"] = read_share(value)
            else:
                language.set_condition(rule, name, value)
        names.add(name)
    if "against" in names and "equity" not in names:
        raise InputError(
            'this is the range for "equity": add one, as in equity: ">= 0.5"', ("against",)
        )
    return names
