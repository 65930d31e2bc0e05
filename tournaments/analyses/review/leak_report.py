"""A review as a document: its leaks, its worst decisions as replays, and what changed."""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from agents.rollouts.episodes import Step
from agents.rollouts.valuer import Valuer
from envs.core.engine import NOBODY
from envs.core.parts import Narration
from envs.core.policy import Probabilities
from envs.display.chart_data import Chart, Matrix
from envs.display.words import counted
from tournaments.analyses.review.findings import Review
from tournaments.analyses.review.leaks import CostlyMove, costliest
from tournaments.play.scoring import make_valuer
from tournaments.present.document import (
    Agents,
    Document,
    Example,
    Point,
    Points,
    Section,
    Text,
    chart_section,
)
from tournaments.present.figures import decimals
from tournaments.present.report import again_section, replay_section
from tournaments.present.sentences import faults
from tournaments.present.standings import main_sections, styles
from tournaments.recording.frames import gap_in, replay_from, with_reasoning

_DECISIONS = 12
_WORLDS = 512
_SCENES_EACH_SIDE = 30


def _worst_decisions(review: Review) -> Iterator[dict[str, Any]]:
    """Replays of the leaks' examples, and then of the costliest decisions of all. They are valued
    afresh, since the first values were the extremes."""
    narration, valuer = review.tournament.game.narration, make_valuer(review.tournament, _WORLDS)
    if narration and valuer:
        worst = costliest(list(itertools.chain(*review.costs.examples.values())), _DECISIONS)
        listed = {(each.deal, each.rotation, each.step): each for each in worst}
        for key, example in (review.examples | listed).items():
            told = {"id": _replay_id(*key), "isUnlisted": key not in listed}
            yield _replay(review, narration, valuer, example) | told


def _replay_id(deal: int, rotation: int, step: int) -> str:
    return f"{deal}.{rotation}.{step}"


def _episode_unit(review: Review) -> tuple[str, float]:
    """The unit of one episode's result, such as "bb", and how many of it a payoff is."""
    game = review.tournament.game
    unit, _, per = game.unit.partition("/")
    return unit, game.score_per_payoff / (int(per) if per.isdecimal() else 1)


def _replay(
    review: Review, narration: Narration, valuer: Valuer, example: CostlyMove
) -> dict[str, Any]:
    episode, (unit, scale) = example.episode, _episode_unit(review)
    tables = review.tournament.game.deal(episode.seed, episode.deals)
    seat = int(episode.subjects[0])
    for action in episode.actions[: example.step]:
        tables.apply(0, action)
    before = sum(not scene.is_setup for scene in narration.narrate(tables, 0))
    played = int(episode.actions[example.step])
    options = review.situations.options(tables.views(0), played)
    values = _option_values(valuer, example, np.array(list(options))) * scale
    told = [
        f"{name} {'(played)' if move == played else f'{value:+z,.1f}'}"
        for (move, name), value in zip(options.items(), values, strict=True)
    ]
    for action in episode.actions[example.step :]:
        tables.apply(0, action)
    told_in_full = with_reasoning(narration.narrate(tables, 0), example.reasoning)
    shown, at = [scene for scene in told_in_full if not scene.is_setup], before
    gap_in(shown, at + _SCENES_EACH_SIDE, len(shown) - _SCENES_EACH_SIDE)
    at -= gap_in(shown, 0, at - _SCENES_EACH_SIDE)
    text = f"Each option's worth in {unit}, beside the one played: {'; '.join(told)}"
    said = shown[at].reasoning
    shown.insert(at, shown[max(at - 1, 0)]._replace(seat=NOBODY, text=text, reasoning=said))
    return replay_from(shown, seat, narration.caption(tables, 0, seat)) | {
        "caption": f"{options[played]}: {-values.max():z,.1f} {unit}",
        "key": narration.key(tables, 0),
        "start": at,
        **{"agent": 0, "isWin": False, "agents": episode.seating[0].tolist()},
        **{"deal": example.deal, "rotation": example.rotation},
    }


