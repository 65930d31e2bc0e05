"""Play episodes of a run again, by its agents or from stored actions."""

import contextlib
import functools
import zlib
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from envs.core.tables import Tables
from envs.inputs.errors import InputError
from envs.jit import Array
from envs.players.dealer import Roster
from envs.players.generators import seeded_run
from tournaments.config.tournament import MAX_EPISODES, Tournament
from tournaments.play.chunks import spans
from tournaments.play.dealing import AgentFaultError, RunDealer
from tournaments.play.hooks import Hook
from tournaments.play.playing import ChunkPlayer
from tournaments.play.slow import concurrency_of
from tournaments.play.state import RunState
from tournaments.schedule.format import Batch, Finished, Format
from tournaments.stats.verdicts import Stop


class Episode(NamedTuple):
    tables: Tables
    """A batch of one, with its log."""
    agents: list[int]
    """By seat."""
    reasoning: Mapping[int, str] | None = None
    """What models said of their moves, by the action's number."""


class _FoundError(Exception):
    """The wanted episode is over, and so is the need to play."""


class _Watcher(Hook):
    """Keeps one deal and rotation, with its faults, and a checksum of all the play up to it."""

    needs_tables = True

    def __init__(self, tournament: Tournament, deal: int, rotation: int) -> None:
        self._tournament, self._wanted = tournament, (deal, rotation)
        self.episodes: list[Episode] = []
        self.faults: list[AgentFaultError] = []
        self.checksum = 0

    def follow(self, dealer: RunDealer) -> None:
        """Faults in other deals are forfeited, even in a run that would stop at them."""
        self._dealer = dealer

        def on_error(agent: int, row: int, error: AgentFaultError) -> None:
            is_wanted = (error.deal, error.rotation) == self._wanted
            self.faults += [error] * is_wanted
            if is_wanted and self._tournament.stops_at_fault(agent):
                self._keep(*dealer.latest, row)
                raise _FoundError
            dealer.forfeit(agent, error)

        dealer.on_error = on_error

    def on_tables(self, tournament: Tournament, finished: Finished) -> None:
        records = finished.tables.records
        self.checksum = zlib.crc32(
            records["payoff"].tobytes() + records["turns"].tobytes(), self.checksum
        )
        deal, rotation = self._wanted
        for row in np.flatnonzero(finished.deals == deal) if finished.rotation == rotation else ():
            self._keep(finished.tables, finished.seating, int(row))

    def on_batch(self, tournament: Tournament, batch: Batch) -> None:
        if self.episodes:
            raise _FoundError

    def _keep(self, tables: Tables, seating: Array, row: int) -> None:
        said = self._dealer.reasoning.pop(self._wanted, None)
        self.episodes.append(_episode(tables.only(row), seating[row:])._replace(reasoning=said))


def rerun(
    tournament: Tournament, roster: Roster, deal: int, rotation: int
) -> tuple[list[Episode], list[AgentFaultError]]:
    """One of the game's episodes, or all the hands of a freezeout, and the faults in them.

    In a run that stops at a fault, the episode is left where the fault came.
    """
    found, again = (_Watcher(tournament, deal, rotation) for _ in range(2))
    if roster.is_compiled or concurrency_of(tournament, roster):
        _play_match(tournament, roster, found, deal, rotation)
        return found.episodes, found.faults
    for watcher in (found, again):
        _play_run(tournament, roster, watcher, deal)
    if not found.episodes:
        raise InputError(f"this run ends or stops without playing deal {deal}")
    actions = [[each.tables.events(0) for each in watcher.episodes] for watcher in (found, again)]
    if found.checksum != again.checksum or actions[0] != actions[1]:
        raise InputError(
            "a bot here does not play alike twice with one seed, so the run's own "
            f"{tournament.format.episode_word} cannot be shown. It may draw from a generator that "
            "Gelt cannot seed, or go by a clock or a file. `run --history` keeps what was played"
        )
    return found.episodes, found.faults


def _play_match(
    tournament: Tournament, roster: Roster, watcher: _Watcher, deal: int, rotation: int
) -> None:
    """Compiled and slow agents play each match by itself, so no other is needed."""
    format = tournament.format
    samples, (place,) = format.samples_of(np.array([deal]))
    (matches,) = format.matches(samples, format.plan(samples))
    watcher.follow(dealer := RunDealer(tournament, roster, lambda *_: None))
    show = functools.partial(watcher.on_tables, tournament)
    with contextlib.closing(dealer), seeded_run(format.seed), contextlib.suppress(_FoundError):
        for batch in dealer.play_matches(matches.only(rotation, place), show, rotation):
            watcher.on_batch(tournament, batch)


def _play_run(tournament: Tournament, roster: Roster, watcher: _Watcher, deal: int) -> None:
    """A bot's notes and generators follow from the play since its chunk began. Who is disqualified,
    and which pairings are open, follow from all the chunks before."""
    format = tournament.format
    (sample,), _ = format.samples_of(np.array([deal]))
    may_forfeit = not all(map(tournament.stops_at_fault, roster.factories))
    if not format.can_focus:  # the deal is then the same wherever the run stops
        episodes = tournament.episodes if sample < tournament.samples else 2 * MAX_EPISODES
        config = tournament.config.model_copy(update={"stop": Stop()})
        tournament = replace(tournament, config=config, episodes=episodes)
    state, is_chained = RunState(tournament), may_forfeit or format.can_focus
    player = ChunkPlayer(
        tournament if is_chained else replace(tournament, reference=None), [watcher], roster
    )
    watcher.follow(player.dealer)
    with contextlib.closing(player), contextlib.suppress(_FoundError):
        for span in spans(tournament):
            if span.start > sample or state.stopped:
                return
            if is_chained:
                state.merge(player.play(state.chunk(span)))
            elif span.stop > sample:
                player.play(state.chunk(span))


def from_actions(
    format: Format, deal: int, rotation: int, actions: list[int], agents: list[int] | None = None
) -> Episode:
    """A season gives the `agents` by seat, since its tables are not the format's."""
    tables = format.game.deal(format.seed, deal)
    for action in actions:
        tables.apply(0, action)
    where = np.array([deal]), np.array([rotation])
    return _episode(tables, np.array([agents]) if agents else format.seatings_of(*where))


def _episode(tables: Tables, seating: Array) -> Episode:
    return Episode(tables, seating[0, : tables.records["seats"][0]].tolist())
