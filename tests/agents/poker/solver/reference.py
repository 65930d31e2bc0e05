"""Spots as b-inary's postflop-solver solved them, to 0.02% of the pot. The only raise is all-in."""

from typing import NamedTuple

from agents.poker.solver.tree import ALL_IN


class Spot(NamedTuple):
    board: str
    ranges: tuple[str, str]
    pot: int
    stack: int
    bets: list[float]
    value: float
    equity: float


_OPENER = "22+,A2s+,K9s+,QTs+,JTs,T9s,98s,87s,76s,65s,A9o+,KJo+"
_CALLER = "JJ-22,AQs-A2s,K5s+,Q8s+,J8s+,T7s+,96s+,86s+,75s+,64s+,54s,AQo-A7o,KTo+,QTo+,JTo"
_POLAR = "AA,QQ,87s,76s", "KQs,KJs,JJ,TT"
_TIGHT = (
    "55+,A5s+,KTs+,QTs+,JTs,T9s,98s,AJo+,KQo",
    "TT-22,A2s+,K8s+,Q9s+,J9s+,T8s+,97s+,86s+,76s,65s,ATo+,KJo+,QJo",
)
SPOTS = [
    Spot("Ks 9h 5d 2c 2h", _POLAR, 1000, 1000, [ALL_IN], 641.0, 0.5128),
    Spot("Ah 8c 4d 3s Jd", (_OPENER, _CALLER), 1000, 4000, [0.5, 1.0, ALL_IN], 608.7, 0.6041),
    Spot("Qh 7h 6s 2d 9h", _TIGHT, 2000, 3000, [0.5, ALL_IN], 1037.3, 0.556),
    Spot("Jc 8d 3c 5s", (_OPENER, _CALLER), 1000, 4000, [0.5, ALL_IN], 529.2, 0.5483),
]
