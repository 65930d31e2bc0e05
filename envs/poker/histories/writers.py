"""Write hands as PHH, and as the PokerStars text that trackers import."""

import functools
import json
import re
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from envs.core.parts import Heading
from envs.core.tables import Tables
from envs.poker.analysis.showdown import best_hand
from envs.poker.histories.transcript import Bet, Hand, hands_at
from envs.poker.rules.table import CALL, FOLD, PREFLOP, STREETS, big_blind_seat

_PHH_WORDS = {FOLD: "f", CALL: "cc"}
_FIRST_HAND_TIME = datetime(2020, 1, 1)
"""Trackers need a time for each hand. A made-up one keeps a seed's history the same."""
_LAST_SECOND = 10**11


def _write_phh(tables: Tables, headings: Sequence[Heading]) -> Iterator[str]:
    for hand, heading in zip(hands_at(tables), headings, strict=True):
        seats, big = len(hand.seats), hand.stakes[1]
        is_limit = hand.betting == "limit"
        sizes = f"small_bet = {big}\nbig_bet = {2 * big}" if is_limit else f"min_bet = {big}"
        antes = [hand.ante + hand.big_blind_ante * (place == 1) for place in range(seats)]
        yield (
            f"[{heading.number}]\n"
            f"variant = '{'FT' if is_limit else 'NT'}'\n"
            f"ante_trimming_status = {'false' if hand.big_blind_ante else 'true'}\n"
            f"antes = {antes}\n"
            f"blinds_or_straddles = {_phh_blinds(hand)}\n"
            f"{sizes}\n"
            f"starting_stacks = {hand.starting_stacks}\n"
            f"actions = {_phh_actions(hand)}\n"
            f"hand = {heading.number}\n"
            f"players = [{', '.join(map(_toml_string, heading.names))}]\n"
            f"finishing_stacks = {hand.finishing_stacks}\n"
            f"_deal = {heading.deal}\n"
            f"_rotation = {heading.rotation}\n\n"
        )


def _write_pokerstars(tables: Tables, headings: Sequence[Heading]) -> Iterator[str]:
    for hand, heading in zip(hands_at(tables), headings, strict=True):
        yield "\n".join(_PokerStarsHand(hand, heading).lines()) + "\n\n\n"


WRITERS = {".phhs": _write_phh, ".txt": _write_pokerstars}


def phh_as_seen(hand: str, seat: int) -> str:
    """The others are dealt unknown cards. Those that they show are in their `sm` actions."""
    return _others_cards(seat).sub(lambda deal: f"{deal[1]}????", hand)


@functools.cache
def _others_cards(seat: int) -> re.Pattern[str]:
    return re.compile(rf"('d dh p(?!{seat + 1} )\d+ )\w+")


def _phh_blinds(hand: Hand) -> list[int]:
    """Heads-up with equal blinds, PokerKit has the button act first only if its blind is negative.

    A negative blind is posted in full, but has no say in who acts first.
    """
    (small, big), seats = hand.stakes, len(hand.seats)
    return [-small, big] if seats == 2 and small == big else [small, big, *[0] * (seats - 2)]


def _phh_actions(hand: Hand) -> list[str]:
    """PHH's list of actions. Hands are shown when the betting ends, before any last cards."""
    actions = [f"d dh p{seat} {''.join(hole)}" for seat, hole in enumerate(hand.holes, 1)]
    dealt = PREFLOP
    for street, seat, action in hand.moves:
        if street > dealt:
            actions.append(f"d db {''.join(hand.new_cards(street))}")
            dealt = street
        actions.append(f"p{seat + 1} {_PHH_WORDS.get(action) or f'cbr {action}'}")
    if hand.is_showdown:
        actions += [f"p{s + 1} sm {''.join(hand.holes[s])}" for s in hand.seats if hand.live[s]]
    to_come = range(dealt + 1, len(hand.totals))
    return actions + [f"d db {''.join(hand.new_cards(street))}" for street in to_come]


@functools.lru_cache(maxsize=1024)
def _toml_string(text: str) -> str:
    """Quote text for TOML. JSON's escapes serve, except those of surrogates."""
    quoted = json.dumps(text.encode(errors="replace").decode(), ensure_ascii=False)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in quoted)


@functools.lru_cache(maxsize=1024)
def _plain_names(names: tuple[str, ...]) -> list[str]:
    """Distinct names without characters that a tracker could take for the format's syntax."""
    plain = [re.sub(r"[^\w .=+'-]", "_", name) for name in names]
    is_distinct = len(set(plain)) == len(plain)
    return plain if is_distinct else [f"{name}_{seat}" for seat, name in enumerate(plain, 1)]


