"""An agent's score card: its score against each rung, its exploitability and its speed.

The ladder only grows. A test pins each rung, so cards compare on those that they share.
"""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Annotated, Any, NotRequired, TypedDict, cast

import numpy as np
from pydantic import Field

from agents.game_support import support_for
from agents.probe import PolicyProbe
from envs.core.engine import MAX_SEATS, NOBODY
from envs.core.faults import Fault
from envs.core.game import Game
from envs.display.words import listed
from envs.inputs.errors import InputError
from envs.inputs.settings import Whole, keyword, one_of
from envs.players.protocol import Player
from envs.registry import make_game
from tournaments.analyses.exploitability import (
    ReplyFigures,
    measure,
    reply_figures,
    require_unmetered,
)
from tournaments.analyses.session import Options, Session, open_session
from tournaments.config.parse_agent import read_agent
from tournaments.present.document import Block, Document, Section, Table, Text
from tournaments.present.figures import interval
from tournaments.present.terminal import as_text
from tournaments.stats.intervals import CONFIDENCE
from tournaments.version import __version__

SUITES = ("gelt-1", "gelt-2", "gelt-3")
"""From the oldest. Each has the rungs of the one before it, and those that it added."""
SEED = 1
RESPONSE_HANDS, FULL_RESPONSE_HANDS = 3000, 12_000
RESPONSE_SHARE = 0.3
"""The most for the replies to a hold'em agent: in hands, and as a share of what `exploit` gives."""
FIELDS = {"mixed": ("champion", "shark", "tight-aggressive", "loose-aggressive", "tight-passive")}
COSTLY = ("resolver",)
"""Played on a full card only, for a tenth of `most_episodes` at most."""


@dataclass(frozen=True)
class Ladder:
    rules: dict[str, Any]
    rungs: dict[str, str]
    """From the weakest, each with the suite that added it: a built-in agent, whose copies fill the
    other seats, or one of `FIELDS`."""
    even: float
    """The score of an agent that is as good as its opponents."""
    precision: float
    most_episodes: int
    note: str = ""
    """What sets it apart from the other table of this size."""


def _first(*rungs: str) -> dict[str, str]:
    return dict.fromkeys(rungs, "gelt-1")


def _second(*rungs: str) -> dict[str, str]:
    return dict.fromkeys(rungs, "gelt-2")


_THIRD = {"champion-2": "gelt-3"}
_POKER = {"blinds": [50, 100], "ante": 0, "stack": 10_000, "betting": "no-limit"}
_WEAK = ("always-call", "random", "maniac", "loose-aggressive")
_STRONG = ("loose-aggressive", "tight-aggressive", "champion")
_HEADS_UP = _first(*_WEAK, "tight-aggressive", "blueprint") | _second("champion", "resolver")
_SIX_SEATS = _first(*_WEAK, "shark", "tight-aggressive") | _second("mixed", "champion")
_DEEP = {"seats": 2, **_POKER, "stack": 20_000}
_DREIDEL = {"bank": 10, "ante": 1, "shin": 3, "choices": True, "max_spins": 1_000_000}
_SPINNERS = ("random", "always-plain", "always-bold", "greedy", "survivor")
_SMALL_POKER = _first("random", "always-call", "always-raise", "cfr")

LADDERS = {
    "poker": (
        Ladder({"seats": 2, **_POKER}, _HEADS_UP | _THIRD, 0, 5, 300_000),
        Ladder(_DEEP, _second(*_STRONG, "resolver") | _THIRD, 0, 10, 200_000, "200 big blinds"),
        Ladder({"seats": 6, **_POKER}, _SIX_SEATS, 0, 10, 120_000),
        Ladder({"seats": 9, **_POKER}, _second(*_STRONG), 0, 10, 90_000),
    ),
    "dreidel": (
        Ladder({"seats": 2, **_DREIDEL}, _first(*_SPINNERS, "optimal"), 50, 0.1, 200_000),
        Ladder({"seats": 6, **_DREIDEL}, _first(*_SPINNERS, "planner"), 100 / 6, 0.1, 48_000),
    ),
    "kuhn": (Ladder({"seats": 2}, _SMALL_POKER, 0, 0.01, 2_000_000),),
    "leduc": (Ladder({"seats": 2}, _SMALL_POKER, 0, 0.01, 2_000_000),),
}


def ladders_of(suite: str, game: str) -> list[Ladder]:
    known = SUITES[: SUITES.index(suite) + 1]
    ladders = (
        replace(each, rungs={rung: added for rung, added in each.rungs.items() if added in known})
        for each in LADDERS[game]
    )
    return [each for each in ladders if each.rungs]


FORMAT_VERSION = 1
_TIMED_TABLES, _TIMED_TURNS, _TIMED_PASSES = 1024, 8, 3
_Budget = Annotated[Whole, Field(ge=100, le=10**9)]
"""Enough for an interval at six seats."""


