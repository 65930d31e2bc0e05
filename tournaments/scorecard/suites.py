"""The frozen suites. A test pins how their opponents play: a better one needs a new suite."""

from dataclasses import dataclass, replace
from typing import Any


@dataclass(frozen=True)
class Ladder:
    rules: dict[str, Any]
    rungs: tuple[str, ...]
    """From the weakest: a built-in agent, whose copies fill the other seats, or one of `FIELDS`."""
    even: float
    """The score of an agent that is as good as its opponents."""
    precision: float
    most_episodes: int
    costly_rungs: tuple[str, ...] = ()
    """Played after the others, on a full card only, for a tenth of `most_episodes` at most."""
    note: str = ""
    """What sets it apart from the suite's other table of this size."""


@dataclass(frozen=True)
class Suite:
    ladders: dict[str, tuple[Ladder, ...]]
    """By game. Exploitability is measured under the rules of the first."""
    seed: int
    response_hands: int
    """For local best response against a quick agent, or on a full card."""
    usual_response_hands: int | None = None
    """For every agent, however slow. If None, a slow agent's are cut by the clock."""


_POKER = {"blinds": [50, 100], "ante": 0, "stack": 10_000, "betting": "no-limit"}
_POKER_RUNGS = ("always-call", "random", "maniac", "loose-aggressive")
_HEADS_UP_RUNGS = (*_POKER_RUNGS, "tight-aggressive", "blueprint")
_SIX_SEAT_RUNGS = (*_POKER_RUNGS, "shark", "tight-aggressive")
_DREIDEL = {"bank": 10, "ante": 1, "shin": 3, "choices": True, "max_spins": 1_000_000}
_DREIDEL_RUNGS = ("random", "always-plain", "always-bold", "greedy", "survivor")
_SMALL_POKER = Ladder(
    {"seats": 2}, ("random", "always-call", "always-raise", "cfr"), 0, 0.01, 2_000_000
)

FIELDS = {"mixed": ("champion", "shark", "tight-aggressive", "loose-aggressive", "tight-passive")}

_HEADS_UP = Ladder({"seats": 2, **_POKER}, _HEADS_UP_RUNGS, 0, 5, 300_000)
_SIX_SEATS = Ladder({"seats": 6, **_POKER}, _SIX_SEAT_RUNGS, 0, 10, 120_000)
_OTHER_GAMES = {
    "dreidel": (
        Ladder({"seats": 2, **_DREIDEL}, (*_DREIDEL_RUNGS, "optimal"), 50, 0.1, 200_000),
        Ladder({"seats": 6, **_DREIDEL}, (*_DREIDEL_RUNGS, "planner"), 100 / 6, 0.1, 48_000),
    ),
    "kuhn": (_SMALL_POKER,),
    "leduc": (_SMALL_POKER,),
}
_STRONG_POKER = (
    replace(_HEADS_UP, rungs=(*_HEADS_UP_RUNGS, "champion"), costly_rungs=("resolver",)),
    Ladder(
        {"seats": 2, **_POKER, "stack": 20_000},
        ("loose-aggressive", "tight-aggressive", "champion"),
        even=0,
        precision=10,
        most_episodes=200_000,
        costly_rungs=("resolver",),
        note="200 big blinds",
    ),
    replace(_SIX_SEATS, rungs=(*_SIX_SEAT_RUNGS, "mixed", "champion")),
    Ladder(
        {"seats": 9, **_POKER}, ("loose-aggressive", "tight-aggressive", "champion"), 0, 10, 90_000
    ),
)

SUITES = {
    "gelt-1": Suite({"poker": (_HEADS_UP, _SIX_SEATS), **_OTHER_GAMES}, 1, 12_000),
    "gelt-2": Suite({"poker": _STRONG_POKER, **_OTHER_GAMES}, 1, 12_000, usual_response_hands=500),
}
