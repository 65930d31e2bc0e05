import gymnasium
import numpy as np

import agents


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
