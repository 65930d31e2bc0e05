"""A recorded hand as a finished table with its known cards, for the engine's own scoring."""

from typing import NamedTuple

import numpy as np

from envs.core.engine import NOBODY
from envs.inputs.errors import InputError
from envs.native.compiler import Array
from envs.poker.cards.deck import CARD_NAMES, NO_CARD
from envs.poker.histories.reader import Recording
from envs.poker.histories.replay import Replayed, replay
from envs.poker.histories.transcript import UNKNOWN_STACK, Hand
from envs.poker.histories.verifying import MOST_RAKE
from envs.poker.rules.table import RIVER, board_size

_USUAL_STACK = 100
"""In big blinds. It stands for a stack that the history does not give."""
_CARDS = {name: card for card, name in enumerate(CARD_NAMES)}


class HandResult(NamedTuple):
    hand: Hand
    table: Array
    """An array of one record. Cards that are not known are `NO_CARD`."""
    won: list[float]
    """By seat, in big blinds, after any rake that the recorded stacks show."""
    at_stake: list[float]
    """By seat, the most big blinds that it could have lost."""
    is_raked: bool
    knows_all_cards: bool
    is_all_in: bool
    """Whether the betting ended before the river, with a showdown to come."""
    knows_showdown: bool
    """Whether the board is known, and the cards of all who did not fold."""


def result_of(recording: Recording) -> HandResult | None:
    """None if the history does not say how the hand ended."""
    replayed = replay(recording)
    hand, table = replayed.hand, replayed.table[0]
    if (chips := _chips_won(recording, replayed)) is None:
        return None
    big_blind = max(map(abs, recording.blinds[:2])) or recording.bet_sizes[0]
    stacks = [
        _USUAL_STACK if each == UNKNOWN_STACK else each / big_blind for each in recording.stacks
    ]
    _write_record(replayed, big_blind)
    knows_board = hand.won is not None and len(hand.board) == board_size(int(table["street"]))
    return HandResult(
        hand=hand,
        table=replayed.table,
        won=[each / big_blind for each in chips],
        at_stake=np.minimum(stacks, sorted(stacks)[-2]).tolist(),
        is_raked=bool(replayed.agrees and replayed.missing),
        knows_all_cards=knows_board and all(hand.holes),
        is_all_in=sum(hand.live) > 1 and table["last_betting_street"] < RIVER,
        knows_showdown=knows_board and all(hand.holes[s] for s in hand.seats if hand.live[s]),
    )


def _chips_won(recording: Recording, replayed: Replayed) -> list[float] | None:
    """By seat, or None if unknown. Recorded stacks come first: they show rake and mucked wins."""
    hand = replayed.hand
    if replayed.table[0]["actor"] != NOBODY:
        return None
    if hand.won is not None and replayed.agrees is False:
        raise InputError("the actions do not lead to these stacks", ("finishing_stacks",))
    ends: list[float] = list(hand.finishing_stacks)
    is_recorded = [False] * len(ends)
    for seat, amount in enumerate(recording.finishing_stacks or ()):
        if amount.is_finite() and recording.stacks[seat] != UNKNOWN_STACK:
            ends[seat], is_recorded[seat] = float(amount.scaleb(recording.decimals)), True
    if hand.won is None and not (all(is_recorded) and _is_paid_out(hand, ends)):
        return None
    return [end - start for start, end in zip(hand.starting_stacks, ends, strict=True)]


def _is_paid_out(hand: Hand, ends: list[float]) -> bool:
    """Whether these stacks can follow a showdown whose winner the cards do not tell."""
    gains = [end - behind for end, behind in zip(ends, hand.finishing_stacks, strict=True)]
    pot = sum(hand.starting_stacks) - sum(hand.finishing_stacks)
    is_fair = all(gain > -1 and (hand.live[seat] or gain < 1) for seat, gain in enumerate(gains))
    return is_fair and (1 - float(MOST_RAKE)) * pot <= sum(gains) < pot + 1


def _write_record(replayed: Replayed, big_blind: int) -> None:
    """Replace the dummy cards of the replay's record with the real ones, and their outcome."""
    hand, table = replayed.hand, replayed.table[0]
    seats = len(hand.seats)
    table["big_blind"], table["has_split_pot"] = big_blind, False
    table["hole"] = table["board"] = NO_CARD
    table["board"][: len(hand.board)] = [_CARDS[name] for name in hand.board]
    table["hole"][:seats] = [
        [_CARDS[name] for name in hole] or [NO_CARD] * 2 for hole in hand.holes
    ]
    table["turns"][:seats] = np.bincount([move.seat for move in hand.moves], minlength=seats)
    if hand.won is not None:
        payoffs = hand.won - table["paid"][:seats]
        table["stacks"][:seats] += payoffs - table["payoff"][:seats]
        table["payoff"][:seats] = payoffs
