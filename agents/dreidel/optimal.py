"""Every position of a small game of dreidel, its exact chance to win, and perfect play heads-up."""

from collections.abc import Iterable, Sequence

import numpy as np

from agents.player import CompiledAgent
from agents.probe import PolicyProbe
from agents.solutions import solved
from envs.core.engine import EVENT, NOBODY, Move
from envs.core.faults import Fault
from envs.core.game import Game
from envs.core.policy import Policy
from envs.core.tables import Tables
from envs.core.views import Views
from envs.dreidel.spinning import CHOICES, FACES, PLAIN, Table, land
from envs.inputs.errors import InputError
from envs.jit import Array, Row, entry, kernel
from envs.jit.intrinsics import lowest_bit

MAX_COINS = {2: 200, 3: 60}
"""By seats. That is about 40,000 positions at two seats, and 110,000 at three."""
HELPS, HINDERS, FOLLOWS = 1, -1, 0
"""What a seat's choices do: raise the chance in question, lower it, or follow a strategy."""

_TOLERANCE = 1e-13
_TRIAL_TABLES, _TRIAL_TURNS = 128, 16
_CHOICES, _FACES = len(CHOICES), len(FACES)


def refuse_end_after(game: Game) -> None:
    """Raise under `end_after`, the one rule by which a position depends on the spins so far."""
    if game.rules.end_after:
        cause = "the best play under end_after depends on the spins left, and is not solved"
        raise InputError(cause)


def _require_small(game: Game) -> None:
    refuse_end_after(game)
    if game.seats not in MAX_COINS:
        cause = f"dreidel is solved exactly at two or three seats, got {game.seats}"
        raise InputError(cause, ("rules", "seats"))
    if (coins := game.seats * game.rules.bank) > MAX_COINS[game.seats]:
        limit = f"{game.seats} seats are solved for at most {MAX_COINS[game.seats]} coins in all"
        raise InputError(f"{limit}, got {coins:,}", ("rules", "bank"))


@kernel
def cell_of(table: Table, side: int) -> int:
    """A position's flat index in an array by actor and banks, each bank's axis `side` long."""
    cell = table.actor
    for seat in range(table.seats):
        cell = cell * side + table.banks[seat]
    return cell


@kernel
def _look_up(table: Table, choices: Array) -> int:
    coins = table.pot
    for seat in range(table.seats):
        coins += table.banks[seat]
    return int(choices[cell_of(table, coins + 1)])


class Chain:
    """Positions are numbered, and after them come the ends of the game, one for each winner."""

    total_payoff, shown_as = 1, ("share_won_by_seat", ".4%")

    def __init__(self, game: Game, coins: int = 0) -> None:
        """Give `coins` to solve the last two players of a larger game, who hold all its coins."""
        _require_small(game)
        self.game, seats, coins = game, game.seats, coins or game.seats * game.rules.bank
        self.shape = (seats, *[coins + 1] * seats)
        actors, *columns = np.indices(self.shape).reshape(1 + seats, -1)
        banks = np.column_stack(columns)
        is_in, pots = banks > 0, coins - banks.sum(axis=1)
        can_spin = is_in[np.arange(len(banks)), actors] & (is_in.sum(axis=1) > 1) & (pots > 0)
        self.cells = cells = np.flatnonzero(can_spin)
        self._actors, records = actors[cells], game.blank_records(len(cells))
        records["actor"], records["pot"] = self._actors, pots[cells]
        records["banks"][:, :seats] = banks[cells]
        records["live"], records["max_spins"] = is_in[cells] @ (1 << np.arange(seats)), 2
        numbers = np.cumsum(can_spin) - 1
        self._next = np.empty((len(cells), _CHOICES, _FACES), np.uint32)
        _find_successors(records, game.blank_records(1), numbers, coins + 1, self._next)
        self._tables = Tables(game, records, logged=False)
        opening = game.deal(0, 0).records[0]
        self.start = numbers[np.ravel_multi_index((0, *opening["banks"][:seats]), self.shape)]

    def views(self) -> Views:
        """Each position, as its actor sees it."""
        views = self._tables.views(range(len(self.cells)))
        views.records["max_spins"] = self.game.rules.max_spins
        return views

    def strategy_of(self, probe: PolicyProbe) -> Array:
        views = self.views()
        strategy = probe.chances(views, range(_CHOICES))
        if probe.is_exact:  # a position leaves out the spins that led to it, and a view does not
            probe.is_exact = not (
                _depends_on_history(probe, views) or _reads_history(self.game, probe)
            )
        return strategy

    def strategy_seen(self, decisions: Iterable[tuple[Views, Array]]) -> Array:
        """How often these choices were made. Where none was, they count as they do elsewhere."""
        counts = np.zeros((len(self.cells), _CHOICES))
        for views, actions in decisions:
            cells = np.ravel_multi_index(
                (views.seat, *views.records["banks"].T[: self.game.seats]), self.shape
            )
            np.add.at(counts, (np.searchsorted(self.cells, cells), actions), 1)
        counts += 1e-9 * (counts.sum(axis=0) + 1)
        return np.array(counts / counts.sum(axis=1, keepdims=True))

    def chances_to_win(self, seat: int, aims: Sequence[int], strategy: Array, spins: int) -> Array:
        """By position, the chance that `seat` wins within `spins`, found by value iteration."""
        values = np.zeros((2, len(self.cells) + self.game.seats))
        values[:, len(self.cells) + seat] = 1
        by_position, old, new = np.array(aims, np.int8)[self._actors], *values
        for _ in range(spins):
            change = _sweep(self._next, by_position, strategy, old, new)
            old, new = new, old
            if change < _TOLERANCE:
                break
        return np.array(old)

    def best_replies(self, strategy: Array) -> list[float]:
        """The share of games that the best reply wins from each seat."""
        aims, spins = np.eye(self.game.seats, dtype=int).tolist(), self.game.rules.max_spins
        return [
            float(self.chances_to_win(seat, aims[seat], strategy, spins)[self.start])
            for seat in range(self.game.seats)
        ]

    def reply_to(self, strategy: Array) -> Policy:
        """The best reply, for any seat."""
        choices, seats = np.zeros(self.shape, np.int8), self.game.seats
        for seat, aims in enumerate(np.eye(seats, dtype=int).tolist()):
            chances = self.chances_to_win(seat, aims, strategy, self.game.rules.max_spins)
            own = self._actors == seat
            choices.flat[self.cells[own]] = chances[self._next[own]].sum(axis=2).argmax(axis=1)
        return Policy(_look_up, choices.ravel())

    def best_choices(self, habit: int | None = None) -> Array:
        """The best choice by actor and banks, at two seats and with no limit on spins. Seat 1
        plays perfectly too, or else always makes the choice `habit`."""
        strategy = np.zeros((len(self.cells), _CHOICES))
        strategy[:, habit] = 1
        aims = HELPS, HINDERS if habit is None else FOLLOWS
        values = self.chances_to_win(0, aims, strategy, 2**62)[self._next].sum(axis=2)
        choices, signs = np.zeros(self.shape, np.int8), 1 - 2 * self._actors[:, None]
        choices.flat[self.cells] = np.round(signs * values, 10).argmax(axis=1)
        return choices


