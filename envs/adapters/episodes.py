"""A learner's episodes against opponents. The single and the batched env both step this.

Each episode passes through phases, and remembers where it stopped. So the loop can return to
Python for an opponent's decision or for room in the log, and then simply be called again.
"""

import functools
import secrets
from collections.abc import Callable, Iterable, Sequence
from itertools import cycle, islice
from typing import Any

import numpy as np

from envs.adapters.arguments import LearnerOptions, read_situation, render_views
from envs.adapters.opponents import Opponents, read_pool
from envs.adapters.stepping import LEARNER, MAX_POOL, Stepper, compile_steps, label_seats
from envs.core.chance import below, branch, draw_into
from envs.core.encoding import Codec, Encoding, loops
from envs.core.engine import (
    MAX_SEATS,
    NEEDS_PLAYER,
    NEEDS_ROOM,
    NOBODY,
    PLAYED,
    BaseTable,
    Engine,
    log_is_full,
)
from envs.jit import Array, Record, entry, kernel
from envs.jit.intrinsics import Bundle, scratch, unbundle
from envs.players.protocol import USUAL_MATCH_LENGTH, Player

RESTART, NO_REQUEST = -1, -2
"""What a table can be asked for, other than one of the learner's choices."""

IDLE, DEALING, SEATING, FIRST_TURNS, ACTING, LATER_TURNS, SHOWING, SCORING, OBSERVING = range(9)
"""The phases. Opponents take turns before and after the learner acts, and are shown the end."""

NEEDS_SHOWING = 4
"""The loop returns a bit for each need: this, and the engine's `NEEDS_PLAYER` and `NEEDS_ROOM`."""

_SPARE_EVENTS = 2048


