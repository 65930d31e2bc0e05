"""The result that a run returns, and how it is made from the run's state."""

import itertools
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NotRequired, TypedDict, cast

import numpy as np

from agents.hosts.llm.replies import UsageFigures
from envs.core.parts import Counts
from envs.display.words import counted
from envs.inputs.errors import InputError, import_extra
from envs.inputs.settings import keyword
from tournaments.play.advice import RolloutSaving, rollout_saving, undeclared_bots
from tournaments.play.state import RunState
from tournaments.schedule.format import Format
from tournaments.schedule.league import League
from tournaments.stats.intervals import CONFIDENCE
from tournaments.stats.remarks import leads_from_one_opponent, same_play
from tournaments.stats.verdicts import Stop, Verdicts
from tournaments.version import __version__

if TYPE_CHECKING:
    import pandas

FORMAT_VERSION = 1
_RUN_KEYS = ("game", "rules", "format", "luck", "seed", "episodes", "deals", "stopped", "unit")
_REPLY_COUNTS = ("replies", "unreadable", "blocked")
_MASKED = "chose a masked action {}, and the nearest legal one was played. Check its masking"


@dataclass(frozen=True)
class Standing:
    rank: int
    name: str
    episodes: int
    score: float
    low: float | None
    high: float | None
    raw_score: float
    share_won: float
    faults: int
    disqualified: bool
    details: dict[str, Any]
    """By the keys of the game's `style_columns`, with those of `ModelFigures` for a model."""
    rank_low: int
    rank_high: int
    """The best and the worst rank that the data allows, for all agents at once."""


@dataclass(frozen=True)
class Pair:
    """`a` is the one with the higher score, and `difference` is its score less `b`'s."""

    a: str
    b: str
    difference: float
    low: float | None
    high: float | None
    better: str | None


@dataclass(frozen=True)
class Group:
    """`score` is the mean of the members' scores, and `spread` their standard deviation."""

    name: str
    members: list[str]
    score: float
    low: float | None
    high: float | None
    spread: float | None
    disqualified: bool


class Timing(TypedDict):
    seconds: float
    cpu_seconds: float
    episodes_per_second: float | None
    workers: int


class Meeting(TypedDict):
    """What `a` scores against `b`, head to head."""

    a: str
    b: str
    score: float
    low: float | None
    high: float | None


class LeadFromOne(TypedDict):
    """A lead, `over` the runner-up or else the field, most of which one `opponent` gave."""

    name: str
    opponent: str
    over: str | None
    score_without: float
    rank_without: int


class AgentFaults(TypedDict):
    name: str
    count: int
    first: str


class AgentWarning(TypedDict):
    name: str
    text: str
    masked_actions: NotRequired[int]


class ModelFigures(TypedDict):
    usage: UsageFigures
    unreadable: float | None
    """The share of its replies that held no legal move."""
    blocked: int
    prompt: str


class Model(ModelFigures):
    name: str


class SeasonRound(TypedDict):
    round: int
    played_episodes: int
    reused_episodes: int
    changed: list[str]
    new: list[str]
    withdrawn: list[str]


