"""What every format offers to the runner."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, TypeAlias

import numpy as np

from envs.core.engine import MAX_SEATS
from envs.core.game import Game
from envs.core.parts import Counts
from envs.core.tables import Tables
from envs.inputs.errors import InputError
from envs.inputs.settings import Settings, one_of
from envs.native.compiler import Array, entry
from envs.players.dealer import Dealer
from envs.registry import game_type
from tournaments.formats.designs import ROUNDS, Design, choose_rounds, shuffled
from tournaments.statistics.intervals import Stakes
from tournaments.statistics.stopping import Stop

MAX_AGENTS = 500


class Options(Settings):
    """The config keys that belong to one format."""

    rounds: Annotated[str, one_of("kind of round", ("auto", *ROUNDS))] = "auto"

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
    match_length: int
    luck: str
    stop: Stop
    episodes: int
    """How many are asked for."""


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
    """Above 0 where the rotations are played in groups."""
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
    """A schedule of samples. A sample is a deal with all its rotations, or a match of such deals.

    Samples are independent of each other, and each is a function of the seed and its number.
    """

    round: int
    """How many samples it takes for all agents to have played equally."""
    rotations: int
    """How many times each deal is played."""
    default_episodes = 60_000
    is_head_to_head = False
    """Whether each sample is a meeting of two of the ranked agents."""
    can_focus = False
    """Whether `stop` may leave out some of a round's samples, each of which is one pairing."""
    ranking = "mean"
    is_zero_sum: ClassVar[bool] = True
    """Whether a sample's members are all who play in it."""

    options_type: ClassVar[type[Options]] = Options

    def __init__(self, setup: Setup, options: Options) -> None:
        self.game = game = setup.game
        self.agents, self.seed, self.match_length = setup.agents, setup.seed, setup.match_length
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
        """Who shares a table, in rounds that suit the run's length. Set `rotations` first."""
        suited = choose_rounds(agents, size, setup.episodes / self.episodes_per_sample)
        self.rounds = suited if options.rounds == "auto" else options.rounds
        if {self.rounds, suited} != {"whole"}:
            self.settled_keys = {"rounds": self.rounds}
        return Design(agents, size, self.seed, self.rounds)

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

    @property
    def stakes(self) -> Stakes:
        """A rare sample may hold the biggest pot that the table allows. Or it may put the game's
        swing at stake in each of its episodes, whose results then partly cancel."""
        least, most = (float(end * self.score_per_payoff) for end in self.game.payoff_range)
        episodes = self.episodes_per_member
        if self.has_rollouts:
            return Stakes(self.blunder, self.blunder * (1 + self.is_zero_sum), least, most)
        in_each = self.game.swing * self.score_per_payoff / episodes**0.5
        swings = max(in_each, most / episodes), max(2 * in_each, (most - least) / episodes)
        return Stakes(*swings, least, most)

    @property
    def blunder(self) -> float:
        """With rollouts no pot is won by luck, but a rare decision can still cost the game's swing.
        An agent with memory may also go wrong for a whole match, though by less in each episode."""
        swing = self.game.swing * self.score_per_payoff
        return float(swing * max(self.match_length**0.5 / 3, 1) / self.episodes_per_member)

    def style_glossary(self) -> dict[str, str]:
        """What the style columns mean, by key."""
        return dict(self.game.charts.glossary) if self.game.charts else {}

    def meeting_among(self, agents: Sequence[int]) -> Sequence[int]:
        """Two of these agents who may share a table, if there are any."""
        return agents[:2] if len(agents) > 1 else ()

    def rotation_groups(self, uncompiled: Collection[int]) -> list[slice]:
        """The rotations whose instances have to be held together, given who has instances."""
        return [slice(0, self.rotations)]

    def seatings_of(self, deals: Array, rotations: Array) -> Array:
        """The agents by table and seat, for one given rotation of each deal."""
        samples, episodes = np.divmod(deals, self.match_length)
        first = self.plan(samples).seatings[rotations, np.arange(len(deals))]
        moved = (np.arange(self.game.seats) + episodes[:, None]) % self.game.seats
        return np.take_along_axis(first, moved, axis=1)

    def play(self, dealers: Sequence[Dealer], deals: Array, seatings: Array, show: Show) -> Batch:
        """Play each deal once for each rotation, and each rotation with a dealer of its own."""
        logged = bool(show or dealers[0].roster.factories or self.has_rollouts)
        setup = self.game.setup(len(deals), dealers[-1].buffer(len(deals)))
        dealt = Tables(self.game, setup, logged=logged).begin(self.seed, deals)
        if self.match_length > 1:
            moved = np.arange(self.game.seats) + deals[:, None] % self.match_length
            dealt.records["labels"][:, : self.game.seats] = moved % self.game.seats
        rotations: list[Tables] = []
        for dealer, seating in zip(dealers, seatings, strict=True):
            tables = dealt if dealer is dealers[-1] else dealt.copy(dealer.buffer(len(deals)))
            dealer.play(tables, seating)
            dealer.show_outcomes(tables, seating)
            if show:
                show(Finished(tables, seating, deals, len(rotations)))
            rotations.append(tables)
        return Batch(deals, seatings, rotations)

    def join(self, parts: list[list[Any]]) -> Batch:
        """One batch, from those of a single table each, which are by rotation and then deal."""
        deals = np.concatenate([part.deals for part in parts[0]])
        seatings = np.array([[part.seatings[0, 0] for part in row] for row in parts])
        rotations = []
        for row in parts if self.has_plain_episodes else ():
            rotations.append(tables := Tables(self.game, self.game.setup(len(deals))))
            for at, part in enumerate(row):
                tables.replace_row(at, part.rotations[0])
        said = {key: each for row in parts for part in row for key, each in part.reasoning.items()}
        return Batch(deals, seatings, rotations, reasoning=said)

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

    def summarise(self, details: dict[str, Any]) -> list[str]:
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
