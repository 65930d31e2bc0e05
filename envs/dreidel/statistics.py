"""How long the games were, which seats won, and how each agent played."""

from typing import Any

import numpy as np

from envs.core.parts import Counts
from envs.dreidel.spinning import CHOICES
from envs.native.compiler import Array, entry

LENGTH_EDGES = np.unique(np.round(2 ** (np.arange(0, 125) / 4)).astype(np.int64))
"""Bins of game length, four to each doubling. A bin includes its lower edge."""

STYLE_COLUMNS = {
    **{f"share_{choice}": (choice, ".0%") for choice in CHOICES},
    "mean_place": ("mean place", ".2f"),
}


def count(records: Array, seating: Array, agents: int) -> Counts:
    choices, places = np.zeros((agents, len(CHOICES)), np.int64), np.zeros((agents, 2))
    _count_agents(records, seating, choices, places)
    bins = np.searchsorted(LENGTH_EDGES, records["spins"], side="right") - 1
    return {
        "choices": choices,
        "places": places,
        "lengths": np.bincount(bins, minlength=len(LENGTH_EDGES)),
        "spins": np.array([records["spins"].sum()]),
        "cut_short": np.array([records["truncated"].sum()]),
        "wins_by_seat": records["payoff"][:, : seating.shape[1]].sum(axis=0),
    }


def describe(counts: Counts) -> dict[str, Any]:
    games = int(counts["lengths"].sum())
    edges = LENGTH_EDGES.tolist()
    return {
        "mean_spins": int(counts["spins"][0]) / games,
        "share_won_by_seat": (counts["wins_by_seat"] / games).tolist(),
        "share_truncated": int(counts["cut_short"][0]) / games,
        "game_lengths": [
            {"from": edges[index], "to": edges[index + 1] - 1, "share": number / games}
            for index, number in enumerate(counts["lengths"].tolist())
            if number
        ],
    }


def describe_agent(counts: Counts, agent: int) -> dict[str, Any]:
    choices, (games, places) = counts["choices"][agent].tolist(), counts["places"][agent].tolist()
    shares = {
        f"share_{name}": number / sum(choices) if any(choices) else None
        for name, number in zip(CHOICES, choices, strict=True)
    }
    return {**shares, "mean_place": places / games if games else None}


@entry
def _count_agents(tables: Array, seating: Array, choices: Array, places: Array) -> None:
    for row in range(len(tables)):
        table = tables[row]
        for seat in range(table.seats):
            agent = seating[row, seat]
            for choice in range(choices.shape[1]):
                choices[agent, choice] += table.chosen[seat, choice]
            # Those who go out together, or are still in a game that is cut short, share places.
            place = 0.5
            for other in range(table.seats):
                mine, theirs = table.out_at[seat] or np.inf, table.out_at[other] or np.inf
                place += (theirs > mine) + 0.5 * (theirs == mine)
            places[agent, 0] += 1
            places[agent, 1] += place