def _option_values(valuer: Valuer, example: CostlyMove, moves: np.ndarray) -> np.ndarray:
    """What each move is worth beyond the one that was played, from what the agent knew."""

    def instead(step: Step) -> Probabilities:
        others = moves[step.rows] if step.number == example.step else step.actions
        return Probabilities(others[:, None], np.ones((len(others), 1)))

    values, copies = np.zeros(len(moves)), example.episode.take(0 * moves)
    for found in valuer.decisions(copies, instead, "options"):
        values[found.step.rows] -= found.gains[:, copies.subjects[0]]
    return values


MOST_LEAKS = 12
_OTHER_SHARE = 0.05
_OTHER_SIZE = 1.3
"""Two mean bet sizes are worth a mention from this ratio."""
_CHANGES = {
    "fixed": ("Fixed", "Saves"),
    "improved": ("Better, but still costly", "Saves"),
    "broke": ("Broke", "Costs a further"),
}


def review_document(
    review: Review, data: Mapping[str, Any], most_leaks: int = MOST_LEAKS
) -> Document:
    """`data` is the review's JSON."""
    result, wording = review.result, _Wording(review, data)
    leaks = Points([_point(wording, leak) for leak in data["leaks"][:most_leaks]])
    sections = [
        Section([leaks, Text(wording.rest(most_leaks))], "Leaks, costliest first", id="leaks")
    ]
    if changes := wording.changes():
        sections.append(
            Section(list(map(Text, changes)), "What has changed", id="changes", needs_title=True)
        )
    sections += [replace(each, is_detail=True) for each in main_sections(result)]
    sections += [
        chart_section(each, decimals(result)) for each in _starting_hands(review, data["reference"])
    ]
    return Document(
        heading=wording.heading(),
        verdict=wording.verdict(),
        sections=[*sections, *styles(result)],
        findings=wording.cautions(),
        introduction="A leak is a kind of situation in which this agent's decisions surely lose "
        "more than those of a reference player would. Each decision was valued from what the agent "
        "could know, so the cards that came do not count.",
        agents=Agents(result.names, result.verdicts.order),
    )


def review_report(review: Review, data: Mapping[str, Any], command: str) -> Document:
    """With every leak and the worst decisions. `command` makes the review again."""
    document = review_document(review, data, len(data["leaks"]))
    replays = replay_section(_worst_decisions(review), "The worst decisions")
    again = again_section("Review it again", command)
    return replace(document, sections=[*document.sections, replays, again])


def _point(wording: "_Wording", leak: Mapping[str, Any]) -> Point:
    examples = [
        Example(
            _replay_id(each["deal"], each["rotation"], each["step"]),
            each["command"],
            each.get("reasoning", ""),
        )
        for each in leak["examples"]
    ]
    return Point(*wording.leak(leak), leak.get("worst_part", leak)["test"], examples)


def _starting_hands(review: Review, reference: str) -> Iterator[Chart]:
    names, sums = review.situations.starting_hands, review.costs.sums
    unit, scale = _episode_unit(review)
    if not names or "lost" not in sums:
        return
    side = math.isqrt(len(names))
    ranks = [name[0] for name in names[:: side + 1]]
    layout = "Hands of one suit are above the diagonal, and T is a ten."
    for title, note, totals in (
        ("Profit by starting hand", "Actual winnings, with luck left in", sums["won"]),
        (
            "Decisions by starting hand",
            f"What they gained over {reference}'s",
            -sums["lost"],
        ),
    ):
        pairs = zip((scale * totals).tolist(), sums["dealt"].tolist(), strict=True)
        means = [total / dealt if dealt else None for total, dealt in pairs]
        rows = [(rank, means[side * row :][:side]) for row, rank in enumerate(ranks)]
        yield Matrix(title, f"{note}, in {unit} each time that it was dealt. {layout}", ranks, rows)


