"""From the entries of a config to named agents: objects, people, sweeps, copies and names."""

import contextlib
import copy
import itertools
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from agents.catalog import PRESETS, TYPES, Name, make, spell_out
from agents.hosts.process.command import HostedAgent
from agents.hosts.python.agent import UnloadableAgent
from agents.hosts.python.pypokerengine import adapted
from agents.player import ConfiguredAgent
from envs.core.game import Game
from envs.inputs.errors import InputError, Place, shorten, under
from envs.inputs.settings import Settings, Whole, key_word, plain_word
from envs.players.protocol import Player, as_player, can_act
from tournaments.config.submissions import FolderEntry, Submission, is_folder_entry
from tournaments.config.uploads import public_names
from tournaments.schedule.format import MAX_AGENTS


class _Keys(Settings):
    agent: Any
    name: Name | None = None


def is_object_entry(entry: Any) -> bool:
    if isinstance(entry, Mapping) and not can_act(entry):
        return "agent" in entry and not isinstance(entry["agent"], str | Mapping | list | None)
    entry = adapted(entry)
    return isinstance(entry, Player) or can_act(entry)


def read_object(entry: Any) -> Player:
    """A player of its own with a name, so that naming it leaves the caller's object as it was."""
    has_keys = isinstance(entry, Mapping) and not can_act(entry)
    name = _Keys.read(entry).name if has_keys else None
    player = copy.copy(as_player(adapted(entry["agent"] if has_keys else entry)))
    player.name = name or player.name or player.default_name() or type(player.bot).__name__
    return player


def is_name_alone(entry: Any) -> bool:
    """Whether an entry is `Miriam` or `{name: Miriam}`, and names no built-in agent.

    >>> [is_name_alone(entry) for entry in ("Miriam", {"name": "Avi", "copies": 2}, "Random")]
    [True, True, False]
    """
    if isinstance(entry, Mapping):
        keys = {key_word(key): value for key, value in entry.items()}
        entry = keys.get("name") if keys.keys() <= {"name", "copies"} else None
    return isinstance(entry, str) and plain_word(entry) not in [*TYPES, *PRESETS]


def with_people(entries: list[Any], game: type[Game], rules: Mapping[str, Any]) -> list[Any]:
    """The entries, with a type added to each name alone if these rules leave no decisions."""
    if any(map(is_name_alone, entries)) and game.overview and not game(rules).has_decisions:
        return list(map(_with_type, entries))
    return entries


def _with_type(entry: Any) -> Any:
    """Any type will do, since it is never asked."""
    if not is_name_alone(entry):
        return entry
    return {"type": "random", **(entry if isinstance(entry, Mapping) else {"name": entry})}


@contextlib.contextmanager
def explain_names_alone(entries: Sequence[Any], game: type[Game]) -> Iterator[None]:
    """Add to the error of an unknown agent, in a game that can be played without choices."""
    try:
        yield
    except InputError as error:
        words = [("agents", at) for at, entry in enumerate(entries) if isinstance(entry, str)]
        if game.overview and error.place in words and error.cause.startswith("unknown agent"):
            advice = 'For players by name alone, add "choices: false" to the rules.'
            raise InputError(f"{error.cause} {advice}", error.place) from None
        raise


@dataclass(frozen=True)
class Entrant:
    name: str
    agent: Player
    place: Place
    """Where its entry is in the config."""
    is_named: bool
    """Whether the user chose the name. If not, equal names are numbered."""
    submission: Submission | None = None
    """If it comes from a folder."""
    group: str | None = None
    is_copy: bool = False
    """Whether it is a further copy of the entrant before it."""
    download_name: str = ""
    """Its file's name, if that holds a student's number, which its `name` then leaves out."""

    @property
    def stored_name(self) -> str:
        """What its results and deals are keyed by. It is never published."""
        return self.download_name or self.name

    @property
    def own_folder(self) -> Path | None:
        """The folder that was submitted, if it is not a loose file."""
        return self.submission.upload.own_folder if self.submission else None

    @property
    def is_sandboxed(self) -> bool:
        return isinstance(self.agent, HostedAgent) and self.agent.is_sandboxed

    def declared_files(self) -> list[Path]:
        """Those that its entry stands for."""
        entered = [self.submission.upload.file] if self.submission else []
        return list(dict.fromkeys([*self.agent.files(), *entered]))

    def files(self) -> list[Path]:
        """The same as they lie in the user's folders, where they may be in an archive."""
        return list((self.submission and self.submission.upload.handed_in) or self.declared_files())


class _Pooling(Settings):
    group: Name | None = Field(
        None,
        description="pools it with the other entries of this group, such as one method's seeds",
    )


class _Multiples(Settings):
    copies: Annotated[Whole, Field(ge=1, le=MAX_AGENTS)] = Field(
        1, description="enters it this many times, as `Name 1`, `Name 2` and so on"
    )
    sweep: dict[str, Annotated[list[Any], Field(min_length=1)]] = Field(
        {},
        description="enters it once for each combination of values, as in `{bluff: [0, 0.1]}`. "
        "For a Python bot these are `params`",
    )


def read_entrants(lists: Mapping[str, list[Any]], folder: Path) -> list[Entrant]:
    """The named agents of a config's lists of entries, which are given by key."""
    entrants: list[Entrant] = []
    for key, entries in lists.items():
        for index, entry in enumerate(entries):
            with under(key, index):
                for entrant in expand(entry, (key, index), folder):
                    entrants.append(entrant)
                    if len(entrants) > MAX_AGENTS:
                        raise InputError(f"a tournament takes at most {MAX_AGENTS} agents")
    return _with_public_names(_with_distinct_names(entrants))


