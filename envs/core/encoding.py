"""A game for a learner: observations as numbers, and a few *choices* that stand for its moves.

A game that has environments names a subclass of `Encoding` as its `encoding`.
"""

import functools
import itertools
import reprlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from gymnasium import spaces
from pydantic import Field

from envs.core.engine import BaseTable, Move, Seat
from envs.core.tables import Tables
from envs.core.views import AnyGame, View, Views
from envs.inputs.errors import InputError
from envs.inputs.settings import Settings
from envs.jit import Array, Record, entry, kernel
from envs.jit.intrinsics import scratch

NUMBERS_PER_ACTION = 4
"""A fold, a check or call, a raise, and the size of the raise."""


@kernel
def write_betting(table: BaseTable, log: Array, slots: int, per_chip: float, row: Array) -> None:
    """The first `slots` actions of each round, in order. An event's `detail` is its round."""
    counts, event = scratch(4, np.int64), table.last_event
    for round_ in range(4):
        counts[round_] = 0
    while event:
        counts[log[event].detail] += 1
        event = log[event].previous
    event = table.last_event
    while event:
        round_, action = log[event].detail, log[event].action
        counts[round_] -= 1
        if counts[round_] < slots:
            at = (round_ * slots + counts[round_]) * NUMBERS_PER_ACTION
            row[at + 1 + np.sign(action)] = 1
            row[at + 3] = min(np.sqrt(max(action, 0) * per_chip), 1)
        event = log[event].previous


class Block(NamedTuple):
    """A named stretch of an observation's numbers, each from 0 to `high`."""

    name: str
    size: int
    high: float = 1.0


class Appraisal(NamedTuple):
    """The three arrays of `Codec.reveal`, with a row for each table and in units of reward."""

    hidden: Array
    values: Array
    scales: Array


@kernel
def never_out(table: BaseTable, seat: Seat) -> bool:
    return False


@kernel
def no_carry_over(old: BaseTable, numbers: Record, hands: int, new: Record, origins: Array) -> None:
    """For games whose episodes do not follow from one another."""


@kernel
def pay_payoffs(table: BaseTable, numbers: Record, hands: int, rewards: Array) -> None:
    for seat in range(table.seats):
        rewards[seat] = table.payoff[seat]


@dataclass(frozen=True)
class Codec:
    """An encoding's kernels. `numbers` is the record in `Encoding.numbers`."""

    observe: Callable[[Record, Seat, Record, Array], None]
    """Write what (table, seat, numbers) shows into a zeroed row. It reads nothing hidden."""
    fill_mask: Callable[[Record, Record, Array], None]
    """Set the actor's legal choices in a mask that holds only choice 0."""
    move_for: Callable[[Record, Record, int, float], Move]
    """The legal action nearest to a choice. The last number is its size from 0 to 1 if sizes are
    free, and otherwise the share by which to enlarge a raise."""
    recall: Callable[[Record, Record, Array, Array], None]
    """Write the actions at (table, numbers, log) into the zeroed `history` part of a row."""
    reveal: Callable[[Record, Seat, Record, Array, Array, Array], None]
    """For a critic: write what (table, seat, numbers) hides into a row, and by seat two arrays in
    units of payoff. One is a rough value, with what luck is known taken out, and the other the
    size of its likely error: 0 for a seat whose payoff is settled. All three come zeroed."""
    is_out: Callable[[Record, Seat], bool] = never_out
    """Whether a seat's episode is over, and its payoff settled, while others play on."""
    carry_over: Callable[[Record, Record, int, Record, Array], None] = no_carry_over
    """From (a finished table, numbers, the episode's hands so far), set up a blank table for the
    next hand, and give each new seat's old one."""
    pay: Callable[[Record, Record, int, Array], None] = pay_payoffs
    """From the same three, write what each seat gets, before `reward_per_payoff`."""


class EncodingOptions(Settings):
    features: bool = Field(
        False, description="adds worked-out numbers, such as hand strength, to the observation"
    )
    history: bool = Field(False, description="adds the actions so far, in order")

    def as_stored(self) -> dict[str, Any]:
        """For policy files and checkpoints. Options newer than format 1 are there only if set."""
        changed = self.model_dump(mode="json", exclude_defaults=True)
        return self.model_dump(mode="json", include={"features", "raise_sizes"}) | changed

    def implied_rules(self) -> dict[str, Any]:
        """They take the place of any that are given."""
        return {}


