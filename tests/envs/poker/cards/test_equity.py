import random

import pytest
from phevaluator import evaluate_cards

from envs.poker import situation
from envs.poker.cards.notation import read_cards


def slow_equity(hole, board, opponents, samples=6000):
    hole, board, chance, total = read_cards(hole), read_cards(board), random.Random(1), 0
    deck = [card for card in range(52) if card not in hole + board]
    for _ in range(samples):
        drawn = chance.sample(deck, 2 * opponents + 5 - len(board))
        hands = [hole, *(drawn[2 * n : 2 * n + 2] for n in range(opponents))]
        ranks = [evaluate_cards(*hand, *board, *drawn[2 * opponents :]) for hand in hands]
        total += (ranks[0] == min(ranks)) / ranks.count(min(ranks))
    return total / samples


@pytest.mark.parametrize(
    ("hole", "board", "seats", "actions"),
    [
        ("AhAs", "", 2, ""),
        ("7c2d", "", 6, ""),
        ("AhKh", "Qh 8c 5h", 3, "call, call, check"),
        ("5c5d", "Qh 8c 2h 2s", 2, "call, check, check, check"),
    ],
)
def test_equity_matches_a_plain_simulation(hole, board, seats, actions):
    views = [
        situation(hole=hole, board=board, seats=seats, actions=actions, seed=n) for n in range(30)
    ]
    mean = sum(view.equity() for view in views) / len(views)
    assert mean == pytest.approx(slow_equity(hole, board, seats - 1), abs=0.025)
    assert views[0].equity() == views[0].equity()