class _PokerStarsHand:
    def __init__(self, hand: Hand, heading: Heading) -> None:
        self._hand = hand
        self._heading = heading
        self._names = _plain_names(heading.names)
        self._stacks = list(hand.starting_stacks)
        self._collected = hand.collected()
        self._made = {
            seat: best_hand([*hand.holes[seat], *hand.board])
            for seat in hand.seats
            if hand.is_showdown and hand.live[seat]
        }

    def lines(self) -> Iterator[str]:
        hand, names = self._hand, self._names
        yield from self._opening()
        for street in range(len(hand.totals)):
            if street != PREFLOP:
                new = hand.new_cards(street)
                old = hand.board[: hand.board.index(new[0])]
                cards = " ".join(_bracketed(each) for each in (old, new) if each)
                yield f"*** {STREETS[street].upper()} *** {cards}"
            yield from map(self._bet, hand.bets(street))
            seat, uncalled = hand.uncalled(street)
            if uncalled:
                yield f"Uncalled bet ({uncalled}) returned to {names[seat]}"
        if self._made:
            yield "*** SHOW DOWN ***"
        for seat, made in self._made.items():
            yield f"{names[seat]}: shows {_bracketed(hand.holes[seat])} ({made.category})"
        pots = hand.pots()
        named_pots = list(zip(_pot_names(len(pots)), pots, strict=True))
        for pot, (chips, claims) in reversed(named_pots):
            yield from self._collecting(pot, chips, claims)
        yield "*** SUMMARY ***"
        parts = "".join(f" {pot.capitalize()} {chips}." for pot, (chips, _) in named_pots)
        yield f"Total pot {sum(self._collected)}{parts * (len(pots) > 1)} | Rake 0"
        if hand.board:
            yield f"Board {_bracketed(hand.board)}"
        yield from map(self._summary, hand.seats)

    def _collecting(self, pot: str, chips: int, claims: list[int]) -> Iterator[str]:
        if self._made:
            best = max(self._made[seat] for seat in claims)
            claims = [seat for seat in claims if self._made[seat] == best]
        share, odd_chips = divmod(chips, len(claims))
        for place, seat in enumerate(claims):
            if won := share + (place < odd_chips):
                yield f"{self._names[seat]} collected {won} from {pot}"

    def _opening(self) -> Iterator[str]:
        hand, names, number = self._hand, self._names, self._heading.number
        small, big = hand.stakes
        stakes = f"{big}/{2 * big}" if hand.betting == "limit" else f"{small}/{big}"
        time = _FIRST_HAND_TIME + timedelta(seconds=min(number, _LAST_SECOND))
        game = f"Hold'em {hand.betting.replace('-', ' ').title()} ({stakes})"
        # Trackers drop a hand whose number they have seen, so each seed has numbers of its own.
        identity = self._heading.seed % 10**6 * 10**9 + number
        yield f"PokerStars Hand #{identity}:  {game} - {time:%Y/%m/%d %H:%M:%S} ET"
        yield f"Table 'Gelt' {len(names)}-max (Play Money) Seat #{len(names)} is the button"
        for seat, name in enumerate(names):
            yield f"Seat {seat + 1}: {name} ({self._stacks[seat]} in chips)"
        for seat, ante in enumerate(hand.antes):
            if ante:
                yield self._paying(seat, f"posts the ante {ante}", ante)
        for seat, chips in hand.posted_blinds():
            size = "big" if seat == big_blind_seat(len(names)) else "small"
            yield self._paying(seat, f"posts {size} blind {chips}", chips)
        yield "*** HOLE CARDS ***"
        for name, hole in zip(names, hand.holes, strict=True):
            yield f"Dealt to {name} {_bracketed(hole)}"

    def _bet(self, bet: Bet) -> str:
        amount = f" {bet.increase} to {bet.total}" if bet.verb == "raises" else f" {bet.chips}"
        return self._paying(bet.seat, bet.verb + amount * bool(bet.chips), bet.chips)

    def _paying(self, seat: int, words: str, chips: int) -> str:
        self._stacks[seat] -= chips
        return f"{self._names[seat]}: {words}{' and is all-in' * (self._stacks[seat] == 0)}"

    def _summary(self, seat: int) -> str:
        hand, won = self._hand, self._collected[seat]
        if seat in self._made:
            fate = f"won ({won})" if won else "lost"
            fate = (
                f"showed {_bracketed(hand.holes[seat])} and {fate} with {self._made[seat].category}"
            )
        elif hand.live[seat]:
            fate = f"collected ({won})"
        else:
            street = max(move.street for move in hand.moves if move.seat == seat)
            fate = f"folded on the {STREETS[street].title()}" if street else "folded before Flop"
        return f"Seat {seat + 1}: {self._names[seat]} {fate}"


def _pot_names(count: int) -> list[str]:
    sides = ["side pot"] if count == 2 else [f"side pot-{number}" for number in range(1, count)]
    return ["main pot", *sides] if sides else ["pot"]


def _bracketed(cards: Sequence[str]) -> str:
    return f"[{' '.join(cards)}]"
