"""What every way of valuing decisions offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from agents.valuation.episodes import Episodes, Step
from envs.core.chance import branch, keys_that_draw, stream
from envs.core.engine import NOBODY
from envs.core.game import Game
from envs.core.policy import MAX_MOVES, Policy, Probabilities
from envs.core.views import Views
from envs.native.compiler import Array
from envs.players.dealer import Roster
from envs.players.protocol import Player


class Decisions(NamedTuple):
    """The subject's decisions at one step."""

    step: Step
    instead: Probabilities
    """The moves that they are measured against."""
    gains: Array
    """By table and seat, the expected payoff after the action less that after `instead`."""


Instead: TypeAlias = Callable[[Step], Probabilities]
Note: TypeAlias = Callable[[Decisions], None]


class Valuer(ABC):
    """Values the decisions of one seat a table, the subject, by a reference strategy.

    The other seats hold compiled players. The subject is never asked anything.
    """

    def __init__(
        self, game: Game, players: Sequence[Player], reference: Player, worlds: int
    ) -> None:
        self.game, self.worlds = game, worlds
        known = [player if player.compiled_policy(game) else None for player in players]
        self.roster = Roster(game, [*known, reference, None])
        self.salts = self.roster.slots["salt"].copy()
        self.roster.slots["salt"] = 0  # which changes the dice, and not the strategy
        self.reference, self.nobody = len(players), len(players) + 1
        """Two more players' numbers. Play stops where `nobody` is to act."""
        self._strategies = _first_alike(self.roster)

    @abstractmethod
    def decisions(self, episodes: Episodes, instead: Instead, purpose: str) -> Iterator[Decisions]:
        """Value each of the subjects' decisions. Another `purpose` draws other random numbers."""

    @abstractmethod
    def payoffs(self, episodes: Episodes, earlier: Array, note: Note | None) -> tuple[Array, Array]:
        """By row and seat, figures that have the mean of the real payoffs, and less variance.

        With them come sums that describe the subjects' play. Given the total of such sums from
        `earlier` episodes, it takes off more luck. `note` is shown the valued decisions.
        """

    @abstractmethod
    def nearest_legal(self, views: Views, moves: Array) -> Array:
        """What the engine would play for each of the moves, which have a row for each view."""

    def strategies(self, episodes: Episodes, stand_in: int | None = None) -> Array:
        """The seating, with one number for equal strategies. By default the reference stands in
        for the subject."""
        seating, rows = episodes.seating.copy(), np.flatnonzero(episodes.subjects != NOBODY)
        seating[rows, episodes.subjects[rows]] = stand_in or self.reference
        return np.array(self._strategies[seating])

    def reference_moves(self, episodes: Episodes) -> Instead:
        policy = self.roster.policies[self.reference]
        return lambda step: self.moves_of(policy, step.views, step_keys(episodes, step, "moves"))

    def moves_of(self, policy: Policy, views: Views, keys: Array) -> Probabilities:
        """A policy's probabilities, or else an even sample of its moves."""
        if known := policy.probabilities(views):
            return Probabilities(self.nearest_legal(views, known.moves), known.chances)
        asked = views.take(np.repeat(np.arange(len(views)), MAX_MOVES))
        rolls = (np.arange(MAX_MOVES) + shares_of_one(keys)[:, None]) / MAX_MOVES
        asked.records["dice"] = keys_that_draw(np.minimum(rolls.ravel() * 2.0**53, 2**53 - 1))
        moves = self.nearest_legal(views, policy.act(asked).reshape(rolls.shape))
        return Probabilities(moves, np.full(moves.shape, 1 / MAX_MOVES))


def own_part(episodes: Episodes, step: Step) -> Step:
    """The step at the tables where the subject acts."""
    return step.take(step.views.records["actor"] == episodes.subjects[step.rows])


def take_from_subjects(payoffs: Array, subjects: Array, luck: Array) -> Array:
    """Move each row's `luck` from its subject to the other seats, so that the total stays."""
    seats = np.arange(payoffs.shape[1])
    shares = np.where(seats == subjects[:, None], -1, 1 / (len(seats) - 1))
    return np.array(payoffs + shares * (luck * (subjects != NOBODY))[:, None])


def step_keys(episodes: Episodes, step: Step, purpose: str) -> Array:
    """A key for each table. Agents who meet the same step of a deal get the same one."""
    deals = branches(stream(episodes.seed, f"valuation {purpose}"), episodes.deals[step.rows])
    return branches(branches(deals, step.number), step.views.records["actor"])


def branches(keys: Array | np.uint64, counters: Array | int) -> Array:
    """`branch` for arrays."""
    return np.asarray(branch(np.atleast_1d(keys), np.atleast_1d(counters)))  # type: ignore[arg-type]


def shares_of_one(keys: Array) -> Array:
    """A float in [0, 1) for each key."""
    return (keys >> np.uint64(11)) * 2.0**-53


def _first_alike(roster: Roster) -> Array:
    """By player, the first one with the same kernel and numbers."""
    firsts, seen = np.arange(len(roster.slots)), dict[object, int]()
    for player, policy in roster.policies.items():
        firsts[player] = seen.setdefault((policy.decide, policy.items.tobytes()), player)
    return firsts
