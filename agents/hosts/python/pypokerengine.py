"""Seat a PyPokerEngine `BasePokerPlayer` unchanged. There players keep their places, and the button
moves.

The hand is mirrored on that library's own table, from which it builds its own messages. They reach
the player in order, at its next turn or at the end of the hand.
"""

import functools
import importlib
import math
from collections.abc import Iterator
from numbers import Real
from typing import Any

from agents.player import Agent
from envs.core.faults import Fault
from envs.inputs.errors import InputError, shorten
from envs.poker.histories.transcript import Bet, Hand, hand_seen
from envs.poker.rules.table import CALL, FOLD, PREFLOP, RIVER, big_blind_seat
from envs.poker.views import PokerView


class Seating:
    """One instance's table. Its own place, uuid and name stay as they were in its first hand."""

    def __init__(self, view: PokerView, name: str) -> None:
        self._name, self._number = name, view.labels[view.seat]
        self._home = sorted(view.labels).index(self._number)
        self._numbers: list[int | None] = [None] * view.as_batch().game.seats
        """By place, who sits or last sat there."""

    def seat(self, view: PokerView) -> list[int]:
        """Seat the players of a new hand. Returns their places, by Gelt's seat."""
        size, seats = len(self._numbers), len(view.labels)
        # Outside a match, labels are just seats. Turn them so that its own stays the same.
        turn, count = self._number - view.labels[view.seat], max(size, max(view.labels) + 1)
        numbers = [(label + turn) % count if turn else label for label in view.labels]
        ring = numbers[view.seat :] + numbers[: view.seat]
        before = self._numbers[self._home :] + self._numbers[: self._home]
        offsets = [before.index(number) for number in ring if number in before]
        if len(offsets) < seats or offsets != sorted(offsets):
            offsets, self._numbers = list(range(seats)), [None] * size
        places = [
            (self._home + offsets[(seat - view.seat) % seats]) % size for seat in range(seats)
        ]
        for place, number in zip(places, numbers, strict=True):
            self._numbers[place] = number
        return places

    def identities(self) -> list[tuple[str, str]]:
        """By place, the uuid and the name. Opponents are anonymous, as they are to every bot."""
        words = [f"empty-{place}" if n is None else str(n) for place, n in enumerate(self._numbers)]
        names = [f"player {word}" for word in words]
        names = [f"other {name}" if name == self._name else name for name in names]
        names[self._home] = self._name
        return [(f"uuid-{word}", name) for word, name in zip(words, names, strict=True)]


_ROUNDS = 10**6
"""A player is not told how long its match is."""
_VERBS = {"folds": "fold", "checks": "call", "calls": "call", "bets": "raise", "raises": "raise"}


def from_pypokerengine(player: Any, name: str | None = None) -> Agent:
    """An agent that plays as a PyPokerEngine player does, registered under `name`.

    A config names such a class as it does any other, with `type: python`. The player gets all of
    PyPokerEngine's messages, built by that package, which must be installed.

    - An instance gets `game_start` once, and keeps its uuid and seat while the button moves.
      `max_round` is always a million. In a freezeout, an empty seat shows as folded, without chips.
    - Its seat has the player's own `name` attribute, or else the entry's name, `name` or the
      class's. Opponents are `player 0` and so on.
    - As in PyPokerEngine, an illegal amount is a fold, and no fault. A free fold is a check.
    - The rules are Gelt's: the smallest raise can be larger, `winners` lists all who take part of a
      pot, and heads-up the button is the small blind. `action_histories` are in the order of play,
      and `community_card` holds only the cards that were dealt.
    """
    if isinstance(player, type) or not hasattr(player, "declare_action"):
        raise TypeError("from_pypokerengine takes an instance of a BasePokerPlayer")
    return _Adapter(player, name)


def adapted(bot: Any, name: str | None = None) -> Any:
    """A PyPokerEngine player wrapped as an agent. Any other object is returned as it is."""
    if isinstance(bot, type) or not hasattr(bot, "declare_action"):
        return bot
    act_is_a_helper = hasattr(bot, "respond_to_ask") and not isinstance(bot, Agent)
    return _Adapter(bot, name) if act_is_a_helper or not hasattr(bot, "act") else bot


