"""Play a review, as a gauntlet against known strategies, and put what it found into plain data."""

from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from agents.game_support import support_for
from envs.core.engine import MAX_SEATS
from envs.inputs.errors import InputError
from envs.inputs.settings import Whole
from envs.jit import Array
from tournaments.analyses.review.leaks import (
    CostlyMove,
    CostsHook,
    SituationGroup,
    costliest,
    find_leaks,
    whole_gap,
)
from tournaments.analyses.session import Options, Session
from tournaments.config.assembly import default_reference
from tournaments.config.loading import load
from tournaments.config.parse_agent import read_agent, read_field
from tournaments.config.tournament import Tournament
from tournaments.play.models import is_unlimited
from tournaments.runner import Run
from tournaments.stats.intervals import CONFIDENCE
from tournaments.version import __version__

HANDS, _MODEL_HANDS = 12_000, 4000
_WORLDS = 16
"""For an agent whose hands are free, more hands narrow the intervals sooner than more worlds."""


class ReviewOptions(Options):
    seats: Annotated[Whole, Field(ge=2, le=MAX_SEATS)] | None = None
    field: Sequence[str] = ()


def review_table(
    words: Sequence[str], options: ReviewOptions, settings: Mapping[str, Any]
) -> tuple[Tournament, list[str]]:
    """The tournament of these agents, and the words of its field. `settings` change config keys."""
    seats = options.seats or min(len(options.field) + 1, MAX_SEATS)
    config: dict[str, Any] = {"game": options.game, "rules": {"seats": max(seats, 2)}}
    changes = {**settings, **({} if options.seed is None else {"seed": options.seed})}
    for key in changes:
        if key.partition(".")[0] in ("luck", "format", "agents", "challengers", "stop"):
            raise InputError(f"--set {key}: a review settles this key itself")
    game = load(config | {"agents": ["random"] * MAX_SEATS}, changes).game
    others = list(options.field) or [default_reference(game)]
    agents = [read_agent(word, game) for word in words]
    field = read_field(others, game, agents)
    for player in field:
        if game.has_decisions and not player.compiled_policy(game):
            cause = (
                f'a review needs to know how the field plays, and "{player.name}" is a black box'
            )
            raise InputError(f"{cause}. Use scripts, or built-ins without memory", ("field",))
    if len({agent.name for agent in agents}) < len(agents) == len(set(words)):
        for agent, word in zip(agents, words, strict=True):
            agent.name = word
    config |= {"format": "gauntlet", "challengers": agents, "agents": field, "luck": "rollouts"}
    if not (is_metered := any(agent.is_metered for agent in agents)):
        config["rollouts"] = _WORLDS
    if options.budget or not any(map(is_unlimited, agents)):  # or else the run asks for a length
        hands = options.budget or (_MODEL_HANDS if is_metered else HANDS)
        config["episodes"] = hands * len(agents)
    return load(config, changes), others


FORMAT_VERSION = 1
_OTHER_SHARE = 0.05
"""A move is advised if the reference makes it in this many more of the decisions."""