class Details(TypedDict, total=False):
    """Each key is there only if it applies. A game or a format adds its own, in `describe`."""

    head_to_head: list[Meeting]
    cycles: list[list[str]]
    leads: list[LeadFromOne]
    beats_all: str
    same_files: list[list[str]]
    same_play: list[list[str]]
    ranking: str
    match_length: int
    few_matches: bool
    faults: list[AgentFaults]
    models: list[Model]
    disqualified: list[str]
    not_entered: list[dict[str, str]]
    warnings: list[AgentWarning]
    season: SeasonRound
    payouts: list[float]
    """Of a freezeout."""
    seats: list[dict[str, object]]
    """Each seat's figures, in a game without decisions."""


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """What `run` returns. It prints as the command does, and as a table in a notebook.

    `standings`, `pairs`, `groups` and `group_pairs` are lists of objects, whose attributes are the
    keys that the JSON has for them. The two methods that give a table need the extra `pandas`.
    """

    game: str
    rules: dict[str, Any]
    format: str
    luck: str
    seed: int
    stop: Stop
    played_format: Format
    tables: Literal["all", "balanced", "random"]
    """Which of the tables that the agents could form were played: all, or a sample."""
    names: list[str]
    """By agent's number, as `verdicts` and `counts` are."""
    disqualified: list[str]
    """In a gauntlet these may be of the field, and so not in the standings."""
    asked_episodes: int
    episodes: int
    deals: int
    stopped: str
    timing: Timing
    verdicts: Verdicts
    counts: Counts
    standings: list[Standing]
    groups: list[Group]
    details: Details
    undeclared: list[str]
    """Slow bots that have not said whether they keep notes."""
    rollout_saving: RolloutSaving | None

    @property
    def unit(self) -> str:
        return self.played_format.unit

    @property
    def episode_word(self) -> str:
        return self.played_format.episode_word

    @property
    def match_length(self) -> int:
        return self.played_format.match_length

    @property
    def has_decisions(self) -> bool:
        return self.played_format.game.has_decisions

    @property
    def is_luck_adjusted(self) -> bool:
        return bool(self.played_format.luck_weights) or self.played_format.has_rollouts

    @property
    def is_duel(self) -> bool:
        """Whether two agents play only each other, so that one's score says it all."""
        return len(self.names) == len(self.standings) == 2

    def pair(self, a: int, b: int) -> Pair:
        """Compare two agents, given by their numbers."""
        verdicts, names = self.verdicts, self.names
        difference = float(verdicts.rounded_scores[a] - verdicts.rounded_scores[b])
        low, high = verdicts.difference_bounds(difference, verdicts.difference_widths[a, b])
        better = names[a] if verdicts.is_better(a, b) else None
        better = names[b] if verdicts.is_better(b, a) else better
        return Pair(names[a], names[b], difference, low, high, better)

    def group_pair(self, a: Group, b: Group) -> Pair:
        """Compare a group with one that stands lower."""
        gap = self.verdicts.groups.difference(a.name, b.name)
        difference = round(gap.mean, 9) + 0.0
        low, high = self.verdicts.difference_bounds(difference, gap.width)
        return Pair(a.name, b.name, difference, low, high, a.name if gap.mean > gap.width else None)

    @cached_property
    def pairs(self) -> list[Pair]:
        return [self.pair(a, b) for a, b in itertools.combinations(self.verdicts.by_score, 2)]

    @cached_property
    def group_pairs(self) -> list[Pair]:
        return [self.group_pair(a, b) for a, b in itertools.combinations(self.groups, 2)]

    def to_dict(self) -> dict[str, Any]:
        """What `--json` writes."""
        pooled = {key: list(map(asdict, getattr(self, key))) for key in ("groups", "group_pairs")}
        return {
            "format_version": FORMAT_VERSION,
            "version": __version__,
            **{key: getattr(self, key) for key in _RUN_KEYS},
            "confidence": CONFIDENCE,
            "standings": [asdict(standing) for standing in self.standings],
            "pairs": [dict(vars(pair)) for pair in self.pairs],
            **(pooled if self.groups else {}),
            "details": self.details,
            "timing": self.timing,
        }

    @cached_property
    def group_columns(self) -> dict[str, dict[str, object]]:
        """For tables, by the name of each member of a group."""
        return {
            member: {"group": group.name}
            | {f"group_{key}": vars(group)[key] for key in ("score", "low", "high")}
            for group in self.groups
            for member in group.members
        }

    def head_to_head(self, value: str = "score") -> "pandas.DataFrame":
        """What each row scores against each column, or the `low` or `high` end of its interval."""
        if "head_to_head" not in self.details:
            raise InputError("only a league of two seats has results head to head")
        key = keyword("value", value, ("score", "low", "high"))
        names = [row.name for row in self.standings]
        meetings = import_extra("pandas", "pandas").DataFrame(
            self.details["head_to_head"], columns=["a", "b", key]
        )
        matrix = meetings.pivot(index="a", columns="b", values=key).astype(float)
        return matrix.reindex(index=names, columns=names).rename_axis(
            index="name", columns="against"
        )

    def to_pandas(self) -> "pandas.DataFrame":
        """The standings as a `DataFrame` indexed by name, with a column for each detail."""
        rows = [asdict(standing) for standing in self.standings]
        for row in rows:
            row |= row.pop("details") | self.group_columns.get(row["name"], {})
        return import_extra("pandas", "pandas").json_normalize(rows).set_index("name")

    def _repr_html_(self) -> str:
        from tournaments.present.standings import result_html

        return result_html(self)

    def __repr__(self) -> str:
        from tournaments.present.standings import result_text

        return result_text(self)


