import pytest

import tournaments
from agents.poker.heuristic import STYLES


@pytest.mark.parametrize("other", [*STYLES, "always-call", "always-raise", "always-fold"])
def test_it_beats_every_heuristic_and_scripted_built_in(other):
    config = {"game": "poker", "agents": ["blueprint", other], "hands": 120_000, "seed": 1}
    assert tournaments.run(config, workers=1).pairs[0].better == "blueprint"
