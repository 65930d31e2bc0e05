"""Each built-in style is what its name says."""

import numpy as np
import pytest

import agents
import tournaments
from envs.core.engine import NOBODY
from envs.registry import make_game


def first_choices(entry, game, **rules):
    views = make_game(game, rules).deal(1, range(20_000)).views(range(20_000))
    actions, counts = np.unique(agents.make(entry).act_batch(views), return_counts=True)
    return dict(zip(actions.tolist(), counts / 20_000, strict=True))


@pytest.mark.parametrize(
    ("entry", "game", "rules", "expected"),
    [
        ("random", "poker", {}, dict.fromkeys([-1, 0, 225, 350, 10_000], 0.2)),
        ("random", "poker", {"stack": 300}, dict.fromkeys([-1, 0, 225, 300], 0.25)),
        ("random", "poker", {"betting": "limit"}, dict.fromkeys([-1, 0, 200], 1 / 3)),
        ({"type": "random", "weights": {"fold": 1, "pot": 3}}, "poker", {}, {-1: 0.25, 350: 0.75}),
        ("random", "dreidel", {}, dict.fromkeys([0, 1, 2], 1 / 3)),
        ({"type": "random", "weights": {"bold": 1}}, "dreidel", {}, {2: 1}),
    ],
)
def test_random_agents_choose_among_the_legal_moves(entry, game, rules, expected):
    assert first_choices(entry, game, **rules) == pytest.approx(expected, abs=0.012)


def test_a_tracker_would_recognise_each_style():
    styles = ["tight-aggressive", "loose-aggressive", "tight-passive", "loose-passive", "maniac"]
    config = {"game": "poker", "agents": [*styles, "tight-aggressive"], "seed": 1}
    result = tournaments.run(config, hands=30_000, luck="duplicate", workers=1)
    seen = {row.name: row.details for row in result.standings}
    pro, gambler, rock, station, maniac = (seen[name] for name in [f"{styles[0]} 1", *styles[1:]])
    assert 0.15 < pro["vpip"] < 0.25
    assert rock["vpip"] < 0.2 and 0.28 < gambler["vpip"] < station["vpip"] < maniac["vpip"]
    for passive in (rock, station):
        assert passive["pfr"] < passive["vpip"] / 3 and passive["aggression"] < 1
    for aggressive in (pro, gambler, maniac):
        assert aggressive["pfr"] > aggressive["vpip"] / 2 and aggressive["aggression"] > 1.5


@pytest.mark.parametrize(
    ("game", "better", "worse"),
    [
        ("poker", "tight-aggressive", "random"),
        ("poker", "tight-aggressive", "always-call"),
        ("dreidel", "survivor", "greedy"),
        ("dreidel", "greedy", "always-plain"),
    ],
)
def test_the_stronger_style_wins(result_of, game, better, worse):
    assert result_of("compare", better, worse, "--game", game, "--seed", 1)["better"] == better


def test_greedy_takes_the_most_coins_expected_from_this_spin():
    game = make_game("dreidel", {"seats": 3, "bank": 6})
    tables, greedy = game.deal(1, range(300)), agents.make("greedy")
    while len(rows := np.flatnonzero(tables.actors != NOBODY)) > 100:
        views = tables.views(rows)
        pot, half, shin = views.pot, (views.pot + 1) // 2, np.minimum(views.bank, 3)
        coins = np.array([pot + half - shin, 2 * half - 2, 2 * pot - 1 - shin])
        actions = greedy.act_batch(views)
        assert (coins[actions, np.arange(len(rows))] == coins.max(axis=0)).all()
        tables.apply(rows, actions)
