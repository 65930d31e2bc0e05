"""Dreidel at any table: a fitted value while three or more are in, and then the exact ending.

A seat's chance to win is close to its bank plus a share of the pot, over all coins. The share is
learned in self-play, by how soon the seat spins, by its bank and by the pot.
"""

import numpy as np

from agents.dreidel.optimal import Chain, refuse_end_after
from agents.player import CompiledAgent
from agents.solutions import solved
from envs.core.chance import Key, below, branch, stream, uniform
from envs.core.engine import MAX_SEATS, NOBODY, Move, Seat, first_after
from envs.core.game import Game
from envs.core.policy import Policy
from envs.dreidel import spinning
from envs.dreidel.spinning import BOLD, CAREFUL, FACES, PLAIN, TABLE, Table, players_left
from envs.jit import Array, entry, kernel
from envs.jit.intrinsics import lowest_bit, scratch

_BANKS, _POTS = 14, 24
_CELLS = (MAX_SEATS + 1) * MAX_SEATS * _BANKS * _POTS
_FACES = len(FACES)
_HABITS, _SPINS_OF_A_HABIT, _MOST_COINS_OF_AN_ENDING = 4, 8, 120
_STEPS_A_SEAT = 400_000
_EXPLORATION = 0.1
_LONGEST_GAME = 2000
_FIRST_RATE, _SLOWEST_RATE = 0.5, 0.003


@kernel
def _cell(table: Table, seat: Seat, wait: int) -> int:
    """The index of a seat's share when it is `wait` spins from its turn. Coins are binned."""
    step = max((table.ante + table.shin) // 4, 1)
    bank, pot = min(table.banks[seat] // step, _BANKS - 1), min(table.pot // step, _POTS - 1)
    return ((players_left(table) * MAX_SEATS + wait) * _BANKS + bank) * _POTS + pot


@kernel
def add_worth(table: Table, pot_shares: Array, worth: Array) -> None:
    """Add what the position is worth to each seat, in coins. They sum to all the coins."""
    players = players_left(table)
    seat = lowest_bit(table.live) if table.actor == NOBODY else table.actor
    own, total = scratch(MAX_SEATS, np.float64), 0.0
    for wait in range(players):
        own[wait] = pot_shares[_cell(table, seat, wait)]
        total += own[wait]
        seat = first_after(table.live, seat)
    for wait in range(players):
        worth[seat] += table.banks[seat] + table.pot * (own[wait] + (1 - total) / players)
        seat = first_after(table.live, seat)


@kernel
def _look_ahead(table: Table, pot_shares: Array, worth: Array) -> Move:
    """The best choice. `worth` gets, by seat, the sum of its values over the four faces."""
    spare, trial = scratch(1, TABLE), scratch(MAX_SEATS, np.float64)
    best, after = PLAIN, spare[0]
    for choice in range(BOLD * table.choices + 1):
        for seat in range(MAX_SEATS):
            trial[seat] = 0
        for face in range(_FACES):
            spare[0] = table
            after.spins, after.max_spins = 0, 2
            spinning.land(after, choice, face)
            add_worth(after, pot_shares, trial)
        if choice == PLAIN or trial[table.actor] > worth[table.actor]:
            best = choice
            for seat in range(MAX_SEATS):
                worth[seat] = trial[seat]
    return best


@kernel
def _habit(table: Table, seat: Seat) -> int:
    """A seat's habit: 1 + the choice that it has made at every spin so far, or else 0."""
    for choice in range(BOLD + 1):
        if table.chosen[seat, choice] == table.turns[seat] >= _SPINS_OF_A_HABIT:
            return 1 + choice
    return 0


@kernel
def decide(table: Table, plan: Array) -> Move:
    """`plan` is the fitted shares, and then any heads-up choices, by habit and the two banks."""
    rival, bank = first_after(table.live, table.actor), table.banks[table.actor]
    side = bank + table.banks[rival] + table.pot + 1
    if players_left(table) == 2 and side < 2**16 and len(plan) - _CELLS == _HABITS * side * side:
        habit = _habit(table, rival) if table.seats > 2 else 0
        if table.ante_each_round:  # the two are not alike, since the ante follows the later one
            habit = int(table.actor > rival)
        return int(plan[_CELLS + (habit * side + bank) * side + table.banks[rival]])
    return _look_ahead(table, plan, scratch(MAX_SEATS, np.float64))


@kernel
def _learn(table: Table, pot_shares: Array, visits: Array) -> Move:
    """Move this position's values towards those one spin on. Returns the best choice."""
    ahead, now = scratch(MAX_SEATS, np.float64), scratch(MAX_SEATS, np.float64)
    choice, seat = _look_ahead(table, pot_shares, ahead), table.actor
    for other in range(MAX_SEATS):
        now[other] = 0
    add_worth(table, pot_shares, now)
    for wait in range(players_left(table)):
        cell = _cell(table, seat, wait)
        visits[cell] += 1
        rate = max(_FIRST_RATE / np.sqrt(visits[cell]), _SLOWEST_RATE)
        pot_shares[cell] += rate * (ahead[seat] / _FACES - now[seat]) / table.pot
        seat = first_after(table.live, seat)
    return choice


@entry
def _self_play(tables: Array, pot_shares: Array, visits: Array, key: Key, steps: int) -> None:
    """Learn on table 1, set up from table 0. A long game is given up, which bounds the cost."""
    table = tables[1]
    for step in range(steps):
        if step == 0 or table.actor == NOBODY:
            tables[1] = tables[0]
            table.max_spins = _LONGEST_GAME
            spinning.start(table)
        dice, choice = branch(key, step), _learn(table, pot_shares, visits)
        if uniform(dice, 0) < _EXPLORATION:
            choice = below(dice, 1, BOLD + 1)
        spinning.land(table, choice, below(dice, 2, _FACES))


def fit(game: Game) -> Array:
    pot_shares, steps = np.zeros(_CELLS), _STEPS_A_SEAT * game.seats * game.has_decisions
    _self_play(game.blank_records(2), pot_shares, np.zeros(_CELLS), stream(0, "planner"), steps)
    coins = game.seats * game.rules.bank
    if coins > _MOST_COINS_OF_AN_ENDING or not game.has_decisions:
        return pot_shares
    chain = Chain(type(game)({**game.rules, "seats": 2}), coins)
    if game.rules.ante_each_round:
        earlier, later = chain.best_choices()
        endings = [earlier.ravel(), later.T.ravel()] * (_HABITS // 2)
    else:
        endings = [chain.best_choices(habit)[0].ravel() for habit in (None, PLAIN, CAREFUL, BOLD)]
    return np.concatenate([pot_shares, *endings])


class PlannerAgent(CompiledAgent):
    """Dreidel at any table, by a fitted value and exact endings. Made on first use, and cached.

    It looks one spin ahead. With at most 120 coins in all it plays the ending of the last two
    exactly, and exploits a rival that has always made one choice. It refuses `end_after`.
    """

    games = ("dreidel",)

    def build_policy(self, game: Game) -> Policy:
        refuse_end_after(game)
        return Policy(decide, solved(fit, game))
