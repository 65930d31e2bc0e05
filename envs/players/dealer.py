"""The dealer asks whoever is due at each table of a batch, and applies what they answer."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from envs.core.chance import stream
from envs.core.engine import NO_CHOICE, NOBODY, SLOT, UNKNOWN
from envs.core.faults import Fault, Faults
from envs.core.game import Game
from envs.core.policy import Policy, constant_policy
from envs.core.tables import Tables
from envs.core.views import Views
from envs.native.compiler import Array, entry
from envs.players.generators import derive_seed
from envs.players.instances import ANY_WIDTH, PlayerFactory, PlayerInstances, start_ahead
from envs.players.protocol import Player

FaultHandler: TypeAlias = Callable[[int, int, Fault], None]
"""Called with (player, row, fault). If it returns, the player forfeits that decision."""


def raise_fault(player: int, row: int, fault: Fault) -> None:
    raise fault


class Roster:
    """The players that may be seated, by number. `None` is a seat that the caller plays."""

    def __init__(self, game: Game, players: Sequence[Player | None]) -> None:
        self.game = game
        self.slots = np.zeros(len(players), SLOT)
        self.ignores_cards = np.zeros(len(players), np.bool_)
        self.factories: dict[int, PlayerFactory] = {}
        self.policies: dict[int, Policy] = {}  # keeps the slots' addresses alive
        self.disqualified: set[int] = set()
        self._forfeit = constant_policy(game.forfeit_action)
        for number, player in enumerate(players):
            if player is None:
                continue
            self.slots["salt"][number] = stream(player.salt, "salt") if player.salt else 0
            if not game.has_decisions:
                self.slots["address"][number] = NO_CHOICE
            elif policy := player.compiled_policy(game):
                self.slots[["address", "items", "count"]][number] = policy.slot(game.engine.dtype)
                self.policies[number], self.ignores_cards[number] = policy, policy.ignores_cards
            else:
                self.factories[number] = player.make_factory(game)

    @property
    def is_compiled(self) -> bool:
        """Whether every table can play to its end without returning to Python."""
        return bool(self.slots["address"].all())

    def close(self) -> None:
        for factory in self.factories.values():
            factory.close()

    def disqualify(self, player: int, *, undo: bool = False) -> None:
        """Have a player forfeit every decision without being asked."""
        if player in self.factories and undo == (player in self.disqualified):
            self.disqualified ^= {player}
            slot = (0, 0, 0) if undo else self._forfeit.slot(self.game.engine.dtype)
            self.slots[["address", "items", "count"]][player] = slot


class Dealer:
    """Plays one batch at a time, with its own instances of each player that is not compiled.

    A `seating` is an int64 array of players' numbers, by table and seat. A player that is not
    compiled holds at most one seat at a table.
    """

    def __init__(self, roster: Roster, on_fault: FaultHandler = raise_fault) -> None:
        self.roster = roster
        self.on_fault = on_fault
        self.instances: dict[int, PlayerInstances] = {}
        """Of the players who have been seated here."""
        self._seed: tuple[int, int] | None = None
        self._is_lasting = False
        self._is_in_python = np.isin(np.arange(len(roster.slots)), list(roster.factories))
        self._waiting = np.empty(1 + len(roster.slots), np.int64)
        self._buffer = np.empty(0, roster.game.engine.dtype)

    def buffer(self, tables: int) -> Array:
        """Memory for the next batch's records. It is reused: fresh pages cost more than a hand."""
        if len(self._buffer) < tables:
            self._buffer = np.empty(tables, self._buffer.dtype)
        return self._buffer[:tables]

    @property
    def width(self) -> int:
        """How many tables it is worth playing at once."""
        asked = sorted(self.roster.factories.keys() - self.roster.disqualified)
        width = ANY_WIDTH
        for index, player in enumerate(asked):
            start_ahead(self.roster.factories[each] for each in asked[index:])
            width = min(width, _if_loaded(self.instances_of(player).width) or ANY_WIDTH)
        return width

    def instances_of(self, player: int) -> PlayerInstances:
        if player not in self.instances:
            self.instances[player] = self.roster.factories[player].instances()
            self.instances[player].begin_matches(lasting=self._is_lasting)
            self._seed_player(player)
        return self.instances[player]

    def seed(self, seed: int, first: int) -> None:
        """Seed the players' own generators for the next batch, whose tables count from `first`."""
        self._seed = seed, first
        for player in self.instances:
            self._seed_player(player)

    def begin_matches(self, *, lasting: bool) -> None:
        self._is_lasting = lasting
        for instances in self.instances.values():
            instances.begin_matches(lasting=lasting)

    def play(self, tables: Tables, seating: Array) -> None:
        """Play until every table has finished, or waits for a seat that the caller plays."""
        due = tables.advance(seating, self.roster.slots)
        while len(rows := self.ask_due(tables, due)):
            due[rows] = UNKNOWN
            tables.advance(seating, self.roster.slots, due)

    def ask_due(self, tables: Tables, due: Array) -> Array:
        """Ask the player who is `due` at most tables, for large batches. Returns their rows."""
        rows = np.empty(len(due), np.int64)
        if not self.roster.factories:
            return rows[:0]
        player, count = _find_most_due(due, self._is_in_python, self._waiting, rows)
        if len(rows := rows[:count]):
            actions = self._ask(player, rows, tables.due_views(rows))
            tables.apply_due(rows[: len(actions)], actions)
        return rows

    def answer_alone(self, player: int, views: Views) -> Array:
        """What a player would do in the views, whoever's turn it is. Nothing is played."""
        if not self.roster.game.has_decisions:
            return np.zeros(len(views), np.int64)
        if player not in self.roster.factories:
            return self.roster.policies[player].act(views)
        views.tables = np.arange(len(views))  # so that the same instances serve batch after batch
        return self._ask(player, views.tables, views)

    def show_outcomes(self, tables: Tables, seating: Array, rows: Array | None = None) -> None:
        """Tell those who `observe` how the tables `rows`, by default all, have ended."""
        factories = self.roster.factories
        for player in np.unique(seating).tolist() if factories else ():
            if player not in factories or player in self.roster.disqualified:
                continue
            if not _if_loaded((instances := self.instances_of(player)).observes):
                continue
            seated = seating == player
            held = np.flatnonzero(seated.any(axis=1))
            held = held if rows is None else np.intersect1d(held, rows)
            while len(held) and player not in self.roster.disqualified:
                outcomes = tables.due_views(held, seated[held].argmax(axis=1))
                if not (faults := instances.observe(outcomes)):
                    break
                self._report(player, held, outcomes, faults)
                held = held[max(faults) + 1 :]

    def close(self) -> None:
        for instances in self.instances.values():
            instances.close()

    def release(self) -> None:
        for instances in self.instances.values():
            instances.release()

    def _seed_player(self, player: int) -> None:
        if self._seed:
            self.instances[player].seed(derive_seed(self._seed[0], player), self._seed[1])

    def _ask(self, player: int, rows: Array, views: Views) -> Array:
        """Actions for the first of the rows, which after a fault may not be all."""
        try:
            actions, faults = self.instances_of(player).act(views)
        except Fault as fault:
            actions, faults = np.zeros(len(rows), np.int64), dict.fromkeys(range(len(rows)), fault)
        if len(actions) < len(rows):
            rows, views = rows[: len(actions)], views.take(np.arange(len(actions)))
        legal = views.are_legal(actions)
        if faults or np.count_nonzero(legal) < len(legal):  # quicker than `all`
            faults = _illegal_moves(views, actions, legal) | faults
            actions[list(faults)] = self.roster.game.forfeit_action
            actions[self._report(player, rows, views, faults) :] = self.roster.game.forfeit_action
        return actions

    def _report(self, player: int, rows: Array, views: Views, faults: Faults) -> int:
        """Pass on each fault. Returns the index of the one that disqualifies, or `len(rows)`."""
        self.instances_of(player).restart(views.tables[list(faults)])
        for index in sorted(faults):
            self.on_fault(player, int(rows[index]), faults[index])
            if player in self.roster.disqualified:
                return index
        return len(rows)


@entry
def _find_most_due(due: Array, is_asked: Array, waiting: Array, rows: Array) -> tuple[int, int]:
    """Of the players who are asked, the first with most tables. Lists them, and counts them."""
    for index in range(len(waiting)):
        waiting[index] = 0
    for row in range(len(due)):
        waiting[due[row] - NOBODY] += 1
    found = most = count = 0
    for player in range(len(is_asked)):
        if is_asked[player] and waiting[player - NOBODY] > most:
            found, most = player, waiting[player - NOBODY]
    for row in range(len(due) if most else 0):
        rows[count] = row
        count += due[row] == found
    return found, count


def _if_loaded(question: Callable[[], int]) -> int:
    """The answer, or 0. A player that cannot load is at fault when it is to act, and not before."""
    try:
        return question()
    except Fault:
        return 0


def _illegal_moves(views: Views, actions: Array, legal: Array) -> Faults:
    return {
        row: Fault(
            f"played the illegal action {actions[row]}: "
            + views.game.why_illegal(views[row], int(actions[row]))
        )
        for row in np.flatnonzero(~legal).tolist()
    }
