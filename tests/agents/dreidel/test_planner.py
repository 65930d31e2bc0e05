import tournaments


def test_planner_beats_both_heuristics_at_six_seats():
    config = {"game": "dreidel", "format": "gauntlet", "games": 120_000, "seed": 1}
    config |= {"challengers": ["planner", "survivor", "greedy"]}
    result = tournaments.run(config, agents=[{"type": "survivor", "name": "Field", "copies": 5}])
    assert [pair.better for pair in result.pairs[:2]] == ["planner"] * 2
