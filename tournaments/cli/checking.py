"""`check`: try a config and each of its bots, or one submission as its competition would."""

import argparse
import functools
import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from agents.hosts.llm.agent import LlmAgent
from envs.core.faults import Fault
from envs.core.game import Game
from envs.display.words import counted
from envs.inputs.errors import InputError, under
from envs.inputs.files import file_errors
from envs.players.generators import seeded_run
from envs.players.instances import start_ahead, usable_cores
from envs.players.protocol import USUAL_MATCH_LENGTH
from envs.poker.rules.table import STREETS
from envs.registry import make_game
from tournaments.cli import options, outputs
from tournaments.cli.parser import CHECK_SAID_NO, DONE
from tournaments.config import uploads
from tournaments.config.assembly import season_seats
from tournaments.config.entrants import Entrant, check_entrants, has_models, submitted
from tournaments.config.installation import bundled_configs
from tournaments.config.loading import Variant, load_variants, read_config
from tournaments.config.overrides import split_sweep
from tournaments.config.submissions import FolderEntry, is_folder_entry
from tournaments.config.tournament import MAX_EPISODES, Tournament, read_keys
from tournaments.play import trial
from tournaments.play.models import require_limit
from tournaments.play.practice import PRACTICE_EPISODES, Practice, forecast, practise
from tournaments.play.trial import decisions_in_run, rehearsal, try_model
from tournaments.present.document import Document, Text, plain
from tournaments.present.figures import decimals_for, money, roughly
from tournaments.present.terminal import stdout_to_stderr
from tournaments.runner import Run
from tournaments.season import ledger
from tournaments.season.team_records import TeamRecordsHook

_LINES_OF_PRINTS = 5


def check_command(arguments: argparse.Namespace) -> int:
    path = Path(arguments.config)
    if arguments.competition or (uploads.is_upload(path) and str(path) not in bundled_configs()):
        return _check_upload(path, arguments)
    if arguments.trusted:
        raise InputError('--trusted is for one bot. In a config, add "trusted: true" to the folder')
    return _check_config(arguments)


def _check_upload(path: Path, arguments: argparse.Namespace) -> int:
    if arguments.season:
        raise InputError("--season is for a config. Give one bot its competition with --config")
    with file_errors("read", path):
        path.stat()
    path = Path(os.path.abspath(path))  # noqa: PTH100 - a link keeps its name
    path = path.parent if path.name == uploads.ENTRY_FILE else path
    source = arguments.competition or {"game": "poker", "agents": [{"folder": "."}]}
    read = functools.partial(_as_entered, path, arguments.trusted)
    game, match_length, entrants = read_config(source, options.overrides(arguments, ()), None, read)
    episodes, seed = PRACTICE_EPISODES, options.seed(arguments)
    if arguments.episodes is not None:
        episodes = options.whole(arguments, "episodes", 1, MAX_EPISODES)
    where = "in the sandbox" if any(each.is_sandboxed for each in entrants) else "with no sandbox"
    matches = f"matches of {counted(match_length, game.episode_word)}"
    outputs.print_answer(plain(f"{game.name} at {game.seats} seats, in {matches}, {where}."))
    failed = False
    for entrant in entrants:
        with stdout_to_stderr():
            found = practise(game, entrant.agent, seed, episodes, match_length)
        (name,) = uploads.public_names([entrant.name])
        _print_lines(_practice_lines(name, game, found, seed), found.fault)
        failed |= bool(found.fault)
    return CHECK_SAID_NO if failed else DONE


def _as_entered(
    path: Path, is_trusted: bool, data: dict[str, Any], folder: Path
) -> tuple[Game, int, list[Entrant]]:
    """On the terms of the config's first `folder` entry, whose other bots need not be here."""
    config, rules = read_keys(data)[0], split_sweep(data)[0]
    with under("rules"):
        game = make_game(config.game, rules | {"seats": rules.get("seats") or 2})
    entries = (each for each in enumerate(config.agents) if is_folder_entry(each[1]))
    index, entry = next(entries, (0, {"folder": "."}))
    entry = {**entry, "copies": 1, **({"trusted": True} if is_trusted else {})}
    try:
        entrants = list(submitted(FolderEntry(entry, folder, only=path), ("agents", index)))
    except InputError as error:
        if error.place != ("folder",):
            raise error.under("agents", index) from None
        raise InputError(error.cause) from None
    check_entrants(entrants, game)
    return game, config.match_length or USUAL_MATCH_LENGTH, entrants


