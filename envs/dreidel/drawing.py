"""A game of dreidel as a sketch."""

from envs.display.sketch import SeatSketch, Sketch
from envs.dreidel.spinning import CHOICES
from envs.dreidel.views import DreidelView


def sketch(view: DreidelView) -> Sketch:
    record, history = view.as_batch().records[0], view.history
    notes = {spin.seat: f"{CHOICES[spin.action]}: {spin.face}" for spin in history}
    players = []
    for seat, (bank, payoff) in enumerate(zip(view.banks, view.payoffs, strict=True)):
        note = "wins" if payoff else notes.get(seat, "") if bank else "out"
        players.append(SeatSketch(bank, bank > 0, seat == record["actor"], payoff > 0, note))
    top = history[-1].face if history else "ready"
    return Sketch(f"Dreidel, spin {record['spins']:,}", view.pot, players, view.seat, top=top)