class _Adapter(Agent):
    def __init__(self, player: Any, name: str | None) -> None:
        self.player = player
        self.name = name or type(player).__name__
        self._seating: Seating | None = None
        self._round = 0
        self._mirror: _Mirror | None = None

    def prepare(self, game: str, rules: Any) -> None:
        if game != "poker":
            raise InputError(f"a PyPokerEngine player plays poker, and not {game}")

    def act(self, view: PokerView) -> int:
        mirror = self._catch_up(view)
        message = mirror.question(view)
        offer = dict(message["valid_actions"][2]["amount"])
        answer = self.player.respond_to_ask(message)
        match answer:
            case ["fold", _]:
                return FOLD
            case ["call", Real() as amount]:
                return CALL if mirror.allows(view, "call", float(amount)) else FOLD
            case ["raise", Real() as amount]:
                total = float(amount)
                is_offered = 0 < offer["min"] <= total <= offer["max"]
                is_legal = is_offered or mirror.allows(view, "raise", total)
                return view.raise_to(total) if is_legal else FOLD
        raise Fault(f"answered {shorten(repr(answer))}, and not a pair of an action and an amount")

    def observe(self, outcome: PokerView) -> None:
        self._catch_up(outcome)
        self._mirror = None

    def _catch_up(self, view: PokerView) -> "_Mirror":
        hand = hand_seen(view)
        if not self._mirror or not view.turn or len(hand.moves) <= self._mirror.moves:
            own_name = getattr(self.player, "name", None)
            self._seating = self._seating or Seating(
                view, own_name if isinstance(own_name, str) else self.name
            )
            self._round += 1
            self._mirror = _Mirror(hand, view, self._seating, self._round)
            if self._round == 1:
                self.player.set_uuid(self._mirror.players[view.seat].uuid)
                self.player.receive_notification(self._mirror.game_start(hand, view.seat))
        for message in self._mirror.notifications(hand, view.seat):
            self.player.receive_notification(self._mirror.in_order(message["message"]))
        return self._mirror


@functools.cache
def _engine_class(module: str, name: str) -> Any:
    return getattr(importlib.import_module(f"pypokerengine.engine.{module}"), name)


def _cards(names: tuple[str, ...]) -> list[Any]:
    return [_engine_class("card", "Card").from_str(name[::-1].upper()) for name in names]


def _builder() -> Any:
    return _engine_class("message_builder", "MessageBuilder")


