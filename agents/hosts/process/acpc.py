"""A bot that speaks protocol 2.0.0 of the Annual Computer Poker Competition, over loopback TCP.

ACPC's reference code, which most of its bots are built on, has some rules of its own.
"""

import contextlib
import re
import socket
import subprocess
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agents.hosts.process.command import CommandAgent, ProcessFactory, ProcessInstances
from agents.hosts.process.connection import BotProcess, Clock
from envs.core.faults import Fault
from envs.core.game import Game
from envs.core.views import Views
from envs.inputs.errors import InputError, shorten
from envs.inputs.files import read_text
from envs.jit import Array
from envs.players.instances import PlayerFactory, PlayerInstances
from envs.poker.histories.transcript import Hand, hand_seen
from envs.poker.rules.table import CALL, FOLD, PREFLOP, big_blind_seat
from envs.poker.settings import PokerRules
from envs.poker.views import PokerView

MAX_ACTIONS = 64
"""On one street. A raise is only read if every other seat has room to answer it."""
_MAX_GAME_FILE_BYTES = 2**16


def has_room_to_raise(actions: int, seats: int) -> bool:
    return actions + seats <= MAX_ACTIONS


def is_too_long(hand: Hand) -> bool:
    """Whether the hand has a raise that came too late in its street to be read."""
    actions: Counter[int] = Counter()
    for move in hand.moves:
        if move.action > CALL and not has_room_to_raise(actions[move.street], len(hand.seats)):
            return True
        actions[move.street] += 1
    return False


def smallest_raise(hand: Hand) -> int:
    """As a total for this street. A short all-in need not move it by a full raise, as in Gelt."""
    street = len(hand.totals) - 1
    opening = hand.stakes[1] * (2 if street == PREFLOP else 1)
    return max([opening, *(bet.total + bet.increase for bet in hand.bets(street))])


def game_file_mismatch(file: Path, rules: PokerRules) -> str:
    """How a game definition differs from the rules, in words. Empty for any other file."""
    try:
        text = re.sub("#.*", "", read_text(file, _MAX_GAME_FILE_BYTES).lower())
    except InputError:
        return ""
    if not text.lstrip().startswith("gamedef"):
        return ""
    theirs = {key: " ".join(value.split()) for key, value in re.findall(r"(\w+) *=(.*)", text)}
    theirs["betting"] = "no-limit" if "nolimit" in text else "limit"
    blinds = [*rules.blinds, *[0] * (rules.seats - 2)][:: 1 if big_blind_seat(rules.seats) else -1]
    ours: dict[str, Sequence[object]] = {
        "betting": [rules.betting],
        "numplayers": [rules.seats],
        "blind": blinds,
    }
    ours["stack"] = rules.stacks_and_spread()[0]
    spelled = {key: " ".join(map(str, values)) for key, values in ours.items()}
    differences = [
        f"{key} {theirs[key]} (here {value})"
        for key, value in spelled.items()
        if theirs.get(key, value) != value
    ]
    return f"{file.name} has {', '.join(differences)}" * bool(differences)


_HOST = "127.0.0.1"
_VERSION = re.compile(r"VERSION:2[.:]\d+[.:]\d+")
_ACTION = re.compile(r"[fc]|r(\d{1,18})?", re.ASCII)
_LETTERS = {FOLD: "f", CALL: "c"}
_SAME_RULES = "The config's rules must be those of the bot's game definition"
_TOO_LONG = (
    f"met a street with more than the {MAX_ACTIONS} actions that ACPC allows. Gelt "
    "checked or called for it to the end of each such hand"
)


