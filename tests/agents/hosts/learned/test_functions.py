import gymnasium
import numpy as np
import pytest
import torch

import agents
import tournaments
from envs.registry import make_game


class Net:
    def __init__(self):
        self.weights = np.zeros(1, int)

    def choose(self, observations, masks):
        return self.weights.repeat(len(masks))


def test_as_an_opponent_a_method_is_frozen_and_a_lambda_is_live():
    net = Net()
    made = [
        gymnasium.make("envs:gelt/Kuhn-v0", seat=1, opponents=agents.from_policy(policy))
        for policy in (net.choose, lambda o, m: net.choose(o, m))
    ]
    net.weights[0] = 2  # from checking to betting
    assert [env.reset(seed=1)[1]["action_mask"][1] for env in made] == [0, 1]


def test_a_tensor_with_a_gradient_is_an_answer():
    calls = torch.full((2, 2), -1.0, requires_grad=True)
    agent = agents.from_policy(lambda o, m: calls, raise_sizes="any")
    assert agent.act_batch(make_game("poker").deal(1, range(2)).views(range(2))).tolist() == [0, 0]


def with_chances(chances):
    return agents.from_policy(lambda o, m: np.tile(chances, (len(m), 1)), probabilities=True)


def test_probabilities_are_drawn_by_the_seed_and_read_exactly():
    agent, views = (
        with_chances([0.25, 0, 0.75]),
        make_game("kuhn").deal(1, range(9999)).views(range(9999)),
    )
    assert agent.act_batch(views).mean() == pytest.approx(0.75, abs=0.015)
    assert (agent.probabilities(views).of([-1, 0, 1]) == [0, 0.25, 0.75]).all()
    config = {"game": "leduc", "agents": [agent, "random"], "hands": 200, "seed": 1}
    first, again = (tournaments.run(config, workers=1).standings for _ in range(2))
    assert first == again


def test_the_chance_of_a_masked_action_goes_to_the_legal_ones_and_is_counted():
    agent, views = (
        with_chances([0.2, 0.6, 0.2]),
        make_game("kuhn").deal(1, range(9999)).views(range(9999)),
    )
    assert agent.act_batch(views).mean() == pytest.approx(0.5, abs=0.015)
    assert agent.take_masked_actions() / 9999 == pytest.approx(0.6, abs=0.025)


@pytest.mark.parametrize(
    ("chances", "message"),
    [
        ([1, 0], "shape"),
        ([2, -1, 0], "softmax"),
        ([0.1] * 3, "sum to 1"),
        ([np.nan] * 3, "sum to 1"),
    ],
)
def test_what_is_no_distribution_is_a_fault(chances, message):
    config = {"game": "kuhn", "agents": [with_chances(chances), "random"], "hands": 20}
    with pytest.raises(RuntimeError, match=message):
        tournaments.run(config, workers=1)


def test_one_policy_entered_twice_has_its_masked_actions_counted_for_each_entry():
    folder = agents.from_policy(lambda observations, masks: np.ones(len(masks), int))
    config = {"game": "poker", "agents": [folder, folder, "always-call"], "rules": {"seats": 2}}
    warnings = tournaments.run(config, hands=200, seed=1, workers=1).details["warnings"]
    assert {each["name"] for each in warnings} == {"policy 1", "policy 2"}


def counting(seen):
    """Its state is its decisions in this match, and the card that it last held."""

    def policy(observations, masks, states):
        is_second = observations[:, 9] * observations[:, 1] == 1  # seat 0, after its own check
        cards = observations[:, 3:6].argmax(axis=1)
        assert (states[is_second, 1] == cards[is_second]).all()
        seen.extend(zip(states[:, 0], is_second, strict=True))
        return np.zeros(len(masks), int), np.column_stack([states[:, 0] + 1, cards])

    return agents.from_policy(policy, state_size=2)


def test_a_recurrent_policy_has_a_state_for_each_table_and_match():
    seen = []
    field = [{"agent": counting(seen), "name": "mine"}, "always-raise"]
    config = {"game": "kuhn", "agents": field, "match_length": 2}
    tournaments.run(config, hands=400, seed=1, workers=1)
    # In two hands it checks and calls in seat 0, and calls in seat 1.
    assert np.bincount([int(count) for count, _ in seen]).tolist() == [200] * 3
    assert sum(is_second for _, is_second in seen) == 200


def test_as_an_opponent_its_tables_start_their_matches_apart():
    seen = []
    many = gymnasium.make_vec("envs:gelt/Kuhn-v0", 32, opponents=counting(seen), match_length=3)
    many.reset(seed=1), many.action_space.seed(1)
    ended = sum(many.step(many.action_space.sample())[4]["match_ended"].sum() for _ in range(60))
    counts = [count for count, _ in seen]
    assert max(counts) <= 4 and ended <= counts.count(0) <= ended + 32
