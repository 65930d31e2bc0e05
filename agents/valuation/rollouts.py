"""Value decisions in a card game by playing them out in many worlds.

An agent's expected payoff is the reference's, plus what each of its decisions gains over the
reference's own choice there, with the reference playing on afterwards. docs/rollouts.md explains.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from agents.valuation.cards import HiddenCards
from agents.valuation.episodes import Episodes, Step
from agents.valuation.forecast import Forecast
from agents.valuation.ranges import Ranges, trials_for
from agents.valuation.simulating import batches, play_out, seat_values
from agents.valuation.valuer import (
    Decisions,
    Instead,
    Note,
    Valuer,
    branches,
    own_part,
    step_keys,
    take_from_subjects,
)
from agents.valuation.worlds import Plan, Worlds
from envs.core.engine import NOBODY
from envs.core.game import Game
from envs.core.tables import Tables
from envs.core.views import Views
from envs.native.compiler import Array
from envs.players.generators import derive_seed
from envs.players.protocol import Player

_WEIGHTS_AT_ONCE, _STEPS_AT_ONCE, _WORLDS_AT_ONCE = 2**20, 2**14, 2**17
_SEAT_VALUE_SHARE, _FORECAST_SHARE = 0.5, 0.25
"""How many deals give the reference's value, and how many worlds a forecast's mean, by world."""


class _Valued(NamedTuple):
    decisions: Decisions
    next_forecast: Array
    """By table, the mean of the forecast at the subject's next decision."""


