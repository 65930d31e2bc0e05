"""Write games of dreidel as JSON lines."""

import json
from collections.abc import Iterator, Sequence

from envs.core.parts import Heading
from envs.core.tables import Tables
from envs.dreidel.transcript import turns

FORMAT_VERSION = 1


def write_json_lines(tables: Tables, headings: Sequence[Heading]) -> Iterator[str]:
    rules = tables.game.rules.model_dump(mode="json")
    for row, heading in enumerate(headings):
        payoffs = tables.payoffs[row].tolist()
        game = {
            "format_version": FORMAT_VERSION,
            "deal": heading.deal,
            "rotation": heading.rotation,
            "players": heading.names,
            "rules": rules,
            "spins": [turn[:4] for turn in turns(tables, row)],
            "banks": tables.records["banks"][row, : len(payoffs)].tolist(),
            "winner": payoffs.index(1) if 1 in payoffs else None,
        } | ({"payoffs": payoffs} if tables.game.rules.end_after else {})
        yield json.dumps(game, separators=(",", ":")) + "\n"


WRITERS = {".jsonl": write_json_lines}
