"""The trackers' figures, counted again from the actions of each hand."""

from collections import Counter

import numpy as np
import pytest

import agents
from envs.core.engine import NOBODY
from envs.poker import CALL
from envs.registry import make_game


def test_styles_match_a_plain_count():
    game, agent, seen = make_game("poker", {"seats": 4}), agents.make("loose-aggressive"), Counter()
    tables, flags = game.deal(1, range(1500)), [set() for _ in range(1500)]
    while len(rows := np.flatnonzero(tables.actors != NOBODY)):
        views = tables.views(rows)
        actions = agent.act_batch(views)
        for row, view, action in zip(rows, views, actions, strict=True):
            raises, calls = action > CALL, action == CALL and view.to_call > 0
            if view.seat == 1 and view.street == "preflop":
                may_three_bet = view.can_raise and sum(e.action > CALL for e in view.history) == 1
                happened = {"chose": True, "entered": raises or calls, "raised": raises}
                happened |= {"could": may_three_bet, "three_bet": may_three_bet and raises}
                flags[row] |= {name for name, did in happened.items() if did}
            elif view.seat == 1:
                seen.update(raises=int(raises), calls=int(calls))
        tables.apply(rows, actions)
    for row, end in enumerate(tables.views(range(1500), 1)):
        left_early = any(event == ("preflop", 1, -1) for event in end.history)
        showdown = not end.folded[1] and end.folded.count(False) > 1
        seen.update(flags[row], flops=int(bool(end.board) and not left_early))
        seen.update(showdowns=int(showdown), won=int(showdown and end.payoffs[1] >= 0))
    details = game.describe_agent(game.count(tables, np.tile(np.arange(4), (1500, 1)), 4), 1)
    assert details.pop("score_by_position") == {"bb": pytest.approx(tables.payoffs[:, 1].mean())}
    assert details == {
        "vpip": seen["entered"] / seen["chose"],
        "pfr": seen["raised"] / seen["chose"],
        "three_bet": seen["three_bet"] / seen["could"],
        "aggression": seen["raises"] / seen["calls"],
        "went_to_showdown": seen["showdowns"] / seen["flops"],
        "won_at_showdown": seen["won"] / seen["showdowns"],
    }
