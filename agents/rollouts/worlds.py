"""The worlds of some decisions: even and unbiased ways to deal all that the actor cannot see."""

from collections.abc import Iterator

import numpy as np

from agents.rollouts.beliefs import HiddenCards
from agents.rollouts.episodes import Step
from agents.rollouts.simulating import batches, play_out
from agents.rollouts.valuer import branches, uniforms
from envs.core.chance import Key, branch, uniform
from envs.core.engine import MAX_SEATS, Seat
from envs.core.policy import Probabilities
from envs.core.tables import Tables
from envs.jit import Array, entry, kernel
from envs.players.dealer import Roster

_STRIDES = np.sqrt([2, 3, 5, 7, 11, 13, 17, 19, 23, 29][:MAX_SEATS]) % 1
"""By seat. Steps of an irrational length, from a random start, cover a range evenly."""
_MOST_TRIES = 2000


def draw_holdings(
    weights: Array,
    order: Array,
    sets: Array,
    real: Array,
    viewers: Array,
    board: Array,
    keys: Array,
    counts: Array,
) -> Array:
    """By world and seat, a holding. Each table has `counts` worlds, after those of the one before.

    `weights` are by table, seat and holding, and `order` sorts each table's holdings. `sets` are
    the holdings' cards. `real` is by table and seat, and the viewer keeps its own.
    """
    drawn = np.empty((counts.sum(), real.shape[1]), np.int64)
    totals = np.empty(weights.shape[1:])
    _draw_all(weights, order, sets, real, viewers, board, keys, counts, totals, drawn)
    return drawn


@kernel
def _add_up(weights: Array, order: Array, sets: Array, seen: int, totals: Array) -> None:
    for seat in range(len(weights)):
        total = 0.0
        for place in range(len(order)):
            total += weights[seat, order[place]] * (sets[order[place]] & seen == 0)
            totals[seat, place] = total


@kernel
def _place_of(totals: Array, share: float) -> int:
    low, high, target = 0, len(totals) - 1, share * totals[len(totals) - 1]
    while low < high:
        middle = (low + high) >> 1
        low, high = (low, middle) if totals[middle] > target else (middle + 1, high)
    return low


@kernel
def _try_draw(
    totals: Array,
    order: Array,
    sets: Array,
    viewer: Seat,
    seen: int,
    key: Key,
    world: int,
    drawn: Array,
) -> bool:
    """Draw each seat on its own. A clash rejects them all, or the joint range would be wrong."""
    for seat in range(len(drawn)):
        if seat != viewer:
            share = (uniform(key, seat) + world * _STRIDES[seat]) % 1.0
            drawn[seat] = order[_place_of(totals[seat], share)]
            if sets[drawn[seat]] & seen:
                return False
            seen |= sets[drawn[seat]]
    return True


@entry
def _draw_all(
    weights: Array,
    orders: Array,
    sets: Array,
    real: Array,
    viewers: Array,
    board: Array,
    keys: Array,
    counts: Array,
    totals: Array,
    drawn: Array,
) -> None:
    first = 0
    for row in range(len(counts)):
        viewer, order = viewers[row], orders[row]
        seen = board[row] | sets[real[row, viewer]]
        _add_up(weights[row], order, sets, seen, totals)
        for world in range(counts[row]):
            holdings, tries = drawn[first + world], 0
            key, retries = keys[row], branch(keys[row], MAX_SEATS + world)
            while tries < _MOST_TRIES:
                if _try_draw(totals, order, sets, viewer, seen, key, world, holdings):
                    break
                key, tries = branch(retries, tries), tries + 1
            # Where ranges nearly always clash, the real holdings serve: they too are a fair draw.
            for seat in range(len(holdings)):
                if seat == viewer or tries == _MOST_TRIES:
                    holdings[seat] = real[row, seat]
        first += counts[row]


class Worlds:
    def __init__(self, cards: HiddenCards, step: Step, weights: Array, real: Array) -> None:
        """`weights` are the ranges, by table, seat and holding. `real` is by table and seat."""
        self._cards, self._views = cards, step.views
        boards, count = cards.board(step.views), len(cards.holdings)
        _, firsts, which = np.unique(boards, return_index=True, return_inverse=True)
        # With no two alike, the quickest sort gives one order on every machine.
        ranked = np.sort(cards.strengths(step.views.take(firsts)) * count + np.arange(count))
        order = (ranked % count)[which]
        self._known = weights, order, cards.holdings, real, step.views.seat, boards

    def deal(self, counts: Array, keys: Array) -> Iterator[tuple[Array, Array, Tables]]:
        """Batches of worlds, with each one's decision and its number there."""
        holding_keys, chances, dice = (branches(keys, purpose) for purpose in range(3))
        holdings, game = draw_holdings(*self._known, holding_keys, counts), self._views.game
        for at, numbers in batches(counts):
            records = self._views.records.take(at)
            for seat in range(game.seats):
                self._cards.give(records, np.full(len(at), seat), holdings[: len(at), seat])
            records["chance"] = branches(chances[at], numbers)
            records["dice_root"] = branches(dice[at], numbers)
            game.deal_unseen(records)
            holdings = holdings[len(at) :]
            yield at, numbers, Tables(game, records, logged=False)


class Plan:
    """How many worlds each decision gets. Only moves that differ from its action need any."""

    def __init__(self, actions: Array, instead: Probabilities, wanted: Array, keys: Array) -> None:
        self._actions, self.instead = actions, instead
        self._bounds = (instead.chances * (instead.moves != actions[:, None])).cumsum(axis=1)
        self._offsets = uniforms(branches(keys, 0))
        differs = self._bounds[:, -1]
        share = wanted * differs
        # Less than one world is one world with that chance, which then counts for more.
        by_chance = uniforms(branches(keys, 1)) < share
        self.counts = np.where(share < 1, by_chance, np.ceil(share)).astype(np.int64)
        self.weights = np.where(share < 1, 1 / wanted, differs / np.maximum(self.counts, 1))
        """What one world counts for."""

    def gains(
        self, roster: Roster, worlds: Tables, at: Array, numbers: Array, seating: Array
    ) -> Array:
        """By world of the decisions `at` and by seat, its part of the action's gain: the payoff
        less that of the other move, with the same dice."""
        plays, everywhere = [worlds, worlds.copy()], np.arange(len(at))
        plays[0].apply_due(everywhere, self._actions[at])
        plays[1].apply_due(everywhere, self._other_moves(at, numbers))
        taken, other = play_out(roster, plays, seating)
        return np.array((taken - other) * self.weights[at, None])

    def _other_moves(self, at: Array, numbers: Array) -> Array:
        """For worlds of the decisions `at`, the other moves in proportion to their chances."""
        shares, bounds = (numbers + self._offsets[at]) / self.counts[at], self._bounds[at]
        chosen = (bounds >= np.minimum(shares[:, None], 1) * bounds[:, -1:]) & (bounds > 0)
        return np.array(self.instead.moves[at, chosen.argmax(axis=1)])
