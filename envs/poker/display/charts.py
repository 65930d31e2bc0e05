"""Poker's part of a report: the score by position, and the starting hands that each agent plays."""

from collections.abc import Iterator

from envs.core.parts import ChartData, Charts
from envs.display.charts import Chart, Grids, Matrix
from envs.poker.cards.deck import HOLE_CLASSES, hole_class_name
from envs.poker.rules.table import POSITIONS

GLOSSARY = (
    "VPIP: chose to put chips in before the flop. PFR: raised before the flop. "
    "3-bet: re-raised a first raise. AF: bets and raises for each call after the flop. "
    "WTSD: went on from the flop to a showdown. W$SD: lost no chips at that showdown."
)
_IN_ORDER_OF_PLAY = (*POSITIONS[2:], *POSITIONS[:2])


def charts(data: ChartData) -> Iterator[Chart]:
    names = [data.names[agent] for agent in data.order]
    scores = [details.get("score_by_position", {}) for details in data.agent_details]
    if held := [name for name in _IN_ORDER_OF_PLAY if any(name in each for each in scores)]:
        yield Matrix(
            "Score by position",
            "In bb/100, as the chips fell. The blinds pay before they see their cards.",
            held,
            [(name, list(map(each.get, held))) for name, each in zip(names, scores, strict=True)],
        )
    if "starting_hands" in data.counts:
        counts = data.counts["starting_hands"][list(data.order)].tolist()
        yield Grids(
            "Starting hands",
            "How often each hand is played before the flop. Suited hands are above the diagonal.",
            list(map(hole_class_name, range(HOLE_CLASSES))),
            ("raises", "only calls"),
            [(name, list(map(_shares, cells))) for name, cells in zip(names, counts, strict=True)],
        )


def _shares(cell: list[int]) -> tuple[int, int] | None:
    dealt, entered, raised = cell
    return (round(100 * raised / dealt), round(100 * (entered - raised) / dealt)) if dealt else None


CHARTS = Charts(charts, GLOSSARY)
