"""The replies that bound a hold'em agent's exploitability, and how many hands suit each."""

import contextlib
import functools
from collections.abc import Iterator
from typing import NamedTuple

from agents.game_support import Reply, Score
from agents.poker.exact.range_probe import RangeProbe
from agents.poker.exact.replies import ExactReply
from agents.poker.local_best_response import LocalBestResponse, ScoredHand
from agents.probe import given_probabilities
from envs.core.game import Game
from envs.core.views import Views
from envs.players.protocol import Player
from envs.poker.rules.table import PREFLOP, RIVER, STREETS, TURN

LOCAL = "local best response"


class _Hands(NamedTuple):
    """They are counts and not times, so that a seed gives one result on every machine."""

    local: int
    """For each of the two."""
    river: int
    turn: int


def _usual_hands(game: Game, agent: Player, view: Views | None, is_stateless: bool) -> _Hands:
    """By how the agent tells its play. Each comes to a minute or so on two cores."""
    policy = agent.compiled_policy(game)
    if policy and policy.weigh_ranges:
        return _Hands(1500, 800, 300)
    if view is not None and agent.holding_probabilities(view):
        return _Hands(2000, 600, 80) if policy else _Hands(2000, 150, 0)
    if policy:
        return _Hands(3000, 400, 70)
    if view is not None and given_probabilities(agent, view):
        return _Hands(800, 200, 0)
    return _Hands(1500, 75, 0) if is_stateless else _Hands(10_000, 0, 0)


def replies_to(game: Game, agent: Player, view: Views | None, rivers: int) -> list[Reply]:
    """`view` is any decision of the game, or None if the blinds leave none."""
    is_stateless = agent.is_stateless(game)  # which builds a user's bot
    usual = _usual_hands(game, agent, view, is_stateless)
    is_known = is_stateless or (view is not None and agent.holding_probabilities(view))
    replies = []
    # Waiting for the turn often wins more: a greedy early bet ends hands that would have paid.
    for street in (PREFLOP, TURN):
        scorer = functools.partial(_local_scorer, game, agent, street)
        way = scorer if is_known else LocalBestResponse(agent, street)
        replies.append(Reply(LOCAL, STREETS[street], usual.local, way))
    for street, hands in ((RIVER, usual.river), (TURN, usual.turn)) if is_stateless else ():
        scorer = functools.partial(_exact_scorer, game, agent, street, rivers)
        replies.append(Reply(f"exact-{STREETS[street]}", STREETS[street], hands, scorer))
    return replies


@contextlib.contextmanager
def _local_scorer(game: Game, agent: Player, street: int) -> Iterator[Score]:
    with contextlib.closing(RangeProbe(game, agent)) as probe:
        yield lambda seed, deal: ScoredHand(game, probe, street, seed, deal).play()


@contextlib.contextmanager
def _exact_scorer(game: Game, agent: Player, street: int, rivers: int) -> Iterator[Score]:
    with contextlib.closing(RangeProbe(game, agent)) as probe:
        yield functools.partial(ExactReply(game, probe).gain, street, rivers)
