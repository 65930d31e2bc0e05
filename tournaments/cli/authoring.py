"""`init`, `check` and `agents`: for the author of a bot or a config."""

import argparse
import functools
import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from agents.catalog import PRESETS, TYPES, agent_type, make
from agents.hosts.llm.agent import LlmAgent
from envs.core.faults import Fault
from envs.inputs.errors import InputError
from envs.inputs.files import file_errors
from envs.players.generators import seeded_run
from envs.players.instances import start_ahead
from tournaments.cli import options, outputs
from tournaments.cli.parser import CHECK_SAID_NO, DONE
from tournaments.config.assembly import season_seats
from tournaments.config.entrants import Entrant
from tournaments.config.installation import bundled_configs
from tournaments.config.loading import Variant, load_variants, read_config
from tournaments.config.overrides import split_sweep
from tournaments.config.tournament import Tournament
from tournaments.play import trial
from tournaments.play.models import require_limit
from tournaments.play.trial import decisions_in_run, rehearsal, try_model
from tournaments.present.document import Document, Table, Text, plain
from tournaments.present.figures import decimals_for, money, roughly
from tournaments.present.terminal import say, stdout_to_stderr
from tournaments.runner import Run
from tournaments.season import ledger

_STARTER = Path(__file__).parents[1] / "starter"


def init_command(arguments: argparse.Namespace) -> int:
    folder: Path = arguments.folder
    sources = [_STARTER / "tournament.yaml", _STARTER / "my_bot.py"]
    files = {folder / source.name: source for source in sources}
    if arguments.models:
        files = {folder / "tournament.yaml": bundled_configs()["two-models"]}
    with file_errors("written", folder):
        for path in files:
            if path.exists():
                raise InputError(f"{path} already exists, so nothing was written")
        folder.mkdir(parents=True, exist_ok=True)
        for path, source in files.items():
            path.write_bytes(source.read_bytes())
    config, wrote = next(iter(files)), f"Wrote {' and '.join(map(str, files))}."
    if arguments.models:
        steps = (
            options.command_line("check", config),
            options.command_line("run", config, "--out", folder / "run"),
        )
        say("\n  ".join([f"{wrote} Put in your own models and servers, and then:", *steps]))
    else:
        say(f"{wrote} Next:\n  {options.command_line('run', config)}")
    return DONE


def check_command(arguments: argparse.Namespace) -> int:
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
        indented = [lines[0], *(f"       {line}" for line in lines[1:])]
        outputs.print_answer(
            plain(*(Text(line, "fault" if fault else "plain") for line in indented))
        )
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
    state.tally.sums = {name: each * growth for name, each in state.tally.sums.items()}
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


def agents_command(arguments: argparse.Namespace) -> int:
    presets = [
        [name, entry["type"], _settings_text(make(name).settings())]
        for name, entry in PRESETS.items()
    ]
    types: list[list[str]] = []
    headings = []
    for name in TYPES:
        kind = agent_type(name)
        headings.append(len(types))
        types.append([name, (kind.__doc__ or "").splitlines()[0]])
        for key, field in kind.options_type.model_fields.items():
            types.append([f"  {field.alias or key}", field.description or ""])
    document = plain(
        Table.of_rows(["built-in name", "type", "settings"], presets, names=3),
        replace(Table.of_rows(["type and options", ""], types, names=2), bold_rows=headings),
        "A type that needs no options, such as random, is a built-in name too.",
        "Every entry also takes name, group, copies, salt and sweep.",
    )
    outputs.print_answer(document)
    return DONE


def _settings_text(settings: dict[str, Any]) -> str:
    return ", ".join(f"{key}: {value}".replace("'", "") for key, value in settings.items())
