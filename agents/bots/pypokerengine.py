"""Seat a PyPokerEngine `BasePokerPlayer` unchanged.

The hand is mirrored on that library's own table, from which it builds its own messages. They reach
the player in order, at its next turn or at the end of the hand.
"""

import functools
import importlib
import math
from collections.abc import Iterator
from numbers import Real
from typing import Any

from agents.base import Agent
from envs.core.faults import Fault
from envs.inputs.errors import InputError, shorten
from envs.poker.histories.transcript import Bet, Hand, hand_seen
from envs.poker.rules.table import CALL, FOLD, PREFLOP, RIVER, big_blind_seat
from envs.poker.views import PokerView

_ROUNDS = 10**6
"""A player is not told how long its match is."""
_VERBS = {"folds": "fold", "checks": "call", "calls": "call", "bets": "raise", "raises": "raise"}


def from_pypokerengine(player: Any) -> Agent:
    """An agent that plays as a PyPokerEngine player does."""
    if isinstance(player, type) or not hasattr(player, "declare_action"):
        raise TypeError("from_pypokerengine takes an instance of a BasePokerPlayer")
    return _Adapter(player)


def adapted(bot: Any) -> Any:
    """A PyPokerEngine player wrapped as an agent. Any other object is returned as it is."""
    is_theirs = hasattr(bot, "declare_action") and not hasattr(bot, "act")
    return _Adapter(bot) if is_theirs and not isinstance(bot, type) else bot


class _Adapter(Agent):
    def __init__(self, player: Any) -> None:
        self.player = player
        self.name = type(player).__name__
        self._label: int | None = None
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
            case ["call", _]:
                return CALL
            case ["raise", Real() as amount]:
                total = float(amount)
                is_legal = 0 < offer["min"] <= total <= offer["max"] or mirror.allows(view, total)
                return view.raise_to(total) if is_legal else FOLD
        raise Fault(f"answered {shorten(repr(answer))}, and not a pair of an action and an amount")

    def observe(self, outcome: PokerView) -> None:
        self._catch_up(outcome)
        self._mirror = None

    def _catch_up(self, view: PokerView) -> "_Mirror":
        hand, label = hand_seen(view), view.labels[view.seat]
        if not self._mirror or not view.turn or len(hand.moves) <= self._mirror.moves:
            is_new_game = label != self._label
            self._label, self._round = label, 1 if is_new_game else self._round + 1
            self._mirror = _Mirror(hand, view, self._round)
            if is_new_game:
                self.player.set_uuid(self._mirror.players[view.seat].uuid)
                self.player.receive_notification(self._mirror.game_start(hand, view.seat))
        for message in self._mirror.notifications(hand, view.seat):
            self.player.receive_notification(message["message"])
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

    def __init__(self, hand: Hand, view: PokerView, number: int) -> None:
        labels, big = view.labels, big_blind_seat(len(view.labels))
        self.places = [sorted(labels).index(label) for label in labels]
        self.players = [
            _engine_class("player", "Player")(f"uuid-{label}", stack, f"player {label}")
            for label, stack in zip(labels, hand.starting_stacks, strict=True)
        ]
        self.players[view.seat].add_holecard(_cards(view.hole))
        self.table = _engine_class("table", "Table")()
        self.table.seats.players = [self.players[labels.index(label)] for label in sorted(labels)]
        self.table.dealer_btn = self.places[-1]
        self.table.set_blind_pos(self.places[1 - big], self.places[big])
        self.state = {"round_count": number, "small_blind_amount": hand.stakes[0]}
        self.state |= {"street": PREFLOP, "next_player": 0, "table": self.table}
        self.moves = 0
        self._streets = 0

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
        return message

    def allows(self, view: PokerView, total: float) -> bool:
        """Whether PyPokerEngine would play this raise. It folds a player whose raise is illegal."""
        where = self.table.seats.players, self.places[view.seat], self.state["small_blind_amount"]
        correct = _engine_class("action_checker", "ActionChecker").correct_action
        return not math.isnan(total) and correct(*where, "raise", total)[0] == "raise"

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
        for player in self.players:
            player.save_street_action_histories(self.state["street"])

    def _post(self, hand: Hand) -> None:
        kinds = _engine_class("poker_constants", "PokerConstants").Action
        for seat, ante in enumerate(hand.antes):
            if ante:
                self._pay(seat, ante).add_action_history(kinds.ANTE, ante)
        for seat, chips in hand.posted_blinds():
            kind = kinds.BIG_BLIND if seat == big_blind_seat(len(hand.seats)) else kinds.SMALL_BLIND
            self._pay(seat, chips).add_action_history(kind, sb_amount=hand.stakes[0])
            self.players[seat].action_histories[-1]["amount"] = chips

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
        player.add_action_history(kind, bet.total, bet.increase)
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
