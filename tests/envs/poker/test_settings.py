import pytest

from envs.inputs.errors import InputError
from envs.registry import make_game


@pytest.mark.parametrize(
    "rules", [{"blinds": [100, 50]}, {"seats": 11}, {"stack": [100]}, {"stack": 0}, {"ante": -1}]
)
def test_impossible_rules_are_refused(rules):
    with pytest.raises(InputError, match=next(iter(rules))):
        make_game("poker", rules)
