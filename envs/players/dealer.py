"""The dealer asks whoever is due at each table of a batch, and applies what they answer."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from envs.core.chance import stream
from envs.core.engine import (
    CHECKED,
    ILLEGAL,
    NO_ANSWER,
    NO_CHOICE,
    NOBODY,
    SLOT,
    UNCHECKED,
    UNKNOWN,
)
from envs.core.faults import Fault, Faults, read_action
from envs.core.game import Game
from envs.core.lone_views import DraftView, LoneViews
from envs.core.policy import Policy, constant_policy
from envs.core.tables import Tables
from envs.core.views import Views
from envs.jit import Array, dispatcher_of, entry
from envs.jit.intrinsics import bundle
from envs.players.generators import derive_seed
from envs.players.instances import PlayerFactory, PlayerInstances, start_ahead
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


class _Seat(NamedTuple):
    """A player in a match that is played alone. Without `act`, it gets batches of one."""

    act: Callable[[Any], Any] | None
    observe: Callable[[Any], Any] | None
    views: LoneViews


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
        self.answered = [0] * len(roster.slots)
        """By player, how many legal answers it has given."""
        self._is_in_python = np.isin(np.arange(len(roster.slots)), list(roster.factories))
        self._waiting = np.empty(1 + len(roster.slots), np.int64)
        self._views: dict[int, LoneViews] = {}
        self.begin_matches(0, 0)

    def begin_matches(
        self, seed: int, first: int, *, lasting: bool = False, alone: bool = False
    ) -> None:
        """Every table starts a match, which if `lasting` has more than one episode.

        The players' own generators follow from `seed` and the table's number, from `first`. If
        `alone`, there is one match, and the rows of each batch are its episodes in order.
        """
        self._seed, self._first, self._is_lasting, self._is_alone = seed, first, lasting, alone
        self._begun: dict[int, PlayerInstances] = {}
        self._seats: dict[int, _Seat] = {}

    def renew(self, tables: Array) -> None:
        """These tables start new matches, while the others play on."""
        for instances in self._begun.values():
            instances.renew(tables)

    def end_matches(self) -> None:
        for instances in self._begun.values():
            instances.end_matches()

    def on_prints(self, player: int, row: int, printed: bytes) -> None:
        """A player whose prints are kept made these in the episode of this row."""

    def instances_of(self, player: int) -> PlayerInstances:
        if player not in self._begun:
            if player not in self.instances:
                self.instances[player] = self.roster.factories[player].instances()
            instances = self._begun[player] = self.instances[player]
            instances.begin_matches(lasting=self._is_lasting)
            instances.seed(derive_seed(self._seed, player), self._first)
        return self._begun[player]

    def lone_players(self, players: Iterable[int]) -> list[int]:
        """Load these players, and return those who need their matches to be played alone."""
        asked = sorted((self.roster.factories.keys() & players) - self.roster.disqualified)
        found = []
        for index, player in enumerate(asked):
            start_ahead(self.roster.factories[each] for each in asked[index:])
            found += [player] * _if_loaded(self.instances_of(player).plays_alone)
        return found

    def play_out(self, tables: Tables, seating: Array, rows: Array | None = None) -> None:
        """Play the tables to their ends, and show those of `rows`, by default all."""
        if self._is_alone:
            self._play_in_order(tables, seating)
        else:
            self.play(tables, seating)
            self.show_outcomes(tables, seating, rows)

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
        views.tables = np.zeros(len(views), np.int64)  # so that one instance answers them all
        return self._ask(player, np.arange(len(views)), views)

    def show_outcomes(self, tables: Tables, seating: Array, rows: Array | None = None) -> None:
        """Tell those who `observe` how the tables `rows`, by default all, have ended."""
        factories = self.roster.factories
        for player in np.unique(seating).tolist() if factories else ():
            if player not in factories or not self._observes(player):
                continue
            instances, seated = self.instances_of(player), seating == player
            held = np.flatnonzero(seated.any(axis=1))
            held = held if rows is None else np.intersect1d(held, rows)
            while len(held) and player not in self.roster.disqualified:
                outcomes = tables.due_views(held, seated[held].argmax(axis=1))
                if not (faults := instances.observe(outcomes)):
                    break
                self._report(player, held, outcomes, faults)
                held = held[max(faults) + 1 :]

    def close(self) -> None:
        self._begun.clear()
        self._seats.clear()
        for instances in self.instances.values():
            instances.close()

    def release(self, players: Iterable[int]) -> None:
        """Have these players forget everything, whatever they have kept outside their instances."""
        for player in self.instances.keys() & players:
            self.instances[player].release()
            self._begun.pop(player, None)
        self._seats.clear()

    def _play_in_order(self, tables: Tables, seating: Array) -> None:
        """Finish each row before the next. Nearly all of a lone bot's hands go through here."""
        advance, records, slots = tables.game.engine.advance_one, tables.records, self.roster.slots
        seats, answered, draft = self._seats, self.answered, DraftView(tables.game)
        asked = [
            player for player in np.unique(seating).tolist() if player in self.roster.factories
        ]
        observers = [each for each in asked if self._observes(each)]
        prints = {each: self.instances_of(each).printed for each in asked}
        printers = [(each, kept) for each, kept in prints.items() if kept is not None]
        fixed = records, np.ascontiguousarray(seating), slots, draft.records
        arrays = bundle(*fixed, tables.log)
        for row in range(len(tables)):
            advance = dispatcher_of(advance) if row == 1 else advance
            action, given, player = 0, NO_ANSWER, NOBODY
            while True:
                due, options = advance(arrays, row, action, given)
                if due == NOBODY:
                    break
                if given == UNCHECKED and due != ILLEGAL:
                    answered[player] += 1
                if due >= 0:
                    player, given = due, UNCHECKED
                    try:
                        act, _, views = seats.get(player) or self._seat(player)
                        action = act(views.copy_of(draft, tables.log, options)) if act else 0
                        if type(action) is not int or action.bit_length() > 62:
                            action = read_action(action)
                    except BaseException as error:
                        action, given = self._forfeit(player, row, Fault.from_error(error)), CHECKED
                        continue
                    if not act:
                        action, given = self._ask_alone(player, tables, row), CHECKED
                elif due == ILLEGAL:
                    fault = _illegal_move(self._views[player].at(tables, row), action)
                    action, given = self._forfeit(player, row, fault), CHECKED
                else:
                    tables.make_room(1)
                    arrays, given = bundle(*fixed, tables.log), NO_ANSWER
            answered[player] += given == UNCHECKED
            for player in observers:
                self._show_alone(player, tables, seating, row)
            for player, printed in printers:
                if printed:
                    self.on_prints(player, row, bytes(printed))
                    printed.clear()

    def _observes(self, player: int) -> bool:
        is_in = player not in self.roster.disqualified
        return is_in and _if_loaded(self.instances_of(player).observes)

    def _seat(self, player: int) -> _Seat:
        act, observe = self.instances_of(player).direct() or (None, None)
        if player not in self._views:
            self._views[player] = LoneViews(self.roster.game)
        self._seats[player] = _Seat(act, observe, self._views[player])
        return self._seats[player]

    def _ask_alone(self, player: int, tables: Tables, row: int) -> int:
        views = tables.due_views(rows := np.array([row]))
        views.tables = np.zeros(1, np.int64)
        return int(self._ask(player, rows, views)[0])

    def _show_alone(self, player: int, tables: Tables, seating: Array, row: int) -> None:
        if player in self.roster.disqualified:
            return
        try:
            _, observe, views = self._seats.get(player) or self._seat(player)
            outcome = views.at(tables, row, seating[row].tolist().index(player))
            if observe:
                observe(outcome)
                return
        except BaseException as error:
            self._forfeit(player, row, Fault.from_error(error))
            return
        if faults := self.instances_of(player).observe(outcome.as_batch()):
            self._forfeit(player, row, faults[0])

    def _forfeit(self, player: int, row: int, fault: Fault) -> int:
        """Pass on a fault of a match that is played alone, and return what is played instead."""
        self._seats.pop(player, None)
        self.instances_of(player).restart(np.zeros(1, np.int64))
        self.on_fault(player, row, fault)
        return self.roster.game.forfeit_action

    def _ask(self, player: int, rows: Array, views: Views) -> Array:
        """Actions for the first of the rows, which after a fault may not be all."""
        try:
            actions, faults = self.instances_of(player).act(views)
        except Fault as fault:
            actions, faults = np.zeros(len(rows), np.int64), dict.fromkeys(range(len(rows)), fault)
        if len(actions) < len(rows):
            rows, views = rows[: len(actions)], views.take(np.arange(len(actions)))
        legal = views.are_legal(actions)
        self.answered[player] += len(actions)
        if faults or np.count_nonzero(legal) < len(legal):  # quicker than `all`
            wrong = np.flatnonzero(~legal).tolist()
            faults = {row: _illegal_move(views[row], int(actions[row])) for row in wrong} | faults
            self.answered[player] -= len(faults)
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


def _if_loaded(question: Callable[[], bool]) -> bool:
    """No, for a player that cannot load. That is a fault when it is to act, and not before."""
    try:
        return question()
    except Fault:
        return False


def _illegal_move(view: Any, action: int) -> Fault:
    why = view.as_batch().game.why_illegal(view, action)
    return Fault(f"played the illegal action {action}: {why}")