def make_result(state: RunState, workers: int) -> Result:
    """`workers` is 0 for a run that was only read from its folder."""
    tournament, verdicts = state.tournament, state.verdicts()
    format, config, details = tournament.format, tournament.config, _details(state, verdicts)
    return Result(
        game=tournament.game.name,
        rules=tournament.game.rules.model_dump(mode="json"),
        format=config.format,
        luck=config.luck,
        seed=tournament.seed,
        stop=config.stop,
        disqualified=[tournament.names[agent] for agent in state.disqualified],
        names=tournament.names,
        played_format=format,
        tables="all" if format.rounds == "whole" else "balanced",
        asked_episodes=tournament.episodes,
        episodes=state.episodes,
        deals=state.deals,
        stopped=state.stopped or "interrupted",
        timing={
            "seconds": state.seconds,
            "cpu_seconds": state.cpu_seconds,
            "episodes_per_second": state.episodes / state.seconds if state.seconds else None,
            "workers": workers,
        },
        verdicts=verdicts,
        counts=state.tally.counts,
        standings=[_standing(state, verdicts, agent) for agent in verdicts.order],
        groups=[_group(verdicts, tournament.names, name) for name in verdicts.groups.order],
        details=details,
        undeclared=undeclared_bots(state),
        rollout_saving=rollout_saving(state, verdicts),
    )


def _details(state: RunState, verdicts: Verdicts) -> Details:
    format, names, tally = state.tournament.format, state.tournament.names, state.tally
    details = cast(Details, format.describe(tally.counts) if tally.counts else {})
    if format.is_head_to_head:
        details["head_to_head"] = [
            _meeting(verdicts, names, a, b)
            for a, b in itertools.permutations(verdicts.order, 2)
            if verdicts.head_to_head.samples[a, b]
        ]
        details["cycles"] = [[names[agent] for agent in cycle] for cycle in verdicts.cycles()]
    if isinstance(format, League) and format.game.has_decisions:
        details |= _remarks(state, verdicts)
    if format.ranking != "mean":
        details["ranking"] = format.ranking
    if format.match_length > 1:
        details["match_length"] = format.match_length
    if state.has_few_matches:
        details["few_matches"] = True
    if state.first_faults:
        details["faults"] = [
            {"name": names[agent], "count": int(tally.sums["faults"][agent]), "first": first}
            for agent, first in sorted(state.first_faults.items())
        ]
    if state.usage:
        details["models"] = [
            {"name": names[agent], **_model_figures(state, agent)} for agent in sorted(state.usage)
        ]
    if state.disqualified:
        details["disqualified"] = [names[agent] for agent in state.disqualified]
    if state.tournament.not_entered:
        details["not_entered"] = state.tournament.not_entered
    masked = tally.sums.get("masked", np.zeros(0)).tolist()
    warnings: list[AgentWarning] = [
        {"name": names[agent], "text": text} for agent, text in sorted(state.warnings.items())
    ]
    warnings += [
        {"name": name, "text": _MASKED.format(counted(count, "time")), "masked_actions": count}
        for name, count in zip(names, masked, strict=False)
        if count
    ]
    if warnings:
        details["warnings"] = warnings
    return details


