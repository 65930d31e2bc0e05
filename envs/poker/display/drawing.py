"""A hand of hold'em as one seat sees it."""

from envs.core.engine import NOBODY
from envs.display.scene import FACE_DOWN, Scene
from envs.poker.rules.table import CALL, FOLD, big_blind_seat
from envs.poker.views import PokerView


def scene_of(view: PokerView) -> Scene:
    actor, seats = int(view.as_batch().records["actor"][0]), len(view.stacks)
    badges = {big_blind_seat(seats): "BB", 1 - big_blind_seat(seats): "SB", seats - 1: "D"}
    notes, holes = _last_moves(view), list(view.shown)
    for seat, payoff in enumerate(view.payoffs):
        if not view.folded[seat]:
            holes[seat] = holes[seat] or (FACE_DOWN, FACE_DOWN)
            result = f"{'wins' if payoff > 0 else 'loses'} {abs(payoff):,}" if payoff else "even"
            if actor == NOBODY or not view.stacks[seat]:
                notes[seat] = result if actor == NOBODY else "all-in"
    return Scene(
        NOBODY,
        f"Hold'em, {'hand over' if actor == NOBODY else view.street}",
        pot=f"{view.pot:,}",
        stacks=tuple(f"{stack:,}" for stack in view.stacks),
        out=view.folded,
        bets=tuple(f"{bet:,}" if bet else "" for bet in view.bets),
        holes=tuple(holes),
        board=view.board,
        notes=tuple(notes.get(seat, "") for seat in range(seats)),
        badges=tuple(badges.get(seat, "") for seat in range(seats)),
        actor=actor,
        payoffs=view.payoffs,
        viewer=view.seat,
        board_slots=5,
    )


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