class Episodes(Stepper):
    """Write into `requests`, and call `step`. `state` and `masks` then hold the outcome."""

    is_telling: bool
    """Whether matches are long, so that the loop stops for `note_hands`."""

    def __init__(self, encoding: Encoding, arguments: LearnerOptions, count: int, *, logged: bool):
        super().__init__(encoding, arguments, count, logged=logged)
        self.requests = np.full(count, NO_REQUEST)
        self.masks = np.zeros((count, len(encoding.choices)), np.int8)
        self.masks[:, 0] = 1
        self._seeds: list[int | None] = [None] * count
        self._news: dict[str, Array] = {}
        self._match_length = 1 if encoding.payouts else arguments.match_length
        self._plan["seat"] = NOBODY if arguments.seat is None else arguments.seat
        self._seat(read_pool(arguments.opponents, arguments.opponent_pool, encoding.game.seats))

    def set_pool(self, pool: Any) -> None:
        """Other opponents, who take over the hands under way."""
        old = self.opponents
        self._seat(read_pool(None, pool, self.encoding.game.seats))
        old.dealer.close()
        self.state["match_hands"] = 0  # the next episode starts a match
        self.opponents.forget(
            int(self.state["deal"].sum()) * len(self.state) + (self._seeds[0] or 0)
        )

    def seed(self, rows: Iterable[int], seeds: Iterable[int | None]) -> None:
        """A table that is given no seed goes on with its deals, or draws a seed if it has none."""
        for row, seed in zip(rows, seeds, strict=True):
            if seed is not None or self._seeds[row] is None:
                seed = self._seeds[row] = secrets.randbits(63) if seed is None else seed
                self._seed_rows(row, seed)

    def forget(self) -> None:
        """Give the opponents new instances, whose own generators follow from the seed."""
        self.opponents.forget(self._seeds[0] or 0)

    def restart(self, rows: Sequence[int] | Array, options: Any, observations: Array) -> None:
        """Start new episodes, from the situation in `options` if there is one."""
        if options is None or options == {}:
            self.requests[rows] = RESTART
        else:
            situation, seat = read_situation(options, self.encoding)
            for row in rows:
                self._set_situation(row, situation, seat)
        self.step(observations)

    def news(self) -> dict[str, Array]:
        """What the steps since the last call have added to `info`, where matches are long."""
        if not self.is_telling:
            return {}
        news, self._news = self._news or self._no_news(), {}
        is_over = self.state["terminated"] | self.state["truncated"]
        return news | {"match_ended": is_over & self.ends_match()}

    def note_hands(self, rows: Array) -> None:
        """Where matches are long, this is called while these tables hold finished hands."""
        news = self._news = self._news or self._no_news()
        found = self.outcomes(self.tables.records.take(rows), self.state["seat"][rows])
        news["last_observation"][rows], news["shown"][rows] = found
        news["hand_ended"][rows] = True

    def _no_news(self) -> dict[str, Array]:
        return {
            "hand_ended": np.zeros(len(self.state), np.bool_),
            "last_observation": np.zeros((len(self.state), self.encoding.size), np.float32),
            "shown": np.full_like(self.encoding.cards_of(self.tables.records), -1),
        }

    def blank_observations(self) -> Array:
        return np.empty((len(self.state), self.encoding.size), np.float32)

    def step(self, observations: Array) -> None:
        """Serve the requests, and write those tables' observations."""
        tables = self.tables
        while needs := self._loop(
            self._arrays if tables.log is self._bundled_log else self._bundle(), observations
        ):
            try:
                self._meet_needs(needs)
            except BaseException:
                self.state["phase"], self.state["truncated"] = IDLE, True
                raise
        if self._has_history:
            self.encoding.add_history(tables.records, tables.log, observations)

    def view(self, row: int) -> Any:
        return self.tables.views(row, self.state["seat"][row])[0]

    def render(self, mode: str | None) -> list[Any]:
        rows = range(len(self.state))
        return render_views(((self.view(row), self._names(row)) for row in rows), mode)

    def _names(self, row: int) -> list[str]:
        """Who sits where."""
        names = ["You"]
        for player in islice(cycle(self.opponents.pool), MAX_POOL):
            class_name = type(player.bot).__name__.removesuffix("Player")
            names.append(player.name or player.default_name() or class_name)
        labels = self.state["labels"][row, : self.tables.records["seats"][row]]
        return [names[label] for label in labels]

    def _compile_loop(self) -> Callable[..., int]:
        return _compile(self.encoding.game.engine, self.encoding.codec)

    def _own_arrays(self) -> tuple[Array, ...]:
        return self.requests, self.masks, self.opponents.roster.slots

    def _seat(self, pool: list[Player]) -> None:
        self._bundled_log = None  # so that the new opponents' slots are bundled
        self.opponents = Opponents(self.encoding.game, pool)
        usual = USUAL_MATCH_LENGTH if self.opponents.have_memory else 1
        self._plan["pool_size"], self._plan["match_length"] = len(pool), self._match_length or usual
        self.opponents.is_lasting = self.is_telling = self.has_long_matches
        # Repeated, since the hands under way may hold labels from a longer pool.
        self._plan["players"][0, 1:] = np.resize(self.opponents.numbers, MAX_POOL)
        self._plan["shows_outcomes"] = self.is_telling or bool(self.opponents.roster.factories)
        if self.opponents.roster.factories and len(self.tables.log) == 1:
            self.tables.make_room(_SPARE_EVENTS)  # they may read `view.history`

    def _meet_needs(self, needs: int) -> None:
        dealer, state = self.opponents.dealer, self.state
        if self.opponents.have_memory and len(rows := np.flatnonzero(state["is_new_match"])):
            state["is_new_match"][rows] = False
            self.opponents.begin_matches(rows, len(state))
        if needs & NEEDS_ROOM:
            self.tables.make_room(_SPARE_EVENTS + len(state))
        if needs & NEEDS_PLAYER:
            dealer.ask_due(self.tables, state["due"])
        elif needs & NEEDS_SHOWING:  # once for the batch, when nobody is left to ask
            rows = np.flatnonzero(state["phase"] == SHOWING)
            if self.opponents.roster.factories:
                seating = self._plan["players"][0][state["labels"]]
                seats = self.tables.records["seats"]
                seating[np.arange(seating.shape[1]) >= seats[:, None]] = NOBODY
                dealer.show_outcomes(self.tables, seating, rows)
            if self.is_telling:
                self.note_hands(rows)
            state["phase"][rows] = SCORING

    def _set_situation(self, row: int, situation: dict[str, Any], seat: int | None) -> None:
        episode, seed = self.state[row], self._seeds[row] or 0
        deal, fixed = int(episode["deal"]), int(self._plan["seat"][0])
        is_drawn = seat is None and fixed == NOBODY
        if seat is None:
            drawn = np.random.default_rng([seed, deal]).integers(self.encoding.game.seats)
            seat = int(drawn) if is_drawn else fixed
        episode["seat"] = self._begin_situation(row, situation, seed, seat, is_drawn=is_drawn)
        episode["phase"] = SEATING
        for field in ("reward", "terminated", "truncated", "illegal"):
            episode[field] = 0


@kernel
def _draw_opponents(table: BaseTable, episode: Record, plan: Record) -> None:
    pool, key, drawn = scratch(MAX_POOL, np.int8), branch(episode.draws, -episode.deal), 0
    for index in range(plan.pool_size):
        pool[index] = 1 + index
    for seat in range(table.seats):
        if seat == episode.seat:
            episode.labels[seat] = LEARNER
        else:
            episode.labels[seat] = draw_into(pool, drawn, plan.pool_size, key)
            drawn += 1
    label_seats(table, episode)