class AcpcAgent(CommandAgent):
    """A poker bot that speaks ACPC 2.0.0. The host and the port are added to its command.

    The protocol does not carry the rules, so give the config the seats, blinds and stacks of the
    bot's game definition. For `[./player, holdem.nolimit.2p.reverse_blinds.game]` that is `rules:
    {seats: 2, stack: 20000}`. If they differ, the bot's faults and a warning say how. Antes,
    pot-limit, ranges of stacks and freezeouts are refused.

    - A no-limit raise counts the whole hand, and Gelt converts it. A size out of ACPC's range is a
      fault. A raise that only Gelt's rules forbid becomes the nearest legal move.
    - ACPC allows 64 actions on a street. A bot's raise that leaves no room for the answers is a
      call. If another agent makes such a raise, Gelt checks or calls for the bot to the end of that
      hand, tells it no more of the hand, and puts a warning in the result.
    - The bot gets every state in order, but only when its turn comes or the hand ends.
    - A connection plays one hand at a time, so such a run is slow. With a `match_length` above 1,
      each match starts a new process.
    """

    games = ("poker",)

    def check(self, game: Game) -> None:
        super().check(game)
        rules = game.rules
        has_antes = rules.ante or rules.big_blind_ante
        if has_antes or rules.betting == "pot-limit" or rules.stacks_and_spread()[1]:
            raise InputError("ACPC cannot tell a bot of antes, pot-limit or a range of stacks")
        if game.payouts:
            raise InputError("ACPC cannot tell a bot of a freezeout's changing stacks and blinds")

    def make_factory(self, game: Game) -> PlayerFactory:
        return _AcpcFactory(self, game)


@dataclass
class _ProcessState:
    hand: int = -1
    sent: int = 0
    """How many of this hand's states. 0 between hands."""


