"""A guess at the whole table, made from one seat's view, in which a player can look ahead."""

from typing import Any

import numpy as np

from envs.core.chance import one_way_branch
from envs.core.engine import NOBODY, SLOT, roll_all_dice
from envs.core.faults import Fault, read_action
from envs.core.tables import Tables, copy_records
from envs.core.views import Views
from envs.jit import Array, entry

_FIRST_SAMPLE_DICE = -3  # and downwards: no other draw from a view's dice has these numbers
_SPARE_EVENTS = 8


class State:
    """One table on the engine. It is built from a view alone, so it cannot know the real deal."""

    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._row = np.zeros(1, np.int64)

    @classmethod
    def sample(cls, views: Views, row: int, number: int) -> "State":
        """The `number`th way to fill in what a view hides."""
        records = copy_records(views.records[row : row + 1])
        _draw_chance(records, _FIRST_SAMPLE_DICE - number)
        views.game.deal_unseen(records)
        tables = Tables.on_log(views.game, records, views.log)
        tables.make_room(_SPARE_EVENTS)
        return cls(tables)

    @property
    def actor(self) -> int | None:
        """The seat that is to act, or None once the episode is over."""
        actor = int(self._tables.actors[0])
        return None if actor == NOBODY else actor

    @property
    def payoffs(self) -> tuple[int, ...]:
        """By seat, for the whole episode. They are all 0 until it is over."""
        return tuple(self._tables.payoffs[0, : self._tables.records["seats"][0]].tolist())

    def clone(self) -> "State":
        """A copy with the same cards or spins to come."""
        return State(self._tables.copy())

    def apply(self, action: int) -> None:
        """Play the nearest legal move for the seat that is to act."""
        if self.actor is None:
            raise ValueError("the episode is over, so no action can be applied")
        try:
            self._tables.apply_due(self._row, np.array([read_action(action)], np.int64))
        except Fault:
            raise TypeError("an action is an integer of at most 18 digits") from None

    def view(self, seat: int | None = None) -> Any:
        """What a seat knows; by default the one that is to act."""
        if seat is not None or self.actor is None:
            return self._tables.views(0, NOBODY if seat is None else seat)[0]
        roll_all_dice(self._tables.records)
        return self._tables.due_views(self._row)[0]

    def play_out(self, agent: Any = None) -> tuple[int, ...]:
        """Finish the episode with one agent in every seat, or at random. Returns `payoffs`.

        A built-in agent plays without returning to Python.
        """
        game = self._tables.game
        policy = agent.compiled_policy(game) if hasattr(type(agent), "compiled_policy") else None
        if policy := game.random_policy() if agent is None else policy:
            slots = np.array([(*policy.slot(game.engine.dtype), 0)], SLOT)
            self._tables.advance(np.zeros((1, game.seats), np.int64), slots)
        while self.actor is not None:
            self.apply(agent.act(self.view()))
        return self.payoffs


@entry
def _draw_chance(tables: Array, number: int) -> None:
    table = tables[0]
    table.chance = one_way_branch(table.dice, number)
    table.dice_root = one_way_branch(table.chance, -2)
