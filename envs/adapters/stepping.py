"""The stepper of every environment: how hands are dealt, and make up episodes and matches.

A learner (`episodes`), `self_play` and PettingZoo (`aec`) each subclass `Stepper` with a compiled
loop over its `Steps`. The loops differ only in whom they stop for, and in what they write out.
"""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from envs.adapters.arguments import MatchOptions
from envs.core.chance import stream
from envs.core.encoding import Codec, Encoding
from envs.core.engine import MAX_SEATS, NOBODY, BaseTable, Engine, Seat
from envs.core.tables import Tables
from envs.jit import Array, Record, kernel
from envs.jit.intrinsics import Bundle, bundle, scratch

MAX_POOL = 100
LEARNER = 0
"""The learner's number in the roster, and its label."""

EPISODE = np.dtype(
    [
        ("chance", "u8"),
        ("dice", "u8"),
        ("draws", "u8"),  # decides who sits where
        ("deal", "i8"),  # the next to be dealt
        ("phase", "i8"),
        ("choice", "i8"),
        ("size", "f8"),
        ("seat", "i8"),  # the learner's, or NOBODY if the caller plays them all
        ("hands", "i8"),  # finished in this episode
        ("match_hands", "i8"),  # dealt in this match; 0 starts the next one
        ("match_seat", "i8"),  # the learner's, in its first hand
        ("due", "i8"),  # the opponent that Python must ask, or NOBODY
        ("reward", "f8"),
        ("owed", "f8", MAX_SEATS),  # by label, in self-play: rewards that no step has paid yet
        ("terminated", "?"),
        ("truncated", "?"),
        ("illegal", "?"),
        ("is_new_match", "?"),  # until Python has told the opponents
        ("match_labels", "i1", MAX_SEATS),  # as `labels`, in its first hand
        ("labels", "i1", MAX_SEATS),  # by seat: LEARNER, or 1 + an index into the plan's pool
    ],
    align=True,
)

PLAN = np.dtype(
    [
        ("seat", "i8"),  # or NOBODY, to draw it
        ("hands", "i8"),  # in an episode
        ("match_length", "i8"),
        ("stride", "i8"),  # from one deal of a table to its next
        ("reward_per_payoff", "f8"),
        ("shows_outcomes", "i8"),
        ("pool_size", "i8"),
        ("players", "i8", 1 + MAX_POOL),  # by label, the number in the roster
    ]
)


class Stepper(ABC):
    """A batch of tables, each with an `EPISODE` in `state`, which all follow one `PLAN`."""

    _arrays: Bundle
    _bundled_log: Array | None = None
    """The log that `_arrays` holds. The tables get a new one whenever they need more room."""

    def __init__(self, encoding: Encoding, lengths: MatchOptions, count: int, *, logged: bool):
        game, self.encoding = encoding.game, encoding
        self._has_history = encoding.options.history
        self.tables = Tables(game, game.blank_records(count), logged=logged or self._has_history)
        self.state, self._plan = np.zeros(count, EPISODE), np.zeros(1, PLAN)
        self.state["seat"], self.state["labels"] = NOBODY, np.arange(MAX_SEATS)
        hands = max(lengths.hands_per_episode, encoding.most_hands)
        self._plan[["hands", "match_length", "stride"]] = hands, lengths.match_length or 1, 1
        self._plan["reward_per_payoff"] = encoding.reward_per_payoff
        self._setup = encoding.blank_records(2)
        """A blank table, and a spare one."""
        self._loop = self._compile_loop()

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_loop": None, "_arrays": None, "_bundled_log": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._loop = self._compile_loop()

    @property
    def has_long_matches(self) -> bool:
        """Whether the same players stay for more than one hand."""
        return bool(self._plan["hands"][0] > 1 or self._plan["match_length"][0] > 1)

    def ends_match(self) -> Array:
        """By table, whether the match ends with this episode."""
        return np.array(self.state["match_hands"] >= self._plan["match_length"])

    def outcomes(self, records: Array, seats: Array) -> tuple[Array, Array]:
        """Of finished hands: each seat's observation, and the cards that it saw, from its left."""
        tables = Tables.on_log(self.tables.game, records, self.tables.log)
        places, rows = tables.game.seats, np.arange(len(records))
        views, sizes = tables.due_views(rows, seats), records["seats"][:, None]
        order = (seats[:, None] + np.arange(places)) % sizes
        cards = self.encoding.cards_of(views.records)[rows[:, None], order]
        cards[np.arange(places) >= sizes] = -1
        return self.encoding.encode(views)[0], cards

    @abstractmethod
    def _compile_loop(self) -> Callable[..., Any]:
        """An entry whose first argument is what `_bundle` returns."""

    def _own_arrays(self) -> tuple[Array, ...]:
        """What the loop reads and writes besides."""
        return ()

    def _bundle(self) -> Bundle:
        tables, self._bundled_log = self.tables, self.tables.log
        shared = tables.records, self.state, self._setup, self._plan, self.encoding.numbers
        self._arrays = bundle(*shared, tables.log, *self._own_arrays())
        return self._arrays

    def _seed_rows(self, rows: int | slice, seed: int) -> None:
        """Their next deal is the seed's first, and starts a match."""
        keys = [stream(seed, purpose) for purpose in ("chance", "dice", "draws")]
        self.state[["chance", "dice", "draws", "deal", "match_hands"]][rows] = (*keys, 0, 0)

    def _begin_situation(
        self, row: int, situation: Mapping[str, Any], seed: int, seat: Seat, *, is_drawn: bool
    ) -> Seat:
        """As `Steps.begin_episode`, from a given position. Returns the seat that it is about."""
        episode, plan = self.state[row], self._plan[0]
        deal = int(episode["deal"])
        table, seat = self.encoding.situation(situation, seed, deal, seat, is_drawn=is_drawn)
        self.tables.replace_row(row, table)
        played = episode["match_hands"] * (episode["match_hands"] < plan["match_length"])
        episode["deal"] += plan["stride"]
        episode["hands"], episode["match_hands"] = 0, played + 1
        return seat


