"""Does `review` find leaks that are there, and only those? `python -m benchmarks.reviews`

Name `planted` or `sound` to run only that half.
"""

import sys

import numpy as np

from agents.poker.valuation import HoldemSituations
from benchmarks.panel import NoisyChampion
from envs.poker import CALL, FOLD
from tournaments.analyses.review.findings import Review, ReviewOptions, review_table
from tournaments.analyses.review.leaks import CostsHook, find_leaks
from tournaments.analyses.session import open_session

HANDS = 12_000
ALL_IN = 1000
"""In pots."""
LEAKS = {
    "pays off the river with nothing": (
        CALL,
        {"street": "river", "facing": "bet", "hand": "nothing"},
    ),
    "folds top pair to a flop bet": (FOLD, {"street": "flop", "facing": "bet", "hand": "top pair"}),
    "folds weak pairs to a flop bet": (
        FOLD,
        {"street": "flop", "facing": "bet", "hand": "weak pair"},
    ),
    "folds medium hands to a raise": (
        FOLD,
        {"street": "preflop", "facing": "raise", "hand": "medium"},
    ),
    "folds strong hands on the button": (
        FOLD,
        {"street": "preflop", "facing": "no raise", "hand": "strong"},
    ),
    "shoves weak hands over a raise": (
        ALL_IN,
        {"street": "preflop", "facing": "raise", "hand": "weak"},
    ),
    "shoves weak pairs on the turn": (
        ALL_IN,
        {"street": "turn", "facing": "no bet", "hand": "weak pair"},
    ),
    "raises a turn bet with nothing": (2, {"street": "turn", "facing": "bet", "hand": "nothing"}),
    "never bets the river": (CALL, {"street": "river", "facing": "no bet"}),
    "folds to every turn bet": (FOLD, {"street": "turn", "facing": "bet"}),
}


class Planted(NoisyChampion):
    """Makes one move in one kind of situation: a fold, a call, or a raise by so many pots."""

    def __init__(self, move, where):
        super().__init__(0)
        self.move, self.where = move, where

    def act_batch(self, views):
        situations = HoldemSituations(views.game)
        is_there = np.ones(len(views), bool)
        for (name, values), found in zip(
            situations.features.items(), situations.classify(views).T, strict=True
        ):
            if name in self.where:
                is_there &= found == values.index(self.where[name])
        move = views.raise_pot(self.move) if self.move > CALL else self.move
        return np.where(is_there, move, super().act_batch(views))


def review(agent, **options):
    options = ReviewOptions.read({"workers": 1, "progress": False, **options})
    with open_session(options.seed, options) as session:
        return Review(review_table([agent], options, {})[0], session)


def leaks_of(found):
    return found.to_dict([], lambda example: "")["leaks"]


def planted():
    """A leak that does not come first in half the usual hands gets them all."""
    print("| planted leak | bb/100 | comes first in | other leaks |\n|---|---|---|---|")
    for seed, (name, (move, where)) in enumerate(LEAKS.items(), 1):
        for hands in (HANDS // 2, HANDS):
            found = review(Planted(move, where), seed=seed, hands=hands)
            is_it = [where.items() <= leak["where"].items() for leak in leaks_of(found)]
            if is_it[:1] == [True]:
                break
        features = found.situations.features.items()
        cells = tuple(values.index(where[key]) for key, values in features if key in where)
        costs = found.costs.sums["cost"][0].sum(axis=1).reshape(found.costs.shape)[cells]
        first = f"{hands:,} hands" if is_it[:1] == [True] else "-"
        print(
            f"| {name} | {costs.sum() / hands:.0f} | {first} | {is_it.count(False)} |", flush=True
        )


def sound(runs=50, resamples=400):
    """Leduc's runs are real. Hold'em's are drawn from one longer run, whose means are the truth."""
    agent = {"type": "cfr", "salt": 1}
    found = sum(bool(leaks_of(review(agent, game="leduc", seed=seed))) for seed in range(runs))
    print(f"Leduc: a leak in {found} of {runs} reviews of cfr", flush=True)
    add_samples, parts = CostsHook._add_samples, []
    CostsHook._add_samples = lambda hook, *part: (parts.append(part), add_samples(hook, *part))
    whole = review(NoisyChampion(0), seed=1, hands=2 * HANDS)
    CostsHook._add_samples = add_samples
    samples, agents, cells, costs = map(np.concatenate, zip(*parts, strict=True))
    rows_of = np.split(samples.argsort(), np.bincount(samples, minlength=HANDS).cumsum()[:-1])
    size, truth = HANDS // 2, whole.costs.sums["cost"].sum(axis=2) / 2
    chance, found, swing = np.random.default_rng(1), 0, whole.tournament.game.swing
    for _ in range(resamples):
        drawn = [rows_of[sample] for sample in chance.integers(HANDS, size=size)]
        rows, hook = np.concatenate(drawn), CostsHook(whole.situations, 1)
        numbers = np.arange(size).repeat(list(map(len, drawn)))
        hook._add_samples(numbers, agents[rows], cells[rows], costs[rows])
        excess = np.bincount(cells[rows], costs[rows], truth.size) - truth
        sums = hook.take_notes()[0] | {"cost": excess[..., None]}
        found += bool(find_leaks(sums, hook.shape, [False] * 4, np.ones(1), size, swing))
    print(f"Hold'em: {len(leaks_of(whole))} leaks in {2 * HANDS:,} hands of champion")
    print(f"Hold'em: a leak in {found} of {resamples} resampled reviews")


if __name__ == "__main__":
    for half in sys.argv[1:] or ("planted", "sound"):
        {"planted": planted, "sound": sound}[half]()
