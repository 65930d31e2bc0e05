"""Poker by rules of thumb: position before the flop, then hand strength, draws and pot odds."""

import math

import numpy as np

from agents.game_support import Heuristic
from envs.core.chance import uniform
from envs.core.engine import Chips, Move
from envs.jit import Row, kernel, record_dtype
from envs.jit.intrinsics import count_bits
from envs.poker.cards.hand_classes import count_outs, made_strength
from envs.poker.cards.preflop import PERCENTILE
from envs.poker.rules.betting import raise_by_pot, to_call
from envs.poker.rules.table import (
    CALL,
    FLOP,
    FOLD,
    PREFLOP,
    Table,
    board_set,
    hole_set,
    players_left,
    starting_hand,
)


class Style:
    range: float  # the share of starting hands that it plays
    aggression: float  # how often it raises a good hand
    bluff: float
    sizing: float  # its raises, in pots


STYLES = {
    "tight-aggressive": (0.20, 0.90, 0.15, 0.70),
    "loose-aggressive": (0.36, 0.85, 0.30, 0.80),
    "tight-passive": (0.15, 0.20, 0.02, 0.50),
    "loose-passive": (0.55, 0.12, 0.03, 0.50),
    "maniac": (0.75, 1.00, 0.70, 1.25),
}

_WIDENING: Row[float] = np.array([1.7, 1.7, 1.7, 1.15, 0.85, 0.7, 0.6, 0.55, 0.5, 0.5])
"""The range grows by this factor, by the number of players who have yet to act."""
_HEADS_UP_WIDENING = 3.4
_GOOD_HAND = 0.6
_GREAT_HAND = 0.8
_STRONG_DRAW_OUTS = 8


@kernel
def _pot_odds(table: Table, price: Chips) -> float:
    return price / (table.pot + price)


@kernel
def _playable_share(table: Table, style: Style, price: Chips) -> float:
    """The share of starting hands worth playing here."""
    behind = count_bits(table.live & ~table.acted & ~(1 << table.actor))
    if table.raise_count[PREFLOP] == 0:
        return style.range * (_HEADS_UP_WIDENING if table.seats == 2 else _WIDENING[behind])
    share = style.range * (_HEADS_UP_WIDENING / 1.7 if table.seats == 2 else 0.75)
    share *= min(0.42 / _pot_odds(table, price), 3.0)
    # A costlier call narrows the range, and a loose player minds the price less.
    cheapness = min(3 * table.big_blind / price, 1.0)
    return share * (style.range**2 + (1 - style.range**2) * math.sqrt(cheapness))


@kernel
def _before_flop(table: Table, style: Style, price: Chips, roll: float) -> Move:
    """Returns 1 to raise, or else `CALL` or `FOLD`."""
    percentile = PERCENTILE[starting_hand(table, table.actor)]
    playable = min(_playable_share(table, style, price), 1.0)
    if percentile > playable:
        return FOLD
    raises = table.raise_count[PREFLOP]
    for_value = playable * style.aggression / (1 + 2 * raises)
    return 1 if percentile < for_value or roll * (1 + 2 * raises) < style.bluff else CALL


@kernel
def _after_flop(table: Table, style: Style, price: Chips, roll: float) -> Move:
    """Returns 1 to bet or raise, or else `CALL` or `FOLD`."""
    seat, opponents = table.actor, players_left(table) - 1
    hole, board = hole_set(table, seat), board_set(table, table.street)
    strength, outs = made_strength(hole, board), count_outs(hole, board)
    strength -= 0.15 * (opponents - 1) * (1 - strength) * strength
    if price == 0:
        if strength >= _GOOD_HAND or outs >= _STRONG_DRAW_OUTS:
            return 1 if roll < style.aggression * (2 if strength >= _GREAT_HAND else 1) else CALL
        has_initiative = table.aggressor == seat or table.waiting == 1 << seat
        return 1 if roll * opponents < style.bluff * (2 if has_initiative else 1) else CALL
    raises = table.raise_count[table.street]
    if strength >= _GREAT_HAND + 0.04 * (raises - 1):
        return 1 if roll < style.aggression else CALL
    odds = _pot_odds(table, price)
    respect = (0.3 - 0.5 * style.range + 0.08 * (raises - 1)) * min(3 * odds, 1.3)
    draw_chance = outs * (0.035 if table.street == FLOP else 0.025)
    if strength < odds + respect and draw_chance < odds:
        return FOLD
    return 1 if roll * (2 + raises) < style.bluff else CALL


@kernel
def decide(table: Table, styles: Row[Style]) -> Move:
    seat, style, roll = table.actor, styles[0], uniform(table.dice, 0)
    price = to_call(table, seat)
    if table.street == PREFLOP:
        choice = _before_flop(table, style, price, roll)
    else:
        choice = _after_flop(table, style, price, roll)
    if choice > CALL:
        return raise_by_pot(table, style.sizing)
    return choice if price else CALL


HEURISTIC = Heuristic(decide, record_dtype(Style), STYLES)
