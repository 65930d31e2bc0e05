"""What every format offers to the runner."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, TypeAlias

import numpy as np
from pydantic import Field

from envs.core.engine import MAX_SEATS
from envs.core.game import Game
from envs.core.parts import Counts
from envs.core.tables import Tables
from envs.inputs.errors import InputError
from envs.inputs.settings import Settings, one_of
from envs.jit import Array, entry
from envs.players.dealer import Dealer
from envs.registry import game_type
from tournaments.schedule.designs import ROUNDS, Design, choose_rounds, shuffled
from tournaments.schedule.matches import Matches, Memory, default_length, moved_on
from tournaments.stats.intervals import Stakes
from tournaments.stats.verdicts import Stop

MAX_AGENTS = 500


class Options(Settings):
    """The config keys that belong to one format."""

    rounds: Annotated[str, one_of("kind of round", ("auto", *ROUNDS))] = Field(
        "auto",
        description="which tables a round holds. `whole` has every set of agents once, `cyclic` "
        "as many tables as there are agents, and `short` every agent once. `auto` "
        "takes `whole` if that is at most twice `episodes`, or else `cyclic` if "
        "that overruns them by at most a third, or else `short`",
    )

    def entries(self) -> dict[str, list[Any]]:
        """Its own lists of agents, by key. They are numbered before the config's `agents`."""
        return {}

    def implied_rules(self, game: type[Game]) -> dict[str, Any]:
        """The game's rules that these keys settle."""
        return {}


@dataclass(frozen=True)
class Setup:
    """What every format is told of its tournament."""

    game: Game
    agents: int
    challengers: int
    """How many of the agents come from `Options.entries`."""
    seed: int
    match_length: int | None
    """None leaves it to the format."""
    luck: str
    stop: Stop
    episodes: int
    """How many are asked for."""
    memory: Memory


@dataclass(frozen=True)
class Plan:
    """The seating of a batch of samples."""

    members: Array
    """By sample, the agents who get a score from it."""
    seatings: Array
    """Agents by rotation, sample and seat."""


Reasoning: TypeAlias = dict[tuple[int, int], dict[int, str]]
"""What models said of their moves: by deal and rotation, and then by the action's number."""


@dataclass(frozen=True)
class Batch:
    """Finished episodes: every rotation of some deals. The next batch reuses their memory."""

    deals: Array
    seatings: Array
    """Agents by rotation, deal and seat."""
    rotations: list[Tables]
    first_rotation: int = field(default=0, kw_only=True)
    """Agents with memory play one rotation after the other."""
    reasoning: Reasoning = field(default_factory=dict, kw_only=True)


@dataclass(frozen=True)
class Finished:
    """Logged tables of one rotation, at which the game's own episodes have just ended."""

    tables: Tables
    seating: Array
    deals: Array
    rotation: int
    numbers: Array | None = None
    """In a freezeout, the number of each table's hand within its tournament, from 1."""
    reasoning: dict[int, str] | None = None
    """Of a freezeout's hand that was played alone, what models said, by the action's number."""


Show: TypeAlias = Callable[[Finished], None] | None
"""Called with every finished table. None is quicker, since compiled play then keeps no log."""


