"""The frozen suites. A test pins how their opponents play: a better one needs a new suite."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Ladder:
    rules: dict[str, Any]
    rungs: tuple[str, ...]
    """Built-in agents, from the weakest. Copies of one fill all the other seats."""
    even: float
    """The score of an agent that is as good as its opponents."""
    precision: float
    most_episodes: int


@dataclass(frozen=True)
class Suite:
    ladders: dict[str, tuple[Ladder, ...]]
    """By game. Exploitability is measured under the rules of the first."""
    seed: int
    response_hands: int
    """For local best response against a quick agent."""


_POKER = {"blinds": [50, 100], "ante": 0, "stack": 10_000, "betting": "no-limit"}
_POKER_RUNGS = ("always-call", "random", "maniac", "loose-aggressive")
_HEADS_UP_RUNGS = (*_POKER_RUNGS, "tight-aggressive", "blueprint")
_SIX_SEAT_RUNGS = (*_POKER_RUNGS, "shark", "tight-aggressive")
_DREIDEL = {"bank": 10, "ante": 1, "shin": 3, "choices": True, "max_spins": 1_000_000}
_DREIDEL_RUNGS = ("random", "always-plain", "always-bold", "greedy", "survivor")
_SMALL_POKER = Ladder(
    {"seats": 2}, ("random", "always-call", "always-raise", "cfr"), 0, 0.01, 2_000_000
)

SUITES = {
    "gelt-1": Suite(
        {
            "poker": (
                Ladder({"seats": 2, **_POKER}, _HEADS_UP_RUNGS, 0, 5, 300_000),
                Ladder({"seats": 6, **_POKER}, _SIX_SEAT_RUNGS, 0, 10, 120_000),
            ),
            "dreidel": (
                Ladder({"seats": 2, **_DREIDEL}, (*_DREIDEL_RUNGS, "optimal"), 50, 0.1, 200_000),
                Ladder(
                    {"seats": 6, **_DREIDEL}, (*_DREIDEL_RUNGS, "planner"), 100 / 6, 0.1, 48_000
                ),
            ),
            "kuhn": (_SMALL_POKER,),
            "leduc": (_SMALL_POKER,),
        },
        seed=1,
        response_hands=12_000,
    )
}
