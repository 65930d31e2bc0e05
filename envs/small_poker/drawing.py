"""A hand of Kuhn or Leduc poker as a sketch. A seat's chips are those it has put in."""

from envs.core.engine import NOBODY
from envs.display.sketch import FACE_DOWN, SeatSketch, Sketch
from envs.small_poker.narration import told_actions
from envs.small_poker.views import SmallPokerView, names_of


def sketch(view: SmallPokerView) -> Sketch:
    views = view.as_batch()
    record = views.records[0]
    notes = {event.seat: verb for event, verb in told_actions(view.history)}
    players = []
    for seat, payoff in enumerate(view.payoffs):
        is_in, is_to_act = not record["folded"][seat], seat == record["actor"]
        note = f"wins {payoff}" if payoff > 0 else notes.get(seat, "")
        cards = names_of(record["cards"][seat]) or (FACE_DOWN,) * is_in
        paid = int(record["paid"][seat])
        players.append(SeatSketch(paid, is_in, is_to_act, payoff > 0, note, cards=cards))
    stage = "hand over" if record["actor"] == NOBODY else f"round {view.round + 1}"
    title = f"{views.game.name.title()}, {stage}"
    return Sketch(title, view.pot, players, view.seat, view.board, int(record["rounds"]) - 1)
