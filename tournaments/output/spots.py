"""A solved spot as tables for a terminal, and its strategy as plain data."""

from collections.abc import Iterator
from string import ascii_lowercase
from typing import Any

import numpy as np
from rich.table import Table

from agents.poker.solver.solver import Solver, opposing_weights
from agents.poker.solver.tree import DECISION, Tree
from envs.native.compiler import Array
from envs.poker.cards.deck import HOLE_CLASSES, RANKS, card_names, hole_class
from envs.poker.cards.holdings import HOLDING_CARDS
from envs.poker.rules.table import CALL, FOLD
from tournaments.output.console import make_table

_GRID_KEY = (
    "How often the first player bets each hand, in percent, with the letter of its commonest size. "
    "Suited hands are above the diagonal."
)


def printed_parts(data: dict[str, Any], solver: Solver) -> list[str | Table]:
    street = "river" if len(data["board"]) == 5 else "turn"
    heading = (
        f"{street} {' '.join(data['board'])}: pot {data['pot']:,}, {data['stack']:,} behind, "
        f"{data['nodes']:,} nodes"
    )
    players = make_table(["player", "hands", "equity", "value", "of the pot"])
    for index, name in enumerate(["first", "second"]):
        hands, value = solver.weights[index].nonzero()[0], data["values"][index]
        shares = f"{data['equities'][index]:.1%}", f"{value:,.1f}", f"{value / data['pot']:.1%}"
        players.add_row(name, f"{len(hands):,}", *shares)
    reached = (
        f"Exploitability: {data['exploitability']:,.2f} chips, or "
        f"{data['exploitability'] / data['pot']:.3%} of the pot, "
        f"after {data['iterations']:,} iterations."
    )
    dealt = solver.weights[0] * opposing_weights(solver.weights[1])
    played = solver.strategy(0) * dealt[:, None]
    return [heading, players, reached, _actions(solver.tree, played), _grid(played), _GRID_KEY]


def strategy_by_node(solver: Solver) -> Iterator[dict[str, Any]]:
    """Every decision of the spot's first street, the root first."""
    tree, names = solver.tree, ["".join(card_names(cards[::-1])) for cards in HOLDING_CARDS]
    lines: dict[int, list[str]] = {0: []}
    for node in np.flatnonzero(tree.nodes["kind"] == DECISION).tolist():
        player, actions = int(tree.nodes["player"][node]), _action_names(tree, node)
        for child, action in zip(tree.children(node), actions, strict=True):
            lines[child] = [*lines[node], action]
        chances, held = solver.strategy(node).round(4), np.flatnonzero(solver.weights[player])
        hands = {names[holding]: chances[holding].tolist() for holding in held[::-1]}
        yield {"line": lines[node], "player": player, "actions": actions, "hands": hands}


def _action_names(tree: Tree, node: int) -> list[str]:
    actions = tree.actions(node)
    call, verb = ("call", "raise") if FOLD in actions else ("check", "bet")
    return [{FOLD: "fold", CALL: call}.get(action, f"{verb} {action}") for action in actions]


def _actions(tree: Tree, played: Array) -> Table:
    table = make_table(["", "first action", "frequency"], text_columns=(0, 1))
    shares = played.sum(axis=0) / played.sum()
    for index, name in enumerate(_action_names(tree, 0)):
        is_all_in = tree.actions(0)[index] >= tree.nodes["covering"][0]
        letter = ascii_lowercase[index - 1] if index else ""
        table.add_row(letter, name + ", all-in" * int(is_all_in), f"{shares[index]:.1%}")
    return table


def _grid(played: Array) -> Table:
    by_class = np.zeros((HOLE_CLASSES, played.shape[1]))
    np.add.at(by_class, [hole_class(*cards) for cards in HOLDING_CARDS.tolist()], played)
    table = make_table(["", *RANKS[::-1]])
    for rank, row in zip(RANKS[::-1], np.split(by_class, len(RANKS)), strict=True):
        table.add_row(rank, *map(_cell, row))
    return table


def _cell(played: Array) -> str:
    if played.sum() <= 0:
        return "."
    percent = round(100 * played[1:].sum() / played.sum())
    return f"{percent}{ascii_lowercase[played[1:].argmax()]}" if percent else "0"