class _Options(Options):
    suite: Annotated[str, one_of("suite", SUITES)] = SUITES[-1]
    seats: Annotated[Whole, Field(ge=2, le=MAX_SEATS)] | None = None
    full: bool = False
    luck: Annotated[str, one_of("luck", ["adjusted", "rollouts"])] = "adjusted"
    episodes: _Budget | None = None
    hands: _Budget | None = None


class Rung(TypedDict):
    opponent: str
    episodes: int
    score: float
    low: float | None
    high: float | None
    beaten: bool


class CardTable(TypedDict):
    seats: int
    rules: Mapping[str, object]
    even: float
    rungs: list[Rung]
    highest_beaten: str | None
    note: NotRequired[str]
    left_out: NotRequired[str]
    """Why the agent cannot sit at this table."""
    not_played: NotRequired[list[str]]
    """The rungs that only a full card has."""


class Speed(TypedDict):
    seconds_per_decision: float | None


@dataclass(frozen=True, kw_only=True, repr=False)
class Card:
    """What `bench` returns."""

    format_version: int = FORMAT_VERSION
    version: str = __version__
    suite: str
    agent: str
    game: str
    unit: str
    seed: int
    budget: int | None
    luck: str
    confidence: float = CONFIDENCE
    tables: list[CardTable]
    exploitability: ReplyFigures
    timing: Speed

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __repr__(self) -> str:
        return as_text(card_document(self))


def make_card(entry: Any, given: Mapping[str, Any]) -> Card:
    options = _Options.read(given)
    game = keyword("game", options.game, LADDERS)
    every = ladders_of(options.suite, game)
    if not (ladders := [each for each in every if options.seats in (None, each.rules["seats"])]):
        sizes = listed(dict.fromkeys(str(each.rules["seats"]) for each in every))
        raise InputError(f"{options.suite} plays {game} at {sizes}", ("seats",))
    with open_session(SEED if options.seed is None else options.seed, options) as session:
        return _fill_card(entry, ladders, game, options, session)


def _fill_card(
    entry: Any, ladders: Sequence[Ladder], game_name: str, options: _Options, session: Session
) -> Card:
    """A table at which the agent cannot sit is left out, with the reason."""
    seed, budget = session.seed, options.budget
    games = [make_game(game_name, ladder.rules) for ladder in ladders]
    entries = [_agent_or_error(entry, game) for game in games]
    timed_game, agent = _first_seated(games, entries)
    _require_no_budget(agent)
    if agent.is_metered and not budget:
        cause = f'"{agent.name}" is a language model, and a whole card takes millions of calls'
        raise InputError(f"{cause}. Give the hands for each opponent, as in --hands 500")
    if agent.is_metered and "luck" not in options.model_fields_set:
        options = options.model_copy(update={"luck": "rollouts"})
    seatings = zip(ladders, games, entries, strict=True)
    tables = [_play_ladder(*each, options, session) for each in seatings]
    seconds = _seconds_per_decision(timed_game, agent, seed)
    session.progress.title = "Exploitability"
    return Card(
        suite=options.suite,
        agent=str(agent.name),
        game=game_name,
        unit=games[0].unit,
        seed=seed,
        budget=budget,
        luck=options.luck,
        tables=tables,
        exploitability=_exploit(games[0], entries[0], options, session),
        timing={"seconds_per_decision": seconds},
    )


def _first_seated(games: list[Game], entries: list[Player | InputError]) -> tuple[Game, Player]:
    """The first game that the agent can play, and the agent. Raises the first error if none."""
    for game, each in zip(games, entries, strict=True):
        if not isinstance(each, InputError):
            return game, each
    raise cast(InputError, entries[0])


def _require_no_budget(agent: Player) -> None:
    if agent.has_budget:
        raise InputError(
            f'a card is one run for each opponent, so "{agent.name}" would spend its max_calls or '
            "max_cost many times. Use compare for one opponent within that budget, or take the "
            "budget out and bound the card with --hands"
        )


def _response_hands(options: _Options, game: Game) -> int | None:
    """How many hands a reply plays. A local one asks the agent thousands of times in each."""
    if not support_for(game.name).replies:
        return options.budget
    hands = FULL_RESPONSE_HANDS if options.full else RESPONSE_HANDS
    return min(hands, options.budget or hands)


def _agent_or_error(entry: Any, game: Game) -> Player | InputError:
    try:
        return read_agent(entry, game)
    except InputError as error:
        return error


