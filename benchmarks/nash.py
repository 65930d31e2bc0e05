"""Do the intervals of Nash averaging hold? `python -m benchmarks.nash [REPEATS]`

The leagues are those of `benchmarks.ranks`. Each line gives the share of scores whose interval held
the truth, and the share of leagues in which all ranges of ranks held.
"""

import sys

import numpy as np

import tournaments
from benchmarks.calibration import _row, _table
from benchmarks.ranks import REAL, SIMULATED, coverage, real_truth, simulate, tangle
from tournaments.stats.nash import max_entropy_equilibrium

_TWICE = np.ix_(*[[0, 1, 2, 3] * 2] * 2)
LEAGUES = {name: SIMULATED[name] for name in SIMULATED if name.startswith("8")}
LEAGUES["4 in no order, each twice"] = tangle(4, 0.3)[_TWICE], 400
LEAGUES["8 in no order, 30 deals"] = tangle(8, 0.3), 30


def _held(edges, leagues):
    """`leagues` are the verdicts of each."""
    true = (edges @ max_entropy_equilibrium(edges)).round(6)
    ranks, agents = 1 + (true[:, None] < true).sum(axis=1), range(len(edges))
    held, ranges = [], []
    for verdicts in leagues:
        for figures, score in zip(map(verdicts.nash_figures, agents), true, strict=True):
            held.append(figures["nash_low"] - 1e-6 <= score <= figures["nash_high"] + 1e-6)
        ranges.append(list(map(verdicts.rank_range, agents)))
    return np.mean(held), coverage(np.array(ranges), ranks)[0]


def simulated_coverage(edges, deals, repeats):
    return _held(edges, (simulate(edges, deals, "nash", seed) for seed in range(repeats)))


def real_coverage(config, repeats):
    keys = {"hands": 20_000, "ranking": "nash", "workers": 1}
    results = (tournaments.run(config, seed=seed, **keys) for seed in range(repeats))
    return _held(real_truth(config), (result.verdicts for result in results))


if __name__ == "__main__":
    repeats = int(sys.argv[1]) if sys.argv[1:] else 200
    _table("league", "scores held", "all ranks held")
    for name, (edges, deals) in LEAGUES.items():
        _row(name, *(f"{share:.1%}" for share in simulated_coverage(edges, deals, repeats)))
    for name, config in REAL.items():
        _row(name, *(f"{share:.1%}" for share in real_coverage(config, repeats // 2)))
