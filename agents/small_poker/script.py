"""The conditions and actions of a Kuhn or Leduc script."""

from typing import Any

import numpy as np

from agents.baselines.conditions import ANYTHING, read_bounds, within
from agents.support import ScriptLanguage
from envs.core.chance import uniform
from envs.core.engine import Move
from envs.inputs.settings import keyword, whole_number
from envs.native.compiler import Array, Record, kernel
from envs.small_poker.hand import CALL, FOLD, RAISE, RANKS, Table, has_pair, nearest_legal, to_call

CONDITIONS = ("hand", "to_call")

RULE = np.dtype([("action", "i8"), ("chance", "f8"), *((name, "f8", 2) for name in CONDITIONS)])
_ACTIONS = {"fold": FOLD, "check": FOLD, "call": CALL, "raise": RAISE, "min-raise": RAISE}
_HANDS = ("j", "q", "k", "pair")


def blank_rules(count: int) -> Array:
    return np.array([(FOLD, 1.0, ANYTHING, ANYTHING)] * count, RULE)


def set_action(rule: Record, written: str) -> None:
    rule["action"] = _ACTIONS[keyword("action", written, _ACTIONS)]


def set_condition(rule: Record, name: str, written: Any) -> None:
    rule[name] = read_bounds(written, _read_hand if name == "hand" else whole_number)


def _read_hand(word: str) -> int:
    return _HANDS.index(keyword("hand", word, _HANDS))


@kernel
def play_first_match(table: Table, rules: Array) -> Move:
    seat = table.actor
    hand = RANKS if has_pair(table, seat) else table.cards[seat] % RANKS
    for index in range(len(rules)):
        rule = rules[index]
        is_match = within(rule.hand, hand) and within(rule.to_call, to_call(table, seat))
        if is_match and uniform(table.dice, index) < rule.chance:
            return nearest_legal(table, rule.action)
    return nearest_legal(table, FOLD)


@kernel
def play_in_turn(table: Table, rules: Array) -> Move:
    return nearest_legal(table, rules[table.turns[table.actor] % len(rules)].action)


LANGUAGE = ScriptLanguage(
    CONDITIONS, {"hand"}, blank_rules, set_action, set_condition, play_first_match, play_in_turn
)
