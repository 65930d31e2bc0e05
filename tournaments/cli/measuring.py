"""`compare`, `bench`, `exploit` and `review`: how good one agent is."""

import argparse
import functools
import sys

from agents.hosts.python import importing
from tournaments.analyses.bench import card_document, make_card
from tournaments.analyses.compare import comparison_document, make_comparison
from tournaments.analyses.exploit import find_best_reply
from tournaments.analyses.exploitability import exploit_document
from tournaments.analyses.review.findings import Review, ReviewOptions, review_table
from tournaments.analyses.review.leak_report import review_document, review_report
from tournaments.analyses.review.leaks import CostlyMove
from tournaments.analyses.session import open_session
from tournaments.cli import options, outputs
from tournaments.cli.parser import CHECK_SAID_NO, DONE, INTERRUPTED
from tournaments.config.tournament import Tournament
from tournaments.present.export import STDOUT, require_report_name, write_page
from tournaments.present.sentences import advice, faults
from tournaments.present.terminal import make_console, print_document, say, stdout_to_stderr

_COMPARE_OPTIONS = "field", "margin", "precision", "report", "require_not_worse"


@importing.recording()
def compare_command(arguments: argparse.Namespace) -> int:
    outputs.check_outputs(arguments, arguments.report)
    settings, again = options.overrides(arguments, ()), functools.partial(_compare_again, arguments)
    with options.keywords(arguments, *_COMPARE_OPTIONS) as given, stdout_to_stderr():
        found, page = make_comparison(arguments.a, arguments.b, given, settings, again)
    for line in (*faults(found.result), *advice(found.result)):
        say(line)
    document = comparison_document(found)
    pages = [(arguments.report, lambda target: write_page(target, page))] if page else []
    outputs.show(arguments, document, found.to_dict, *pages)
    if arguments.json == STDOUT:
        print_document(document, make_console(sys.stderr), details=arguments.details)
    if found.stopped == "interrupted":
        return INTERRUPTED
    if arguments.require_not_worse and not found.not_worse:
        return CHECK_SAID_NO
    return CHECK_SAID_NO if arguments.require_better and found.better != found.a else DONE


def _compare_again(arguments: argparse.Namespace, seed: int) -> str:
    words = [arguments.a, arguments.b, "--game", arguments.game, "--seed", seed]
    for name in ("margin", "precision", "episodes"):
        if (value := getattr(arguments, name)) is not None:
            words += [f"--{name}", value]
    words += [f"--set={setting}" for setting in arguments.set]
    words += ["--require-not-worse"] * arguments.require_not_worse
    words += ["--field", *arguments.field] * bool(arguments.field)
    return options.command_to_share("compare", *words)


@importing.recording()
def bench_command(arguments: argparse.Namespace) -> int:
    outputs.check_outputs(arguments)
    with options.keywords(arguments, "suite", "seats", "full", "luck") as given, stdout_to_stderr():
        card = make_card(arguments.agent, given)
    outputs.show(arguments, card_document(card), card.to_dict)
    return DONE


@importing.recording()
def exploit_command(arguments: argparse.Namespace) -> int:
    outputs.check_outputs(arguments)
    keys = "method", "rivers", "steps", "out"
    with options.keywords(arguments, *keys) as given, stdout_to_stderr():
        found = find_best_reply(arguments.agent, given | {"rules": options.rules(arguments)})
    outputs.show(arguments, exploit_document(found), found.to_dict)
    return DONE


@importing.recording()
def review_command(arguments: argparse.Namespace) -> int:
    require_report_name(arguments.report)
    outputs.check_outputs(arguments, arguments.report)
    agents = [arguments.agent, *filter(None, [arguments.since])]
    with options.keywords(arguments, "seats", "field") as given, stdout_to_stderr():
        chosen = ReviewOptions.read(given)
        tournament, field = review_table(agents, chosen, options.overrides(arguments, ()))
        with open_session(tournament.seed, chosen) as session:
            session.progress.title = tournament.names[0]
            review = Review(tournament, session)
    words = [arguments.agent, *_table_words(arguments, tournament, field)]
    words += ["--hands", str(tournament.episodes // len(agents))]
    words += ["--since", arguments.since] * bool(arguments.since)
    data = review.to_dict(field, functools.partial(_watch, words))
    again = options.command_line("review", *words)
    page = arguments.report, lambda target: write_page(target, review_report(review, data, again))
    outputs.show(arguments, review_document(review, data), lambda: data, page)
    return INTERRUPTED if data["stopped"] == "interrupted" else DONE


def _table_words(
    arguments: argparse.Namespace, tournament: Tournament, field: list[str]
) -> list[str]:
    """The flags that seat the agent alike, in `watch` or in another review."""
    game, words = tournament.game, ["--field", *field]
    words += ["--game", game.name] * (game.name != "poker")
    words += ["--seats", str(game.seats)] * (game.seats != len(field) + 1)
    words += [word for setting in arguments.set for word in ("--set", setting)]
    return [*words, "--seed", str(tournament.seed)]


def _watch(words: list[str], example: CostlyMove) -> str:
    where = "--deal", example.deal, "--rotation", example.rotation, "--mark", example.step
    return options.command_line("watch", *words, *where)
