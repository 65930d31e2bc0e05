"""The strong opponents' results: `python -m benchmarks.strength [PART ...]`.

The parts are `strongest`, `everyone`, `freezeout`, `second`, `replies`, `resolver` and `speed`.
`rivals FILE...` plays trained policies, each at the size of table that it was trained for.
"""

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import agents
import tournaments
from agents.catalog import PRESETS, TYPES
from agents.poker.exact.range_probe import RangeProbe
from agents.poker.exact.replies import SIZES, ExactReply
from agents.poker.solver.spots import opposing_weights
from agents.poker.solver.tree import ALL_IN, Sizes
from benchmarks.measure import HEADING, Row, rates
from envs.core.engine import NOBODY
from envs.core.tables import Tables
from envs.inputs.errors import InputError
from envs.players.protocol import Player
from envs.poker.cards.deck import HOLDING_CARDS, HOLDING_SETS, HOLDINGS, card_set
from envs.poker.cards.ranking import rank_rows
from envs.poker.rules.table import RIVER, TURN
from envs.registry import make_game
from tournaments.config.yaml_file import read_yaml
from tournaments.stats.intervals import estimate_sums

SEED = 5150
"""Nothing was chosen or tuned on it."""
TABLES = [(seats, depth) for depth in (100, 20, 200) for seats in (2, 3, 6, 9)]
DEPTHS = 100, 20, 200
STRANGERS = ("tight-aggressive", "loose-aggressive", "tight-passive", "maniac", "shark", "adaptive")
OTHER_SIZES = Sizes((0.1, 0.33, 0.67, 1.25, 2.7, 8.0, ALL_IN), (0.4, 1.5, ALL_IN), max_raises=2)


def against(entry: Any, seats: int, hands: int, depth: int = 100, hero: str = "champion") -> str:
    field = [{"copies": seats - 1} | ({"type": entry} if isinstance(entry, str) else entry)]
    config = {"game": "poker", "format": "gauntlet", "challengers": [hero], "agents": field}
    rules = {"seats": seats, "stack": f"{depth}bb"}
    (row,) = tournaments.run(config, rules=rules, hands=hands, seed=SEED).standings
    return figure(row.score, row.high - row.score)


def figure(score: float, width: float) -> str:
    return f"{score:,.{int(width < 3)}f} ±{width:,.{int(width < 3)}f}"


def strongest() -> Iterator[str]:
    for name, seats in (("blueprint", 2), ("tight-aggressive", 6), ("shark", 6)):
        yield f"| {seats} seats, against `{name}` | {against(name, seats, 1_200_000)} |"


def rivals(*files: str) -> Iterator[str]:
    for file in files:
        entry = {"type": "model", "path": file}
        for seats in (2, 6):
            try:
                yield f"| {seats} seats, against {file} | {against(entry, seats, 240_000)} |"
            except InputError:
                continue


def _other_built_ins() -> Iterator[str]:
    """`heuristic` is the same as one of the styles, and `resolver` would take hours."""
    for name in sorted({*TYPES, *PRESETS} - {"champion", "champion-2", "heuristic", "resolver"}):
        with contextlib.suppress(InputError):
            agents.make(name).check(make_game("poker", {"seats": 2}))
            yield name


def everyone() -> Iterator[str]:
    yield f"| against | {' | '.join(f'{seats}, {depth}' for seats, depth in TABLES)} |"
    yield "|---" * (1 + len(TABLES)) + "|"
    for name in _other_built_ins():
        cells = [
            against(name, seats, 54_000, depth) if name != "blueprint" or seats == 2 else ""
            for seats, depth in TABLES
        ]
        yield f"| `{name}` | {' | '.join(cells)} |"


def second() -> Iterator[str]:
    """`champion-2` heads-up. Of these opponents it has practised against `champion` alone."""
    yield f"| against | {' | '.join(f'{depth} big blinds' for depth in DEPTHS)} |"
    yield "|---" * (1 + len(DEPTHS)) + "|"
    for name in ("champion", "blueprint", *STRANGERS):
        lengths = (54_000,) * 3 if name in STRANGERS else (1_200_000, 200_000, 400_000)
        cells = (
            against(name, 2, *each, "champion-2") for each in zip(lengths, DEPTHS, strict=True)
        )
        yield f"| `{name}` | {' | '.join(cells)} |"


def replies(*names: str) -> Iterator[str]:
    """Each interval is that of one reply. Coverage is found by resampling its own boards."""
    yield "| agent | big blinds | sizes | exact from the river | from the turn | local | coverage |"
    yield "|---" * 7 + "|"
    for name in names or ("champion", "champion-2"):
        for depth, sizes in [*((depth, SIZES) for depth in DEPTHS), (100, OTHER_SIZES)]:
            game = make_game("poker", {"seats": 2, "stack": f"{depth}bb"})
            reply = ExactReply(game, RangeProbe(game, agents.make(name)), sizes)
            is_main = (depth, sizes) == (100, SIZES)
            found = [
                game.score_per_payoff
                * np.array([reply.gain(street, rivers, SEED, deal) for deal in range(boards)])
                for street, rivers, boards in ((RIVER, 0, 500), (TURN, 12, 200 if is_main else 60))
            ]
            cells = [figure(each.mean(), half_width(each)) for each in found]
            cells.append(local(name, depth, 12_000 if is_main else 3000) if sizes == SIZES else "")
            cells.append(", ".join(f"{coverage(each):.1%}" for each in found) * is_main)
            kind = "usual" if sizes == SIZES else "other"
            yield f"| `{name}` | {depth} | {kind} | {' | '.join(cells)} |"