class SummaryOptions(EncodingOptions):
    summary: bool = Field(
        False, description="in the poker games, another layout, from which a network learns faster"
    )


class Encoding:
    codec: Codec
    version: ClassVar[int] = 1
    """Goes up whenever an observation or a choice changes its meaning."""
    options_type: ClassVar[type[EncodingOptions]] = EncodingOptions
    situation_keys: ClassVar[tuple[str, ...]] = ()
    """The options of `reset` that `situation` reads."""

    # What a subclass sets when it is built:
    blocks: list[Block]
    history_size: int
    """Of the last block, if `history` is asked for."""
    hidden_size: int
    """How many numbers `Codec.reveal` writes."""
    choices: tuple[str, ...]
    reward_per_payoff = 1.0
    has_free_sizes = False
    """If so, an action is two numbers from -1 to 1: which choice, and what size."""
    payouts: tuple[float, ...] = ()
    """If an episode is a freezeout, the percentage of the pool that each place wins."""
    most_hands = 1
    """In a freezeout."""

    def __init__(self, game: AnyGame, options: EncodingOptions) -> None:
        self.game = game
        self.options = options
        self.numbers: Array = np.array([(options.features,)], [("features", "?")])
        """One record, with whatever the kernels need."""

    @functools.cached_property
    def layout(self) -> list[Block]:
        return self.blocks + [Block("history", self.history_size)] * self.options.history

    @functools.cached_property
    def slices(self) -> dict[str, slice]:
        ends = itertools.accumulate(block.size for block in self.layout)
        return {b.name: slice(end - b.size, end) for b, end in zip(self.layout, ends, strict=True)}

    @functools.cached_property
    def size(self) -> int:
        return sum(block.size for block in self.layout)

    def blank_records(self, count: int) -> Array:
        """For the first hand of an episode."""
        return np.asarray(self.game.blank_records(count))

    def cards_of(self, records: Array) -> Array:
        """The private cards, by table and seat."""
        return np.zeros((len(records), self.game.seats, 0), np.int8)

    def observation_space(self, *, with_mask: bool = False) -> spaces.Space[Any]:
        high = np.concatenate([np.full(block.size, block.high) for block in self.layout])
        box = spaces.Box(np.float32(0), high.astype(np.float32))
        mask = spaces.Box(0, 1, (len(self.choices),), np.int8)
        return spaces.Dict(observation=box, action_mask=mask) if with_mask else box

    def action_space(self) -> spaces.Space[Any]:
        count = len(self.choices)
        return spaces.Box(-1, 1, (2,)) if self.has_free_sizes else spaces.Discrete(count)

    def read_actions(self, actions: Any, shape: tuple[int, ...]) -> tuple[Array, Array | float]:
        """Check actions from outside, and split them into choices and sizes."""
        try:
            given = np.asarray(actions)
        except (ValueError, TypeError):
            given = np.asarray(None)
        count = len(self.choices)
        if not self.has_free_sizes:
            is_typed = given.shape == shape and given.dtype.kind in "iu"
            if is_typed and 0 <= given.min() <= given.max() < count:
                return given.reshape(-1), 0.0
        elif given.shape == (*shape, 2) and given.dtype.kind in "fiu" and (abs(given) <= 1).all():
            shares = (given.reshape(-1, 2).astype(np.float64) + 1) / 2
            return np.minimum((shares[:, 0] * count).astype(np.int64), count - 1), shares[:, 1]
        listed = ", ".join(f"{number} {name}" for number, name in enumerate(self.choices))
        one = "two numbers from -1 to 1" if self.has_free_sizes else f"an integer ({listed})"
        expected = f"{shape[0]} actions, each {one}" if shape else one
        raise InputError(
            f"{reprlib.repr(actions)} is outside the action space: expected {expected}"
        )

    def encode(self, views: Views) -> tuple[Array, Array]:
        """The observations and the `int8` masks of some views."""
        observations = np.empty((len(views), self.size), np.float32)
        masks = np.empty((len(views), len(self.choices)), np.int8)
        loops(self.codec).encode_all(views.records, self.numbers, observations, masks)
        self.add_history(views.records, views.log, observations)
        return observations, masks

    def add_history(self, records: Array, log: Array, observations: Array) -> None:
        """Complete the observations of logged tables, if `history` is asked for."""
        if self.options.history:
            at = self.slices["history"].start
            loops(self.codec).recall_all(records, self.numbers, log, at, observations)

    def appraise(self, records: Array, seats: Array) -> Appraisal:
        """What a critic knows of real tables, seen from `seats`."""
        hidden = np.zeros((len(records), self.hidden_size), np.float32)
        values, scales = np.zeros((2, len(records), self.game.seats))
        loops(self.codec).reveal_all(records, seats, self.numbers, hidden, values, scales)
        return Appraisal(hidden, values * self.reward_per_payoff, scales * self.reward_per_payoff)

    def decode(self, views: Views, choices: Array, sizes: Array | float = 0.0) -> Array:
        """The game's actions for checked choices, in views of the seats that are to act."""
        moves, amounts = np.array(choices, np.int64), np.zeros(len(views)) + sizes
        loops(self.codec).decode_all(views.records, self.numbers, amounts, moves)
        return moves

    def action_for(self, view: View, move: Move) -> Any:
        """The legal action of the action space that comes nearest to one of the game's own."""
        return int(self.nearest_choices(view.as_batch(), np.zeros(1, int), np.array([move]))[0][0])

    def nearest_choices(self, views: Views, rows: Array, moves: Array) -> tuple[Array, Array]:
        """For a move in each of `views[rows]`: the nearest legal choice, and if it is alike."""
        choices = range(len(self.choices))
        offered = np.column_stack([self.decode(views, np.full(len(views), n)) for n in choices])
        gaps = self.distances(views, rows, offered[rows], moves[:, None])
        gaps = np.where(self.encode(views)[1][rows], gaps, np.inf)
        return gaps.argmin(axis=1), gaps.min(axis=1) == 0

    def distances(self, views: Views, rows: Array, offered: Array, wanted: Array) -> Array:
        return np.array(offered != wanted)

    def situation(
        self, options: Mapping[str, Any], seed: int, deal: int, seat: int, *, is_drawn: bool
    ) -> tuple[Tables, int]:
        """One table as `options` describe it, and the learner's seat, which may differ if drawn."""
        return self.game.deal(seed, deal), seat


