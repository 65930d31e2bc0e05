"""A hand of Kuhn or Leduc poker as one seat sees it. A seat's chips are those it has put in."""

from envs.core.engine import NOBODY
from envs.display.scene import FACE_DOWN, Scene
from envs.small_poker.narration import with_verbs
from envs.small_poker.views import SmallPokerView, names_of


def scene_of(view: SmallPokerView) -> Scene:
    views = view.as_batch()
    record = views.records[0]
    notes = {event.seat: verb for event, verb in with_verbs(view.history)}
    notes |= {seat: f"wins {payoff}" for seat, payoff in enumerate(view.payoffs) if payoff > 0}
    out = tuple(map(bool, record["folded"]))
    stage = "hand over" if record["actor"] == NOBODY else f"round {view.round + 1}"
    return Scene(
        NOBODY,
        f"{views.game.name.title()}, {stage}",
        pot=str(view.pot),
        stacks=tuple(map(str, record["paid"])),
        out=out,
        holes=tuple(names_of(record["cards"][s]) or (FACE_DOWN,) * (not out[s]) for s in range(2)),
        board=view.board,
        notes=(notes.get(0, ""), notes.get(1, "")),
        actor=record["actor"],
        payoffs=view.payoffs,
        viewer=view.seat,
        board_slots=record["rounds"] - 1,
    )
