"""Hold'em for a learner: its choices, its starts, the next hand, and what a critic sees."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field

from envs.core.encoding import NUMBERS_PER_ACTION, Codec, Encoding, SummaryOptions, write_betting
from envs.core.engine import MAX_SEATS, NOBODY, Move, Seat
from envs.core.game import Game
from envs.core.tables import Tables
from envs.core.views import Views
from envs.inputs.errors import InputError, under
from envs.inputs.settings import as_list, plain_word, real_number
from envs.jit import Array, kernel, record_dtype
from envs.jit.intrinsics import scratch
from envs.poker.analysis.setups import play_situation
from envs.poker.cards.deck import DECK_SIZE
from envs.poker.cards.hand_classes import count_outs, made_strength
from envs.poker.cards.preflop import PERCENTILE
from envs.poker.freezeout import MAX_LEVELS, level_table, opening_rules, read_levels, read_payouts
from envs.poker.learning import prizes, summary
from envs.poker.learning.observation import MAX_RAISE_SIZES, Numbers, layout, observe
from envs.poker.learning.summary import log_scale
from envs.poker.rules import betting
from envs.poker.rules.pots import final_pots
from envs.poker.rules.table import (
    CALL,
    FOLD,
    PREFLOP,
    STREETS,
    Table,
    big_blind_seat,
    board_set,
    board_size,
    has,
    hole_set,
    starting_hand,
)
from envs.poker.scoring.luck import Runouts, Undealt, forget_deal, share_pot
from envs.poker.settings import read_chips

SUMMARY_BY_SEAT = 8
CARD_TO_COME = 17
_UNDEALT, _RUNOUTS = record_dtype(Undealt), record_dtype(Runouts)


@kernel
def _check_down(table: Table, values: Array, scales: Array, equities: Array) -> None:
    """Share the pot by equity. An all-in is paid so too, since its run-out is only luck."""
    undealt, streets = scratch(1, _UNDEALT)[0], scratch(4, _RUNOUTS)
    pots, claims = scratch(MAX_SEATS, np.int64), scratch(MAX_SEATS, np.int64)
    shares, street, count = scratch(MAX_SEATS, np.float64), table.street, 1
    forget_deal(undealt, streets)
    if table.actor == NOBODY:
        street = table.last_betting_street
        count = final_pots(table, pots, claims)
    else:  # a rough value will do, so side pots are ignored and only an uncalled bet goes back
        most = second = top = 0
        for seat in range(table.seats):
            top = seat if table.bets[seat] > most else top
            most, second = max(most, table.bets[seat]), max(second, min(most, table.bets[seat]))
        pots[0], claims[0], values[top] = table.pot - most + second, table.live, most - second
    for pot in range(count):
        for seat in range(MAX_SEATS):
            shares[seat] = 0
        unseen = 0 if claims[pot] & claims[pot] - 1 else claims[pot]
        share_pot(table, street, claims[pot], unseen, 1.0, shares, undealt, streets)
        for seat in range(table.seats):
            values[seat] += shares[seat] * pots[pot]
            equities[seat] = equities[seat] if pot else shares[seat]
    for seat in range(table.seats):
        values[seat] -= table.paid[seat]
        scales[seat] = has(table.live, seat) * np.sqrt(float(table.pot) * table.big_blind)


@kernel
def _describe_cards(table: Table, seat: Seat, numbers: Numbers, _: Array, row: Array) -> None:
    """The other seats' cards, from the viewer's left, and the rank and suit of each to come."""
    for place in range(1, table.seats):
        for index in range(2):
            row[(place - 1) * DECK_SIZE + table.hole[(seat + place) % table.seats, index]] = 1
    for index in range(board_size(table.street), 5):
        at, card = (numbers.seats - 1) * DECK_SIZE + index * CARD_TO_COME, table.board[index]
        row[at + (card >> 2)] = row[at + 13 + (card & 3)] = 1


@kernel
def _describe_hands(table: Table, seat: Seat, _: Numbers, equities: Array, rows: Array) -> None:
    """For the viewer and then each seat to its left: how good its hand is, and its chips."""
    board = board_set(table, table.street)
    for place in range(table.seats):
        other, row = (seat + place) % table.seats, rows[SUMMARY_BY_SEAT * place :]
        if has(table.live, other):
            strength = 1 - PERCENTILE[starting_hand(table, other)]
            if table.street != PREFLOP:
                strength = made_strength(hole_set(table, other), board)
                row[0] = min(count_outs(hole_set(table, other), board) / 15, 1)
            row[1], row[2], row[3], row[4] = 1, equities[other], strength, strength**6
            row[5], row[6] = (
                log_scale(table.stacks[other] / table.pot, 100),
                other == table.aggressor,
            )
            row[7] = table.bets[other] / max(table.bet, 1)


ANY_SIZE, SMALLEST = "any", "min"
_CALLING, _FOLDING, _FIRST_RAISE = range(3)
_HISTORY_SLOTS_A_SEAT = 5
"""In limit a seat acts at most so often on a street: it checks, and then meets four bets."""


def _read_raise_sizes(value: Any) -> tuple[float | str, ...] | str:
    if plain_word(value) == ANY_SIZE:
        return ANY_SIZE
    sizes = tuple(
        SMALLEST if plain_word(each) == SMALLEST else real_number(each) for each in as_list(value)
    )
    if len(sizes) > MAX_RAISE_SIZES:
        raise InputError(f'at most {MAX_RAISE_SIZES} sizes are allowed; "any" gives them all')
    if any(isinstance(size, float) and size <= 0 for size in sizes) or len(set(sizes)) < len(sizes):
        raise InputError('expected different fractions of the pot, such as [0.5, 1], or "any"')
    return sizes


def _read_levels(value: Any) -> tuple[Any, ...]:
    if len(written := as_list(value)) > MAX_LEVELS:
        raise InputError(f"at most {MAX_LEVELS:,} levels are allowed")
    try:
        return tuple(read_levels(written))
    except InputError as error:
        raise InputError(error.cause, error.place[1:]) from None  # "levels" is put before it


def _read_payouts(value: Any) -> tuple[float, ...]:
    """Rounded, so that they stay the same when they are stored and read again."""
    is_empty = isinstance(value, list | tuple) and not value
    return () if is_empty else tuple(round(each, 6) for each in read_payouts(value, MAX_SEATS))


class PokerOptions(SummaryOptions):
    raise_sizes: Annotated[Any, BeforeValidator(_read_raise_sizes)] = Field(
        (0.5, 1.0),
        description="in hold'em, up to 32 fractions of the pot, which become the actions "
        "between fold and all-in. `min` is the smallest raise, and `any` in place "
        "of the list allows every size",
    )
    levels: Annotated[Any, BeforeValidator(_read_levels)] = Field(
        (), description="in hold'em, makes an episode a whole freezeout, with these stakes"
    )
    payouts: Annotated[Any, BeforeValidator(_read_payouts)] = Field(
        (), description="in hold'em, makes an episode a whole freezeout, with these prizes"
    )

    def implied_rules(self) -> dict[str, Any]:
        return opening_rules(list(self.levels))


@kernel
def _listed_raise(table: Table, size: float) -> Move:
    """As `sized_raise`. A size of 0 stands for the smallest raise."""
    seat = table.actor
    if size:
        return betting.sized_raise(table, seat, size)
    least = betting.smallest_raise(table, seat)
    return least if least < betting.largest_raise(table, seat) else CALL


@kernel
def fill_mask(table: Table, numbers: Numbers, mask: Array) -> None:
    seat = table.actor
    mask[_FOLDING] = betting.to_call(table, seat) > 0
    if betting.may_raise(table, seat):
        mask[_FIRST_RAISE + numbers.size_count] = 1
        for index in range(numbers.size_count):
            total = _listed_raise(table, numbers.sizes[index])
            is_new = total != CALL
            for earlier in range(index):  # in a tiny pot, two fractions can round to one raise
                other = betting.pot_raise(table, seat, numbers.sizes[earlier])
                is_new &= total != (other if numbers.sizes[earlier] else _listed_raise(table, 0.0))
            mask[_FIRST_RAISE + index] = is_new


@kernel
def move_for(table: Table, numbers: Numbers, choice: int, size: float) -> Move:
    seat = table.actor
    if choice < _FIRST_RAISE:
        wish = FOLD if choice == _FOLDING else CALL
    elif numbers.any_size:
        least, most = betting.smallest_raise(table, seat), betting.largest_raise(table, seat)
        wish = int(least * (most / least) ** size + 0.5)
    elif choice - _FIRST_RAISE < numbers.size_count:
        wish = max(
            betting.pot_raise(table, seat, numbers.sizes[choice - _FIRST_RAISE] * (1 + size)), 1
        )
    else:
        wish = betting.largest_raise(table, seat)
    return betting.nearest_legal(table, wish)


@kernel
def recall(table: Table, numbers: Numbers, log: Array, row: Array) -> None:
    write_betting(table, log, _HISTORY_SLOTS_A_SEAT * numbers.seats, float(numbers.per_chip), row)


@kernel
def carry_over(old: Table, numbers: Numbers, hands: int, new: Table, origins: Array) -> None:
    """Whoever has no chips leaves, and the big blind moves on by one player, as in a freezeout."""
    queue, seats = scratch(MAX_SEATS, np.int64), 0
    for step in range(1, old.seats + 1):
        queue[seats] = (big_blind_seat(old.seats) + step) % old.seats
        seats += old.stacks[queue[seats]] > 0
    new.seats, new.entrants_left, new.stack_spread = seats, seats, 0
    for seat in range(MAX_SEATS):
        new.stacks[seat] = 0
    for seat in range(seats):
        origins[seat] = queue[(seat - big_blind_seat(seats)) % seats]
        new.stacks[seat] = old.stacks[origins[seat]]


@kernel
def _carry_over_and_level(old: Table, numbers: Any, hands: int, new: Table, origins: Array) -> None:
    carry_over(old, numbers, hands, new, origins)
    prizes.set_level(new, numbers, hands)


@kernel
def _leave_in_chips(
    table: Table, numbers: Any, equities: Array, values: Array, scales: Array
) -> None:
    pass


def _make_codec(is_summary: bool, is_freezeout: bool) -> Codec:
    observe_hand = summary.observe_summary if is_summary else observe
    describe_hidden = _describe_hands if is_summary else _describe_cards
    revalue = prizes.value_by_prizes if is_freezeout else _leave_in_chips

    @kernel
    def reveal(
        table: Table, seat: Seat, numbers: Any, row: Array, values: Array, scales: Array
    ) -> None:
        equities = scratch(MAX_SEATS, np.float64)
        _check_down(table, values, scales, equities)
        describe_hidden(table, seat, numbers, equities, row)
        revalue(table, numbers, equities, values, scales)

    @kernel
    def observe_freezeout(table: Table, seat: Seat, numbers: Any, row: Array) -> None:
        observe_hand(table, seat, numbers, row)
        prizes.observe_standing(table, seat, numbers, row)

    codec = Codec(observe_hand, fill_mask, move_for, recall, reveal, carry_over=carry_over)
    if not is_freezeout:
        return codec
    return replace(
        codec,
        observe=observe_freezeout,
        carry_over=_carry_over_and_level,
        pay=prizes.pay_prizes,
    )


_CODECS = {kind: _make_codec(*kind) for kind in itertools.product((False, True), repeat=2)}
"""Made on import, so that a pickle of an environment finds their kernels in any process."""


class PokerEncoding(Encoding):
    options_type = PokerOptions
    situation_keys = ("hole", "board", "stacks", "actions")

    def __init__(self, game: Game, options: PokerOptions) -> None:
        super().__init__(game, options)
        self.has_free_sizes = options.raise_sizes == ANY_SIZE
        listed = () if self.has_free_sizes else options.raise_sizes
        sizes = [0 if size == SMALLEST else size for size in listed]
        raises = [f"raise {size:g}pot" if size else "raise min" for size in sizes]
        largest = "raise" if self.has_free_sizes else "all-in"
        self.choices = ("call", "fold", *raises, largest)
        self.blocks = layout(game.seats, features=options.features)
        self.hidden_size = (game.seats - 1) * DECK_SIZE + 5 * CARD_TO_COME
        self.history_size = len(STREETS) * _HISTORY_SLOTS_A_SEAT * game.seats * NUMBERS_PER_ACTION
        is_freezeout = bool(options.levels or options.payouts)
        self.codec = _CODECS[options.summary, is_freezeout]
        if options.summary:
            self.blocks = summary.BLOCKS
            self.hidden_size = game.seats * SUMMARY_BY_SEAT
        self.reward_per_payoff = 1 / game.rules.blinds[1]
        stacks, spread = game.rules.stacks_and_spread()
        self.numbers = np.zeros(
            1, record_dtype(prizes.FreezeoutNumbers if is_freezeout else Numbers)
        )
        self.numbers["sizes"][0, : len(sizes)] = sizes
        self.numbers["size_count"], self.numbers["any_size"] = len(sizes), self.has_free_sizes
        self.numbers["seats"], self.numbers["features"] = game.seats, options.features
        self.numbers["per_chip"] = 1 / (max(stacks) + spread)
        if is_freezeout:
            self._set_up_freezeout(options)

    def _set_up_freezeout(self, options: PokerOptions) -> None:
        numbers, levels = self.numbers[0], level_table(list(options.levels), self.game.rules)
        with under("payouts"):
            self.payouts = read_payouts(options.payouts or None, self.game.seats)
        numbers["prizes"][: len(self.payouts)] = np.divide(self.payouts, 100)
        numbers["paid_places"] = len(self.payouts)
        numbers["levels"][: len(levels)] = levels.tolist()
        numbers["last_hand"] = self.most_hands = int(levels["ends"][-1])
        numbers["standing_at"] = sum(block.size for block in self.blocks)
        self.blocks = [*self.blocks, *prizes.standing_blocks(self.game.seats)]
        self.reward_per_payoff = 1.0

    def blank_records(self, count: int) -> Array:
        records: Array = super().blank_records(count)
        records["level"] = bool(self.payouts)
        return records

    def cards_of(self, records: Array) -> Array:
        return np.asarray(records["hole"][:, : self.game.seats])

    def action_for(self, view: Any, move: int) -> Any:
        if not self.has_free_sizes:
            return super().action_for(view, move)
        total, least, most = view.raise_to(move), view.min_raise_to, view.max_raise_to
        if move <= CALL or total == CALL:
            return np.array([0 if move < CALL < view.to_call else -1, 0], np.float32)
        size = math.log(total / least) / math.log(most / least) if most > least else 0
        return np.array([1, 2 * size - 1], np.float32)

    def distances(self, views: Views, rows: Array, offered: Array, wanted: Array) -> Array:
        """A raise stays a raise if one is legal. Those that put all the others all-in are alike."""
        records, seats = views.records, np.arange(MAX_SEATS)
        is_rival = (records["live"][:, None] >> seats & 1 > 0) & (seats != views.seat[:, None])
        most = ((records["bets"] + records["stacks"]) * is_rival).max(axis=1)[rows, None]
        gaps = abs(np.minimum(offered, most) - np.minimum(wanted, most).astype(float))
        is_other_kind = np.sign(offered) != np.sign(wanted)
        return np.array(np.where(is_other_kind, 2.0**63 * (1 + (offered != CALL)), gaps))

    def situation(
        self, options: Mapping[str, Any], seed: int, deal: int, seat: int, *, is_drawn: bool
    ) -> tuple[Tables, int]:
        setup, actions = self.blank_records(1), options.get("actions", "")
        if "stacks" in options:
            with under("stacks"):
                self._give_stacks(setup, as_list(options["stacks"]))
        actions = actions if isinstance(actions, str) else as_list(actions)
        # Cards do not change whose turn it is, so a dry run finds the seat that holds `hole`.
        dry_run = play_situation(self.game, setup.copy(), seed, deal, actions)
        if len(actions) and dry_run.actors[0] == NOBODY:
            raise InputError("the hand is over after these, so nobody is to act", ("actions",))
        if is_drawn and dry_run.actors[0] != NOBODY and "actions" in options:
            seat = int(dry_run.actors[0])
        holes, board = {seat: options.get("hole", "")}, options.get("board", "")
        return play_situation(self.game, setup, seed, deal, actions, holes, board), seat

    def _give_stacks(self, setup: Array, stacks: list[Any]) -> None:
        if len(stacks) != self.game.seats:
            raise InputError(f"{len(stacks)} stacks are listed for {self.game.seats} seats")
        big_blind = self.game.rules.blinds[1]
        setup["stacks"][0, : len(stacks)] = [read_chips(stack, big_blind) for stack in stacks]
        setup["stack_spread"] = 0
