"""A game of dreidel as one seat sees it."""

from envs.core.engine import NOBODY
from envs.display.scene import Scene
from envs.dreidel.narration import table_scene
from envs.dreidel.spinning import CHOICES
from envs.dreidel.views import DreidelView


def scene_of(view: DreidelView) -> Scene:
    record, history = view.as_batch().records[0], view.history
    spins = {spin.seat: f"{CHOICES[spin.action]}: {spin.face}" for spin in history}
    notes = tuple(
        "wins" if view.payoffs[seat] else spins.get(seat, "") if bank else "out"
        for seat, bank in enumerate(view.banks)
    )
    top = history[-1].face if history else "ready"
    return table_scene(NOBODY, f"Dreidel, spin {record['spins']:,}", view.pot, view.banks)._replace(
        notes=notes, actor=record["actor"], payoffs=view.payoffs, viewer=view.seat, top=top
    )
