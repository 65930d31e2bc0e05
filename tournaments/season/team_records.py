"""Each team's own record of a season: its episodes as its seat saw them, and its prints.

Whoever plays a chunk writes them into a zip file, which is stored under the chunk's number before
the chunk itself. A round's files are put together from those of its tables, so they hold each
episode once, however often the round was stopped or a table begun again.
"""

import contextlib
import io
import json
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from envs.core.game import Game
from envs.core.parts import Heading
from envs.inputs.errors import InputError
from envs.inputs.files import file_errors, replacing
from tournaments.config.entrants import Entrant
from tournaments.config.tournament import Tournament
from tournaments.play.chunks import ChunkResult, Printed
from tournaments.play.executors import RunError
from tournaments.play.hooks import Hook
from tournaments.present.terminal import printable
from tournaments.schedule.format import Finished
from tournaments.season.records import without_folders
from tournaments.store.database import write_bytes

FOLDER, LOG = "records", "log.txt"
_NUMBER = -918_273_645_546
"""Stands for an episode's number in a team's file. Its deal's number is a secret."""
_BETWEEN = "\0"


@dataclass
class _Team:
    """Its part in one chunk."""

    place: int
    """At the table, whose order is that of the stored names."""
    opponents: str
    texts: list[str] = field(default_factory=list)
    episodes: dict[tuple[int, int], int] = field(default_factory=dict)
    """How many came before each, by deal and rotation."""


class TeamRecordsHook(Hook):
    name = "team records"
    needs_tables = True

    def __init__(self) -> None:
        self._teams: dict[int, _Team] = {}
        self._prints: list[Printed] = []

    def on_tables(self, tournament: Tournament, finished: Finished) -> None:
        game, names, texts = tournament.game, tournament.names, list[str]()
        self._teams = self._teams or _teams_at(tournament, finished.seating[0].tolist())
        if self._teams and game.history_writers and game.history_as_seen:
            seated = (tuple([names[each] for each in row]) for row in finished.seating.tolist())
            headings = [Heading(_NUMBER, 0, _NUMBER, 0, each) for each in seated]
            texts += game.history_writers[_suffix(game)](finished.tables, headings)
        for agent, team in self._teams.items():
            for deal in finished.deals.tolist():
                team.episodes[deal, finished.rotation] = len(team.episodes)
            if game.history_as_seen:
                seats = (finished.seating == agent).argmax(axis=1).tolist()
                team.texts += map(game.history_as_seen, texts, seats)

    def on_prints(self, tournament: Tournament, prints: list[Printed]) -> None:
        for each in prints:
            if each.is_fault or 'File "' in each.text:
                entrant = tournament.entrants[each.agent]
                each = each._replace(text=without_folders(each.text, tournament, entrant))
            self._prints.append(each)

    def take_notes(self) -> list[bytes]:
        teams, prints, self._teams, self._prints = self._teams, self._prints, {}, []
        with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, True, 1) as file:
            for agent, team in teams.items():
                own = (each for each in prints if each.agent == agent)
                placed = [(team.episodes[e.deal, e.rotation], e.is_fault, e.text) for e in own]
                log = len(team.episodes), team.opponents, sorted(placed, key=lambda each: each[:2])
                file.writestr(f"{team.place}.json", json.dumps(log))
                file.writestr(f"{team.place}.txt", _BETWEEN.join(team.texts))
        return [content.getvalue()] if teams else []


def _teams_at(tournament: Tournament, agents: list[int]) -> dict[int, _Team]:
    """Built-in agents have no team, and could play more episodes than a disk holds."""

    def has_team(entrant: Entrant) -> bool:
        is_users = entrant.files() and not entrant.agent.compiled_policy(tournament.game)
        return bool(entrant.submission or is_users)

    members = sorted(agents, key=lambda agent: tournament.entrants[agent].stored_name)
    return {
        agent: _Team(place, ", ".join(tournament.names[each] for each in members if each != agent))
        for place, agent in enumerate(members)
        if has_team(tournament.entrants[agent])
    }


def _suffix(game: Game) -> str:
    return next(iter(game.history_writers or ()), "")


def _stored(season: Path, chunk: int) -> Path:
    return season / FOLDER / f"{chunk}.zip"


def store(season: Path, chunk: int, played: ChunkResult) -> None:
    file = _stored(season, chunk)
    with file_errors("written", file, RunError):
        file.unlink(missing_ok=True)  # of a chunk that was lost before it was stored
        for content in played.notes[TeamRecordsHook.name]:
            file.parent.mkdir(exist_ok=True)
            write_bytes(file, content)


def publish(
    season: Path, chunks: list[tuple[int, int]], target: Path, game: Game, fault: str
) -> None:
    """Write one team's files, from these chunks and its places in them. It may have none.

    One that is disqualified only forfeits in those, so its log has the `fault` that it began with.
    """
    hands, mark = target / f"{game.episode_word}s{_suffix(game)}", b"%d" % _NUMBER
    played, log, file = 0, fault.splitlines(), None
    with file_errors("written", target, RunError), contextlib.ExitStack() as opened:
        for count, opponents, prints, texts in _read(season, chunks):
            target.mkdir(parents=True, exist_ok=True)
            if texts:
                file = file or opened.enter_context(
                    opened.enter_context(replacing(hands)).open("wb")
                )
                numbered = enumerate(texts.split(_BETWEEN.encode()), played + 1)
                file.write(b"".join([text.replace(mark, b"%d" % n) for n, text in numbered]))
            last = None
            for place, _, text in prints:
                heading = f"--- {game.episode_word} {played + place + 1}, against {opponents}"
                log += [heading] * (place != last) + text.expandtabs().splitlines()
                last = place
            played += count
    if played:
        lines = (line if line.isprintable() else printable(line) for line in log)
        write_bytes(target / LOG, "".join(f"{line}\n" for line in lines).encode())


def _read(season: Path, chunks: list[tuple[int, int]]) -> Iterator[tuple[Any, ...]]:
    """An earlier release kept no records, and the organiser may have deleted them for room."""
    for chunk, place in chunks:
        try:
            with zipfile.ZipFile(path := _stored(season, chunk)) as file:
                found = *json.loads(file.read(f"{place}.json")), file.read(f"{place}.txt")
        except (FileNotFoundError, KeyError):
            continue
        except (zipfile.BadZipFile, zlib.error, EOFError) as error:
            cause = f"it is damaged ({error}). Delete it, and the teams' files will lack that part"
            raise InputError(f"{path}: {cause}") from None
        yield found
