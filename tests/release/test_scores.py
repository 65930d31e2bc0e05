"""The bundled tournaments give the seeded scores of the first release.

Intervals are left out, since they can be corrected without changing what is played. The runs of
poker6, poker-heads-up and dreidel6 go past the 8,000 deals on which the luck weights are fitted.
"""

import json
from pathlib import Path

import pytest

import tournaments

RECORDED = json.loads((Path(__file__).parent / "scores.json").read_text("utf-8"))


def leaves(value, path=""):
    """Nested data as one flat mapping, so that keys which were added later can be passed over."""
    if not isinstance(value, dict | list):
        return {path: value}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {at: leaf for key, part in parts for at, leaf in leaves(part, f"{path}/{key}").items()}


@pytest.mark.parametrize("config", RECORDED)
def test_a_bundled_tournament_scores_as_it_did(config):
    result = tournaments.run(config, episodes=RECORDED[config]["episodes"], workers=1)
    found, expected = leaves(json.loads(json.dumps(result.to_dict()))), leaves(RECORDED[config])
    for at, value in expected.items():
        assert found[at] == (pytest.approx(value, abs=1e-7) if type(value) is float else value), at
