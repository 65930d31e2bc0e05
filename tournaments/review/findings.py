"""Play a review, and put what it found into plain data: the command's JSON."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from agents.support import SUPPORT
from envs.inputs.errors import InputError
from envs.native.compiler import Array
from tournaments.config.tournament import Tournament
from tournaments.review.leaks import SituationGroup, find_leaks
from tournaments.review.sums import CostsHook, Example, costliest
from tournaments.runner import Run
from tournaments.scorecard.session import Session
from tournaments.statistics.intervals import CONFIDENCE
from tournaments.version import __version__

FORMAT_VERSION = 1


class Review:
    """Plays a gauntlet and reviews its first challenger. A second one is an older version."""

    def __init__(self, tournament: Tournament, session: Session) -> None:
        game, schedule = tournament.game, tournament.format
        if not (situations := SUPPORT[game.name].situations):
            raise InputError(f"{game.name} has no reviews")
        self.tournament, self.situations = tournament, situations(game)
        self.costs = CostsHook(self.situations, schedule.ranked)
        (run := Run(tournament)).hooks.append(self.costs)
        self.result = session.finish(run)
        self._samples = self.result.deals // schedule.match_length
        self._scale = schedule.score_per_payoff / schedule.episodes_per_member

    def to_dict(self, field: Sequence[str], watch: Callable[[int, int], str]) -> dict[str, Any]:
        """`watch` gives the command that shows a deal and rotation."""
        result, tournament, sums = self.result, self.tournament, self.costs.sums
        assert tournament.reference
        own, *old = sorted(result.standings, key=lambda row: result.names.index(row.name))
        signs = np.array([1, 0][: len(result.standings)])
        gap = float(sums["cost"][0].sum() * self._scale / self._samples) if "cost" in sums else 0.0
        leaks = [self._leak(group, watch) for group in self._find(signs)]
        data = {"format_version": FORMAT_VERSION, "version": __version__, "agent": own.name}
        data |= {key: getattr(result, key) for key in ("game", "rules", "seed", "stopped", "unit")}
        data |= {"field": list(field), "reference": tournament.reference.name}
        data |= {key: getattr(own, key) for key in ("episodes", "score", "low", "high", "faults")}
        data |= {"confidence": CONFIDENCE, "gap": gap, "leaks": leaks}
        data["other"] = gap - sum(leak["cost"] for leak in leaks)
        data |= {key: own.details[key] for key in ("usage", "unreadable") if key in own.details}
        if old:
            pair, change = result.pair(0, 1), np.array([1, -1])
            since = {"agent": old[0].name, "score": old[0].score}
            since |= {key: getattr(pair, key) for key in ("difference", "low", "high")}
            since["fixed"] = [self._change(group, 1) for group in self._find(-change)]
            since["broke"] = [self._change(group, 0) for group in self._find(change)]
            data["since"] = since
        return data

    def _find(self, signs: Array) -> list[SituationGroup]:
        is_minor = [name in self.situations.minor_features for name in self.situations.features]
        costs, swing = self.costs, self.tournament.game.swing
        return find_leaks(costs.sums, costs.shape, is_minor, signs, self._samples, swing)

    def _leak(self, group: SituationGroup, watch: Callable[[int, int], str]) -> dict[str, Any]:
        cells = self._part(np.arange(np.prod(self.costs.shape)), group).ravel().tolist()
        found = costliest([each for cell in cells for each in self.costs.examples.get(cell, ())])
        examples = [self._example(each, watch) for each in found]
        leak, part = self._beside_reference(group), self._costliest_part(group)
        if part.values != group.values:
            leak["worst_part"] = self._beside_reference(part) | {"low": None, "high": None}
        return leak | {"examples": examples}

    def _beside_reference(self, group: SituationGroup) -> dict[str, Any]:
        own, other = (self._moves(group, name, 0, name) for name in ("played", "instead"))
        return self._figures(group, "cost", 0) | own | other

    def _costliest_part(self, group: SituationGroup) -> SituationGroup:
        """Where to look first in a wide group, none of whose parts is sure by itself."""
        depth = len(self.costs.shape) - len(self.situations.minor_features)
        if len(group.values) >= depth:
            return group
        costs = self._part(self.costs.sums["cost"][0].sum(axis=1), group)
        costs = costs.reshape(*costs.shape[: depth - len(group.values)], -1).sum(axis=-1)
        values = map(int, np.unravel_index(costs.argmax(), costs.shape))
        return SituationGroup((*group.values, *values), float(costs.max()) / self._samples, 0.0)

    def _change(self, group: SituationGroup, worse: int) -> dict[str, Any]:
        moves = self._moves(group, "played", 0, "played") | self._moves(
            group, "played", 1, "before"
        )
        return self._figures(group, "change", worse) | moves

    def _figures(self, group: SituationGroup, key: str, blamed: int) -> dict[str, Any]:
        """`move` is the kind that cost the `blamed` agent most, beyond what it cost the other."""
        where, figure, width = self._where(group), *(self._scale * each for each in group[1:])
        costs = self._by_kind("cost", group)
        blame = costs[blamed] - (costs[1 - blamed] if key == "change" else 0)
        return {
            "where": where,
            "situation": self.situations.phrase(where),
            **{key: figure, "low": figure - width, "high": figure + width},
            "decisions": round(self._by_kind("played", group)[0].sum()),
            "move": list(self.situations.moves)[blame.argmax()],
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

    def _example(self, example: Example, watch: Callable[[int, int], str]) -> dict[str, Any]:
        place = {key: getattr(example, key) for key in ("deal", "rotation", "turn")}
        if example.reasoning:
            place["reasoning"] = example.reasoning.get(example.step, "")
        return place | {"cost": example.cost, "command": watch(example.deal, example.rotation)}

    def _by_kind(self, name: str, group: SituationGroup) -> Array:
        """A sum over the group's cells, by agent and kind of move."""
        by_cell = self.costs.sums[name].swapaxes(0, 1)
        return np.array(self._part(by_cell, group).reshape(-1, *by_cell.shape[1:]).sum(axis=0))

    def _part(self, by_cell: Array, group: SituationGroup) -> Array:
        return np.asarray(by_cell.reshape(self.costs.shape + by_cell.shape[1:])[group.values])
