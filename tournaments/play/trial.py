"""Try an agent outside its tournament, and forecast a model's run from one call."""

import contextlib
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from agents.catalog import make
from agents.game_support import support_for
from agents.hosts.llm.agent import LlmAgent
from agents.hosts.llm.reading import Reply, read_reply
from envs.core.engine import NOBODY
from envs.core.faults import Fault
from envs.core.game import Game
from envs.core.policy import Policy, constant_policy
from envs.core.views import Views
from envs.inputs.errors import InputError
from envs.jit import Array
from envs.players.dealer import Dealer, Roster
from envs.players.generators import derive_seed
from envs.players.protocol import Player, UniformPlayer, as_player
from envs.players.waiting import wait
from tournaments.config.tournament import Tournament
from tournaments.schedule.format import Finished
from tournaments.stats.intervals import MIN_SAMPLES

TRIAL_EPISODES = 24
_MOST_DEALS = 1000


def first_decision(game: Game, seed: int) -> Views | None:
    """The first view of the earliest deal with a decision. Short stacks can leave a deal none."""
    tables = (game.deal(seed, deal) for deal in range(_MOST_DEALS))
    return next((table.views(0) for table in tables if table.actors[0] != NOBODY), None)


def trial_roster(game: Game, agent: Player) -> Roster:
    return Roster(game, [UniformPlayer(), agent])


def first_fault(roster: Roster, seed: int) -> Fault | None:
    """Play a `trial_roster`'s agent from every seat, on other deals than the seed's own."""
    game, deals = roster.game, np.arange(TRIAL_EPISODES)
    tables = game.deal(derive_seed(seed, "trial"), deals)
    with contextlib.closing(Dealer(roster)) as dealer:
        try:
            dealer.begin_matches(0, 0, lasting=True, alone=bool(dealer.lone_players([1])))
            dealer.play_out(tables, np.eye(game.seats, dtype=np.int64)[deals % game.seats])
        except Fault as fault:
            return fault
    return None


_MOST_COST = 4000
"""In tens of decisions."""
_MOST_REHEARSED = 4000
"""In episodes."""


class Trial(NamedTuple):
    reply: Reply
    problem: str
    """Why the reply could not be played, if it could not."""


class _Passive(Player):
    """Checks and calls, or spins plain."""

    def compiled_policy(self, game: Game) -> Policy:
        return constant_policy(0)


class _BlackBox:
    """Plays a compiled policy without saying so, and is therefore scored as a model is."""

    stateless = True

    def __init__(self, policy: Policy) -> None:
        self._policy = policy

    def act_batch(self, views: Views) -> Array:
        return self._policy.act(views)


def rehearsal(tournament: Tournament) -> Tournament:
    """The start of the same run, with a plain built-in in place of every black box."""
    game = tournament.game
    policy = make(support_for(game.name).references[-1]).compiled_policy(game)
    stand_in = as_player(_BlackBox(policy or game.random_policy()))
    entrants = [
        each if each.agent.compiled_policy(game) else replace(each, agent=stand_in)
        for each in tournament.entrants
    ]
    enough = max(_MOST_REHEARSED, 2 * MIN_SAMPLES * tournament.format.episodes_per_sample)
    return replace(tournament, entrants=entrants, episodes=min(tournament.episodes, enough))


def try_model(tournament: Tournament, name: str, agent: LlmAgent) -> Trial:
    """One call, which is never taken from the store. Its prompt holds a match's earlier hands."""
    if (views := first_decision(tournament.game, tournament.seed)) is None:
        raise InputError(f'these rules leave "{name}" no decision to make', ("rules",))
    game, format = tournament.game, tournament.format
    factory = agent.make_factory(game)
    factory.caller.name, factory.caller.store, instances = name, None, factory.instances()
    earlier = agent.options.earlier_hands
    earlier = min(earlier, format.match_length - 1) if format.has_plain_episodes else earlier
    instances.begin_matches(lasting=earlier > 0)
    for deal in range(earlier if instances.observes() else 0):
        tables = game.deal(tournament.seed, deal + 1)
        Dealer(Roster(game, [_Passive()])).play(tables, np.zeros((1, game.seats), np.int64))
        instances.observe(tables.views(0, 0))
    try:
        reply = wait(factory.caller.reply("check", instances.first_messages(views, 0)))
    finally:
        factory.close()
    try:
        read_reply(reply, views[0])
    except InputError as error:
        return Trial(reply, error.cause)
    return Trial(reply, "")


def decisions_in_run(tournament: Tournament) -> Array:
    """By agent, the fewer and the more of two counts: with every black box playing at random, and
    with every one staying in to the end."""
    counts = [_count_decisions(tournament, each) for each in (UniformPlayer(), _Passive())]
    return np.sort(np.column_stack(counts))


def _count_decisions(tournament: Tournament, stand_in: Player) -> Array:
    game, format = tournament.game, tournament.format
    agents = (entrant.agent for entrant in tournament.entrants)
    roster = Roster(game, [each if each.compiled_policy(game) else stand_in for each in agents])
    rounds = max(int(_MOST_COST * format.match_length / format.cost / format.round), 1)
    samples = np.arange(min(rounds * format.round, tournament.samples, _MOST_COST))
    totals = np.zeros(format.agents)

    def count(finished: Finished) -> None:
        seating = finished.seating[:, : game.seats]
        turns = finished.tables.records["turns"][:, : game.seats]
        np.add.at(totals, seating[seating != NOBODY], turns[seating != NOBODY])

    dealers = [Dealer(roster) for _ in range(format.rotations)]
    format.play(dealers, samples * format.match_length, format.plan(samples).seatings, count)
    return totals * format.match_length * tournament.samples / len(samples)
