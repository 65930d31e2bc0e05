"""Black boxes that differ in kind, for the benchmarks of rollouts and reviews."""

import numpy as np

import agents
from tournaments.starter.my_bot import MyBot

THRESHOLDS = MyBot()
SCRIPT = {
    "type": "scripted",
    "script": [
        {"if": {"street": "preflop", "hand": "TT+, AQs+, AKo"}, "do": "raise 1pot"},
        {
            "if": {
                "hand": "22+, A2s+, K9s+, QTs+, JTs, A9o+, KJo+",
                "street": "preflop",
                "raises": 0,
            },
            "do": "raise 3bb",
        },
        {
            "if": {
                "hand": "22+, A2+, K5+, Q8+, J8+, T8+, 98, 87s",
                "street": "preflop",
                "to_call": "<= 3bb",
            },
            "do": "call",
        },
        {"if": {"equity": ">= 0.8", "street": "flop..river"}, "do": "raise 0.75pot"},
        {"if": {"to_call": 0, "chance": 0.25}, "do": "raise 0.5pot"},
        {"if": {"equity": ">= 0.55", "street": "flop..river"}, "do": "call"},
        {"do": "check"},
    ],
}


class NoisyChampion:
    """`champion` with dice of its own, but a share of its actions are those of `random`."""

    stateless = True

    def __init__(self, share):
        self.share, self.salt = share, np.uint64(0x5A17)
        self.champion, self.random = agents.make("champion"), agents.make("random")

    def act_batch(self, views):
        is_noise = views.draw(7) < self.share
        views.records["dice"] ^= self.salt
        return np.where(is_noise, self.random.act_batch(views), self.champion.act_batch(views))