class Steps(NamedTuple):
    """The kernels of which the loops are made."""

    begin_episode: Callable[[Array, int, Record, Record, Array], None]
    """Deal (tables, row, episode, plan, setup) afresh. After a full match that starts a new one."""
    play: Callable[[BaseTable, Record, int, float, Array], None]
    """At (table, numbers), make the legal move nearest to (choice, size), and note it in a log."""
    next_hand: Callable[[Array, int, Record, Record, Array, Record], bool]
    """After a hand, deal the episode's next with the stacks carried over. False if it is over."""


@functools.cache
def compile_steps(engine: Engine, codec: Codec) -> Steps:
    begin, move, move_for, carry_over = engine.begin, engine.move, codec.move_for, codec.carry_over

    @kernel
    def deal(table: BaseTable, episode: Record, plan: Record) -> None:
        begin(table, episode.deal, episode.chance, episode.dice)
        episode.deal += plan.stride
        episode.match_hands += 1

    @kernel
    def begin_episode(tables: Array, row: int, episode: Record, plan: Record, setup: Array) -> None:
        tables[row], episode.hands = setup[0], 0
        episode.match_hands *= episode.match_hands < plan.match_length
        deal(tables[row], episode, plan)

    @kernel
    def play(table: BaseTable, numbers: Record, choice: int, size: float, log: Array) -> None:
        move(table, move_for(table, numbers, choice, size), log)

    @kernel
    def next_hand(
        tables: Array, row: int, episode: Record, plan: Record, setup: Array, numbers: Record
    ) -> bool:
        episode.hands += 1
        if episode.hands >= plan.hands:
            return False
        origins = scratch(MAX_SEATS, np.int64)
        setup[1] = setup[0]
        carry_over(tables[row], numbers, episode.hands, setup[1], origins)
        if not _follow_players(setup[1], episode, origins):
            return False
        tables[row] = setup[1]
        deal(tables[row], episode, plan)
        return True

    return Steps(begin_episode, play, next_hand)


@kernel
def label_seats(table: BaseTable, episode: Record) -> None:
    for seat in range(table.seats):
        table.labels[seat] = episode.labels[seat]


@kernel
def seat_everyone(table: BaseTable, episode: Record, plan: Record) -> None:
    """Where the caller plays all seats, a player's label is its seat in the match's first hand."""
    if plan.hands > 1 or plan.match_length > 1:
        for seat in range(table.seats):
            episode.labels[seat] = (seat + episode.match_hands - 1) % table.seats
        label_seats(table, episode)


@kernel
def _follow_players(table: BaseTable, episode: Record, origins: Array) -> bool:
    """Move the labels to the next hand's seats. False if the learner has no seat or no opponent."""
    old, seat_now = scratch(MAX_SEATS, np.int8), NOBODY
    for seat in range(MAX_SEATS):
        old[seat] = episode.labels[seat]
    for seat in range(table.seats):
        seat_now = seat if origins[seat] == episode.seat else seat_now
    if seat_now == NOBODY != episode.seat or table.seats < 2:
        return False
    for seat in range(table.seats):
        episode.labels[seat] = old[origins[seat]]
    episode.seat = seat_now
    label_seats(table, episode)
    return True
