import pytest

from envs.poker.analysis.range_equity import equities


def test_a_weight_counts_as_that_share_of_a_hand():
    # On this river the queens lose to six holdings of aces, and beat six of jacks.
    found = equities(["QsQd", "AA:0.25, JJ"], "[2c 7d 9h] [4s] [3s]")
    assert found.exact and found.equity == pytest.approx((0.8, 0.2))


def test_sampling_follows_the_weights(monkeypatch):
    hands = ["QQ, AKs:0.1", "AA:0.25, JJ, AQo:0.6"]
    exact = equities(hands, "2c 7d 9h")
    monkeypatch.setattr("envs.poker.analysis.range_equity._MOST_RANKINGS", 0)
    sampled = equities(hands, "2c 7d 9h", samples=200_000)
    assert not sampled.exact and sampled.equity == pytest.approx(exact.equity, abs=0.004)
