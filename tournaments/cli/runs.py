"""`run`, `resume`, `standings` and `report`: of a tournament, a season or hand histories."""

import argparse
import contextlib
import functools
from collections.abc import Iterator, Sequence
from pathlib import Path

from agents.hosts.python import importing
from envs.core.faults import MachineError
from envs.display.words import counted
from envs.inputs.errors import InputError
from envs.poker.game import Poker
from tournaments.analyses.real_hands.hands_report import hands_document, hands_report
from tournaments.analyses.real_hands.known_cards import Reader, RealHand, are_histories
from tournaments.analyses.real_hands.win_rates import HandStandings, HandTally, make_standings
from tournaments.analyses.sweep import as_word, play_sweep, sweep_document, sweep_rows
from tournaments.cli import options, outputs
from tournaments.cli.parser import BAD_INPUT, DONE, INTERRUPTED
from tournaments.config.loading import Variant, load_variants, read_config
from tournaments.config.tournament import MAX_EPISODES
from tournaments.play.dealing import AgentFaultError
from tournaments.play.edits import EditedError
from tournaments.present.export import (
    require_report_name,
    require_writable,
    write_csv,
    write_page,
    write_rows,
)
from tournaments.present.progress import ProgressHook, ProgressLine, progress_bar
from tournaments.present.report import report
from tournaments.present.standings import result_document
from tournaments.present.terminal import say, stdout_to_stderr
from tournaments.recording.histories import HistoryHook
from tournaments.result import Result
from tournaments.runner import Run
from tournaments.season import site
from tournaments.season.ledger import assemble_season, stored_header
from tournaments.season.rounds import NextRound, SeasonRun, read_folder
from tournaments.store import folder

_DEFAULT_NAME = "report.html"
_MOST_FILES_NAMED = 20
_UNFINISHED = "The round is not finished. The same command goes on with it."


@importing.recording()
def run_command(arguments: argparse.Namespace) -> int:
    if arguments.season:
        return _play_round(arguments)
    variants = load_variants(arguments.config, options.overrides(arguments))
    if variants[0].swept:
        return _sweep(variants, arguments)
    tournament = variants[0].tournament
    require_report_name(arguments.report)
    if arguments.out:  # first, since the other outputs may go into it
        folder.make(arguments.out)
    kept = arguments.out and str(arguments.out / folder.CONFIG)
    outputs.check_outputs(arguments, arguments.report, arguments.history, kept=kept)
    with Run(tournament, options.invocation(arguments, tournament.seed)) as run:
        run.record(report=bool(arguments.report), history=arguments.history, folder=arguments.out)
        result = _play_with_progress(run, arguments)
    return _show_result(result, arguments, run)


def _sweep(variants: list[Variant], arguments: argparse.Namespace) -> int:
    for flag in ("out", "report", "history"):
        if getattr(arguments, flag):
            raise InputError(
                f"--{flag} is for one set of rules, and this config sweeps over "
                f"{', '.join(variants[0].swept)}. Choose each with --set rules.KEY=VALUE"
            )
    outputs.check_outputs(arguments)

    def play(variant: Variant) -> Result:
        chosen, tournament = {"sweep": "null"} | variant.swept, variant.tournament
        words = [f"--set=rules.{key}={as_word(value)}" for key, value in chosen.items()]
        with Run(tournament, [*options.invocation(arguments, tournament.seed), *words]) as run:
            return _play_with_progress(run, arguments)

    found = play_sweep(variants, play)
    sheet = arguments.csv, lambda target: write_rows(target, sweep_rows(found))
    outputs.show(arguments, sweep_document(found), found.to_dict, sheet)
    return DONE if found.is_whole else INTERRUPTED


def _play_round(arguments: argparse.Namespace) -> int:
    path = arguments.season
    if arguments.out:
        raise InputError("--out cannot go with --season, whose folder keeps all that is played")
    require_report_name(arguments.report)
    site.require_outside_site(
        path, arguments.report, arguments.history, arguments.json, arguments.csv
    )
    check = functools.partial(assemble_season, stored_header(path).rules)
    tournament = read_config(arguments.config, options.overrides(arguments), None, check)
    folder.make(path)  # first, since the other outputs may go into it
    outputs.check_outputs(arguments, arguments.report, arguments.history)
    invocation = [*options.invocation(arguments, tournament.seed), "--season", str(path)]
    with NextRound(tournament, path, invocation) as run:
        site.remove_old_pages(path)
        if arguments.history:
            run.hooks.append(log := HistoryHook(run.tournament, arguments.history, appends=True))
            run.callback(log.close)
        try:
            result = _play_with_progress(run, arguments)
        except AgentFaultError as fault:
            fault.__notes__[-1] = 'Without "on_fault: stop", a season goes on after a fault.'
            raise
        if not run.rounds:
            say(_UNFINISHED)
        pages = str(path) if run.rounds else None, lambda _: _publish(path, run, result)
        return _show_result(result, arguments, run, pages)


def _publish(path: Path, run: SeasonRun, result: Result) -> None:
    site.write_pages(path, run, result)
    say(f"The leaderboard to publish is {path / site.SITE / site.INDEX}")
    say(f"Each entrant's own page, for it alone, is in {path / site.PRIVATE}")


