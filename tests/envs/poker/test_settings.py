import gymnasium
import pytest

from envs.inputs.errors import InputError
from envs.registry import make_game


@pytest.mark.parametrize(
    "rules", [{"blinds": [100, 50]}, {"seats": 11}, {"stack": [100]}, {"stack": 0}, {"ante": -1}]
)
def test_impossible_rules_are_refused(rules):
    with pytest.raises(InputError, match=next(iter(rules))):
        make_game("poker", rules)


def test_an_environment_posts_the_big_blind_ante_with_the_same_observation_layout():
    plain, with_ante = (
        gymnasium.make("envs:gelt/Poker-v0", seats=3, seat=2, big_blind_ante=ante).unwrapped
        for ante in (0, True)
    )
    with_ante.reset(seed=1)
    assert (with_ante.view.pot, with_ante.view.stacks) == (250, (9950, 9800, 10_000))
    assert with_ante.view.to_call == 100 and with_ante.observation_space == plain.observation_space
