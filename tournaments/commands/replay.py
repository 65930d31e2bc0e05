"""Play PHH hand histories through the engine, and narrate or verify them."""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tournaments.commands import BAD_INPUT, CHECK_SAID_NO, DONE, options

if TYPE_CHECKING:
    from rich.console import Console

    from envs.poker.histories.reader import Entry


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help=".phh or .phhs")
    parser.add_argument(
        "--verify",
        action="store_true",
        help="compare with the recorded stacks instead of narrating; exit 3 on a difference",
    )
    parser.add_argument("--hand", metavar="N", help="only the hand headed [N] in a .phhs file")
    options.add_json(parser)


def execute(arguments: argparse.Namespace) -> int:
    from envs.inputs.errors import InputError
    from tournaments.output.console import make_console, say
    from tournaments.output.files import STDOUT, require_writable, write_json

    if arguments.json:
        require_writable(arguments.json)
    console = make_console(sys.stderr if arguments.json == STDOUT else sys.stdout)
    hands: list[dict[str, Any]] = []
    outcomes: Counter[object] = Counter()
    for file, entry in _entries(arguments):
        where = f"{file}:{entry.line}: hand {entry.label}"
        try:
            hand = _replay(entry, where, arguments, console)
        except InputError as error:
            say(f"error: {where}: {error}")
            hand = {"finishing_stacks": None, "error": str(error)}
        outcomes[hand.get("agrees", "error")] += 1
        if arguments.json:
            hands.append({"file": str(file), "hand": entry.label, **hand})
    if not outcomes:
        raise InputError(f"there is no hand [{arguments.hand}]")
    if arguments.json:
        write_json(arguments.json, {"hands": hands})
    if arguments.verify:
        console.print(_summary(outcomes))
    if outcomes["error"]:
        return BAD_INPUT
    return CHECK_SAID_NO if arguments.verify and outcomes[False] else DONE


def _entries(arguments: argparse.Namespace) -> Iterator[tuple[Path, "Entry"]]:
    from envs.inputs.files import read_text
    from envs.poker.histories.reader import MAX_FILE_BYTES, split_hands

    for file in arguments.files:
        for entry in split_hands(read_text(file, MAX_FILE_BYTES)):
            if arguments.hand in (None, entry.label):
                yield file, entry


def _replay(
    entry: "Entry", where: str, arguments: argparse.Namespace, console: "Console"
) -> dict[str, Any]:
    from envs.poker.display.narration import tell
    from envs.poker.histories.reader import read_recording
    from envs.poker.histories.replay import replay
    from tournaments.output.files import STDOUT
    from tournaments.output.stories import print_line, print_scenes

    recording = read_recording(entry)
    replayed = replay(recording)
    hand, chips = replayed.hand, replayed.hand.finishing_stacks
    stacks = [_number(hand.money(stack)) for stack in chips]
    if arguments.verify and replayed.agrees is False:
        recorded = list(map(_number, recording.finishing_stacks or ()))
        print_line(console, f"{where}: the stacks come to {stacks}, but {recorded} are recorded")
    if not arguments.verify and arguments.json != STDOUT:
        print_line(console, where, "bold underline")
        print_scenes(console, tell(hand), recording.players)
        ending = "The history stops here. Chips behind" if hand.won is None else "Stacks"
        print_line(console, f"{ending}: {' / '.join(map(hand.amount, chips))}\n")
    return {"finishing_stacks": stacks, "finished": hand.won is not None, "agrees": replayed.agrees}


def _number(amount: Decimal) -> float | None:
    if not amount.is_finite():
        return None
    return int(amount) if amount == int(amount) else float(amount)


def _summary(outcomes: Counter[object]) -> str:
    from envs.display.scene import counted

    others = {False: "different", None: "with no stacks recorded", "error": "not replayed"}
    parts = [f"{outcomes[key]:,} {words}" for key, words in others.items() if outcomes[key]]
    verified = f"{outcomes[True]:,} of {counted(outcomes.total(), 'hand')} verified"
    return f"{', '.join([verified, *parts])}."
