import pytest


@pytest.mark.parametrize("opponent", ["always-call", "tight-passive", "maniac"])
def test_it_gains_with_match_length(duel, opponent):
    def standing(length):
        keys = {"match_length": length, "episodes": 40_000, "luck": "adjusted"}
        rows = duel({"type": "adaptive"}, opponent, **keys).standings
        return next(row for row in rows if row.name == "Bot")

    assert standing(100).low > standing(1).high
