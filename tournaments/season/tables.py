"""The versions of entrants, and the tables of a round. Who sits at one, and its deals, depend on
nothing but the seed and those versions, so a table is the same in every round that has it.
"""

import hashlib
import itertools
import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from agents.hosts.llm.options import LIMITS
from agents.hosts.process.connection import BotOptions
from envs.players.generators import derive_seed
from tournaments.config.entrants import Entrant
from tournaments.config.fingerprints import changed_data, data_digests, declared_files, fingerprint
from tournaments.config.tournament import Tournament
from tournaments.version import __version__


class Versions:
    """A bot that writes to a file of its own as it plays, such as its notes, stays one version.

    One whose `data`, by version, has changed since it read that is another.
    """

    def __init__(
        self, tournament: Tournament, aliases: Mapping[str, str], data: Mapping[str, dict[str, str]]
    ) -> None:
        self._entrants, self._folder, self.data = tournament.entrants, tournament.folder, dict(data)
        self._declared = list(map(declared_files, self._entrants))
        self._firsts = [aliases.get(each, each) for each in map(version_of, self._entrants)]
        self.hashes = list(self._firsts)
        for agent in range(len(self.hashes)):
            while changed_data(data.get(self.hashes[agent], {}), self._folder):
                self.hashes[agent] = short_hash(self.hashes[agent], "other data")

    def note_data(self, agents: Iterable[int]) -> None:
        """Add to `data` what these have read."""
        for agent in agents:
            if self._entrants[agent].is_sandboxed:  # its fingerprint has all that it can read
                continue
            known = self.data.get(version := self.hashes[agent], {})
            if (found := data_digests(self._entrants[agent], self._folder, known)) != known:
                self.data = self.data | {version: found}

    def aliases(self) -> dict[str, str]:
        """For each bot whose own writing has changed its hash, the new hash and its version.

        A change to a declared file, such as its code, is the user's, and makes a new version.
        """
        each = zip(self._entrants, self._declared, self._firsts, strict=True)
        writers = ((e, declared, old) for e, declared, old in each if not e.is_sandboxed)
        found = {
            version_of(e): old for e, declared, old in writers if declared_files(e) == declared
        }
        return {new: old for new, old in found.items() if new != old}


def version_of(entrant: Entrant) -> str:
    """Its name and fingerprint in one hash. A built-in may play otherwise in another release."""
    is_bot = isinstance(getattr(entrant.agent, "options", None), BotOptions)
    release = "" if entrant.agent.is_metered or is_bot or entrant.files() else __version__
    return short_hash(entrant.stored_name, fingerprint(entrant, LIMITS), release)


def short_hash(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]


MAX_ENTRANTS = 100
_FEWEST_DRAWN, _MOST_TABLES = 200, 2000
_SAMPLES_PER_DRAWN = 8
"""More tables give a better sample of opponents, but ask each bot in smaller batches."""


class Table(NamedTuple):
    key: str
    """What its results are kept under."""
    members: tuple[int, ...]
    """Agents, in the order of their names."""

    def first_sample(self, tournament: Tournament) -> int:
        return derive_seed(tournament.seed, self.key) // tournament.format.match_length


def asked_samples(tournament: Tournament) -> int:
    return -(-tournament.episodes // tournament.format.episodes_per_sample)


def are_drawn(tournament: Tournament) -> bool:
    """Whether the entrants could form more tables than can be played."""
    sets = math.comb(len(tournament.names), tournament.game.seats)
    return tournament.game.seats > 2 and sets > min(asked_samples(tournament), _MOST_TABLES)


def tables_of(tournament: Tournament, versions: list[str], out: Collection[str]) -> list[Table]:
    """A version that is `out` only forfeits, so the tables at which it does are other tables."""
    names = [entrant.stored_name for entrant in tournament.entrants]
    seen, tables = Counter[tuple[int, ...]](), []
    by_name = sorted(range(len(names)), key=names.__getitem__)
    everyone = itertools.combinations(by_name, tournament.game.seats)
    for members in _drawn(tournament, by_name) if are_drawn(tournament) else everyone:
        players = [(versions[agent], versions[agent] in out) for agent in members]
        tables.append(Table(short_hash(players, seen[members]), members))
        seen[members] += 1
    return tables


def _drawn(tournament: Tournament, by_name: list[int]) -> list[tuple[int, ...]]:
    """Each name has a random number for each table, and the lowest take its seats. So every set is
    as likely as any other, and one who joins or leaves changes only the tables at which it sits."""
    names = (tournament.entrants[agent].stored_name for agent in by_name)
    streams = (repr((tournament.seed, name)).encode() for name in names)
    numbers = [np.frombuffer(hashlib.shake_128(s).digest(8 * _MOST_TABLES), "<u8") for s in streams]
    seated = np.sort(np.argsort(numbers, axis=0)[: tournament.game.seats], axis=0).T
    all_have_sat = np.unique(seated, return_index=True)[1].max() // tournament.game.seats + 1
    samples = asked_samples(tournament)
    count = max(min(samples, _FEWEST_DRAWN), samples // _SAMPLES_PER_DRAWN, all_have_sat)
    return list(map(tuple, np.array(by_name)[seated[:count]].tolist()))