class Format(ABC):
    """Seats samples. A sample is a deal with all its rotations, or a match of such deals.
    Where someone must not meet a deal twice, rotations become matches with deals of their own.

    Samples are independent of each other, and each is a function of the seed and its number.
    """

    round: int
    """How many samples it takes for all agents to have played equally."""
    rotations: int
    """How many seatings a sample has."""
    default_episodes = 60_000
    is_head_to_head = False
    """Whether each sample is a meeting of two of the ranked agents."""
    can_focus = False
    """Whether `stop` may leave out some of a round's samples, each of which is one pairing."""
    draws_tables = False
    """Whether its tables are a sample of those that the agents could form."""
    ranking = "mean"
    is_zero_sum: ClassVar[bool] = True
    """Whether a sample's members are all who play in it."""

    options_type: ClassVar[type[Options]] = Options

    def __init__(self, setup: Setup, options: Options) -> None:
        self.game = game = setup.game
        self.agents, self.seed, self.memory = setup.agents, setup.seed, setup.memory
        self.match_length = setup.match_length or 1
        self.gives_fresh_deals = bool(self.memory.unseen_only) and setup.luck != "duplicate"
        self.ranked = setup.agents
        """How many agents, from the first, are in the standings."""
        self.rotates = setup.luck != "none" and game.has_decisions
        self.unit, self.episode_word = game.unit, game.episode_word
        self.unit_meaning = game.unit_meaning
        self.rounds = "whole"
        self.settled_keys: dict[str, Any] = {}
        """What a written config must say to seat the agents alike, whatever its length."""
        self.style_columns, self.count_columns = dict(game.style_columns), dict(game.count_columns)
        self.luck_weights = dict(game.luck_weights) if setup.luck == "adjusted" else {}
        self.has_rollouts = setup.luck == "rollouts"

    @staticmethod
    def default_seats(game: str, agents: int, challengers: int) -> int:
        at_table = agents - challengers + bool(challengers)
        if at_table > MAX_SEATS or game_type(game).rules_type.fixed_seats:
            return int(game_type(game).rules_type.model_fields["seats"].default)
        return max(at_table, 2)

    def require_agents(self, agents: int, needed: int) -> None:
        if agents < needed:
            raise InputError(
                f"{self.game.seats} seats need at least {needed} agents here, but there are "
                f'{agents}. Add agents, give one "copies: N", or lower rules.seats.',
                ("agents",),
            )

    def make_design(self, agents: int, size: int, setup: Setup, options: Options) -> Design:
        """Who shares a table, in matches and rounds that suit the run's length.

        Set `rotations` first.
        """
        if self.memory.agents and not setup.match_length:
            run = setup.episodes, self.rotations, math.comb(agents, size)
            self.match_length = default_length(*run, are_pairings=self.is_head_to_head)
        if self.memory.agents or self.match_length > 1:
            self.settled_keys["match_length"] = self.match_length
        suited = choose_rounds(agents, size, setup.episodes / self.episodes_per_sample)
        self.rounds = suited if options.rounds == "auto" else options.rounds
        if {self.rounds, suited} != {"whole"}:
            self.settled_keys["rounds"] = self.rounds
        design = Design(agents, size, self.seed, self.rounds)
        self.draws_tables = not design.is_complete
        return design

    @abstractmethod
    def plan(self, samples: Array) -> Plan: ...

    def seat(self, members: Array, samples: Array) -> Plan:
        """Each sample's members at one table, in an order of its own, and then rotated."""
        orders = shuffled(members, samples, self.seed, "seating")
        return Plan(members, rotated(orders, self.rotations))

    @property
    def has_plain_episodes(self) -> bool:
        """Whether an episode is one of the game's own, so that a batch's tables hold all of it."""
        return self.episode_word == self.game.episode_word

    @property
    def has_long_matches(self) -> bool:
        """Whether a match is more than one of the game's episodes."""
        return self.match_length > 1 or not self.has_plain_episodes

    @property
    def has_notes_across_deals(self) -> bool:
        return self.match_length > 1 and bool(self.memory.agents)

    @property
    def episodes_per_sample(self) -> int:
        return self.rotations * self.match_length

    @property
    def episodes_per_member(self) -> int:
        """How many of a sample's episodes each of its members plays."""
        return self.episodes_per_sample

    @property
    def cost(self) -> float:
        """Roughly how long a sample takes, in tens of decisions."""
        return self.episodes_per_sample * self.game.cost

    @property
    def score_per_payoff(self) -> float:
        return self.game.score_per_payoff

    def stakes(self, deals: int = 1) -> Stakes:
        """Of so many deals in all their seatings. Rarely, they hold the biggest pot that the table
        allows. Or they put the game's swing at stake in each episode, whose results partly cancel.
        """
        least, most = (float(end * self.score_per_payoff) for end in self.game.payoff_range)
        episodes = self.episodes_per_member // self.match_length * deals
        if self.has_rollouts:
            blunder = self.blunder(deals)
            return Stakes(blunder, blunder * (1 + self.is_zero_sum), least, most)
        in_each = self.game.swing * self.score_per_payoff / episodes**0.5
        swings = max(in_each, most / episodes), max(2 * in_each, (most - least) / episodes)
        return Stakes(*swings, least, most)

    def blunder(self, deals: int = 1) -> float:
        """With rollouts no pot is won by luck, but a rare decision can still cost the game's swing.
        An agent with memory may also go wrong for many deals, though by less in each."""
        episodes = self.episodes_per_member // self.match_length * deals
        return float(self.game.swing * self.score_per_payoff * max(deals**0.5 / 3, 1) / episodes)

    def style_glossary(self) -> dict[str, str]:
        """What the style columns mean, by key."""
        return dict(self.game.charts.glossary) if self.game.charts else {}

    def meeting_among(self, agents: Sequence[int]) -> Sequence[int]:
        """Two of these agents who may share a table, if there are any."""
        return agents[:2] if len(agents) > 1 else ()

    @property
    def fresh_matches(self) -> int:
        """How many matches a sample becomes where someone must not meet a deal twice."""
        return self.rotations if self.gives_fresh_deals else 1

    def matches(
        self, samples: Array, plan: Plan, *, is_one_table: bool = False
    ) -> Iterator[Matches]:
        """The matches of some samples, by kind. Deals are numbered match after match.

        The samples of a season `is_one_table`, whose deals must not depend on any other.
        """
        remembers, counts = self._seats(self.memory.agents, plan), self._matches_in(samples, plan)
        kinds = counts * remembers
        first, stride = self.memory.first_sample, counts if is_one_table else self.fresh_matches
        starts = samples + np.maximum(samples - first, 0) * (stride - 1)
        for kind in np.unique(kinds).tolist() if self.memory.agents else [0]:
            (chosen,), count = np.nonzero(kinds == kind), max(kind, 1)
            rows, places = chosen.repeat(count), np.tile(np.arange(count), len(chosen))
            seatings = plan.seatings
            if self.memory.agents:
                by_place = seatings[:, chosen].reshape(-1, count, len(chosen), seatings.shape[2])
                seatings = by_place.swapaxes(1, 2).reshape(len(by_place), len(rows), -1)
            first_deals = (starts[rows] + places) * self.match_length
            yield Matches(rows, places, first_deals, np.ascontiguousarray(seatings), kind > 0)

    def samples_of(self, deals: Array) -> tuple[Array, Array]:
        """Each deal's sample, and which of that sample's matches it belongs to."""
        matches, first = deals // self.match_length, self.memory.first_sample
        later, places = np.divmod(np.maximum(matches - first, 0), self.fresh_matches)
        return np.minimum(matches, first) + later, places

    def rotations_of(self, deal: int) -> int:
        """How often a deal is played: never, for the spare numbers of a stateless table."""
        samples, (place,) = self.samples_of(np.array([deal]))
        (count,) = self._matches_in(samples, self.plan(samples))
        return int(self.rotations // count * (place < count))

    def seatings_of(self, deals: Array, rotations: Array) -> Array:
        """The agents by table and seat, for one given rotation of each deal."""
        samples, places = self.samples_of(deals)
        plan = self.plan(samples)
        seatings = rotations * self._matches_in(samples, plan) + places
        return moved_on(plan.seatings[seatings, np.arange(len(deals))], deals % self.match_length)

    def _matches_in(self, samples: Array, plan: Plan) -> Array:
        is_fresh = self._seats(self.memory.unseen_only, plan) & (
            samples >= self.memory.first_sample
        )
        return np.where(is_fresh, self.fresh_matches, 1)

    @staticmethod
    def _seats(agents: tuple[int, ...], plan: Plan) -> Array:
        """By sample, whether it seats any of these."""
        if not agents:
            return np.zeros(len(plan.members), np.bool_)
        return np.array(np.isin(plan.seatings, agents).any(axis=(0, 2)))

    def play(
        self,
        dealers: Iterable[Dealer],
        deals: Array,
        seatings: Array,
        show: Show,
        buffer: Array | None = None,
    ) -> Batch:
        """Play each deal once for each rotation, for which `dealers` gives one that is ready.

        The records go into any `buffer`, by rotation and deal.
        """
        rotations: list[Tables] = []
        for dealer, seating in zip(dealers, seatings, strict=True):
            if not rotations:
                logged = bool(show or dealer.roster.factories or self.has_rollouts)
                dealt = self._deal(deals, None if buffer is None else buffer[-1], logged=logged)
            own = None if buffer is None else buffer[len(rotations)]
            tables = dealt if len(rotations) == len(seatings) - 1 else dealt.copy(own)
            dealer.play_out(tables, seating)
            if show:
                show(Finished(tables, seating, deals, len(rotations)))
            rotations.append(tables)
        return Batch(deals, seatings, rotations)

    def _deal(self, deals: Array, buffer: Array | None, *, logged: bool) -> Tables:
        game = self.game
        dealt = Tables(game, game.blank_records(len(deals), buffer), logged=logged).begin(
            self.seed, deals
        )
        if self.match_length > 1:
            moved = np.arange(game.seats) + deals[:, None] % self.match_length
            dealt.records["labels"][:, : game.seats] = moved % game.seats
        return dealt

    def join(self, parts: list[list[Any]]) -> Batch:
        """One batch, from logged ones of a single rotation each. They are listed by rotation."""
        deals = np.concatenate([part.deals for part in parts[0]])
        seatings = np.array([np.concatenate([part.seatings[0] for part in row]) for row in parts])
        rows = parts if self.has_plain_episodes else ()
        rotations = [Tables.joined([part.rotations[0] for part in row]) for row in rows]
        said = {key: each for row in parts for part in row for key, each in part.reasoning.items()}
        first = parts[0][0].first_rotation
        return Batch(deals, seatings, rotations, first_rotation=first, reasoning=said)

    def payoffs(self, batch: Batch) -> Array:
        """By rotation, deal and seat."""
        return np.array([tables.payoffs for tables in batch.rotations])

    def wins(self, batch: Batch, payoffs: Array) -> Array:
        """What `share_won` counts, by rotation, deal and seat."""
        return payoffs > 0 if payoffs.dtype.kind == "i" else payoffs.clip(0, 1)  # a shared win

    def count(self, batch: Batch) -> list[Counts]:
        played = zip(batch.rotations, batch.seatings, strict=True)
        return [self.game.count(tables, seating, self.agents) for tables, seating in played]

    def describe(self, counts: Counts) -> dict[str, Any]:
        return self.game.describe(counts)

    def describe_agent(self, counts: Counts, agent: int) -> dict[str, Any]:
        return self.game.describe_agent(counts, agent)

    def summarise(self, details: Mapping[str, Any]) -> list[str]:
        return self.game.summarise(details)


def rotated(orders: Array, rotations: int) -> Array:
    """By rotation, the orders moved on by that many seats."""
    seatings = np.empty((rotations, *orders.shape), np.int64)
    _rotate(orders, seatings)
    return seatings


@entry
def _rotate(orders: Array, seatings: Array) -> None:
    seats = orders.shape[1]
    for rotation in range(len(seatings)):
        for row in range(len(orders)):
            for seat in range(seats):
                place = seat + rotation
                seatings[rotation, row, seat] = orders[row, place - seats * (place >= seats)]