class _Mirror:
    """A hand on PyPokerEngine's own table, where players stay put and the button moves."""

    def __init__(self, hand: Hand, view: PokerView, seating: Seating, number: int) -> None:
        self.places, big = seating.seat(view), big_blind_seat(len(hand.seats))
        stacks = dict(zip(self.places, hand.starting_stacks, strict=True))
        self.table = _engine_class("table", "Table")()
        for place, (uuid, name) in enumerate(seating.identities()):
            self.table.seats.sitdown(
                _engine_class("player", "Player")(uuid, stacks.get(place, 0), name)
            )
            if place not in stacks:
                self.table.seats.players[place].pay_info.update_to_fold()
        self.players = [self.table.seats.players[place] for place in self.places]
        self.players[view.seat].add_holecard(_cards(view.hole))
        self.table.dealer_btn = self.places[-1]
        self.table.set_blind_pos(self.places[1 - big], self.places[big])
        self.state = {"round_count": number, "small_blind_amount": hand.stakes[0]}
        self.state |= {"street": PREFLOP, "next_player": 0, "table": self.table}
        self.moves = 0
        self._streets = 0
        self._entries: list[tuple[int, Any]] = []

    def game_start(self, hand: Hand, seat: int) -> Any:
        rule = {"initial_stack": hand.starting_stacks[seat], "max_round": _ROUNDS}
        rule |= {"small_blind_amount": hand.stakes[0], "ante": hand.ante}
        config = {**rule, "blind_structure": {}}
        return _builder().build_game_start_message(config, self.table.seats)["message"]

    def notifications(self, hand: Hand, seat: int) -> Iterator[Any]:
        """The notifications since the last call."""
        bets = [bet for street in range(len(hand.totals)) for bet in hand.bets(street)]
        for move, bet in list(zip(hand.moves, bets, strict=True))[self.moves :]:
            yield from self._open_streets(hand, seat, move.street, move.seat)
            yield self._bet(bet)
            self.moves += 1
        yield from self._open_streets(hand, seat, len(hand.totals) - 1, seat)
        if hand.won is not None:
            yield self._result(hand)

    def question(self, view: PokerView) -> Any:
        place = self.state["next_player"] = self.places[view.seat]
        message = _builder().build_ask_message(place, self.state)["message"]
        if view.can_raise:
            bounds = {"min": view.min_raise_to, "max": view.max_raise_to}
            message["valid_actions"][2]["amount"] = bounds
        return self.in_order(message)

    def in_order(self, message: Any) -> Any:
        """Sort a message's histories by time. The library assumes that the small blind is first."""
        for part in (message.get("round_state"), message.get("action_histories")):
            for street, entries in enumerate(part["action_histories"].values() if part else ()):
                entries[:] = [entry for when, entry in self._entries if when == street]
        return message

    def allows(self, view: PokerView, verb: str, total: float) -> bool:
        """Whether PyPokerEngine would play this move. It folds a player whose amount is illegal."""
        where = self.table.seats.players, self.places[view.seat], self.state["small_blind_amount"]
        correct = _engine_class("action_checker", "ActionChecker").correct_action
        return not math.isnan(total) and correct(*where, verb, total)[0] == verb

    def _open_streets(self, hand: Hand, seat: int, last: int, actor: int) -> Iterator[Any]:
        for street in range(self._streets, last + 1):
            if street == PREFLOP:
                self._post(hand)
                number, seats = self.state["round_count"], self.table.seats
                yield _builder().build_round_start_message(number, self.places[seat], seats)
            else:
                self._close_street()
                for card in _cards(hand.new_cards(street)):
                    self.table.add_community_card(card)
            self.state |= {"street": street, "next_player": self.places[actor]}
            self._streets = street + 1
            yield _builder().build_street_start_message(self.state)

    def _close_street(self) -> None:
        for player in self.table.seats.players:
            player.save_street_action_histories(self.state["street"])

    def _post(self, hand: Hand) -> None:
        kinds = _engine_class("poker_constants", "PokerConstants").Action
        for seat, ante in enumerate(hand.antes):
            if ante:
                self._note(self._pay(seat, ante), kinds.ANTE, ante)
        for seat, chips in hand.posted_blinds():
            kind = kinds.BIG_BLIND if seat == big_blind_seat(len(hand.seats)) else kinds.SMALL_BLIND
            self._note(self._pay(seat, chips), kind, sb_amount=hand.stakes[0])
            self.players[seat].action_histories[-1]["amount"] = chips

    def _note(self, player: Any, *action: Any, **more: Any) -> None:
        player.add_action_history(*action, **more)
        self._entries.append((self.state["street"], player.action_histories[-1]))

    def _pay(self, seat: int, chips: int) -> Any:
        player = self.players[seat]
        player.collect_bet(chips)
        player.pay_info.update_by_pay(chips)
        if not player.stack:
            player.pay_info.update_to_allin()
        return player

    def _bet(self, bet: Bet) -> Any:
        verb, player = _VERBS[bet.verb], self._pay(bet.seat, bet.chips)
        kind = getattr(_engine_class("poker_constants", "PokerConstants").Action, verb.upper())
        self._note(player, kind, bet.total, bet.increase)
        if verb == "fold":
            player.pay_info.update_to_fold()
        place = self.state["next_player"] = self.places[bet.seat]
        amount = bet.total * (verb != "fold")
        return _builder().build_game_update_message(place, verb, amount, self.state)

    def _result(self, hand: Hand) -> Any:
        self._close_street()
        shown, board = [], self.table.get_community_card()
        for seat in sorted(hand.seats, key=self.places.__getitem__):
            self.players[seat].stack = hand.finishing_stacks[seat]
            if hand.is_showdown and hand.live[seat]:
                evaluator = _engine_class("hand_evaluator", "HandEvaluator")
                made = evaluator.gen_hand_rank_info(_cards(hand.holes[seat]), board)
                shown.append({"uuid": self.players[seat].uuid, "hand": made})
        winners = [self.players[seat] for seat, won in enumerate(hand.collected()) if won]
        winners.sort(key=self.table.seats.players.index)
        self.state["street"], number = RIVER + 1, self.state["round_count"]
        return _builder().build_round_result_message(number, winners, shown, self.state)
