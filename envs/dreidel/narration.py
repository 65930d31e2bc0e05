"""A game of dreidel, worked out again from its log: in words, by its turning points, or as JSON."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from envs.core.chance import branch
from envs.core.engine import NOBODY
from envs.core.parts import Heading, Narration
from envs.core.tables import Tables
from envs.core.views import log_reader
from envs.display.scene import Scene
from envs.display.words import counted
from envs.dreidel.spinning import CHOICES, FACES, PLAIN, land, start, winnings, winnings_at
from envs.dreidel.views import DreidelView
from envs.inputs.settings import keyword
from envs.jit import Array, entry

_SPINS_AT_ONCE = 4096


class Turn(NamedTuple):
    seat: int
    choice: str
    face: str
    coins: int
    """From the pot to the spinner."""
    pot: int
    banks: list[int]
    """This and the pot are after any ante that followed."""


def opening(tables: Tables) -> tuple[int, list[int]]:
    """The pot and the banks after the first ante."""
    first = tables.game.deal(0, 0, logged=False).records[0]
    return int(first["pot"]), first["banks"][: tables.game.seats].tolist()


def turns(tables: Tables, row: int) -> Iterator[Turn]:
    """The spins of a logged game, worked out in batches so that a long game takes little memory."""
    spins_until = log_reader(tables.log, lambda seat, choice, face: 4 * choice + face)
    spins, table = spins_until(tables.records["last_event"][row]), tables.game.blank_records(1)
    for first in range(0, len(spins), _SPINS_AT_ONCE):
        batch = np.array(spins[first : first + _SPINS_AT_ONCE])
        states = np.empty((len(batch), 5 + tables.game.seats), np.int64)
        _spin_again(table, batch, states)
        for seat, choice, face, coins, pot, *banks in states.tolist():
            yield Turn(seat, CHOICES[choice], FACES[face], coins, pot, banks)


@entry
def _spin_again(tables: Array, spins: Array, states: Array) -> None:
    table = tables[0]
    if table.spins == 0:
        start(table)
    for index in range(len(spins)):
        (choice, face), state = divmod(spins[index], 4), states[index]
        state[0], state[1], state[2] = table.actor, choice, face
        state[3] = winnings_at(table, choice, face, table.banks[table.actor])
        land(table, choice, face)
        state[4] = table.pot
        for seat in range(table.seats):
            state[5 + seat] = table.banks[seat]


_LETTERS = dict(zip(FACES, "\u05e0\u05d2\u05d4\u05e9", strict=True))


def narrate(tables: Tables, row: int, viewer: int | None = None) -> Iterator[Scene]:
    game = tables.game
    banks = [game.rules.bank] * game.seats
    for seat in range(game.seats):
        text = f"starts with {counted(banks[seat], 'coin')}"
        yield table_scene(seat, text, 0, banks)._replace(is_setup=True)
    pot, after = opening(tables)
    yield from _ante(banks, after, pot, game.rules.refill_at)
    banks = after
    for turn in turns(tables, row):
        banks = banks.copy()
        banks[turn.seat] += turn.coins
        yield _spin(turn, pot - turn.coins, banks, has_choices=game.rules.choices)
        if banks != turn.banks:
            yield from _ante(banks, turn.banks, turn.pot, game.rules.refill_at)
        pot, banks = turn.pot, turn.banks
    yield from ending(tables, row, pot, banks)


def ending(tables: Tables, row: int, pot: int, banks: list[int]) -> Iterator[Scene]:
    game, record = tables.game, tables.records[row]
    if record["actor"] != NOBODY:
        return
    size = f"{game.seats} players, a starting bank of {counted(game.rules.bank, 'coin')}"
    length = counted(record["spins"], "spin")
    length += ", after which the richest wins" * bool(record["spins"] == game.rules.end_after)
    yield table_scene(NOBODY, f"Game over: {size}, {length}", pot, banks)
    winners = np.flatnonzero(record["payoff"]).tolist()
    for seat in winners:
        verdict = "shares the win" if winners[1:] else "is the winner"
        yield table_scene(seat, f"{verdict}, with {counted(banks[seat], 'coin')}", pot, banks)
    if not winners:
        yield table_scene(NOBODY, "Nobody wins: the game reached max_spins", pot, banks)


def result_sizes(tables: Tables) -> Array:
    """By table and seat. Every win pays the same, so sizes are drawn by lot, and the games that
    are shown are as long as any. They exceed 1, and so all that earlier releases stored."""
    records: Any = tables.records
    seats: Any = np.arange(tables.game.seats)
    keys: Any = branch(records["chance"], records["spins"])
    lots = 1 + (branch(keys[:, None], seats) >> np.uint64(40)) / 2**24
    return np.where(tables.payoffs > 0, lots, -lots)


def caption(tables: Tables, row: int, seat: int) -> str:
    record = tables.records[row]
    if record["payoff"][seat]:
        verb = "wins" if record["payoff"][seat] == 1 else "shares the win"
        return f"{verb} in {counted(record['spins'], 'spin')}"
    if not record["out_at"][seat]:
        coins, spins = counted(record["banks"][seat], "coin"), counted(record["spins"], "spin")
        return f"does not win, and has {coins} after {spins}"
    return f"is out after {counted(record['out_at'][seat] // 2, 'spin')}"


def outcomes(view: DreidelView, choice: int) -> dict[str, int]:
    """By face, the coins that the viewer would win or lose."""
    rules = view.shin, int(view.as_batch().records["half_up"][0])
    return {
        name: winnings(choice, face, view.pot, view.bank, *rules) for face, name in enumerate(FACES)
    }


def prompt(view: DreidelView) -> str:
    state = f"Pot {view.pot:,}, your bank {view.bank:,}."
    if not view.as_batch().game.rules.choices:
        return f"{state}\nEnter to spin"
    lines = [state]
    for choice, name in enumerate(CHOICES):
        faces = (f"{face} {won:+,}" for face, won in outcomes(view, choice).items())
        lines.append(f"  {name:<9}{', '.join(faces)}")
    return "\n".join([*lines, ", ".join(CHOICES)])


def read_action(tables: Tables, text: str) -> int:
    """A choice, or its first letter."""
    if not tables.game.rules.choices:
        return PLAIN
    word = {name[0]: name for name in CHOICES}.get(text.strip().lower(), text)
    return CHOICES.index(keyword("choice", word, CHOICES))


def _spin(turn: Turn, pot: int, banks: list[int], *, has_choices: bool) -> Scene:
    letter = _LETTERS[turn.face]
    moved = f"{'takes' if turn.coins > 0 else 'pays'} {abs(turn.coins):,}"
    text = (
        f"spins{f' {turn.choice}' * has_choices}: {turn.face.title()}, "
        f"{moved if turn.coins else 'nothing'}{' and is out' * (banks[turn.seat] == 0)} "
        f"(bank {banks[turn.seat]:,}, pot {pot:,})"
    )
    return table_scene(turn.seat, text, pot, banks)._replace(
        board=(letter,), symbol=(turn.face.title(), letter), is_move=True
    )


def _ante(before: list[int], after: list[int], pot: int, refill_at: int) -> Iterator[Scene]:
    left = pot - sum(before) + sum(after)
    cause = f"The pot is down to {left:,}" if left else "The pot is empty"
    cause = "The turn has gone round" if left > refill_at else cause
    yield table_scene(NOBODY, f"{cause}: everyone antes", left, before)
    banks = before.copy()
    for seat, bank in enumerate(after):
        if paid := before[seat] - bank:
            banks[seat] = bank
            so_far = pot - sum(banks) + sum(after)
            text = f"antes {paid:,}{' and is out' * (bank == 0)} (bank {bank:,}, pot {so_far:,})"
            yield table_scene(seat, text, so_far, banks)._replace(is_setup=bank > 0)


def table_scene(seat: int, text: str, pot: int, banks: Sequence[int]) -> Scene:
    stacks, out = tuple([f"{bank:,}" for bank in banks]), tuple([not bank for bank in banks])
    return Scene(seat, text, f"{pot:,}", stacks, out)


def key(tables: Tables, row: int) -> str:
    spins = tables.game.rules.end_after
    richest = f", or the richest after {counted(spins, 'spin')}" if spins else ""
    return (
        f"Amounts are coins. A player with none is out, and the last one left wins{richest}. Nun, "
        "Gimel, Hey and Shin are the faces of the spinning top, and the bank is a player's own "
        "coins."
    )


NARRATION = Narration(
    narrate,
    result_sizes,
    caption,
    prompt,
    read_action,
    key,
    has_equal_results=True,
    hides_nothing=True,
)


_CLEAR_LEAD = 1.5
"""Times the next bank. Banks cross so often that a smaller lead is no news."""


def turning_points(tables: Tables, row: int, viewer: int | None = None) -> Iterator[Scene]:
    """Each player who goes out or takes a clear lead, each record pot, and the end."""
    pot, banks = opening(tables)
    leader, record = NOBODY, max(pot, tables.game.rules.bank)
    for spin, turn in enumerate(turns(tables, row), 1):
        news = []
        if turn.coins > record:
            record = turn.coins
            news.append((turn.seat, f"takes {turn.coins:,} coins, the most so far,"))
        news += [
            (seat, "is out") for seat, bank in enumerate(banks) if bank > turn.banks[seat] == 0
        ]
        pot, banks = turn.pot, turn.banks
        second, most = sorted(banks)[-2:]
        if second and most >= _CLEAR_LEAD * second + tables.game.rules.ante:
            if banks.index(most) != leader:
                news.append(
                    (banks.index(most), f"takes a clear lead, with {counted(most, 'coin')},")
                )
            leader = banks.index(most)
        for seat, text in news:
            yield table_scene(seat, f"{text} at spin {spin:,}", pot, banks)
    yield from ending(tables, row, pot, banks)


_HISTORY_VERSION = 1


def write_json_lines(tables: Tables, headings: Sequence[Heading]) -> Iterator[str]:
    rules = tables.game.rules.model_dump(mode="json")
    for row, heading in enumerate(headings):
        payoffs = tables.payoffs[row].tolist()
        game = {
            "format_version": _HISTORY_VERSION,
            "deal": heading.deal,
            "rotation": heading.rotation,
            "players": heading.names,
            "rules": rules,
            "spins": [turn[:4] for turn in turns(tables, row)],
            "banks": tables.records["banks"][row, : len(payoffs)].tolist(),
            "winner": payoffs.index(1) if 1 in payoffs else None,
        } | ({"payoffs": payoffs} if tables.game.rules.end_after else {})
        yield json.dumps(game, separators=(",", ":")) + "\n"


def json_line_as_seen(line: str, seat: int) -> str:
    """Dreidel hides nothing."""
    return line


WRITERS = {".jsonl": write_json_lines}