def standings_command(arguments: argparse.Namespace) -> int:
    outputs.check_outputs(arguments)
    if not are_histories(arguments.sources):
        _show_result(read_folder(arguments.sources[0]).result(), arguments)
        return DONE
    result, tally = _score_histories(arguments.sources, for_report=False)
    sheet = arguments.csv, lambda target: write_csv(target, result.standings, Poker.style_columns)
    outputs.show(arguments, hands_document(result, tally), result.to_dict, sheet)
    return _histories_exit_code(result)


def report_command(arguments: argparse.Namespace) -> int:
    if are_histories(arguments.sources):
        return _report_histories(arguments)
    (path,) = arguments.sources
    run = read_folder(path)
    target = arguments.report or str(path / _DEFAULT_NAME)
    require_writable(target)
    if isinstance(run, SeasonRun):
        site.require_outside_site(path, target)
    _write_report(target, run, run.result())
    say(f"Wrote {target}")
    if isinstance(run, SeasonRun):
        _publish(path, run, run.result())
    return DONE


def _report_histories(arguments: argparse.Namespace) -> int:
    files, target = arguments.sources, arguments.report or _DEFAULT_NAME
    require_writable(target)
    result, tally = _score_histories(files, for_report=True)
    named = [file.name for file in files[:_MOST_FILES_NAMED]]
    named += ["..."] * (len(files) > _MOST_FILES_NAMED)
    write_page(target, hands_report(result, tally, options.command_line("report", *named)))
    say(f"Wrote {target}")
    return _histories_exit_code(result)


def _score_histories(files: Sequence[Path], *, for_report: bool) -> tuple[HandStandings, HandTally]:
    reader, tally = Reader(files, say), HandTally(with_highlights=for_report)
    tally.add(_with_progress(reader))
    if not tally.players:
        why = f": {counted(reader.unfinished, 'hand')} with no recorded outcome"
        raise InputError("there is no hand to score" + why * bool(reader.unfinished))
    return make_standings(tally, reader), tally


def _histories_exit_code(result: HandStandings) -> int:
    """A script should notice standings that lack some hands."""
    if not (count := result.details["unreadable"]):
        return DONE
    say(f"error: left out {counted(count, 'hand')} that could not be replayed")
    return BAD_INPUT


def _with_progress(reader: Reader) -> Iterator[RealHand]:
    with contextlib.closing(ProgressLine(is_wanted=True)) as line:
        for count, hand in enumerate(reader.hands(), 1):
            line.say(f"{count:,} hands read")
            yield hand


@importing.recording()
def resume_command(arguments: argparse.Namespace) -> int:
    episodes = None
    if arguments.episodes is not None:
        episodes = options.whole(arguments, "episodes", 1, MAX_EPISODES)
    outputs.check_outputs(arguments)
    with Run.resume(arguments.folder, episodes) as run:
        result = _play_with_progress(run, arguments)
    return _show_result(result, arguments)


def _play_with_progress(run: Run, arguments: argparse.Namespace) -> Result:
    """Play where the arguments say. An agent's fault gets a note on how to see its deal again."""
    tournament, invocation, start = run.tournament, run.words(), None
    if getattr(arguments, "cluster", None) is not None:
        from tournaments.cluster.executor import Cluster

        if arguments.workers is not None:
            raise InputError("--workers is for this machine. A cluster uses all of its own.")
        start = functools.partial(Cluster, arguments.cluster)
    total = tournament.samples * tournament.format.episodes_per_sample
    is_kept = getattr(arguments, "out", None) or arguments.command == "resume"
    try:
        with stdout_to_stderr(), progress_bar(total, f"{tournament.format.episode_word}s") as bar:
            run.hooks.append(ProgressHook(bar))
            return run.play(arguments.workers, start)
    except EditedError as error:
        if isinstance(run, SeasonRun):  # which has stored what was played
            error.add_note(_UNFINISHED)
            raise
        say(f"error: {error}")
        if is_kept:
            say("Once the file is as it was, `gelt resume` goes on.")
        return run.result(workers=1)
    except AgentFaultError as fault:
        where = (
            "--episodes",
            tournament.episodes,
            "--deal",
            fault.deal,
            "--rotation",
            fault.rotation,
        )
        watch = f"To see that deal again:\n  {options.command_line('watch', *invocation, *where)}"
        fault.add_note(watch if invocation else f"--seed {tournament.seed} deals it again.")
        raise
    except (InputError, MachineError) as error:
        if any(usage.answered for usage in run.state.usage.values()):
            again = f"the same command with --seed {tournament.seed}"
            error.add_note(
                f"The replies so far are stored: {'`resume`' if is_kept else again} uses them."
            )
        raise


def _show_result(
    result: Result, arguments: argparse.Namespace, run: Run | None = None, *more: outputs.Output
) -> int:
    """Write the outputs that are asked for, and return the exit code. A report needs the `run`."""
    left_out = result.details.get("not_entered", ())
    sheet = result.standings, result.played_format.style_columns, left_out, result.group_columns
    files: list[outputs.Output] = [(arguments.csv, lambda target: write_csv(target, *sheet))]
    if run:
        files.append((arguments.report, lambda target: _write_report(target, run, result)))
    outputs.show(arguments, result_document(result), result.to_dict, *files, *more)
    if seconds := result.timing["seconds"]:
        say(f"Played in {seconds:.1f} s.")
    return INTERRUPTED if result.stopped == "interrupted" else DONE


def _write_report(target: str, run: Run, result: Result) -> None:
    episodes = result.asked_episodes if "season" in result.details else max(result.episodes, 1)
    again = options.command_to_share("run", *run.words(), "--episodes", episodes)
    write_page(target, report(run, result, again))
