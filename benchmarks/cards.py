"""The built-ins' score cards, as tables: `python -m benchmarks.cards FOLDER`.

Each card is kept in FOLDER as JSON, and one that is already there is not played again. Policies
named FOLDER/poker.onnx and FOLDER/dreidel.onnx get cards too.
"""

import contextlib
import json
import sys
from pathlib import Path
from typing import Any

import agents
from agents.catalog import PRESETS, TYPES
from envs.inputs.errors import InputError
from envs.registry import make_game
from tournaments.analyses.bench import LADDERS, ladders_of
from tournaments.cli import main

SUITE = "gelt-1"
DECIMALS = {"bb/100": 0, "win%": 2, "chips/hand": 3}
_LEFT_OUT = ("heuristic", "resolver")
"""One is the same as a style, and the other's card takes hours."""


def built_ins(game: str) -> list[str]:
    names = []
    for name in [*TYPES, *PRESETS]:
        with contextlib.suppress(InputError):
            agents.make(name).check(make_game(game, ladders_of(SUITE, game)[0].rules))
            names += [name] * (name not in _LEFT_OUT)
    return names


def card_of(name: str, word: str, game: str, folder: Path) -> dict[str, Any]:
    file = folder / f"{game}-{name}.json"
    if not file.exists():
        with contextlib.redirect_stdout(sys.stderr):
            if main(
                [
                    "bench",
                    word,
                    "--suite",
                    SUITE,
                    "--game",
                    game,
                    "--json",
                    str(file),
                    *sys.argv[2:],
                ]
            ):
                sys.exit(f"the card of {name} failed")
    return {**json.loads(file.read_text("utf-8")), "agent": name}


def with_width(score: float, high: float | None, unit: str) -> str:
    digits = DECIMALS[unit] + (2 if high is None else 0)
    width = "" if high is None else f" ±{high - score:,.{digits}f}"
    return f"{round(score, digits) + 0.0:,.{digits}f}{width}"


def cells(card: dict[str, Any], table: int) -> list[str]:
    rungs, found = card["tables"][table]["rungs"], card["exploitability"]
    row = [f"`{card['agent']}`"]
    for rung in rungs:
        score = with_width(rung["score"], rung["high"], card["unit"])
        row.append(f"**{score}**" if rung["beaten"] else score)
    if table == 0:
        row.append(with_width(found["exploitability"], found.get("high"), card["unit"]))
        row.append(f"{card['timing']['seconds_per_decision'] * 1e6:.2f}")
    return row


def print_tables(game: str, cards: list[dict[str, Any]]) -> None:
    for table, ladder in enumerate(ladders_of(SUITE, game)):
        print(f"\n### {game.title()}, {ladder.rules['seats']} seats ({cards[0]['unit']})\n")
        headings = ["agent", *ladder.rungs, *["exploitability", "µs"] * (table == 0)]
        seated = [card for card in cards if card["tables"][table]["rungs"]]
        seated.sort(key=lambda card: -card["tables"][table]["rungs"][-1]["score"])
        for row in (headings, ["---"] * len(headings), *(cells(card, table) for card in seated)):
            print(f"| {' | '.join(row)} |")


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for game in LADDERS:
        words = {name: name for name in built_ins(game)}
        if (policy := folder / f"{game}.onnx").exists():
            words[f"train-{game}"] = str(policy)
        print_tables(game, [card_of(name, word, game, folder) for name, word in words.items()])
