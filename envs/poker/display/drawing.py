"""A hand of hold'em as a sketch."""

from envs.core.engine import NOBODY
from envs.display.sketch import FACE_DOWN, SeatSketch, Sketch
from envs.poker.rules.table import CALL, FOLD, big_blind_seat
from envs.poker.views import PokerView


def sketch(view: PokerView) -> Sketch:
    actor, seats = int(view.as_batch().records["actor"][0]), len(view.stacks)
    badges = {big_blind_seat(seats): "BB", 1 - big_blind_seat(seats): "SB", seats - 1: "D"}
    notes = _last_moves(view)
    players = []
    for seat in range(seats):
        is_in, payoff = not view.folded[seat], view.payoffs[seat]
        note = "all-in" if is_in and not view.stacks[seat] else notes.get(seat, "")
        if actor == NOBODY and is_in:
            note = f"wins {payoff:,}" if payoff > 0 else f"loses {-payoff:,}" if payoff else "even"
        cards = view.shown[seat] or (FACE_DOWN, FACE_DOWN) * is_in
        shown = note, view.bets[seat], cards, badges.get(seat, "")
        players.append(SeatSketch(view.stacks[seat], is_in, seat == actor, payoff > 0, *shown))
    title = "hand over" if actor == NOBODY else view.street
    return Sketch(f"Hold'em, {title}", view.pot, players, view.seat, view.board, board_places=5)


def _last_moves(view: PokerView) -> dict[int, str]:
    """Each seat's last move on this street. Before the flop, a check would have ended it."""
    notes = {}
    is_bet = view.street == "preflop"
    for street, seat, action in view.history:
        if action == FOLD:
            notes[seat] = "folds"
        elif street == view.street and action == CALL:
            notes[seat] = "calls" if is_bet else "checks"
        elif street == view.street:
            notes[seat], is_bet = f"{'raises to' if is_bet else 'bets'} {action:,}", True
    return notes
