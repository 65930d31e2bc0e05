"""A season's folder, and the rules that must not change in it. See docs/reference/files.md."""

import contextlib
import itertools
import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from envs.core.game import Game
from envs.inputs.errors import InputError
from envs.inputs.files import file_errors
from envs.inputs.settings import plain_word
from tournaments.config.assembly import assemble
from tournaments.config.overrides import split_sweep
from tournaments.config.tournament import Tournament
from tournaments.config.uploads import public_names
from tournaments.season.history import Round
from tournaments.season.records import Record
from tournaments.season.tables import MAX_ENTRANTS, version_of
from tournaments.store import folder as folders
from tournaments.store.database import DATABASE, SEASON_DATABASE, Database, Totals, is_season
from tournaments.store.header import Header
from tournaments.store.migrations import rounds_with_public_names


def assemble_season(fixed: Mapping[str, Any], data: dict[str, Any], folder: Path) -> Tournament:
    """Check a config. Where it is silent, it takes the seed, the seats and the `match_length` that
    are `fixed`, one entrant's faults stop nobody else, and the ranking is a runoff.

    `luck` never defaults to rollouts: it is fixed for good, and they refuse a second black box.
    """
    rules, sweep = split_sweep(data)
    if sweep:
        raise InputError("a season has one set of rules, and no sweep", ("rules", "sweep"))
    if plain_word(data.get("game")) == fixed.get("game") and rules.get("seats") is None:
        has_rules = isinstance(data.get("rules"), Mapping | None)
        data = data | {"rules": rules | {"seats": fixed["rules.seats"]}} if has_rules else data
    defaults = {"on_fault": "forfeit", "seed": fixed.get("seed")}
    defaults["match_length"] = fixed.get("match_length")
    # A league alone has no runoff at three or more seats, since it keeps no sums by table.
    if is_runoff := data.get("ranking") is None or plain_word(data["ranking"]) == "runoff":
        data = {key: value for key, value in data.items() if key != "ranking"}
    data = data | {key: value for key, value in defaults.items() if data.get(key) is None}
    tournament = assemble(data, folder, is_season=True)
    if tournament.config.format != "league":
        cause = f"a season is a league. In a {tournament.config.format} all play the same deals"
        raise InputError(f"{cause}, so one new version would replay them all", ("format",))
    if not tournament.game.has_decisions:
        raise InputError(
            "these rules leave no choices, so a season has nothing to rank", ("rules",)
        )
    if len(tournament.entrants) > MAX_ENTRANTS:
        raise InputError(f"a season takes at most {MAX_ENTRANTS} entrants", ("agents",))
    if is_runoff:
        tournament.format.ranking = "runoff"
    return tournament


def _fixed_keys(tournament: Tournament) -> dict[str, Any]:
    """All that a result depends on besides who played, by its key in the config."""
    config, game = tournament.config, tournament.game
    fixed = {"game": game.name} | _rules(game.rules)
    fixed |= {"luck": config.luck, "match_length": tournament.format.match_length}
    fixed |= {"max_faults": config.max_faults}
    if tournament.reference:
        reference = f"{tournament.reference.name} ({version_of(tournament.reference)[:8]})"
        fixed |= {"rollouts": config.rollouts, "reference": reference}
    return fixed | {"seed": tournament.seed}


def require_same_rules(fixed: Mapping[str, Any], tournament: Tournament, folder: Path) -> None:
    now = _fixed_keys(tournament)
    # A rule that a later release adds had its default.
    then = _rules(tournament.game.rules_type.read({})) | dict(fixed)
    changed = [key for key in now if key in then and now[key] != then[key]]
    changes = [
        f"{key} was {json.dumps(then[key])} and is now {json.dumps(now[key])}"
        for key in (["game"] if "game" in changed else changed)
    ]
    if changes:
        raise InputError(
            f"{folder}: the season's rules have changed: {'; '.join(changes)}. Its results would "
            "not be comparable, so undo that, or start a new season in another folder."
        )


def _rules(rules: Any) -> dict[str, Any]:
    return {f"rules.{key}": value for key, value in rules.model_dump(mode="json").items()}


class SeasonDatabase(Database):
    holds, how_to_go_on, format_version = "season", "run the same command again", 2


@dataclass(frozen=True)
class FinishedRound:
    """All that is needed to show it again. Its `members` and `samples` are by table."""

    header: Header
    invocation: list[str]
    members: dict[str, list[int]]
    samples: dict[str, int]
    chunks: int
    """How many the folder held when it ended."""
    out: list[tuple[int, str]]
    episodes: int
    share: int | None
    ranking: str
    stopped: str | None


