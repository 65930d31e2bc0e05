"""`watch`, `play` and `replay`: episodes, told move by move."""

import argparse
import contextlib
import os
import sys
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

from rich.console import Console

from envs.core.game import Game
from envs.core.parts import Narrate
from envs.display.words import counted
from envs.inputs.errors import InputError, under
from envs.inputs.files import read_text
from envs.inputs.settings import real_number
from envs.poker.display.narration import tell
from envs.poker.histories.reader import MAX_FILE_BYTES, Entry, read_recording, split_hands
from envs.poker.histories.replay import replay
from tournaments.cli import options
from tournaments.cli.interactive import Session
from tournaments.cli.parser import BAD_INPUT, CHECK_SAID_NO, DONE, INTERRUPTED
from tournaments.config.loading import load
from tournaments.config.tournament import MAX_EPISODES, Tournament
from tournaments.play.models import connect_models
from tournaments.play.playing import make_roster
from tournaments.play.rerun import rerun
from tournaments.present.export import STDOUT, require_writable, write_json
from tournaments.present.terminal import (
    make_console,
    marked,
    narration,
    print_line,
    print_scenes,
    printable,
    say,
    stdout_to_stderr,
)
from tournaments.recording.frames import with_reasoning
from tournaments.store import folder as folders
from tournaments.store.database import DATABASE

_SLOWEST_PACE = 60


def watch_command(arguments: argparse.Namespace) -> int:
    tournament = _tournament(arguments)
    narrate, pace = _narrator(tournament.game, arguments), _pace(arguments)
    deal = options.whole(arguments, "deal", 0, MAX_EPISODES)
    if not (rotations := tournament.format.rotations_of(deal)):
        raise InputError(f"--deal: this run has no deal {deal}. Its stateless tables need fewer")
    rotation = options.whole(arguments, "rotation", 0, rotations - 1)
    mark = None if arguments.mark is None else options.whole(arguments, "mark", 0, MAX_EPISODES)
    with stdout_to_stderr(), contextlib.closing(make_roster(tournament)) as roster:
        connect_models(tournament, roster, _run_folder(arguments), may_call=False)
        episodes, faults = rerun(tournament, roster, deal, rotation)
    console = make_console(sys.stdout)
    title = f"{tournament.game.name}: deal {deal}, rotation {rotation}, seed {tournament.seed}"
    length = tournament.format.match_length
    print_line(console, title + f", in matches of {length:,}" * (length > 1), "bold")
    for number, episode in enumerate(episodes, 1):
        if not tournament.format.has_plain_episodes:
            print_line(console, f"\n{tournament.game.episode_word} {number}", "bold")
        names = [printable(tournament.names[agent]) for agent in episode.agents]
        players = () if tournament.format.has_plain_episodes else episode.agents
        scenes = with_reasoning(narrate(episode.tables, 0), episode.reasoning)
        print_scenes(console, marked(scenes, mark), names, players, pace)
    sys.stdout.flush()
    if narrate is not tournament.game.turning_points and tournament.game.turning_points:
        say("For a few lines in all, add --turning-points. To follow it live, add --pace 1.")
    for fault in faults:
        if tournament.stops_at_fault(tournament.names.index(fault.name)):
            raise fault
        say(f"Forfeited: {fault}")
    return DONE


def _narrator(game: Game, arguments: argparse.Namespace) -> Narrate:
    if not arguments.turning_points:
        return narration(game).narrate
    if not game.turning_points:
        raise InputError(f"--turning-points: a {game.episode_word} of {game.name} is told whole")
    return game.turning_points


def _pace(arguments: argparse.Namespace) -> float:
    with under("--pace"):
        seconds = real_number(str(arguments.pace).removesuffix("s"))
    if not 0 <= seconds <= _SLOWEST_PACE:
        raise InputError(f"--pace: expected 0 to {_SLOWEST_PACE} seconds, got {seconds:g}")
    return seconds


def _run_folder(arguments: argparse.Namespace) -> Path | None:
    """The run folder that is named in place of a config, or by its own config."""
    path = Path(arguments.config)
    folder = path.parent if path.name == folders.CONFIG else path
    return folder if os.path.isfile(folder / DATABASE) else None  # noqa: PTH113 - any length


