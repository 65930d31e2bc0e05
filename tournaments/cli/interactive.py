"""People at the terminal take seats, and play against a tournament's agents."""

import contextlib
import itertools
import sys
from collections.abc import Sequence

import numpy as np
from rich.console import Console

from envs.core.engine import NOBODY
from envs.core.faults import Fault
from envs.core.tables import Tables
from envs.display.words import counted
from envs.inputs.errors import InputError, unknown
from envs.jit import Array
from envs.players.dealer import Dealer, Roster
from tournaments.config.entrants import is_name_alone
from tournaments.config.tournament import Tournament
from tournaments.play.dealing import AgentFaultError
from tournaments.present.document import Table, plain
from tournaments.present.terminal import (
    narration,
    print_document,
    print_line,
    print_scenes,
    printable,
)

ALONE = "Player (you)"
_QUITS = ("q", "quit", "exit")


def _choose_people(
    tournament: Tournament, given: Sequence[str], against: Sequence[str]
) -> list[str]:
    """Those given; or else the config's players who have only a name; or else one person."""
    game, people = tournament.game, [name.strip() for name in given]
    if not people:
        entries = tournament.config.agents
        named = [
            each.name
            for each in tournament.entrants
            if each.place[0] == "agents" and is_name_alone(entries[int(each.place[1])])
        ]
        people = [name for name in named if name not in against]
        return people[: max(game.seats - len(set(against)), 1)] or [ALONE]
    if not all(people) or len(set(people)) < len(people):
        raise InputError("--people: each needs a name of their own")
    if people[1:] and not narration(game).hides_nothing:
        raise InputError(f"--people: {game.name} has hidden cards, so it takes one at a keyboard")
    if len(people) > game.seats:
        raise InputError(
            f"--people: the table has {game.seats} seats. Name fewer, or give the config more"
        )
    return people


def _choose_opponents(
    tournament: Tournament, people: Sequence[str], against: Sequence[str]
) -> list[int]:
    """The entrants for the other seats. One with a person's name is seated last."""
    names, room = tournament.names, tournament.game.seats - len(people)
    for name in against:
        if name not in names:
            raise InputError(f"--against: {unknown('agent', name, names)}")
    if len(set(against)) > room:
        raise InputError(f"--against: the table has room for {counted(room, 'opponent')}")
    others = sorted(range(len(names)), key=lambda agent: names[agent] in people)
    return list(dict.fromkeys([*map(names.index, against), *others]))[:room]


class Session:
    """The same players stay at one table, and move on a seat after each episode."""

    def __init__(
        self,
        tournament: Tournament,
        people: Sequence[str],
        against: Sequence[str],
        console: Console,
    ) -> None:
        self._tournament, self._console = tournament, console
        self._game = game = tournament.game
        self._narration = narration(game)
        people = _choose_people(tournament, people, against)
        self._people, self._opponents = len(people), _choose_opponents(tournament, people, against)
        entrants = [tournament.entrants[agent] for agent in self._opponents]
        self._names = list(map(printable, [*people, *(entrant.name for entrant in entrants)]))
        players = [*[None] * len(people), *(entrant.agent for entrant in entrants)]
        roster = Roster(game, players)
        self._dealer = Dealer(roster, self._on_fault)
        self._dealer.begin_matches(tournament.seed, 0, lasting=True)
        self._totals: Array = np.zeros(game.seats, game.payoff_type)
        self._finished = 0

    def play(self, episodes: int) -> None:
        self._say(f"Seed {self._tournament.seed}. Type quit to stop and see the score.")
        with contextlib.suppress(EOFError):
            while self._finished < episodes:
                self._play_episode()

    def close(self) -> None:
        """End the agents' processes, and show the score."""
        self._dealer.close()
        game, played = self._game, counted(self._finished, self._game.episode_word)
        self._say(f"\nScore after {played}", "bold")
        rows = []
        for player in np.argsort(-self._totals, kind="stable").tolist():
            total = self._totals[player].item()
            score = total * game.score_per_payoff / max(self._finished, 1)
            rows.append([self._names[player], _amount(total), f"{score:,.1f}"])
        print_document(plain(Table.of_rows(["player", "total", game.unit], rows)), self._console)

    def _play_episode(self) -> None:
        game = self._game
        seating = np.roll(np.arange(game.seats), -self._finished)[None]
        tables = game.deal(self._tournament.seed, self._finished)
        tables.records["labels"][:, : game.seats] = seating
        self._say(f"\n{game.episode_word.title()} {self._finished + 1}", "bold underline")
        told = 0
        while True:
            self._dealer.play(tables, seating)
            told += self._tell(tables, seating, told)
            if tables.actors[0] == NOBODY:
                break
            tables.apply(0, self._ask(tables, seating[0, tables.actors[0]]))
        self._dealer.show_outcomes(tables, seating)
        self._totals[seating[0]] += tables.payoffs[0]
        self._finished += 1
        totals = list(map(_amount, self._totals[: self._people].tolist()))
        each = (f"{name} {total}" for name, total in zip(self._names, totals, strict=False))
        self._say(f"Totals: {', '.join(each)}" if totals[1:] else f"Your total: {totals[0]}")

    def _tell(self, tables: Tables, seating: Array, told: int) -> int:
        players = seating[0].tolist()
        story = self._narration.narrate(tables, 0, players.index(0))
        scenes = list(itertools.islice(story, told, None))
        print_scenes(self._console, scenes, [self._names[player] for player in players], players)
        return len(scenes)

    def _ask(self, tables: Tables, person: int) -> int:
        """Ask until a legal action is typed. Raises `EOFError` when the person leaves."""
        state, _, choices = self._narration.prompt(tables.views(0)[0]).rpartition("\n")
        self._say(f"{self._names[person]}, it is your turn. " * (self._people > 1) + state, "bold")
        while True:
            try:
                text = input(f"{choices}, quit > ")
                if not sys.stdin.isatty():
                    self._say(text)
                if text.strip().lower() in _QUITS:
                    raise EOFError
                return int(self._narration.read_action(tables, text))
            except InputError as error:
                self._say(error.cause, "red")
            except UnicodeError:
                self._say("That is not text in this terminal's encoding.", "red")

    def _on_fault(self, player: int, row: int, fault: Fault) -> None:
        error = AgentFaultError(self._names[player], self._finished, 0, fault)
        if self._tournament.stops_at_fault(self._opponents[player - self._people]):
            raise error
        self._say(f"{self._names[player]} {fault.reason}, and forfeits the decision.")

    def _say(self, text: str, style: str = "") -> None:
        print_line(self._console, text, style)


def _amount(total: float) -> str:
    """A total as text, with decimals only where a win was shared."""
    return f"{round(total, 2):,}".removesuffix(".0")