class _AcpcFactory(ProcessFactory):
    def __init__(self, agent: AcpcAgent, game: Game) -> None:
        super().__init__(agent, game)
        found = (game_file_mismatch(file, game.rules) for file in agent.argument_files())
        self.mismatch = next(filter(None, found), "")

    @contextlib.contextmanager
    def naming_mismatch(self) -> Iterator[None]:
        try:
            yield
        except Fault as fault:
            if not self.mismatch:
                raise
            reason = fault.reason.removesuffix(f". {_SAME_RULES}")
            raise Fault(f"{reason}. {_SAME_RULES}, and {self.mismatch}", fault.trace) from None

    def instances(self) -> PlayerInstances:
        return _AcpcInstances(self)

    def start(self, owner: ProcessInstances | None) -> BotProcess:
        with socket.create_server((_HOST, 0)) as server:
            address, connections = (_HOST, str(server.getsockname()[1])), []
            process = self.run_command(*address, stdin=subprocess.DEVNULL, stderr=subprocess.STDOUT)

            def accept(timeout: float) -> bool:
                server.settimeout(timeout)
                with contextlib.suppress(TimeoutError):
                    connections.append(server.accept()[0])
                return bool(connections)

            process.wait(accept)
        connections[0].settimeout(None)
        connections[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        process.connect(connections[0])
        process.comment_marks, process.state = (b"#", b";"), _ProcessState()
        if not _VERSION.fullmatch(version := _text(process.reply_to_start())):
            raise process.fault(f"wrote {shorten(version)!r} in place of VERSION:2.0.0")
        return process


class _AcpcInstances(ProcessInstances):
    """A connection plays one hand at a time, so each table has a process of its own.

    The states since a bot's last turn are sent together at its next, or at the end of the hand.
    """

    def __init__(self, factory: _AcpcFactory) -> None:
        super().__init__(factory)
        self._factory = factory
        self._tables: set[int] = set()
        self._restarted: set[int] = set()
        self._met_long_street = self._is_lasting = False

    def plays_alone(self) -> bool:
        return True

    def observes(self) -> bool:
        return True

    def warning(self) -> str:
        if mismatch := self._factory.mismatch:
            return f"plays by other rules than the config's, so its score may mislead: {mismatch}"
        return _TOO_LONG * self._met_long_street

    def begin_matches(self, *, lasting: bool) -> None:
        super().begin_matches(lasting=lasting)
        self._is_lasting = lasting
        if lasting:
            self.close()

    def renew(self, tables: Array) -> None:
        super().renew(tables)
        for table in tables.tolist() if self._is_lasting else ():
            self._factory.end((id(self), table))

    def exchange(self, views: Views, *, is_outcome: bool) -> Iterator[Any]:
        return self._show_each(views) if is_outcome else self._ask_each(views)

    def _ask_each(self, views: Views) -> Iterator[Any]:
        for table, view in zip(views.tables.tolist(), views, strict=True):
            self._restarted.discard(table)
            hand, process, clock = hand_seen(view), self._process(table), self.clocks[table]
            action = CALL
            if self._can_read(hand):
                with self._factory.naming_mismatch():
                    state = _catch_up(process, clock, hand, view)
                    action = _action(process, _response(process, clock, state), hand, view)
            yield action

    def _show_each(self, outcomes: Views) -> Iterator[Any]:
        for table, outcome in zip(outcomes.tables.tolist(), outcomes, strict=True):
            if table in self._restarted:
                self._restarted.remove(table)
            else:
                hand, process = hand_seen(outcome), self._process(table)
                if self._can_read(hand):
                    with self._factory.naming_mismatch():
                        _catch_up(process, self.clocks[table], hand, outcome)
                process.state.sent = 0
            yield None

    def restart(self, tables: Array) -> None:
        self._restarted.update(tables.tolist())
        for table in tables.tolist():
            self._factory.end((id(self), table))

    def close(self) -> None:
        while self._tables:
            self._factory.end((id(self), self._tables.pop()))

    def _can_read(self, hand: Hand) -> bool:
        is_unreadable = is_too_long(hand)
        self._met_long_street |= is_unreadable
        return not is_unreadable

    def _process(self, table: int) -> BotProcess:
        self._tables.add(table)
        return self._factory.process((id(self), table))


def match_states(hand: Hand, seat: int, number: int) -> Iterator[str]:
    """After the deal and after each action. No-limit raises are totals for the whole hand."""
    betting, street = "", PREFLOP
    for move in [*hand.moves, None]:
        now = move.street if move else len(hand.totals) - 1
        betting, street = betting + "/" * (now - street), now
        holes = (
            "".join(cards) * (not move or each == seat) for each, cards in enumerate(hand.holes)
        )
        board = ("".join(hand.new_cards(each)) for each in range(PREFLOP + 1, street + 1))
        yield f"MATCHSTATE:{seat}:{number}:{betting}:{'/'.join(['|'.join(holes), *board])}"
        if move:
            total = move.action + _paid_before(hand, move.seat, street)
            betting += _LETTERS.get(move.action, "r" if hand.betting == "limit" else f"r{total}")


def _paid_before(hand: Hand, seat: int, street: int) -> int:
    return sum(totals[seat] for totals in hand.totals[:street])


def _catch_up(process: BotProcess, clock: Clock, hand: Hand, view: PokerView) -> str:
    """Send the states that the bot has not seen. Returns the last."""
    known: _ProcessState = process.state
    seat = view.seat
    if view.turn == 0 or not 0 < known.sent <= len(hand.moves):
        known.hand, known.sent = known.hand + 1, 0
    states = list(match_states(hand, seat, known.hand))
    # A bot that joins part-way, as after a fault, answers turns that are already taken.
    taken = [n for n, move in enumerate(hand.moves) if move.seat == seat and n >= known.sent]
    for last in (*taken, len(hand.moves)):
        process.send("".join(f"{each}\r\n" for each in states[known.sent : last + 1]).encode())
        known.sent = last + 1
        if last in taken:
            _response(process, clock, states[last])
    return states[-1]


def _response(process: BotProcess, clock: Clock, state: str) -> str:
    line = _text(process.reply(clock))
    echoed, _, action = line.rpartition(":")
    if echoed != state or not _ACTION.fullmatch(action):
        raise process.fault(f"wrote {shorten(line, 200)!r} in place of {state}:ACTION")
    return action


def _action(process: BotProcess, written: str, hand: Hand, view: PokerView) -> int:
    if written in ("f", "c"):
        return FOLD if written == "f" else CALL
    street = len(hand.totals) - 1
    actions = sum(move.street == street for move in hand.moves)
    if not has_room_to_raise(actions, len(hand.seats)):
        return CALL  # as ACPC's dealer rules
    if not view.can_raise:
        # ACPC lets a bot raise a short all-in, or an opponent who can put in no more.
        others = zip(view.stacks, view.bets, strict=True)
        has_all_in = any(bet and not stack for stack, bet in others)
        if view.stack > view.to_call and (has_all_in or hand.betting != "limit"):
            return CALL
        raise process.fault(f"answered {written}, but raising is not allowed here")
    if hand.betting == "limit":
        return view.min_raise_to
    before = _paid_before(hand, view.seat, street)
    least = before + min(view.min_raise_to, smallest_raise(hand))
    most = before + view.max_raise_to
    if not least <= (total := int(written[1:] or 0)) <= most:
        legal = f"raises run from r{least} to r{most} here"
        raise process.fault(f"answered {written}, but {legal}. {_SAME_RULES}")
    return view.raise_to(total - before)


def _text(line: bytes) -> str:
    return line.decode(errors="replace").strip()
