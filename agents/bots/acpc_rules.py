"""Where ACPC's reference code, which most of its bots are built on, has rules of its own."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from envs.inputs.errors import InputError
from envs.inputs.files import read_text
from envs.poker.histories.transcript import Hand
from envs.poker.rules.table import CALL, PREFLOP, big_blind_seat
from envs.poker.settings import PokerRules

MAX_ACTIONS = 64
"""On one street. A raise is only read if every other seat has room to answer it."""
_MAX_GAME_FILE_BYTES = 2**16


def has_room_to_raise(actions: int, seats: int) -> bool:
    return actions + seats <= MAX_ACTIONS


def is_too_long(hand: Hand) -> bool:
    """Whether the hand has a raise that came too late in its street to be read."""
    actions: Counter[int] = Counter()
    for move in hand.moves:
        if move.action > CALL and not has_room_to_raise(actions[move.street], len(hand.seats)):
            return True
        actions[move.street] += 1
    return False


def smallest_raise(hand: Hand) -> int:
    """As a total for this street. A short all-in need not move it by a full raise, as in Gelt."""
    street = len(hand.totals) - 1
    opening = hand.stakes[1] * (2 if street == PREFLOP else 1)
    return max([opening, *(bet.total + bet.increase for bet in hand.bets(street))])


def game_file_mismatch(file: Path, rules: PokerRules) -> str:
    """How a game definition differs from the rules, in words. Empty for any other file."""
    try:
        text = re.sub("#.*", "", read_text(file, _MAX_GAME_FILE_BYTES).lower())
    except InputError:
        return ""
    if not text.lstrip().startswith("gamedef"):
        return ""
    theirs = {key: " ".join(value.split()) for key, value in re.findall(r"(\w+) *=(.*)", text)}
    theirs["betting"] = "no-limit" if "nolimit" in text else "limit"
    blinds = [*rules.blinds, *[0] * (rules.seats - 2)][:: 1 if big_blind_seat(rules.seats) else -1]
    ours: dict[str, Sequence[object]] = {
        "betting": [rules.betting],
        "numplayers": [rules.seats],
        "blind": blinds,
    }
    ours["stack"] = rules.stacks_and_spread()[0]
    spelled = {key: " ".join(map(str, values)) for key, values in ours.items()}
    differences = [
        f"{key} {theirs[key]} (here {value})"
        for key, value in spelled.items()
        if theirs.get(key, value) != value
    ]
    return f"{file.name} has {', '.join(differences)}" * bool(differences)
