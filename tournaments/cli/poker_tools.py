"""`ask`, `showdown` and `equity`: questions about one poker situation."""

import argparse
import contextlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any, TypedDict

import numpy as np

from agents.probe import PolicyProbe
from envs.core.engine import MAX_SEATS
from envs.core.tables import Tables
from envs.display.words import listed
from envs.inputs.errors import InputError
from envs.inputs.settings import as_list, key_word
from envs.jit import Array
from envs.players.protocol import Player
from envs.poker import CALL, PokerView
from envs.poker.analysis.range_equity import FEWEST_SAMPLES, MAX_SAMPLES, equities
from envs.poker.analysis.setups import situation_tables, split_list
from envs.poker.analysis.showdown import best_hand, count_categories, deal_showdowns
from envs.poker.cards.deck import card_names
from envs.poker.cards.notation import read_cards
from envs.poker.cards.ranking import CATEGORIES
from envs.poker.game import Poker
from tournaments.cli import options, outputs
from tournaments.cli.parser import DONE
from tournaments.config.parse_agent import read_agent
from tournaments.present.document import Document, Table, plain
from tournaments.present.terminal import stdout_to_stderr

_TRIALS, _TRIALS_OF_A_MODEL, _MOST_TRIALS = 1000, 20, 100_000
_MOST_ROWS = 20
_MOST_DEALS = 10**9


class _Answer(TypedDict):
    action: int
    move: str
    frequency: float


def ask_command(arguments: argparse.Namespace) -> int:
    outputs.check_outputs(arguments)
    rules = options.rules(arguments)
    stacks = None
    if written := arguments.stacks:  # with no space in it, no comma marks thousands
        stacks = split_list(written if " " in written.strip() else ";".join(as_list(written)))
    given = arguments.hole, arguments.board, stacks, arguments.actions
    seed = options.seed(arguments)
    with _seats_hint(is_assumed=not stacks and "seats" not in map(key_word, rules)):
        agent = read_agent(arguments.agent, situation_tables(*given, seed, rules).game)
    if arguments.trials is None:
        arguments.trials = _TRIALS_OF_A_MODEL if agent.is_metered else _TRIALS
    trials = options.whole(arguments, "trials", 1, _MOST_TRIALS)
    tables = situation_tables(*given, seed, rules, trials)
    view = tables.views(0)[0]
    with stdout_to_stderr():
        answers = Counter(_answers(agent, tables))
    rows = [
        _Answer(action=action, move=_in_words(action, view), frequency=count / trials)
        for action, count in answers.most_common()
    ]
    data = {"agent": agent.name, "trials": trials, "actions": rows}
    document = plain(f"{agent.name}, {_situation(view, arguments)}", _frequencies(rows))
    outputs.show(arguments, document, lambda: data)
    return DONE


@contextlib.contextmanager
def _seats_hint(*, is_assumed: bool) -> Iterator[None]:
    """Whose turn it is, and on which street, depends on a table size that nobody has given."""
    try:
        yield
    except InputError as error:
        is_about_turns = error.place[:1] == ("actions",) or "actions reach" in error.cause
        if not (is_assumed and (is_about_turns or "seats" in error.cause)):
            raise
        hint = f"This table has {Poker({}).seats} seats: change that as in --set rules.seats=2"
        raise InputError(f"{str(error).removesuffix('.')}. {hint}") from None


def _answers(agent: Player, tables: Tables) -> list[int]:
    """Its action at each table as the engine plays it, so a fold that costs nothing is a check."""
    rows = np.arange(len(tables))
    with PolicyProbe(tables.game, agent) as probe:
        tables.apply(rows, probe.answers(tables.views(rows), rows))
    return list(tables.log["action"][tables.records["last_event"]].tolist())


def _in_words(action: int, view: PokerView) -> str:
    if action <= CALL:
        return "fold" if action < CALL else f"call {view.to_call:,}" if view.to_call else "check"
    verb = "raise to" if any(view.bets) else "bet"
    is_all_in = action == view.stack + view.bets[view.seat]
    return f"{verb} {action:,} ({action / view.big_blind:,.4g} bb){', all-in' * is_all_in}"


def _situation(view: PokerView, arguments: argparse.Namespace) -> str:
    given = len(read_cards(arguments.board))
    board = [*view.board[:given], *["??"] * (len(view.board) - given)]
    return (
        f"{view.position} with {' '.join(view.hole) if arguments.hole else 'any two cards'}, "
        f"{' '.join([view.street, *board])}: pot {view.pot:,}, {view.to_call:,} to call, "
        f"{view.stack:,} behind"
    )