def _depends_on_history(probe: PolicyProbe, views: Views) -> bool:
    """Whether it plays otherwise once every seat has spun plain a number of times."""
    rows, chosen = np.arange(len(views)), np.zeros_like(views.records["chosen"])
    chosen[..., PLAIN] = 1 + rows[:, None] % 60
    log = np.zeros(2, EVENT)  # one spin, as a policy with `history` reads it
    log["previous"][0], logged = 1, views.take(rows)
    logged.log, logged.records["last_event"] = log, 1
    later = probe.answers(logged, rows, turns=chosen[..., PLAIN], chosen=chosen)
    return bool((later != probe.answers(views, rows)).any())


def _reads_history(game: Game, probe: PolicyProbe) -> bool:
    """Whether, in episodes of uniform play, its answers change once `history` is emptied."""
    tables, uniform = game.deal(0, range(_TRIAL_TABLES)), game.random_policy()
    for _ in range(_TRIAL_TURNS):
        rows = np.flatnonzero(tables.actors != NOBODY)
        views, asked = tables.views(rows), np.arange(len(rows))
        answers = probe.answers(views, asked)
        try:
            if (answers != probe.answers(views, asked, last_event=0 * asked)).any():
                return True
        except Fault:  # it counts on the actions that were taken away
            return True
        tables.apply(rows, uniform.act(views))
    return False


@entry
def _find_successors(tables: Array, spare: Array, numbers: Array, side: int, after: Array) -> None:
    table = spare[0]
    for row in range(len(tables)):
        for choice in range(_CHOICES):
            for face in range(_FACES):
                spare[0] = tables[row]
                land(table, choice * table.choices, face)
                if table.actor == NOBODY:
                    after[row, choice, face] = len(tables) + lowest_bit(table.live)
                else:
                    after[row, choice, face] = numbers[cell_of(table, side)]


@entry
def _sweep(after: Array, aims: Array, strategy: Array, old: Array, new: Array) -> float:
    change = 0.0
    for position in range(len(after)):
        aim, best, mixed = aims[position], -np.inf, 0.0
        for choice in range(_CHOICES):
            total = 0.0
            for face in range(_FACES):
                total += old[after[position, choice, face]]
            best, mixed = max(best, aim * total), mixed + strategy[position, choice] * total
        new[position] = (mixed if aim == FOLLOWS else aim * best) / _FACES
        change = max(change, abs(new[position] - old[position]))
    return change


def solve(game: Game) -> Array:
    return Chain(game).best_choices().ravel()


@kernel
def decide(table: Table, choices: Row[Move]) -> Move:
    """Look up the best choice. Banks are scaled if the table has other coins than the rules."""
    side, cell = round(np.sqrt(len(choices) / 2)), table.actor
    coins = table.banks[0] + table.banks[1] + table.pot
    for seat in range(2):
        cell = cell * side + table.banks[seat] * (side - 1) // coins
    return choices[cell]


class OptimalAgent(CompiledAgent):
    """Heads-up dreidel, from the exact solution. Solved on first use, and cached.

    Nothing beats it over both seats. It takes up to 200 coins in all, and solving then takes
    minutes. It ignores `max_spins`, and refuses `end_after`.
    """

    games = ("dreidel",)

    def build_policy(self, game: Game) -> Policy:
        refuse_end_after(game)
        if game.seats != 2:
            raise InputError(
                '"optimal" plays dreidel at two seats. For more seats there is "planner"'
            )
        try:
            return Policy(decide, solved(solve, game))
        except InputError as error:
            raise InputError(f'{error.cause}. For more coins there is "planner"') from None