def _practice_lines(name: str, game: Game, found: Practice, seed: int) -> list[str]:
    if found.fault:
        again = [f"--seed {seed} deals the same again."] * (
            "could not be" not in found.fault.reason
        )
        return [*f"FAULT  {name} {found.fault}".split("\n"), *again]
    lines = [f"ok     {name} played {counted(found.episodes, game.episode_word)} without a fault."]
    if game.name == "poker":
        streets = ", ".join(f"{street} {found.met[street]:,}" for street in STREETS[:4])
        all_in = counted(found.met["all-in"], "hand")
        lines.append(f"Its decisions: {streets}. An opponent was all-in in {all_in}.")
    if last := found.printed.splitlines()[-_LINES_OF_PRINTS:]:
        lines += ["Its last prints:", *(f"  {line}" for line in last)]
    return lines


def _print_lines(lines: list[str], fault: Fault | None) -> None:
    indented = [lines[0], *(f"       {line}" for line in lines[1:])]
    outputs.print_answer(plain(*(Text(line, "fault" if fault else "plain") for line in indented)))


def _check_config(arguments: argparse.Namespace) -> int:
    (swept, tournament), *others = _variants_to_check(arguments)
    require_limit(tournament)
    format, game = tournament.format, tournament.game
    episodes = tournament.samples * format.episodes_per_sample
    summary = (
        f"{arguments.config} is valid: a {game.name} {tournament.config.format} of "
        f"{episodes:,} {format.episode_word}s at {game.seats} seats, with "
        f"{', '.join(tournament.names)}."
    )
    summary += f" That is the first of {1 + len(others)} sets of rules." * bool(swept)
    if not (swept or arguments.season):
        summary += _how_a_season_differs(tournament, arguments)
    outputs.print_answer(plain(summary))
    entrants = {id(each.agent): each for each in reversed(tournament.entrants)}  # one of any copies
    tried = [
        each
        for each in tournament.entrants
        if game.has_decisions and entrants[id(each.agent)] is each
    ]
    limits: dict[int, float] = {}
    with seeded_run(tournament.seed):
        faults = list(_try_each(tournament, tried, limits))
    findings = [_interval_forecast(tournament, limits)] if limits else []
    if any(each.submission for each in tried) and not has_models(tried):
        own = (each for each in tried if not each.agent.compiled_policy(game))
        broken = {id(each.agent) for each, fault in zip(own, faults, strict=True) if fault}
        sound = [n for n, each in enumerate(tournament.entrants) if id(each.agent) not in broken]
        findings += _round_forecast(tournament, sound, is_season=bool(arguments.season))
    if failed := sum(map(bool, faults)):
        findings.append(f"{failed} of {len(faults)} faulted.")
    outputs.print_answer(Document(findings=findings))
    return CHECK_SAID_NO if failed else DONE


def _variants_to_check(arguments: argparse.Namespace) -> list[Variant]:
    if not arguments.season:
        return load_variants(arguments.config, options.overrides(arguments))
    header = ledger.stored_header(arguments.season)
    check = functools.partial(ledger.assemble_season, header.rules)
    tournament = read_config(arguments.config, options.overrides(arguments), None, check)
    if header.rules:
        ledger.require_same_rules(header.rules, tournament, arguments.season)
    tournament.format.ranking = "mean"  # the rehearsal is a run, which keeps no sums by table
    return [Variant({}, header.with_kept_names(tournament)[0])]


def _how_a_season_differs(tournament: Tournament, arguments: argparse.Namespace) -> str:
    """A sentence on the defaults that this config would get as a new season, if any differ."""
    config, game = tournament.config, tournament.game
    if config.format != "league" or not game.has_decisions:
        return ""
    written = read_config(arguments.config, options.overrides(arguments), None, lambda d, _: d)
    differences = []
    if split_sweep(written)[0].get("seats") is None:
        seats = season_seats(config.game, len(tournament.names))
        differences += [f"{seats} seats"] * (seats != game.seats)
    if tournament.reference and written.get("luck") is None:
        differences.append("luck: adjusted, which needs several times the calls")
    told = f" A new season would have {' and '.join(differences)}: check that with --season DIR."
    return told * bool(differences)