def half_width(gains: np.ndarray) -> float:
    sums = np.array([[gains.sum()], [gains @ gains], [len(gains)], [abs(gains).max()]])
    return float(estimate_sums(*sums).half_width(0.05)[0])


def coverage(gains: np.ndarray, boards: int = 40) -> float:
    drawn = np.random.default_rng(SEED).choice(gains, (1000, boards))
    return float(np.mean([abs(each.mean() - gains.mean()) < half_width(each) for each in drawn]))


def local(name: str, depth: int, hands: int) -> str:
    options = {"method": "local", "hands": hands, "seed": SEED, "rules": {"stack": f"{depth}bb"}}
    rows = tournaments.exploit(name, progress=False, **options).responses
    return "; ".join(figure(row["score"], row["high"] - row["score"]) for row in rows)


def freezeout() -> Iterator[str]:
    file = Path(__file__).parents[1] / "configs/sit-and-go.yaml"
    config = read_yaml(file.read_text("utf-8"), file.name).data
    yield repr(tournaments.run(config | {"agents": [*config["agents"], "champion"]}, seed=SEED))


def river_value(
    table: Tables, players: list[Player], reach: np.ndarray, signs: np.ndarray
) -> float:
    """Seat 0's payoff, summed over all pairs of holdings by their weight in `reach`."""
    record = table.records[0]
    if record["actor"] == NOBODY:
        if record["live"] == 0b11:
            return float(reach[0] @ signs @ reach[1] * min(record["paid"][:2]))
        return float(reach[0] @ opposing_weights(reach[1]) * record["payoff"][0])
    moves, chances = players[record["actor"]].holding_probabilities(table.views(0))
    value = 0.0
    for move, chance in zip(moves, chances.T, strict=True):
        after, narrowed = table.copy(), reach.copy()
        narrowed[record["actor"]] *= chance
        if narrowed[record["actor"]].any():
            after.apply(0, move)
            value += river_value(after, players, narrowed, signs)
    return value


def resolver(deals: int = 2000) -> Iterator[str]:
    """The two differ only on the river, so each river is worked out exactly, from both seats."""
    game, own, other = (
        make_game("poker", {"seats": 2}),
        agents.make("resolver"),
        agents.make("champion"),
    )
    gains, is_apart = np.zeros(deals), HOLDING_SETS[:, None] & HOLDING_SETS == 0
    for deal in range(len(gains)):
        table, reach = game.deal(SEED, deal), np.ones((2, HOLDINGS))
        while table.actors[0] != NOBODY and table.records["street"][0] < RIVER:
            action = other.act_batch(view := table.views(0))[0]
            moves, chances = other.holding_probabilities(view)
            reach[table.actors[0]] *= chances @ (moves == action)
            table.apply(0, action)
        if table.actors[0] != NOBODY:
            board = table.records["board"][0].tolist()
            reach *= (is_live := HOLDING_SETS & card_set(board) == 0)
            ranks, live = np.zeros(HOLDINGS), np.empty(is_live.sum(), np.int64)
            rank_rows(np.hstack([HOLDING_CARDS[is_live], np.tile(board, (len(live), 1))]), live)
            ranks[is_live] = live
            signs = np.sign(ranks[:, None] - ranks) * is_apart
            first, second = (
                river_value(table, players, reach, signs)
                for players in ([own, other], [other, own])
            )
            gains[deal] = (first - second) / 2 / (reach[0] @ opposing_weights(reach[1]))
    scores = gains * game.score_per_payoff
    width = 1.96 * scores.std(ddof=1) / len(scores) ** 0.5
    yield f"| `resolver` against `champion` | {scores.mean():.1f} ±{width:.1f} |"


def speed() -> Iterator[str]:
    """Decisions that the champion meets in its own play, in batches."""
    yield HEADING
    shark = agents.make("shark")
    for name, seats in (("champion", 2), ("champion", 6), ("champion-2", 2)):
        champion = agents.make(name)
        tables, batches = make_game("poker", {"seats": seats}).deal(SEED, range(4096)), []
        while len(rows := np.flatnonzero(tables.actors != NOBODY)):
            batches.append(tables.views(rows))
            tables.apply(rows, champion.act_batch(batches[-1]))
        ours, theirs = rates(
            *(
                lambda agent=agent, batches=batches: sum(map(len, map(agent.act_batch, batches)))
                for agent in (champion, shark)
            )
        )
        yield str(Row(f"`{name}`, {seats} seats", ours, "decisions/s", "`shark`", theirs))


PARTS = {
    part.__name__: part
    for part in (strongest, everyone, freezeout, second, replies, resolver, speed)
}

if __name__ == "__main__":
    if sys.argv[1:2] == ["rivals"]:
        tables = [rivals(*sys.argv[2:])]
    else:
        tables = [PARTS[name]() for name in sys.argv[1:] or PARTS]
    for table in tables:
        for line in table:
            print(line, flush=True)
