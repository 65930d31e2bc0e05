"""The poker player who chooses among the legal moves by chance."""

from typing import Any

from envs.core.chance import uniform
from envs.native.compiler import Array, kernel
from envs.poker.rules.betting import largest_raise, may_raise, sized_raise, to_call
from envs.poker.rules.table import CALL, FOLD, Table

MOVE_NAMES = ("fold", "call", "half-pot", "pot", "all-in")


@kernel
def play_randomly(table: Table, weights: Array) -> Any:
    """Calls when no legal move has any weight."""
    seat = table.actor
    up_to_fold, dice = weights[0] * (to_call(table, seat) > 0), uniform(table.dice, 0)
    if not may_raise(table, seat):
        return FOLD if dice * (up_to_fold + weights[1]) < up_to_fold else CALL
    half_pot, pot = sized_raise(table, seat, 0.5), sized_raise(table, seat, 1.0)
    up_to_half_pot = up_to_fold + weights[2] * (half_pot != CALL)
    up_to_pot = up_to_half_pot + weights[3] * ((pot != CALL) & (pot != half_pot))
    up_to_all_in = up_to_pot + weights[4]
    roll = dice * (up_to_all_in + weights[1])
    action = largest_raise(table, seat) if roll < up_to_all_in else CALL
    action = pot if roll < up_to_pot else action
    action = half_pot if roll < up_to_half_pot else action
    return FOLD if roll < up_to_fold else action