def _tournament(arguments: argparse.Namespace) -> Tournament:
    if not arguments.field:
        if arguments.game or arguments.seats or arguments.since:
            raise InputError("--game, --seats and --since go with --field. For a config, use --set")
        if _run_folder(arguments) == Path(arguments.config):
            if options.overrides(arguments):
                raise InputError("a run folder holds its own seed and settings")
            return folders.tournament_in(Path(arguments.config))
        return load(arguments.config, options.overrides(arguments))
    from tournaments.analyses.review.findings import ReviewOptions, review_table

    arguments.game, arguments.workers = arguments.game or "poker", None
    with options.keywords(arguments, "seats", "field") as given:
        chosen = ReviewOptions.read(given)
        return review_table(
            [arguments.config, *filter(None, [arguments.since])],
            chosen,
            options.overrides(arguments, ()),
        )[0]


def play_command(arguments: argparse.Namespace) -> int:
    # A config's own seed would deal the same cards at every session.
    overrides = {"seed": options.seed(arguments)} | options.overrides(arguments)
    tournament = load(arguments.config, overrides)
    session = Session(tournament, arguments.people, arguments.against, make_console(sys.stdout))
    try:
        session.play(tournament.episodes)
    except KeyboardInterrupt:
        return INTERRUPTED
    finally:
        session.close()
    return DONE


def replay_command(arguments: argparse.Namespace) -> int:
    if arguments.json:
        require_writable(arguments.json)
    console = make_console(sys.stderr if arguments.json == STDOUT else sys.stdout)
    hands: list[dict[str, Any]] = []
    outcomes: Counter[object] = Counter()
    raked = 0
    for file, entry in _entries(arguments):
        where = f"{file}:{entry.line}: hand {entry.label}"
        try:
            hand = _replay(entry, where, arguments, console)
        except InputError as error:
            say(f"error: {where}: {error}")
            hand = {"finishing_stacks": None, "error": str(error)}
        outcomes[hand.get("agrees", "error")] += 1
        raked += "rake" in hand
        if arguments.json:
            hands.append({"file": str(file), "hand": entry.label, **hand})
    if not outcomes:
        raise InputError(f"there is no hand [{arguments.hand}]")
    if arguments.json:
        write_json(arguments.json, {"hands": hands})
    if arguments.verify:
        print_line(console, _summary(outcomes, raked))
    if outcomes["error"]:
        return BAD_INPUT
    if arguments.verify and outcomes[None] == outcomes.total():
        say("Nothing could be verified: no hand records its finishing_stacks.")
    is_verified = outcomes[True] and not outcomes[False]
    return CHECK_SAID_NO if arguments.verify and not is_verified else DONE


def _entries(arguments: argparse.Namespace) -> Iterator[tuple[Path, Entry]]:
    for file in arguments.files:
        for entry in split_hands(read_text(file, MAX_FILE_BYTES)):
            if arguments.hand in (None, entry.label):
                yield file, entry


def _replay(
    entry: Entry, where: str, arguments: argparse.Namespace, console: Console
) -> dict[str, Any]:
    recording = read_recording(entry)
    replayed = replay(recording)
    hand, chips = replayed.hand, replayed.hand.finishing_stacks
    stacks = [_number(hand.money(stack)) for stack in chips]
    if arguments.verify and replayed.agrees is False:
        recorded = list(map(_number, recording.finishing_stacks or ()))
        told = f"{where}: the stacks come to {stacks}, but {recorded} are recorded"
        short = f". They are {_number(replayed.missing)} short in all, and rake does not explain it"
        print_line(console, told + short * bool(replayed.missing))
    rake = {"rake": _number(replayed.missing)} if replayed.agrees and replayed.missing else {}
    if not arguments.verify and arguments.json != STDOUT:
        print_line(console, where, "bold underline")
        print_scenes(console, tell(hand), recording.players)
        before = f", before a rake of {rake['rake']}" if rake else ""
        ending = "The history stops here. Chips behind" if hand.won is None else "Stacks"
        print_line(console, f"{ending}: {' / '.join(map(hand.amount, chips))}{before}\n")
    outcome = {"finished": hand.won is not None, "agrees": replayed.agrees}
    return {"finishing_stacks": stacks, **outcome, **rake}


def _number(amount: Decimal) -> float | None:
    if not amount.is_finite():
        return None
    return int(amount) if amount == int(amount) else float(amount)


def _summary(outcomes: Counter[object], raked: int) -> str:
    others = {False: "different", None: "with no stacks recorded", "error": "not replayed"}
    parts = [f"{outcomes[key]:,} {words}" for key, words in others.items() if outcomes[key]]
    verified = f"{outcomes[True]:,} of {counted(outcomes.total(), 'hand')} verified"
    verified += f" ({raked:,} allowing for rake)" * bool(raked)
    return f"{', '.join([verified, *parts])}."
