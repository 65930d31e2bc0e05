"""Poker's part of a report: the score by position, and the starting hands that each agent plays."""

from collections.abc import Iterator, Sequence
from typing import Any

from envs.core.parts import ChartData, Charts
from envs.display.charts import Chart, Grids, Matrix
from envs.native.compiler import Array
from envs.poker.cards.deck import HOLE_CLASSES, hole_class_name
from envs.poker.rules.table import POSITIONS

GLOSSARY = {
    "vpip": "hands that it chose to pay for before the flop",
    "pfr": "hands that it raised before the flop",
    "three_bet": "first raises that it raised again",
    "aggression": "bets and raises for each call from the flop on",
    "went_to_showdown": "flops that it took to a showdown",
    "won_at_showdown": "showdowns at which it lost no chips",
}
IN_ORDER_OF_PLAY = (*POSITIONS[2:], *POSITIONS[:2])


def charts(data: ChartData) -> Iterator[Chart]:
    names = [data.names[agent] for agent in data.order]
    yield from position_scores(names, data.agent_details)
    if "starting_hands" in data.counts:
        yield starting_hands(names, data.counts["starting_hands"][list(data.order)])


def position_scores(names: list[str], agent_details: Sequence[dict[str, Any]]) -> Iterator[Matrix]:
    scores = [details.get("score_by_position", {}) for details in agent_details]
    if held := [name for name in IN_ORDER_OF_PLAY if any(name in each for each in scores)]:
        yield Matrix(
            "Score by position",
            "Big blinds won per 100 hands in each seat, with luck left in. The seats are in the "
            "order in which they act before the flop. The small and big blinds, sb and bb, pay "
            "before they see their cards, and the button acts last after the flop.",
            held,
            [(name, list(map(each.get, held))) for name, each in zip(names, scores, strict=True)],
        )


def starting_hands(names: list[str], counts: Array) -> Grids:
    rows = zip(names, counts.tolist(), strict=True)
    return Grids(
        "Starting hands",
        "How often each pair of private cards is played before the flop. T is a ten; s means "
        "the same suit, and o different suits. Point at a hand, or tap it, for its figures.",
        list(map(hole_class_name, range(HOLE_CLASSES))),
        ("raises", "only calls"),
        [(name, list(map(_shares, cells))) for name, cells in rows],
    )


def _shares(cell: list[int]) -> tuple[int, int] | None:
    dealt, entered, raised = cell
    return (round(100 * raised / dealt), round(100 * (entered - raised) / dealt)) if dealt else None


CHARTS = Charts(charts, GLOSSARY)
