"""The conditions and actions of a dreidel script."""

from typing import Any

import numpy as np

from agents.baselines.conditions import ANYTHING, read_bounds, within
from agents.support import ScriptLanguage
from envs.core.chance import uniform
from envs.core.engine import Move
from envs.dreidel.spinning import CHOICES, PLAIN, Table, nearest_legal, players_left
from envs.inputs.settings import keyword, whole_number
from envs.native.compiler import Array, Record, kernel

CONDITIONS = ("pot", "bank", "players_left")

RULE = np.dtype([("choice", "i8"), ("chance", "f8"), *((name, "f8", 2) for name in CONDITIONS)])


def blank_rules(count: int) -> Array:
    return np.array([(PLAIN, 1.0, *[ANYTHING] * len(CONDITIONS))] * count, RULE)


def set_action(rule: Record, written: str) -> None:
    rule["choice"] = CHOICES.index(keyword("action", written, CHOICES))


def set_condition(rule: Record, name: str, written: Any) -> None:
    rule[name] = read_bounds(written, whole_number)


@kernel
def play_first_match(table: Table, rules: Array) -> Move:
    for index in range(len(rules)):
        rule = rules[index]
        if (
            within(rule.pot, table.pot)
            and within(rule.bank, table.banks[table.actor])
            and within(rule.players_left, players_left(table))
            and uniform(table.dice, index) < rule.chance
        ):
            return nearest_legal(table, rule.choice)
    return PLAIN


@kernel
def play_in_turn(table: Table, rules: Array) -> Move:
    rule = rules[table.turns[table.actor] % len(rules) if len(rules) > 1 else 0]
    return nearest_legal(table, rule.choice)


LANGUAGE = ScriptLanguage(
    CONDITIONS, set(), blank_rules, set_action, set_condition, play_first_match, play_in_turn
)