class _Wording:
    """The sentences about a review, from its JSON."""

    def __init__(self, review: Review, data: Mapping[str, Any]) -> None:
        self._data, self._verb, self._result = data, review.situations.verb.format, review.result
        self._shape, self._unit = f"z,.{decimals(review.result)}f", data["unit"]

    def heading(self) -> str:
        data, episodes = self._data, counted(self._data["episodes"], self._result.episode_word)
        table = f"{data['game']}, {data['rules']['seats']} seats against {', '.join(data['field'])}"
        return f"{table}: {episodes}, seed {data['seed']}"

    def verdict(self) -> str:
        data = self._data
        score, rival = f"{data['agent']} scores {self._figure(data, 'score')}", data["reference"]
        low, high, shape = data["gap_low"], data["gap_high"], self._shape
        if low is None or low <= 0 <= high:
            return f"{score}, and cannot be told from {rival} in its seat."
        side, (low, high) = "behind" if low > 0 else "ahead of", sorted([abs(low), abs(high)])
        gap = f"{abs(data['gap']):{shape}} ({low:{shape}} to {high:{shape}})"
        return f"{score}, which is {gap} {side} {rival} in its seat."

    def leak(self, leak: Mapping[str, Any]) -> tuple[str, str]:
        """What the agent does and what that costs; and where to look, or what to do instead."""
        name, part = self._data["reference"], leak.get("worst_part")
        cost = f"{self._figure(leak, 'cost')}."
        if not part:
            return f"{self._habit(leak, 'instead', name)} Costs {cost}", self._advice(leak)
        worst = f"One habit within that costs about {self._figure(part, 'cost')}."
        return f"{leak['situation']}: costs {cost}", " ".join(
            filter(None, [worst, self._habit(part, "instead", name), self._advice(part)])
        )

    def _advice(self, group: Mapping[str, Any]) -> str:
        if not (better := group["advice"]):
            return ""
        played, instead = group["played"], group["instead"]
        shares = f"{instead[better]:.0%} (this agent {played.get(better, 0):.0%})"
        return f"Instead, {self._data['reference']} {self._verb(better)} {shares}."

    def rest(self, shown: int) -> str:
        """The row that makes the first `shown` leaks add up to the gap."""
        leaks = self._data["leaks"]
        if not leaks:
            return f"No leak is sure. More {self._result.episode_word}s may show a small one."
        cost = self._data["other"] + sum(leak["cost"] for leak in leaks[shown:])
        smaller = f", with {counted(len(leaks[shown:]), 'smaller leak')}" * (len(leaks) > shown)
        verb = "costs" if cost >= 0 else "gains"
        return f"All the rest{smaller}: {verb} {abs(cost):{self._shape}} {self._unit}."

    def changes(self) -> list[str]:
        if not (since := self._data.get("since")):
            return []
        change = "+" * (since["difference"] > 0) + self._figure(since, "difference")
        lines = [f"Since {since['agent']}, the score has changed by {change}."]
        for kind, (title, verb) in _CHANGES.items():
            lines += [
                f"{title}: {self._habit(each, 'before', 'before')} "
                f"{verb} {self._figure(each, 'change')}."
                for each in since[kind][:MOST_LEAKS]
            ]
        return lines if lines[1:] else [*lines, "No situation is surely played better or worse."]

    def cautions(self) -> list[str]:
        name = self._data["reference"]
        stopped = ["Interrupted: this is the review so far."] * (
            self._data["stopped"] == "interrupted"
        )
        return [
            *stopped,
            *faults(self._result),
            f"Costs are against this field only. They are measured by {name}, which is not "
            "perfect, and assume that it plays on from each decision. The leaks' intervals hold "
            "all at once, 19 times in 20.",
        ]

    def _habit(self, group: Mapping[str, Any], key: str, whose: str) -> str:
        move = group["move"]
        own, other = (group[name].get(move, 0) for name in ("played", key))
        sizes = [group[f"{name}_sizes"].get(move, 0) for name in ("played", key)]
        habit = f"{group['situation']}: {self._verb(move)} {own:.0%} ({whose} {other:.0%})"
        if 0 < _OTHER_SIZE * min(sizes) < max(sizes) and min(own, other) > _OTHER_SHARE:
            habit += f", by {sizes[0]:.1f} times the pot on average ({whose} {sizes[1]:.1f})"
        return f"{habit}."

    def _figure(self, data: Mapping[str, Any], key: str) -> str:
        shape, figure = self._shape, f"{data[key]:{self._shape}} {self._unit}"
        if data["low"] is None:
            return figure
        return f"{figure} ({data['low']:{shape}} to {data['high']:{shape}})"
