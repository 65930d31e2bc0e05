"""Compare a replayed hand with the stacks that its history records."""

from decimal import Decimal
from typing import NamedTuple

from envs.poker.analysis.showdown import best_hand
from envs.poker.histories.reader import Recording
from envs.poker.histories.transcript import Hand
from envs.poker.rules.table import RIVER, board_size

MOST_RAKE = Decimal("0.1")
"""As a share of the pot."""
_FLOAT_NOISE = Decimal("1e-8")


class Comparison(NamedTuple):
    agrees: bool | None
    """None if no stack is recorded."""
    missing: Decimal = Decimal(0)
    """How much less the recorded stacks add up to. If they agree all the same, it is rake."""


def compare_stacks(hand: Hand, recording: Recording) -> Comparison:
    pairs = zip(
        map(hand.money, hand.finishing_stacks), recording.finishing_stacks or (), strict=False
    )
    gaps = {
        seat: ours - theirs
        for seat, (ours, theirs) in enumerate(pairs)
        if ours.is_finite() and theirs.is_finite()
    }
    if not gaps:
        return Comparison(None)
    missing = sum(gaps.values(), Decimal(0))
    missing = missing if missing > _FLOAT_NOISE else Decimal(0)
    wrong = [seat for seat, gap in gaps.items() if not _is_rounding(hand, seat, abs(gap))]
    if not wrong:
        return Comparison(True)
    if hand.won is None:
        return Comparison(False)
    collected = hand.collected()
    is_raked = (
        recording.may_be_raked
        and 0 < missing <= MOST_RAKE * hand.money(sum(collected))
        and all(collected[seat] and gaps[seat] > 0 for seat in wrong)
    )
    return Comparison(is_raked, missing)


def _is_rounding(hand: Hand, seat: int, gap: Decimal) -> bool:
    """Whether a gap is only rounding. Rooms differ on odd chips, so split pots get some slack."""
    slack = hand.money(len(hand.seats) * (1 + len(hand.other_boards)))
    return gap <= _FLOAT_NOISE or (gap < slack and _splits(hand, seat))


def _splits(hand: Hand, seat: int) -> bool:
    if not hand.is_showdown or len(hand.board) < board_size(RIVER):
        return False
    winners = [each for each, chips in enumerate(hand.collected()) if chips and hand.holes[each]]
    if hand.other_boards:
        return seat in winners and len(winners) > 1
    made = {each: best_hand([*hand.holes[each], *hand.board]) for each in winners}
    return seat in made and list(made.values()).count(made[seat]) > 1