def _try_each(
    tournament: Tournament, entrants: list[Entrant], limits: dict[int, float]
) -> Iterator[Fault | None]:
    """Print a line for each that is not compiled, and yield its fault.

    `limits` gets the calls that each model's budget allows, by the `id` of its agent.
    """
    game = tournament.game
    own = [each for each in entrants if not each.agent.compiled_policy(game)]
    bots = (each.agent for each in own if not isinstance(each.agent, LlmAgent))
    rosters = [trial.trial_roster(game, bot) for bot in bots]
    for entrant in own:
        fault = None
        if isinstance(entrant.agent, LlmAgent):
            lines, limits[id(entrant.agent)] = _model_lines(tournament, entrant, entrant.agent)
        else:
            start_ahead(roster.factories[1] for roster in rosters)
            with stdout_to_stderr():
                fault = trial.first_fault(rosters.pop(0), tournament.seed)
            told = fault or f"played {trial.TRIAL_EPISODES} {game.episode_word}s"
            lines = f"{'FAULT' if fault else 'ok':<7}{entrant.name} {told}".split("\n")
        _print_lines(lines, fault)
        yield fault


def _model_lines(
    tournament: Tournament, entrant: Entrant, agent: LlmAgent
) -> tuple[list[str], float]:
    reply, problem = try_model(tournament, entrant.name, agent)
    tokens = f"{reply.input_tokens:,} tokens in and {reply.output_tokens:,} out"
    lines = [f"{'WARN' if problem else 'ok':<7}{entrant.name} answered one call, with {tokens}."]
    lines += [f"Its reply could not be played: {problem}"] * bool(problem)
    is_copy = [each.agent is agent for each in tournament.entrants]
    calls, options = decisions_in_run(tournament)[is_copy].sum(axis=0), agent.options
    estimate = f"The whole run would make about {' to '.join(map(roughly, calls))} calls"
    limit = options.max_calls or math.inf
    if options.price:
        each = options.price.of(reply.input_tokens, reply.output_tokens)
        estimate += f", and at that size cost {' to '.join(map(money, each * calls))}"
        limit = min(limit, options.max_cost / each if options.max_cost and each else math.inf)
    lines.append(f"{estimate}.")
    lines += [f"Its budget ends the run after about {roughly(limit)}."] if limit < calls[1] else []
    if options.max_cost and not options.longest_reply:
        lines.append("Its last reply can pass max_cost, since params do not limit its tokens.")
    return lines, limit


def _round_forecast(tournament: Tournament, sound: list[int], *, is_season: bool) -> list[str]:
    format, cores = tournament.format, usable_cores()
    if tournament.config.format != "league" or len(sound) < tournament.game.seats:
        return []
    with stdout_to_stderr():
        seconds, widths = forecast(tournament, sound, [TeamRecordsHook()] * is_season)
    seconds /= cores
    units = ((3600, "hour"), (60, "minute"), (1, "second"))
    size, unit = next((each for each in units if seconds >= 2 * each[0]), units[-1])
    told = f"A whole round would take about {counted(math.ceil(seconds / size), unit)}"
    lines = [f"{told} on {counted(cores, 'core')}."]
    if not np.isfinite(widths).all():
        return [*lines, f"Its {format.episode_word}s are too few for intervals."]
    places = decimals_for([10 * widths.min()])
    usual, most = (f"\u00b1{each:,.{places}f}" for each in (np.median(widths), widths.max()))
    told = (
        f"It would place a score within about {usual} {format.unit}, and the wildest within {most}"
    )
    return [*lines, f"{told}. Four times the {format.episode_word}s would halve that."]


def _interval_forecast(tournament: Tournament, limits: dict[int, float]) -> str:
    """From a rehearsal, whose sums are scaled to the length that the budgets allow."""
    with Run(rehearsal(tournament)) as run:
        run.play(workers=1)
    state, format = run.state, tournament.format
    agents = np.array([id(each.agent) for each in tournament.entrants])
    answers = state.tally.sums["answers"]
    growth = min(
        tournament.samples / state.samples,
        *(limit / max(answers[agents == agent].sum(), 1) for agent, limit in limits.items()),
    )
    played = f"{roughly(growth * state.episodes)} {format.episode_word}s"
    state.tally.scale(growth)
    widths, is_model = state.verdicts().score_widths, np.isin(agents, list(limits))
    # Where the models are only the field, it is the challengers who are placed.
    width = float(max(widths[is_model[: len(widths)]].tolist() or widths.tolist()))
    if math.isnan(width):
        return f"The run would end after about {played}, which are too few for an interval."
    return (
        f"With luck: {tournament.config.luck}, {played} would place a steady player within about "
        f"\u00b1{width:,.{decimals_for([10 * width])}f} {format.unit}. A wild one gets a wider "
        "interval."
    )
