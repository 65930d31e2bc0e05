import numpy as np
import pytest

from envs.poker import FOLD
from tests.agents.poker.blueprint.asking import frequencies


def test_a_bet_between_two_sizes_is_met_with_the_pseudo_harmonic_mixture():
    def folds(chips):
        return np.mean(frequencies("", "Ks 8d 2c", f"raise 300, call, raise {chips}") == FOLD)

    half, pot, between = folds(300), folds(600), folds(420)
    as_half = (1 - 0.7) * 1.5 / (0.5 * 1.7)
    assert pot > half + 0.05
    assert between == pytest.approx(as_half * half + (1 - as_half) * pot, abs=0.02)


def test_a_token_bet_wins_few_pots():
    assert np.mean(frequencies("", "", "raise 2500, call, raise 100") == FOLD) < 0.1