def _frequencies(rows: list[_Answer]) -> Table:
    shown = [[row["move"], f"{row['frequency']:.1%}"] for row in rows[:_MOST_ROWS]]
    if rest := rows[_MOST_ROWS:]:
        shown.append([f"{len(rest)} others", f"{sum(row['frequency'] for row in rest):.1%}"])
    return Table.of_rows(["action", "frequency"], shown)


def showdown_command(arguments: argparse.Namespace) -> int:
    outputs.check_outputs(arguments)
    if len(arguments.hands) > MAX_SEATS:
        raise InputError(f"a table seats at most {MAX_SEATS} players")
    players = max(len(arguments.hands), 2)
    if arguments.players is not None:
        players = options.whole(arguments, "players", players, MAX_SEATS)
    is_single, seed = arguments.deals is None, options.seed(arguments)
    deals = 1 if is_single else options.whole(arguments, "deals", 1, _MOST_DEALS)
    batches = deal_showdowns(players, arguments.hands, arguments.board, seed, deals)
    document, data = (
        _name_hands(next(batches)[0]) if is_single else _tabulate(batches, players, deals)
    )
    outputs.show(arguments, document, lambda: data | {"seed": seed})
    return DONE


def _name_hands(cards: Array) -> tuple[Document, dict[str, object]]:
    """One showdown, to print and as JSON."""
    hands, board = list(map(best_hand, cards.tolist())), card_names(cards[0, 2:])
    winners = [player for player, hand in enumerate(hands) if hand == max(hands)]
    players, rows = [], []
    for number, (own, hand) in enumerate(zip(cards, hands, strict=True), 1):
        hole = card_names(own[:2])
        players.append({"hole": hole, "category": hand.category, "best": hand.cards})
        rows.append([str(number), " ".join(hole), hand.category, " ".join(hand.cards)])
    table = Table.of_rows(["player", "cards", "hand", "best five"], rows, names=4)
    numbers = listed(str(winner + 1) for winner in winners)
    who = f"Players {numbers} split the pot" if len(winners) > 1 else f"Player {numbers} wins"
    verdict = f"{who}: {max(hands).category}."
    document = plain(f"Board: {' '.join(board)}", replace(table, bold_rows=winners), verdict)
    return document, {"board": board, "players": players, "winners": winners}


def _tabulate(
    batches: Iterator[Array], players: int, deals: int
) -> tuple[Document, dict[str, object]]:
    """How often each category appears and wins, the best first, to print and as JSON."""
    totals: Any = sum(map(count_categories, batches))
    categories, rows = [], []
    for name, hands, pots in reversed(list(zip(CATEGORIES, *totals.tolist(), strict=True))):
        shares = {"share_of_hands": hands / deals / players, "share_of_pots": pots / deals}
        rate = pots / hands if hands else None
        categories.append({"category": name, "hands": int(hands), **shares, "win_rate": rate})
        wins = "-" if rate is None else f"{rate:.1%}"
        rows.append([name, f"{int(hands):,}", *(f"{each:.4%}" for each in shares.values()), wins])
    table = Table.of_rows(["category", "hands", "of hands", "of pots", "wins when held"], rows)
    document = plain(f"{deals:,} deals to {players} players", table)
    return document, {"deals": deals, "players_per_deal": players, "categories": categories}


def equity_command(arguments: argparse.Namespace) -> int:
    outputs.check_outputs(arguments)
    samples = options.whole(arguments, "samples", FEWEST_SAMPLES, MAX_SAMPLES)
    found = equities(
        arguments.hands, arguments.board, samples=samples, seed=options.seed(arguments)
    )
    rows = [
        [hand, f"{equity:.2%}", f"{max(equity - margin, 0):.2%} to {min(equity + margin, 1):.2%}"]
        for hand, equity, margin in zip(arguments.hands, found.equity, found.margin, strict=True)
    ]
    table = Table.of_rows(["hand", "equity", *["95% interval"] * (not found.exact)], rows)
    how = "Exact, over all" if found.exact else "Sampled, from"
    document = plain(table, f"{how} {found.showdowns:,} showdowns.")
    outputs.show(arguments, document, lambda: {"hands": arguments.hands, **asdict(found)})
    return DONE
