"""The conditions and actions of a poker script."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from agents.game_support import ScriptLanguage
from agents.scripted import ANYTHING, is_bounded, read_bounds, read_share, within
from envs.core.chance import uniform
from envs.core.engine import Move
from envs.inputs.errors import InputError
from envs.inputs.settings import as_list, keyword, plain_word, real_number, whole_number
from envs.jit import Array, Record, kernel
from envs.poker.analysis.setups import CHECKS, move_action, read_move
from envs.poker.cards.deck import DECK_SIZE, HOLDINGS
from envs.poker.cards.hand_classes import HAND_CLASSES, NOTHING, made_hand, outs
from envs.poker.cards.ranges import read_range
from envs.poker.cards.ranking import CATEGORIES
from envs.poker.rules.betting import nearest_legal, to_call
from envs.poker.rules.table import (
    POSITIONS,
    STREETS,
    Table,
    board_set,
    has,
    hole_set,
    players_left,
    position_of,
)
from envs.poker.views import (
    range_weights,
    seat_equity,
    seat_hand_class,
    seat_pot_odds,
    seat_range_equity,
)

_SETS = {"street": STREETS, "position": POSITIONS, "made_hand": CATEGORIES}
_SETS |= {"hand_class": HAND_CLASSES}
_NUMBERS: dict[str, Callable[[str], float]] = {"equity": read_share, "pot_odds": read_share}
_NUMBERS |= {"players_left": whole_number, "raises": whole_number, "outs": whole_number}
_AMOUNTS = ("to_call", "stack", "pot")
_BOUNDED = (*_NUMBERS, *_AMOUNTS, *(f"{name}_bb" for name in _AMOUNTS))
_OTHER_SPELLINGS = {
    "pre-flop": "preflop",
    "one-pair": "pair",
    "trips": "three-of-a-kind",
    "quads": "four-of-a-kind",
}

CONDITIONS = ("hand", "against", *_SETS, *_NUMBERS, *_AMOUNTS)

RULE = np.dtype(
    [
        ("kind", "i8"),
        ("amount", "f8"),
        ("chance", "f8"),
        *((name, "i8") for name in _SETS),  # one bit for each that is allowed
        *((name, "f8", 2) for name in _BOUNDED),
        ("hand", "f4", (DECK_SIZE, DECK_SIZE)),  # the weight of each pair of cards
        ("has_range", "i8"),
        ("against", "f4", HOLDINGS),  # the opponents' range, for `equity`
    ]
)


def _blank_rule() -> Array:
    rules = np.zeros(1, RULE)
    rules["chance"] = rules["hand"] = 1
    for name in _SETS:
        rules[name] = -1
    for name in _BOUNDED:
        rules[name] = ANYTHING
    return rules


def set_action(rule: Record, written: str) -> None:
    rule["kind"], rule["amount"] = read_move(written)


def set_condition(rule: Record, name: str, written: Any) -> None:
    if name == "hand":
        rule[name] = read_range(written)
    elif name == "against":
        rule["has_range"], rule[name] = 1, range_weights(written)
    elif name in _SETS:
        rule[name] = _read_set(name, written)
    elif name in _NUMBERS:
        rule[name] = read_bounds(written, _NUMBERS[name])
    elif "bb" in str(written).lower():
        rule[f"{name}_bb"] = read_bounds(written, _big_blinds)
    else:
        rule[name] = read_bounds(written, whole_number)


def _big_blinds(text: str) -> float:
    return real_number(text.lower().removesuffix("bb"))


def _read_set(name: str, written: Any) -> int:
    """Names, or comparisons of them such as `>= two pair` and `flop..river`."""
    known = [plain_word(choice) for choice in _SETS[name]]

    def index_of(text: str) -> float:
        word = _OTHER_SPELLINGS.get(plain_word(text), text)
        return known.index(keyword(name.replace("_", " "), word, known))

    bounds = [read_bounds(part, index_of) for part in as_list(written)]
    if name == "hand_class":
        bounds = [_on_one_side_of_the_flop(*each) for each in bounds]
    allowed = {i for low, high in bounds for i in range(len(known)) if low <= i <= high}
    if not allowed:
        raise InputError("nothing can match this condition")
    return sum(1 << index for index in allowed)


def _on_one_side_of_the_flop(low: float, high: float) -> tuple[float, float]:
    """`>= strong` is about starting hands alone, and `< top pair` about hands after the flop."""
    if high == math.inf and round(low) < NOTHING:
        return low, NOTHING - 1
    return (NOTHING, high) if low == -math.inf and round(high) >= NOTHING else (low, high)


@kernel
def _situation_matches(table: Table, rule: Record) -> bool:
    seat = table.actor
    price, stack = to_call(table, seat), table.stacks[seat]
    return bool(
        has(rule.street, table.street)
        and has(rule.position, position_of(seat, table.seats))
        and within(rule.players_left, players_left(table))
        and within(rule.raises, table.raise_count[table.street])
        and within(rule.pot_odds, seat_pot_odds(table, seat))
        and within(rule.to_call, price) & within(rule.to_call_bb, price / table.big_blind)
        and within(rule.stack, stack) & within(rule.stack_bb, stack / table.big_blind)
        and within(rule.pot, table.pot) & within(rule.pot_bb, table.pot / table.big_blind)
    )


@kernel
def _hand_matches(table: Table, rule: Record) -> bool:
    """Each test is skipped unless the rule has it, since it ranks the hand."""
    hole, board = hole_set(table, table.actor), board_set(table, table.street)
    return bool(
        (rule.made_hand == -1 or has(rule.made_hand, made_hand(hole, board)))
        and (rule.hand_class == -1 or has(rule.hand_class, seat_hand_class(table, table.actor)))
        and (not is_bounded(rule.outs) or within(rule.outs, outs(hole, board)))
    )


@kernel
def play_first_match(table: Table, rules: Array) -> Move:
    kind, amount, equity = CHECKS, 0.0, -1.0
    for index in range(len(rules)):
        rule = rules[index]
        chance = rule.chance * rule.hand[table.hole[table.actor, 0], table.hole[table.actor, 1]]
        if not (chance and _situation_matches(table, rule)) or uniform(table.dice, index) >= chance:
            continue
        if not _hand_matches(table, rule):
            continue
        if is_bounded(rule.equity) and equity < 0 and not rule.has_range:
            equity = seat_equity(table, table.actor)
        share = seat_range_equity(table, table.actor, rule.against) if rule.has_range else equity
        if within(rule.equity, share):
            kind, amount = rule.kind, rule.amount
            break
    return nearest_legal(table, move_action(table, kind, amount))


@kernel
def play_in_turn(table: Table, rules: Array) -> Move:
    rule = rules[table.turns[table.actor] % len(rules) if len(rules) > 1 else 0]
    return nearest_legal(table, move_action(table, rule.kind, rule.amount))


_ON_CARDS = {"hand", "made_hand", "hand_class", "outs", "equity"}
LANGUAGE = ScriptLanguage(
    CONDITIONS, _blank_rule(), set_action, set_condition, play_first_match, play_in_turn, _ON_CARDS
)