class RolloutValuer(Valuer):
    def __init__(
        self,
        cards: HiddenCards,
        game: Game,
        players: Sequence[Player],
        reference: Player,
        worlds: int,
    ) -> None:
        super().__init__(game, players, reference, worlds)
        self._cards = cards

    def nearest_legal(self, views: Views, moves: Array) -> Array:
        return self._cards.nearest_legal(views, moves)

    def payoffs(self, episodes: Episodes, earlier: Array, note: Note | None) -> tuple[Array, Array]:
        seating, plays = self.strategies(episodes), int(np.ceil(self.worlds * _SEAT_VALUE_SHARE))
        payoffs = seat_values(self.roster, episodes.seed, episodes.deals, seating, plays)
        forecast, players = Forecast(self._cards, self.reference, earlier), episodes.subject_players
        luck, to_come = np.zeros((2, len(episodes)))
        for rows in self._parts(episodes):
            found = self._value(episodes, rows, self.reference_moves(episodes), "scores", forecast)
            for decisions, next_forecast in reversed(list(found)):
                step, at = decisions.step, decisions.step.rows
                payoffs[at] += decisions.gains
                to_come[at] += decisions.gains[np.arange(len(at)), step.views.seat]
                luck[at] -= next_forecast
                forecast.add(step.views, players[at], to_come[at] - luck[at])
                luck[at] += forecast.of(step.views, players[at])
                if note:
                    note(decisions)
            if forecast.is_fitted:
                luck[rows] -= self._first_forecast(episodes.take(rows), forecast)
        return take_from_subjects(payoffs, episodes.subjects, luck), forecast.sums

    def decisions(self, episodes: Episodes, instead: Instead, purpose: str) -> Iterator[Decisions]:
        unfitted = Forecast(self._cards, self.reference, np.zeros(0))
        for rows in self._parts(episodes):
            for valued in self._value(episodes, rows, instead, purpose, unfitted):
                yield valued.decisions

    def _parts(self, episodes: Episodes) -> list[Array]:
        """The rows that have a subject, in parts that take little memory."""
        rows = np.flatnonzero(episodes.subjects != NOBODY)
        ranges = self.game.seats * trials_for(self._cards) / _WEIGHTS_AT_ONCE
        least = max(ranges, self.worlds / _WORLDS_AT_ONCE)
        parts = np.maximum(episodes.lengths[rows] / _STEPS_AT_ONCE, least).cumsum().astype(int)
        return [rows[parts == part] for part in np.unique(parts)]

    def _value(
        self, episodes: Episodes, rows: Array, instead: Instead, purpose: str, forecast: Forecast
    ) -> Iterator[_Valued]:
        """A first pass finds the decisions that need worlds, so no range is worked out in vain."""
        cards, part, seats = self._cards, episodes.take(rows), range(self.game.seats)
        planned, last_valued = [], np.full(len(part), -1)
        for step in part.steps(self.game, self.salts):
            own = own_part(part, step)
            keys, wanted = step_keys(part, own, purpose), self.worlds * cards.effort(own)
            moves = instead(replace(own, rows=rows[own.rows]))
            plan = Plan(own.actions, moves, wanted, branches(keys, 0))
            goes_on = (own.actions != cards.fold) & forecast.is_fitted
            ahead = np.ceil(wanted * _FORECAST_SHARE).astype(np.int64) * goes_on
            last_valued[own.rows[plan.counts + ahead > 0]] = step.number
            planned.append((step, own, plan, ahead, keys))
        dealt = self.game.deal(part.seed, part.deals, logged=False).records
        real = np.column_stack([cards.held(dealt, np.full(len(part), seat)) for seat in seats])
        ranges, seating = Ranges(cards, len(part), len(seats)), self.strategies(part)
        for step, own, plan, ahead, keys in planned:
            if len(at := own.rows):
                worlds, next_forecast = Worlds(cards, own, ranges.weights(at), real[at]), 0.0 * at
                gains = self._gains(own, worlds, plan, seating[at], branches(keys, 1))
                for each, _, tables in worlds.deal(ahead, branches(keys, 2)):
                    tables.apply_due(np.arange(len(each)), own.actions[each])
                    found = self._forecast_next(tables, part.take(at[each]), forecast)
                    np.add.at(next_forecast, each, found / ahead[each])
                decisions = Decisions(replace(own, rows=rows[at]), plan.instead, gains)
                yield _Valued(decisions, next_forecast)
            actors = step.views.records["actor"]
            is_told = (actors != part.subjects[step.rows]) & (step.number < last_valued[step.rows])
            players = seating[step.rows, actors]
            for player in np.unique(players[is_told]).tolist():
                told = step.take(is_told & (players == player))
                dice = step_keys(part, told, f"{purpose} ranges")
                ranges.narrow(self.roster.policies[player], told, dice)

    def _gains(self, step: Step, worlds: Worlds, plan: Plan, seating: Array, keys: Array) -> Array:
        gains = np.zeros(seating.shape)
        for at, numbers, tables in worlds.deal(plan.counts, keys):
            plays, everywhere = [tables, tables.copy()], np.arange(len(at))
            plays[0].apply_due(everywhere, step.actions[at])
            plays[1].apply_due(everywhere, plan.other_moves(at, numbers))
            taken, other = play_out(self.roster, plays, seating[at])
            np.add.at(gains, at, taken - other)
        return np.array(gains * plan.weights[:, None])

    def _first_forecast(self, episodes: Episodes, forecast: Forecast) -> Array:
        """The mean of the forecast at the subject's first decision, over other deals."""
        plays, means = int(np.ceil(self.worlds * _FORECAST_SHARE)), np.zeros(len(episodes))
        seed = derive_seed(episodes.seed, "first forecast")
        for at, numbers in batches(np.full(len(episodes), plays)):
            tables = self.game.deal(seed, episodes.deals[at] * plays + numbers, logged=False)
            np.add.at(means, at, self._forecast_next(tables, episodes.take(at), forecast) / plays)
        return means

    def _forecast_next(self, tables: Tables, episodes: Episodes, forecast: Forecast) -> Array:
        """Let the others play on, and forecast at the subject's next decision, if it has one."""
        tables.advance(self.strategies(episodes, self.nobody), self.roster.slots)
        due, found = np.flatnonzero(tables.actors != NOBODY), np.zeros(len(tables))
        views = tables.due_views(due, np.full(len(due), NOBODY))
        found[due] = forecast.of(views, episodes.subject_players[due])
        return found