@dataclass(frozen=True)
class SeasonHeader:
    rules: dict[str, Any]
    rounds: list[Round] = field(default_factory=list)
    out: dict[str, str] = field(default_factory=dict)
    """By version, the first fault of each that is disqualified."""
    latest: FinishedRound | None = None
    stage: tuple[str, dict[str, int]] | None = None
    """While `stop` is deciding: a hash of what was asked for, and the samples to reach by table."""
    aliases: dict[str, str] = field(default_factory=dict)
    data: dict[str, dict[str, str]] = field(default_factory=dict)
    """By version, the digests of the files that it has read."""
    names: dict[str, str] = field(default_factory=dict)
    """The public name of each student of a download who has ever entered. Its keys are private."""

    def with_kept_names(self, tournament: Tournament) -> tuple[Tournament, dict[str, str]]:
        """The tournament with the names that its students have had so far, and the new `names`."""
        given, entrants = dict(self.names), tournament.entrants
        rounds_with_public_names(self.rounds, tournament.names, given)
        chosen = {each.name for each in entrants if not each.download_name}
        downloads = [each.download_name for each in entrants if each.download_name]
        for download, name in zip(downloads, public_names(downloads, (), dict(given)), strict=True):
            if name in chosen and name in given.values():
                cause = f'in this season "{name}" is the name of {download}'
                raise InputError(f'{cause}. Rename the other entrant that is called "{name}"')
        names = public_names([each.stored_name for each in entrants], chosen, given)
        new = dict(zip(tournament.names, names, strict=True))
        renamed = [replace(each, name=new[each.name]) for each in entrants]
        copies = [[new[name] for name in each] for each in tournament.same_files]
        return replace(tournament, entrants=renamed, same_files=copies), given

    @classmethod
    def read(cls, stored: dict[str, Any]) -> Self:
        if not (latest := stored.get("latest")):
            return cls(**stored)
        latest["header"] = Header.read(latest["header"])
        return replace(cls(**stored), latest=FinishedRound(**latest))


class SeasonFolder:
    def __init__(self, path: Path, database: Database) -> None:
        self.path, self._database = path, database
        self.header = SeasonHeader.read(database.header())
        totals = database.totals()
        self.chunks: int = totals[-1].state["chunks"] if totals else 0

    def records(
        self, keys: Collection[str], game: Game, chunks: int | None = None
    ) -> dict[str, Record]:
        """Of these tables, after so many chunks. Any other key gives an empty one."""
        records: dict[str, Record] = defaultdict(Record)
        for number, note in enumerate(itertools.islice(self._database.notes(), chunks)):
            if note["table"] in keys:
                records[note["table"]].add(number, note, game)
        return records

    def add_chunk(self, note: dict[str, Any]) -> None:
        self._database.commit_chunk(self.chunks, note, Totals({"chunks": self.chunks + 1}, {}))
        self.chunks += 1

    def update(self, **keys: Any) -> None:
        if (header := replace(self.header, **keys)) != self.header:
            self._database.replace_header(asdict(header))
            self.header = header


def stored_header(path: Path) -> SeasonHeader:
    """Empty for a season that has yet to begin. Any other folder with files in it is refused."""
    if is_season(path):
        with reading(path) as season:
            return season.header if season.chunks else SeasonHeader({})
    with file_errors("read", path):
        held = sorted(each.name for each in path.iterdir()) if path.exists() else []
    if others := [name for name in held if not name.startswith(".")]:
        what = "a run, and not a season" if DATABASE in held else f"{others[0]}, and no season"
        raise InputError(f"--season: {path} holds {what}. Name a new or empty folder.")
    return SeasonHeader({})


@contextlib.contextmanager
def reading(path: Path) -> Iterator[SeasonFolder]:
    with contextlib.closing(SeasonDatabase(path / SEASON_DATABASE, is_writer=False)) as database:
        yield SeasonFolder(path, database)


@contextlib.contextmanager
def writing(path: Path, tournament: Tournament) -> Iterator[SeasonFolder]:
    """Locked against other writers. The rules are fixed once a chunk has been stored."""
    file, new = path / SEASON_DATABASE, SeasonHeader(_fixed_keys(tournament))
    folders.make(path)
    with folders.only_writer(path, "season"):
        if not file.exists():
            SeasonDatabase.create(file, asdict(new))
        with contextlib.closing(SeasonDatabase(file, is_writer=True)) as database:
            season = SeasonFolder(path.absolute(), database)
            if not season.chunks:
                season.update(rules=new.rules, rounds=[], out={}, names={})
            require_same_rules(season.header.rules, tournament, path)
            if database.stored_format == 1:
                season.update(aliases=_aliases_of_trusted(tournament, season.header))
            yield season


def _aliases_of_trusted(tournament: Tournament, header: SeasonHeader) -> dict[str, str]:
    """In format 1 every folder was trusted, and did not say so."""
    aliases = dict(header.aliases)
    for entrant in header.with_kept_names(tournament)[0].entrants:
        if (own := entrant.submission) and own.options.trusted:
            silent = replace(own, options=own.options.model_copy(update={"trusted": False}))
            old = version_of(replace(entrant, submission=silent))
            aliases[version_of(entrant)] = aliases.get(old, old)
    return aliases