def _play_ladder(
    ladder: Ladder, game: Game, agent: Player | InputError, options: _Options, session: Session
) -> CardTable:
    rules = game.rules.model_dump(mode="json")
    table = CardTable(
        seats=game.seats, rules=rules, even=ladder.even, rungs=[], highest_beaten=None
    )
    if ladder.note:
        table["note"] = ladder.note
    if isinstance(agent, InputError):
        table["left_out"] = str(agent)
        return table
    config = {
        "game": game.name,
        "rules": ladder.rules,
        "format": "gauntlet",
        "challengers": [agent],
    }
    if not options.budget:  # a budget is a fixed length, which makes the intervals narrower
        config["stop"] = {"precision": ladder.precision}
    left_out = [name for name in ladder.rungs if name in COSTLY and not options.full]
    for name in (each for each in ladder.rungs if each not in left_out):
        session.progress.title = f"{game.seats} seats, against {name}"
        most = ladder.most_episodes // (10 if name in COSTLY else 1)
        field = list(FIELDS.get(name, [{"type": name, "copies": game.seats - 1}]))
        luck = "adjusted" if name in COSTLY else options.luck  # those are black boxes
        episodes = min(options.budget or most, most)
        keys = {"agents": field, "episodes": episodes, "luck": luck}
        result = session.play(config | keys, f"{name} {ladder.rules}")
        (row,) = result.standings
        is_beaten = not result.disqualified and row.low is not None and row.low > ladder.even
        table["rungs"].append(
            Rung(
                opponent=name,
                episodes=row.episodes,
                score=row.score,
                low=row.low,
                high=row.high,
                beaten=is_beaten,
            )
        )
        if is_beaten:
            table["highest_beaten"] = name
    if left_out:
        table["not_played"] = left_out
    return table


def _exploit(
    game: Game, agent: Player | InputError, options: _Options, session: Session
) -> ReplyFigures:
    try:
        if isinstance(agent, InputError):
            raise agent
        require_unmetered(agent)
        hands, share = _response_hands(options, game), 1 if options.full else RESPONSE_SHARE
        found = measure(game, agent, hands, session, most_share=share)
    except InputError as error:
        return {"exploitability": None, "summary": f"not measured: {error.cause}"}
    except Fault as fault:  # in a position that no rung led it into, so its scores stand
        return {"exploitability": None, "summary": f"not measured: the agent {fault.reason}"}
    return reply_figures(found)


def _seconds_per_decision(game: Game, agent: Player, seed: int) -> float | None:
    """The agent's speed, or None if the thousands of calls to time it would cost money."""
    if agent.is_metered:
        return None
    try:
        return _time(game, agent, seed, _TIMED_TURNS)
    except Fault:  # later turns may confuse an agent with memory, but a first turn cannot
        return _time(game, agent, seed, 1)


def _time(game: Game, agent: Player, seed: int, turns: int) -> float:
    """Seconds a decision in batched self-play. Each turn's best time counts, to omit loading."""
    seconds, decisions = np.zeros((_TIMED_PASSES, turns)), 0
    with PolicyProbe(game, agent) as probe:
        probe.seed(seed, 0)
        for number, timings in enumerate(seconds):
            deals = range(number * _TIMED_TABLES, (number + 1) * _TIMED_TABLES)
            tables, decisions = game.deal(seed, deals), 0
            for turn in range(turns):
                rows = np.flatnonzero(tables.actors != NOBODY)
                views, began = tables.views(rows), time.perf_counter()
                actions = probe.answers(views, np.arange(len(rows)))
                timings[turn], decisions = time.perf_counter() - began, decisions + len(rows)
                tables.apply(rows, actions)
    return float(seconds.min(axis=0).sum()) / decisions


def card_document(card: Card) -> Document:
    findings = [f"Exploitability: {card.exploitability['summary']}"]
    if (seconds := card.timing["seconds_per_decision"]) is not None:
        findings.append(f"Time a decision: {seconds * 1e6:,.2f} microseconds")
    blocks: list[Block] = []
    if card.budget:
        budget = f"On a budget of {card.budget:,} episodes for each opponent"
        blocks.append(Text(f"{budget}: not comparable with the suite's own cards."))
    if card.luck == "rollouts":
        blocks.append(Text("Scored by rollouts."))
    for table in card.tables:
        blocks += _table_blocks(table, card.unit)
    return Document(
        heading=f"{card.agent}: {card.game}, suite {card.suite}, seed {card.seed}",
        sections=[Section([*blocks, Text("")])],
        findings=findings,
    )


def _table_blocks(table: CardTable, unit: str) -> Iterator[Block]:
    title, rungs = f"{table['seats']} seats", table["rungs"]
    if "note" in table:
        yield Text(f"At {table['note']}:")
    if "left_out" in table:
        yield Text(f"{title}: left out. {table['left_out']}")
        return
    narrowest = min(
        rung["high"] - rung["score"] if rung["high"] is not None else 1 for rung in rungs
    )
    places, rows = 1 if narrowest >= 1 else 2 if narrowest >= 0.05 else 3, []
    for rung in rungs:
        is_lost = rung["high"] is not None and rung["high"] < table["even"]
        score, ends = f"{rung['score']:z,.{places}f}", interval(rung["low"], rung["high"], places)
        rows.append(
            [rung["opponent"], score, ends, "wins" if rung["beaten"] else "loses" * is_lost]
        )
    yield Table.of_rows([f"{title}, against", unit, "95% interval", ""], rows)
    yield Text(f" Highest rung beaten: {table['highest_beaten'] or 'none'}")
    if "not_played" in table:
        yield Text(f" --full adds: {', '.join(table['not_played'])}")
