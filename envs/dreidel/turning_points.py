"""The few moments of a long game of dreidel that a spectator would remember."""

from collections.abc import Iterator

from envs.core.engine import NOBODY
from envs.core.tables import Tables
from envs.display.scene import Scene
from envs.display.words import counted
from envs.dreidel.narration import ending, table_scene
from envs.dreidel.transcript import opening, turns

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
