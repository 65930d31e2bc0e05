"""Tournaments through the whole runner, on one core, and the ranking of hands."""

import functools
import random

import numba
import numpy as np

import tournaments
from benchmarks import peers
from benchmarks.luck import effort
from benchmarks.measure import Row, rate
from envs.poker import rank_hands

SIX_RANDOM = {"game": "poker", "agents": [{"type": "random", "copies": 6}], "seed": 1}
SEATS, BANK, ANTE, SHIN = 6, 10, 1, 3


def run(config, episodes, **keys):
    return lambda: tournaments.run(config, episodes=episodes, workers=1, **keys).episodes


def classic_dreidel(games, face):
    """The rules of the classic game in one plain loop. Returns the games, once all are won."""
    wins = [0] * SEATS
    for _ in range(games):
        banks, pot, seat, left = [BANK] * SEATS, 0, SEATS - 1, SEATS
        while True:
            if pot == 0:
                for other in range(SEATS):
                    paid = min(ANTE, banks[other])
                    banks[other], pot = banks[other] - paid, pot + paid
                    left -= paid > 0 and banks[other] == 0
            if left == 1:
                break
            seat = (seat + 1) % SEATS
            while banks[seat] == 0:
                seat = (seat + 1) % SEATS
            taken = (0, pot, (pot + 1) // 2, -min(SHIN, banks[seat]))[face()]
            banks[seat], pot = banks[seat] + taken, pot - taken
            left -= banks[seat] == 0
        wins[banks.index(max(banks))] += 1
    return sum(wins)


def phevaluator_rankings(hands):
    from phevaluator import evaluate_cards

    return len([evaluate_cards(*hand) for hand in hands])


def measure():
    yield from _poker()
    yield from _dreidel()
    hands = np.random.default_rng(1).random((500_000, 52)).argsort(axis=1)[:, :7].astype(np.int8)
    theirs = rate(functools.partial(phevaluator_rankings, hands[:100_000].tolist()))
    ours = rate(lambda: len(rank_hands(hands)), repeats=10)
    yield Row("7-card ranking, batched", ours, "hands/s", "phevaluator", theirs, "100x")


def _poker():
    spiel = "hands/s", "OpenSpiel", peers.open_spiel_rate()
    ours = rate(run(SIX_RANDOM, 3_000_000, luck="duplicate"))
    work = "six random agents, `luck: duplicate`"
    yield Row(work, ours, *spiel, "60x")
    yield Row(work, ours, "hands/s", "RLCard", rate(peers.rlcard_hands))
    yield Row(work, ours, "hands/s", "PokerKit", rate(peers.pokerkit_hands))
    yield Row("six random agents, defaults", rate(run(SIX_RANDOM, 1_500_000)), *spiel, "25x")
    yield Row(
        "`poker6`, `luck: duplicate`",
        rate(run("poker6", 1_500_000, luck="duplicate")),
        *spiel,
        "20x",
    )
    yield Row("`poker6`, defaults", rate(run("poker6", 600_000)), *spiel, "8x")
    hands, seconds = (
        effort("poker6", "none", 1_500_000)[0],
        effort("poker6", "adjusted", 1_500_000)[1],
    )
    yield Row(
        "`poker6`, defaults, in `luck: none` hands of equal worth", hands / seconds, *spiel, "50x"
    )
    yield Row("`sit-and-go`", rate(run("sit-and-go", 12_000)), "tournaments/s", target="2,000/s")


def _dreidel():
    ours = "`dreidel-classic`", rate(run("dreidel-classic", 200_000)), "games/s"
    plain = rate(lambda: classic_dreidel(2000, functools.partial(random.getrandbits, 2)))
    yield Row(*ours, "a plain Python loop", plain, "10x")
    compiled, face = numba.njit(classic_dreidel), numba.njit(lambda: random.getrandbits(2))
    yield Row(*ours, "that loop, compiled", rate(lambda: compiled(200_000, face)), "0.5x")