@kernel
def _seat_players(table: BaseTable, episode: Record, plan: Record) -> None:
    """Draw a new match's opponents, or seat the same ones round the learner as before."""
    if episode.match_hands == 1:
        _draw_opponents(table, episode, plan)
        episode.match_seat, episode.is_new_match = episode.seat, True
        for seat in range(table.seats if plan.match_length > 1 else 0):
            episode.match_labels[seat] = episode.labels[seat]
    else:
        moved = episode.match_seat - episode.seat + table.seats
        for seat in range(table.seats):
            episode.labels[seat] = episode.match_labels[(seat + moved) % table.seats]
        label_seats(table, episode)


@kernel
def _take_request(episode: Record, request: int, mask: Array) -> None:
    """Start on a choice or a restart. A finished episode always restarts: next-step autoreset."""
    if request == RESTART or episode.terminated or episode.truncated:
        episode.phase, episode.illegal = DEALING, False
    else:
        episode.phase, episode.choice, episode.illegal = ACTING, request, mask[request] == 0
    episode.reward, episode.terminated, episode.truncated = 0, False, False


@functools.cache
def _compile(engine: Engine, codec: Codec) -> Callable[..., int]:
    begin_episode, play, next_hand = compile_steps(engine, codec)
    take_turn, encode, is_out = engine.take_turn, loops(codec).encode, codec.is_out
    pay = codec.pay

    @kernel
    def is_over(table: BaseTable, episode: Record) -> bool:
        return table.actor == NOBODY or is_out(table, episode.seat)

    @kernel
    def take_seat(table: BaseTable, episode: Record, plan: Record) -> None:
        drawn = below(episode.draws, episode.deal - 1, table.seats)
        if episode.match_hands > 1:  # the button moves on
            drawn = (episode.match_seat - episode.match_hands + 1) % table.seats
        episode.seat = drawn if plan.seat == NOBODY else plan.seat

    @kernel
    def let_others_play(
        table: BaseTable, episode: Record, plan: Record, slots: Array, log: Array
    ) -> int:
        while not is_over(table, episode):
            player = plan.players[episode.labels[table.actor]]
            outcome = take_turn(table, slots[player], log)
            if outcome != PLAYED:
                is_opponent = outcome == NEEDS_PLAYER and player != LEARNER
                episode.due = player if is_opponent else NOBODY
                return 0 if outcome == NEEDS_PLAYER and not is_opponent else outcome
        return 0

    @kernel
    def score(
        tables: Array, row: int, episode: Record, plan: Record, setup: Array, numbers: Record
    ) -> bool:
        """Pay the reward. True if another hand of the episode has then been dealt."""
        table, rewards = tables[row], scratch(MAX_SEATS, np.float64)
        pay(table, numbers, episode.hands + 1, rewards)
        episode.reward = rewards[episode.seat] * plan.reward_per_payoff
        if next_hand(tables, row, episode, plan, setup, numbers):
            return True
        episode.truncated = table.truncated and not is_out(table, episode.seat)
        episode.terminated = not episode.truncated
        return False

    @entry
    def step(arrays: Bundle, observations: Array) -> int:
        """Returns what Python must do, or 0."""
        tables, episodes, setup, plans, numbers, log, requests, masks, slots = unbundle(arrays)
        plan, needs = plans[0], 0
        for row in range(len(tables)):
            table, episode, need = tables[row], episodes[row], 0
            episode.due = NOBODY
            if requests[row] != NO_REQUEST:
                _take_request(episode, requests[row], masks[row])
                requests[row] = NO_REQUEST
            while episode.phase != IDLE and not need:
                phase = episode.phase
                if phase == ACTING:
                    if log_is_full(log):
                        need = NEEDS_ROOM
                        continue
                    if table.actor == episode.seat:
                        play(table, numbers[0], episode.choice, episode.size, log)
                    episode.phase = LATER_TURNS
                elif phase in (FIRST_TURNS, LATER_TURNS):
                    need = let_others_play(table, episode, plan, slots, log)
                    # A hand that is over before the learner acts still waits for its step.
                    if not need and phase == LATER_TURNS and is_over(table, episode):
                        episode.phase = SHOWING if plan.shows_outcomes else SCORING
                    elif not need:
                        episode.phase = OBSERVING
                elif phase == SHOWING:
                    need = NEEDS_SHOWING
                elif phase == SEATING:
                    episode.phase = FIRST_TURNS
                    _seat_players(table, episode, plan)
                elif phase == DEALING:
                    begin_episode(tables, row, episode, plan, setup)
                    take_seat(table, episode, plan)
                    episode.phase = SEATING
                elif phase == SCORING and score(tables, row, episode, plan, setup, numbers[0]):
                    episode.phase = FIRST_TURNS
                else:
                    encode(table, episode.seat, numbers[0], observations[row], masks[row])
                    episode.phase = IDLE
            needs |= need
        return needs

    return step