def make_encoding(game: AnyGame, options: Mapping[str, Any]) -> Encoding:
    kind = encoding_type(game)
    return kind(game, kind.options_type.read(options))


def encoding_type(game: AnyGame) -> type[Encoding]:
    kind: type[Encoding] | None = game.encoding
    if not kind:
        raise InputError(f"{game.name} has no encoding, so it cannot be learned")
    return kind


class _Loops:
    def __init__(self, codec: Codec) -> None:
        observe, fill_mask = codec.observe, codec.fill_mask
        move_for, recall, reveal = codec.move_for, codec.recall, codec.reveal

        @kernel
        def encode(table: BaseTable, seat: Seat, numbers: Record, row: Array, mask: Array) -> None:
            for index in range(len(row)):
                row[index] = 0
            for choice in range(len(mask)):
                mask[choice] = choice == 0
            observe(table, seat, numbers, row)
            if table.actor == seat:
                fill_mask(table, numbers, mask)

        @entry
        def encode_all(views: Array, numbers: Array, observations: Array, masks: Array) -> None:
            for row in range(len(views)):
                encode(views[row], views[row].viewer, numbers[0], observations[row], masks[row])

        @entry
        def decode_all(views: Array, numbers: Array, sizes: Array, moves: Array) -> None:
            for row in range(len(views)):
                view, is_due = views[row], views[row].actor == views[row].viewer
                moves[row] = move_for(view, numbers[0], moves[row], sizes[row]) if is_due else 0

        @entry
        def recall_all(tables: Array, numbers: Array, log: Array, at: int, rows: Array) -> None:
            for row in range(len(tables)):
                recall(tables[row], numbers[0], log, rows[row, at:])

        @entry
        def reveal_all(
            tables: Array, seats: Array, numbers: Array, hidden: Array, values: Array, scales: Array
        ) -> None:
            for row in range(len(tables)):
                reveal(tables[row], seats[row], numbers[0], hidden[row], values[row], scales[row])

        self.recall_all, self.reveal_all = recall_all, reveal_all
        self.encode, self.encode_all, self.decode_all = encode, encode_all, decode_all


loops = functools.cache(_Loops)
