"""The dealer asks whoever is due at each table of a batch, and applies what they answer."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from envs.chance import stream
from envs.crews import ANY_WIDTH, Agency, Crew, hire
from envs.engine import NO_CHOICE, NOBODY, SLOT
from envs.faults import Fault, Faults
from envs.game import Game
from envs.native.compiler import Array
from envs.policy import Policy, constant_policy
from envs.tables import Tables
from envs.views import Views

FaultHandler: TypeAlias = Callable[[int, int, Fault], None]
"""Hears of (player, row, fault). If it returns, the player forfeits that decision."""


def raise_fault(player: int, row: int, fault: Fault) -> None:
    raise fault


class Roster:
    """The players that may be seated, by number. `None` is a seat that the caller plays."""

    def __init__(self, game: Game, players: Sequence[Any], salts: Sequence[int] = ()) -> None:
        self.game = game
        self.slots = np.zeros(len(players), SLOT)
        self.blind = np.zeros(len(players), np.bool_)
        self.agencies: dict[int, Agency] = {}
        self.policies: dict[int, Policy] = {}  # keeps the slots' addresses alive
        self._forfeit = constant_policy(game.forfeit_action)
        self.silenced: set[int] = set()
        for number, player in enumerate(players):
            salt = salts[number] if salts else getattr(player, "salt", 0)
            self.slots["salt"][number] = stream(salt, "salt") if salt else 0
            if player is not None and not game.has_decisions:
                self.slots["address"][number] = NO_CHOICE
            elif hasattr(player, "compiled_policy"):
                policy = self.policies[number] = player.compiled_policy(game)
                self.slots[["address", "items", "count"]][number] = policy.slot(game.engine.dtype)
                self.blind[number] = policy.blind
            elif player is not None:
                self.agencies[number] = hire(player, game)

    @property
    def is_compiled(self) -> bool:
        """Whether every table can play to its end without returning to Python."""
        return bool(self.slots["address"].all())

    def silence(self, player: int, *, silent: bool = True) -> None:
        """Have a player forfeit every decision without being asked, or undo that."""
        if player in self.agencies and silent != (player in self.silenced):
            self.silenced ^= {player}
            slot = self._forfeit.slot(self.game.engine.dtype) if silent else (0, 0, 0)
            self.slots[["address", "items", "count"]][player] = slot


class Dealer:
    """Plays one batch at a time, with its own crew for each player that needs one.

    A `seating` is an int64 array of players' numbers, by table and seat. A player that is not
    compiled holds at most one seat at a table.
    """

    def __init__(self, roster: Roster, on_fault: FaultHandler = raise_fault) -> None:
        self.roster = roster
        self.on_fault = on_fault
        self.crews: dict[int, Crew] = {
            player: agency.crew() for player, agency in roster.agencies.items()
        }
        self._has_crew = np.isin(np.arange(len(roster.slots)), list(self.crews))
        self._room = np.empty(0, roster.game.engine.dtype)

    def room(self, tables: int) -> Array:
        """Memory for the next batch's records, in place of the last's: fresh pages cost more
        than a hand of poker does."""
        if len(self._room) < tables:
            self._room = np.empty(tables, self._room.dtype)
        return self._room[:tables]

    @property
    def width(self) -> int:
        """How many tables it is worth playing at once."""
        widths = [_if_loaded(crew, "width", ANY_WIDTH) for _, crew in self._in_play()]
        return int(min(widths, default=ANY_WIDTH))

    def begin_matches(self, *, lasting: bool) -> None:
        for _, crew in self._in_play():
            if _if_loaded(crew, "width", None):
                crew.begin_matches(lasting=lasting)

    def play(self, tables: Tables, seating: Array) -> None:
        """Play until every table has finished, or waits for a seat that the caller plays."""
        while self.ask_due(tables, tables.advance(seating, self.roster.slots)):
            pass

    def ask_due(self, tables: Tables, due: Array) -> bool:
        """Ask the crew that is `due` most often, which keeps batches large. False if none is."""
        if not self.crews:
            return False
        waiting = np.bincount(due - NOBODY, minlength=len(self._has_crew) + 1)[1:] * self._has_crew
        player = int(waiting.argmax())
        rows = (due == player).nonzero()[0]
        if waiting[player]:
            actions = self._ask(player, rows, tables.due_views(rows, np.full(len(rows), NOBODY)))
            tables.apply_due(rows[: len(actions)], actions)
        return bool(waiting[player])

    def answer_alone(self, player: int, views: Views) -> Array:
        """What a player would do in the views, whoever's turn it is. Nothing is played."""
        if not self.roster.game.has_decisions:
            return np.zeros(len(views), np.int64)
        if player not in self.crews:
            return self.roster.policies[player].act(views)
        views.tables = np.arange(len(views))  # so that the same instances serve batch after batch
        return self._ask(player, views.tables, views)

    def show_outcomes(self, tables: Tables, seating: Array, rows: Array | None = None) -> None:
        """Tell those who `observe` how the tables `rows`, by default all, have ended."""
        for player, crew in self._in_play():
            if not _if_loaded(crew, "observes", False):
                continue
            seated = seating == player
            held = np.flatnonzero(seated.any(axis=1))
            held = held if rows is None else np.intersect1d(held, rows)
            while len(held) and player not in self.roster.silenced:
                outcomes = tables.due_views(held, seated[held].argmax(axis=1))
                if not (faults := crew.observe(outcomes)):
                    break
                self._report(player, held, outcomes, faults)
                held = held[max(faults) + 1 :]

    def close(self) -> None:
        for crew in self.crews.values():
            crew.close()

    def _in_play(self) -> list[tuple[int, Crew]]:
        return [item for item in self.crews.items() if item[0] not in self.roster.silenced]

    def _ask(self, player: int, rows: Array, views: Views) -> Array:
        """Actions for the first of the rows, which after a fault may not be all."""
        try:
            actions, faults = self.crews[player].act(views)
        except Fault as fault:
            actions, faults = np.zeros(len(rows), np.int64), dict.fromkeys(range(len(rows)), fault)
        if len(actions) < len(rows):
            rows, views = rows[: len(actions)], views.take(np.arange(len(actions)))
        legal = views.are_legal(actions)
        if faults or not legal.all():
            faults = _illegal_moves(views, actions, legal) | faults
            actions[list(faults)] = self.roster.game.forfeit_action
            actions[self._report(player, rows, views, faults) :] = self.roster.game.forfeit_action
        return actions

    def _report(self, player: int, rows: Array, views: Views, faults: Faults) -> int:
        """Returns the index from which the player is silenced, or else the number of rows."""
        self.crews[player].restart(views.tables[list(faults)])
        for index in sorted(faults):
            self.on_fault(player, int(rows[index]), faults[index])
            if player in self.roster.silenced:
                return index
        return len(rows)


def _if_loaded(crew: Crew, attribute: str, otherwise: Any) -> Any:
    """A player that cannot load is at fault when it is due to act, and not before."""
    try:
        return getattr(crew, attribute)
    except Fault:
        return otherwise


def _illegal_moves(views: Views, actions: Array, legal: Array) -> Faults:
    return {
        row: Fault(
            f"played the illegal action {actions[row]}: "
            + views.game.why_illegal(views[row], int(actions[row]))
        )
        for row in np.flatnonzero(~legal).tolist()
    }
