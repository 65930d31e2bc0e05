"""Tournaments through the whole runner, on one core, and the ranking of hands."""

import functools
import random

import numba
import numpy as np

import tournaments
from benchmarks import peers
from benchmarks.luck import effort
from benchmarks.measure import Row, rates
from envs.poker import rank_hands

SIX_RANDOM = {"game": "poker", "agents": [{"type": "random", "copies": 6}], "seed": 1}
SEATS, BANK, ANTE, SHIN = 6, 10, 1, 3


def run(config, episodes, **keys):
    return lambda: tournaments.run(config, episodes=episodes, workers=1, **keys).episodes


def classic_dreidel(games, banks):
    """The classic game in one loop, for Python or Numba. `banks` is room for the coins."""
    faces = unread = 0
    for _ in range(games):
        pot, seat, left = 0, SEATS - 1, SEATS
        for other in range(SEATS):
            banks[other] = BANK
        while True:
            if pot == 0:
                for other in range(SEATS):
                    paid = min(ANTE, banks[other])
                    banks[other], pot = banks[other] - paid, pot + paid
                    left -= (paid > 0) & (banks[other] == 0)
            if left == 1:
                break
            seat = seat + 1 if seat < SEATS - 1 else 0
            while banks[seat] == 0:
                seat = seat + 1 if seat < SEATS - 1 else 0
            if not unread:
                faces, unread = random.randrange(2**32), 16
            face, faces, unread = faces & 3, faces >> 2, unread - 1
            taken = (face == 1) * pot + (face == 2) * (pot + 1 >> 1)
            taken -= (face == 3) * min(SHIN, banks[seat])
            banks[seat], pot = banks[seat] + taken, pot - taken
            left -= banks[seat] == 0
    return games


def phevaluator_rankings(hands):
    from phevaluator import evaluate_cards

    return len([evaluate_cards(*hand) for hand in hands])


def measure():
    yield from _poker()
    yield from _dreidel()
    hands = np.random.default_rng(1).random((500_000, 52)).argsort(axis=1)[:, :7].astype(np.int8)
    theirs = functools.partial(phevaluator_rankings, hands[:100_000].tolist())
    ours, peer = rates(lambda: sum(len(rank_hands(hands)) for _ in range(20)), theirs)
    yield Row("7-card ranking, batched", ours, "hands/s", "phevaluator", peer)


def _poker():
    works = {
        "six random agents, `luck: duplicate`": run(SIX_RANDOM, 1_200_000, luck="duplicate"),
        "six random agents, defaults": run(SIX_RANDOM, 1_200_000),
        "`poker6`, `luck: duplicate`": run("poker6", 600_000, luck="duplicate"),
        "`poker6`, defaults": run("poker6", 600_000),
    }
    others = peers.open_spiel_hands, peers.rlcard_hands, peers.pokerkit_hands
    *ours, spiel, rlcard, pokerkit = rates(*works.values(), *others)
    for work, speed in zip(works, ours, strict=True):
        yield Row(work, speed, "hands/s", "OpenSpiel", spiel)
    saving = effort("poker6", "none", 600_000)[0] / effort("poker6", "adjusted", 600_000)[0]
    work = "`poker6`, defaults, counted in hands of `luck: none` that give the same interval"
    yield Row(work, ours[-1] * saving, "hands/s", "OpenSpiel", spiel)
    for name, speed in (("RLCard", rlcard), ("PokerKit", pokerkit)):
        yield Row("six random agents, `luck: duplicate`", ours[0], "hands/s", name, speed)
    yield Row("`sit-and-go`", *rates(run("sit-and-go", 12_000)), "tournaments/s")


def _dreidel():
    compiled = numba.njit(classic_dreidel)
    ours, plain, bare = rates(
        run("dreidel-classic", 100_000),
        lambda: classic_dreidel(2000, [0] * SEATS),
        lambda: compiled(100_000, np.zeros(SEATS, np.int64)),
    )
    yield Row("`dreidel-classic`", ours, "games/s", "a plain Python loop", plain)
    yield Row("`dreidel-classic`", ours, "games/s", "a bare compiled loop", bare)