def _remarks(state: RunState, verdicts: Verdicts) -> Details:
    names, order = state.tournament.names, verdicts.contenders
    beats = verdicts.beats if state.tournament.format.is_head_to_head else verdicts.ahead
    best = [names[agent] for agent in order if order[2:] and beats[agent].sum() == len(order) - 1]
    leads: list[LeadFromOne] = [
        {
            "name": names[lead.agent],
            "opponent": names[lead.opponent],
            "over": None if lead.over is None else names[lead.over],
            "score_without": lead.score_without,
            "rank_without": lead.rank_without,
        }
        for lead in leads_from_one_opponent(verdicts)
    ]
    remarks: Details = {
        "leads": leads,
        "beats_all": best[0] if best else "",
        "same_files": state.tournament.same_files,
        "same_play": [[names[a] for a in each] for each in same_play(state.tally, verdicts)],
    }
    return cast(Details, {key: found for key, found in remarks.items() if found})


def _model_figures(state: RunState, agent: int) -> ModelFigures:
    usage, sums = state.usage[agent], state.tally.sums
    counts = (int(sums[key][agent]) if key in sums else 0 for key in _REPLY_COUNTS)
    replies, unreadable, blocked = counts
    share = unreadable / replies if replies else None
    return {
        "usage": usage.figures(),
        "unreadable": share,
        "blocked": blocked,
        "prompt": usage.prompt,
    }


def _meeting(verdicts: Verdicts, names: list[str], a: int, b: int) -> Meeting:
    score = float(verdicts.head_to_head.mean[a, b])
    low, high = verdicts.score_bounds(score, verdicts.head_to_head_widths[a, b])
    return {"a": names[a], "b": names[b], "score": score, "low": low, "high": high}


def _group(verdicts: Verdicts, names: list[str], name: str) -> Group:
    groups = verdicts.groups
    found, scores = groups.score(name), groups.member_scores(name)
    score = round(found.mean, 9) + 0.0
    low, high = verdicts.score_bounds(score, found.width)
    return Group(
        name=name,
        members=[names[agent] for copies in groups.members[name] for agent in copies],
        score=score,
        low=low,
        high=high,
        spread=round(float(scores.std(ddof=1)), 9) if len(scores) > 1 else None,
        disqualified=name in groups.disqualified,
    )


def _standing(state: RunState, verdicts: Verdicts, agent: int) -> Standing:
    format, tally = state.tournament.format, state.tally
    samples, sums = int(tally.sums["together"][agent, agent]), verdicts.field.sums
    raw, wins = (
        float(sums[key][agent] / max(sums["together"][agent, agent], 1)) for key in ("raw", "wins")
    )
    rank_low, rank_high = verdicts.rank_range(agent) if format.game.has_decisions else (1, 1)
    score = float(verdicts.rounded_scores[agent])
    low, high = verdicts.score_bounds(score, verdicts.score_widths[agent])
    return Standing(
        rank=verdicts.rank(agent) if format.game.has_decisions else 1,
        name=state.tournament.names[agent],
        episodes=samples * format.episodes_per_member,
        score=score,
        low=low,
        high=high,
        raw_score=round(raw, 9) + 0.0,
        share_won=wins,
        faults=int(tally.sums["faults"][agent]),
        disqualified=agent not in verdicts.contenders,
        details=(format.describe_agent(tally.counts, agent) if tally.counts else {})
        | (dict(_model_figures(state, agent)) if agent in state.usage else {})
        | verdicts.nash_figures(agent),
        rank_low=rank_low,
        rank_high=rank_high,
    )
