"""Play two agents until it is clear which is better, and say so in one sentence.

An agent is a built-in name, an agent's YAML file, bot.py:Class or a policy file.
"""

import argparse
import sys
from dataclasses import replace
from typing import Any

from envs.inputs.errors import InputError
from tournaments.commands import CHECK_SAID_NO, DONE, INTERRUPTED, options, results
from tournaments.config.agent_words import read_agent
from tournaments.config.loading import load
from tournaments.config.tournament import Tournament
from tournaments.output.console import printable, say
from tournaments.output.files import STDOUT, write_json
from tournaments.output.wording import comparison, faults
from tournaments.runner import Run

_CAP = 5_000_000


def execute(arguments: argparse.Namespace) -> int:
    tournament = _tournament(arguments)
    results.check_outputs(arguments)
    result = results.play_with_progress(Run(tournament), arguments)
    pair, sentence = result.pair(0, 1), comparison(result)
    data = result.to_dict() if arguments.json else {}
    if result.disqualified:  # even in the field, which is then not the one that was asked for
        pair = replace(pair, better=None)
        data["pairs"] = [each | {"better": None} for each in data.get("pairs", ())]
    for line in faults(result):
        say(line)
    if arguments.json:
        write_json(arguments.json, data | vars(pair) | {"sentence": sentence})
    if arguments.json == STDOUT:
        say(sentence)
    else:
        encoding = sys.stdout.encoding or "utf-8"
        print(printable(sentence).encode(encoding, "backslashreplace").decode(encoding))
    if result.stopped == "interrupted":
        return INTERRUPTED
    return CHECK_SAID_NO if arguments.require_better and pair.better != pair.a else DONE


def _tournament(arguments: argparse.Namespace) -> Tournament:
    changes = options.overrides(arguments)
    if arguments.margin is not None:
        changes["stop.margin"] = arguments.margin
    if arguments.precision is not None:
        changes["stop"] = {"precision": arguments.precision}
    config: dict[str, Any] = {"game": arguments.game, "episodes": _CAP, "stop": {"decided": True}}
    config["rules"] = {"seats": min(len(arguments.field), 9) + 1 if arguments.field else 2}
    game = load(config | {"agents": ["random"] * 10}, changes).game
    config["stop"]["margin"] = game.margin
    words = arguments.a, arguments.b
    a, b = (read_agent(word, game) for word in words)
    if a.name == b.name and arguments.a != arguments.b:
        a.name, b.name = words
    if not arguments.field:
        if game.seats > 2:
            raise InputError(f"{game.seats} seats need other players too: name them with --field")
        return load(config | {"agents": [a, b]}, changes)
    seated = range(max(len(arguments.field), game.seats - 1))
    field = [read_agent(arguments.field[seat % len(arguments.field)], game) for seat in seated]
    for agent in field:
        agent.name = f"{agent.name} in the field"
    return load(config | {"format": "gauntlet", "challengers": [a, b], "agents": field}, changes)