class Review:
    """Plays a gauntlet and reviews its first challenger. A second one is an older version."""

    def __init__(self, tournament: Tournament, session: Session) -> None:
        game, format = tournament.game, tournament.format
        if not (situations := support_for(game.name).situations):
            raise InputError(f"{game.name} has no reviews")
        self.tournament, self.situations = tournament, situations(game)
        self.costs = CostsHook(self.situations, format.ranked)
        self.examples: dict[tuple[int, int, int], CostlyMove] = {}
        """Those that `to_dict` has given its leaks, by deal, rotation and step."""
        (run := Run(tournament)).hooks.append(self.costs)
        run.state.fits = ()  # costs are measured by the reference as it is
        self.result = session.finish(run)
        self._samples = self.result.episodes // format.episodes_per_sample
        self._scale = format.score_per_payoff / format.episodes_per_member

    def to_dict(self, field: Sequence[str], watch: Callable[[CostlyMove], str]) -> dict[str, Any]:
        """`watch` gives the command that shows an example."""
        result, tournament, sums = self.result, self.tournament, self.costs.sums
        assert tournament.reference
        own, *old = sorted(result.standings, key=lambda row: result.names.index(row.name))
        signs = np.array([1, 0][: len(result.standings)])
        gap, width = whole_gap(sums, signs, self._samples, tournament.game.swing)
        ends = [None if width is None else self._scale * (gap + side * width) for side in (-1, 1)]
        gap, groups = self._scale * gap, self._find(signs)
        leaks = [self._leak(group, watch) for group in groups]
        data = {"format_version": FORMAT_VERSION, "version": __version__, "agent": own.name}
        data |= {key: getattr(result, key) for key in ("game", "rules", "seed", "stopped", "unit")}
        data |= {"field": list(field), "reference": tournament.reference.name}
        data |= {key: getattr(own, key) for key in ("episodes", "score", "low", "high", "faults")}
        data |= {"confidence": CONFIDENCE, "gap": gap, "gap_low": ends[0], "gap_high": ends[1]}
        data["leaks"] = leaks
        data["other"] = gap - sum(leak["cost"] for leak in leaks)
        of_model = own.details.keys() & {"usage", "unreadable", "blocked"}
        data |= {key: own.details[key] for key in sorted(of_model)}
        if old:
            pair, change = result.pair(0, 1), np.array([1, -1])
            since: dict[str, Any] = {"agent": old[0].name, "score": old[0].score}
            since |= {key: getattr(pair, key) for key in ("difference", "low", "high")}
            since["fixed"], since["improved"] = [], []
            for group in self._find(-change):
                kind = "improved" if self._still_leaks(group, groups) else "fixed"
                since[kind].append(self._change(group, 1))
            since["broke"] = [self._change(group, 0) for group in self._find(change)]
            data["since"] = since
        return data

    def _find(self, signs: Array) -> list[SituationGroup]:
        is_minor = [name in self.situations.minor_features for name in self.situations.features]
        costs, swing = self.costs, self.tournament.game.swing
        return find_leaks(costs.sums, costs.shape, is_minor, signs, self._samples, swing)

    def _leak(self, group: SituationGroup, watch: Callable[[CostlyMove], str]) -> dict[str, Any]:
        part, move = self._costliest_part(group)
        leak = named = self._beside_reference(group, move)
        if part.values != group.values:
            named = self._beside_reference(part, move) | {"low": None, "high": None}
            leak["worst_part"] = named
        examples = self._examples(part, move, named["advice"])
        self.examples |= {(each.deal, each.rotation, each.step): each for each in examples}
        return leak | {"examples": [self._example(each, watch) for each in examples]}

    def _beside_reference(self, group: SituationGroup, move: int) -> dict[str, Any]:
        own, other = (self._moves(group, name, 0, name) for name in ("played", "instead"))
        more = {
            kind: share - own["played"].get(kind, 0) for kind, share in other["instead"].items()
        }
        better = max(more, key=more.__getitem__)
        is_advised = better != self.situations.moves[move] and more[better] >= _OTHER_SHARE
        return (
            self._figures(group, "cost", move)
            | own
            | other
            | {"advice": better if is_advised else None}
        )

    def _costliest_part(self, group: SituationGroup) -> tuple[SituationGroup, int]:
        """Where to look first, and the kind of move that costs most there. That is the group
        itself, unless it is wide and none of its parts is sure."""
        depth = max(
            len(self.costs.shape) - len(self.situations.minor_features) - len(group.values), 0
        )
        costs = self._part(self.costs.sums["cost"][0], group)
        costs = costs.reshape(*costs.shape[:depth], -1, costs.shape[-1]).sum(axis=-2)
        *values, move = map(int, np.unravel_index(costs.argmax(), costs.shape))
        part = SituationGroup((*group.values, *values), float(costs.max()) / self._samples, 0.0)
        return part if values else group, move

    def _examples(self, group: SituationGroup, move: int, advice: str | None) -> list[CostlyMove]:
        """Decisions in which it made that move, and the reference would follow the advice."""
        cells = set(self._part(np.arange(np.prod(self.costs.shape)), group).ravel().tolist())
        cases = [case for case in self.costs.examples if case.cell in cells and case.played == move]
        advised = [case for case in cases if self.situations.moves[case.instead] == advice]
        return costliest([each for case in advised or cases for each in self.costs.examples[case]])

    def _still_leaks(self, better: SituationGroup, leaks: list[SituationGroup]) -> bool:
        """Whether it overlaps a place that a leak names, or has kept over half of its cost."""
        named = (self._costliest_part(leak)[0].values for leak in leaks)
        overlaps = any(
            all(a == b for a, b in zip(each, better.values, strict=False)) for each in named
        )
        return overlaps or self._by_kind("cost", better)[0].sum() / self._samples > better.cost

    def _change(self, group: SituationGroup, worse: int) -> dict[str, Any]:
        moves = self._moves(group, "played", 0, "played") | self._moves(
            group, "played", 1, "before"
        )
        costs = self._by_kind("cost", group)
        return (
            self._figures(group, "change", int((costs[worse] - costs[1 - worse]).argmax())) | moves
        )

    def _figures(self, group: SituationGroup, key: str, move: int) -> dict[str, Any]:
        where, figure, width = self._where(group), *(self._scale * each for each in group[1:])
        return {
            "where": where,
            "situation": self.situations.phrase(where),
            "test": " and ".join(self.situations.tests(where)),
            **{key: figure, "low": figure - width, "high": figure + width},
            "decisions": round(self._by_kind("played", group)[0].sum()),
            "move": self.situations.moves[move],
        }

    def _where(self, group: SituationGroup) -> dict[str, str]:
        """The group's value of each feature, and of any later one that all its decisions share."""
        seen, where = self._part(self.costs.sums["played"].sum(axis=(0, 2)), group), {}
        for depth, (name, values) in enumerate(self.situations.features.items()):
            if depth < len(group.values):
                where[name] = values[group.values[depth]]
            elif len(met := set(seen.nonzero()[depth - len(group.values)].tolist())) == 1:
                where[name] = values[met.pop()]
        return where

    def _moves(self, group: SituationGroup, name: str, agent: int, key: str) -> dict[str, Any]:
        """The share of each kind of move, and the mean size of those that have one."""
        counts, sizes = (self._by_kind(each, group)[agent] for each in (name, f"{name} size"))
        kinds = list(zip(self.situations.moves, counts.tolist(), sizes.tolist(), strict=True))
        return {
            key: {kind: count / float(counts.sum()) for kind, count, _ in kinds if count},
            f"{key}_sizes": {kind: size / count for kind, count, size in kinds if size},
        }

    def _example(self, example: CostlyMove, watch: Callable[[CostlyMove], str]) -> dict[str, Any]:
        place = {key: getattr(example, key) for key in ("deal", "rotation", "step", "turn")}
        if example.reasoning:
            place["reasoning"] = example.reasoning.get(example.step, "")
        return place | {"cost": example.cost, "command": watch(example)}

    def _by_kind(self, name: str, group: SituationGroup) -> Array:
        """A sum over the group's cells, by agent and kind of move."""
        by_cell = self.costs.sums[name].swapaxes(0, 1)
        return np.array(self._part(by_cell, group).reshape(-1, *by_cell.shape[1:]).sum(axis=0))

    def _part(self, by_cell: Array, group: SituationGroup) -> Array:
        return np.asarray(by_cell.reshape(self.costs.shape + by_cell.shape[1:])[group.values])