def _with_public_names(entrants: list[Entrant]) -> list[Entrant]:
    chosen = {entrant.name for entrant in entrants if not entrant.submission}
    names = public_names([entrant.name for entrant in entrants], chosen)
    return [
        entrant if name == entrant.name else replace(entrant, name=name, download_name=entrant.name)
        for entrant, name in zip(entrants, names, strict=True)
    ]


def has_models(entrants: Sequence[Entrant]) -> bool:
    return any(entrant.agent.is_metered for entrant in entrants)


def check_entrants(entrants: list[Entrant], game: Game) -> None:
    """A submission that cannot play this game is replaced in the list by an agent that faults."""
    for index, entrant in enumerate(entrants):
        try:
            entrant.agent.check(game)
        except InputError as error:
            if not entrant.submission:
                raise error.under(*entrant.place) from None
            entrants[index] = replace(entrant, agent=UnloadableAgent(entrant.name, error))


def expand(entry: Any, place: Place, folder: Path) -> Iterator[Entrant]:
    group = None
    if isinstance(entry, Mapping) and not can_act(entry):
        pooling = {key: entry[key] for key in entry if key_word(key) == "group"}
        group = _Pooling.read(pooling).group
        entry = {key: value for key, value in entry.items() if key not in pooling}
    for entrant in _expand_keys(entry, place, folder):
        yield replace(entrant, group=group)


def submitted(entry: FolderEntry, place: Place) -> Iterator[Entrant]:
    for keys, submission in entry.bots():
        for each in expand(keys, place, submission.upload.file.parent):
            each.agent.is_submission = True
            if isinstance(each.agent, HostedAgent):
                each.agent.workspace = submission.workspace()
            yield replace(each, is_named=False, submission=submission)


def _expand_keys(entry: Any, place: Place, folder: Path) -> Iterator[Entrant]:
    if is_folder_entry(entry):
        yield from submitted(FolderEntry(entry, folder), place)
        return
    if isinstance(entry, Mapping) and is_object_entry(entry):
        player = read_object(entry)
        yield Entrant(str(player.name), player, place, is_named="name" in entry)
        return
    entry = adapted(entry)
    if isinstance(entry, Player) or can_act(entry):
        player = as_player(entry)
        name = player.name or player.default_name() or type(player.bot).__name__
        yield Entrant(name, player, place, is_named=False)
        return
    keys = spell_out(entry, (*_Multiples.key_names(), "group"))
    multiples = _Multiples.read({key: keys.pop(key) for key in ("copies", "sweep") if key in keys})
    if math.prod(map(len, multiples.sweep.values())) > MAX_AGENTS:
        raise InputError(f"this makes more than the limit of {MAX_AGENTS} agents", ("sweep",))
    is_named = isinstance(entry, Mapping) and "name" in map(key_word, entry)
    for values in itertools.product(*multiples.sweep.values()):
        setting = dict(zip(multiples.sweep, values, strict=True))
        agent = _make_with(keys, setting, folder)
        words = [agent.name or agent.default_name() or keys["type"]]
        words += [f"{key}={_label(value, multiples.sweep[key])}" for key, value in setting.items()]
        for number in range(1, multiples.copies + 1):
            numbered = is_named and multiples.copies > 1
            name = " ".join(words + [str(number)] * numbered)
            yield Entrant(name, agent, place, is_named, is_copy=number > 1)


def _label(value: Any, swept: list[Any]) -> str:
    """A swept value as it appears in a name. Long ones that begin alike are numbered instead.

    >>> _label(0.2, [0.1, 0.2]), _label("x" * 40 + "b", ["x" * 40 + "a", "x" * 40 + "b"])
    ('0.2', '#2')
    """
    label = shorten(value, 30)
    is_unclear = label != str(value) and sum(shorten(each, 30) == label for each in swept) > 1
    return f"#{swept.index(value) + 1}" if is_unclear else label


def _make_with(keys: dict[str, Any], setting: dict[str, Any], folder: Path) -> ConfiguredAgent:
    """A sweep sets the `params` of a user's class, and the options of any other type."""
    if keys["type"] == "python" and isinstance(params := keys.get("params") or {}, Mapping):
        return make(keys | {"params": {**params, **setting}}, folder)
    try:
        return make(keys | Settings.spell_keys(setting), folder)
    except InputError as error:
        is_swept = error.place and str(error.place[0]) in map(key_word, setting)
        raise error.under("sweep") if is_swept else error from None


def _with_distinct_names(entrants: list[Entrant]) -> list[Entrant]:
    uses = Counter(entrant.name for entrant in entrants)
    numbered: Counter[str] = Counter()
    named: dict[str, Entrant] = {}
    uploaded = {entrant.name for entrant in entrants if entrant.submission}
    for entrant in entrants:
        name = entrant.name
        if uses[name] > 1 and not entrant.is_named:
            numbered[name] += 1
            while f"{name} {numbered[name]}" in (uses if entrant.submission else uploaded):
                numbered[name] += 1
            name = f"{name} {numbered[name]}"
        if name in named:
            key, index = named[name].place
            cause = f'duplicate name: "{name}" is already used by {key}[{index}]'
            raise InputError(cause, (*entrant.place, "name"))
        named[name] = replace(entrant, name=name)
    return list(named.values())
