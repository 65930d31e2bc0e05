"""A round of a season as a run: the next one, and the latest as it is stored."""

import contextlib
from pathlib import Path

from agents.hosts.sandbox.confinement import system_paths
from envs.inputs.errors import InputError
from tournaments.config.submissions import require_unreadable
from tournaments.config.tournament import Tournament
from tournaments.play.models import require_limit, stored_usage
from tournaments.play.rerun import Episode
from tournaments.result import Result, make_result
from tournaments.runner import Run
from tournaments.season import history, ledger
from tournaments.season.records import BigEpisodesHook
from tournaments.season.schedule import SeasonSchedule
from tournaments.season.tables import Table, are_drawn
from tournaments.season.team_records import TeamRecordsHook
from tournaments.season.whole import SeasonState
from tournaments.store.database import is_season
from tournaments.store.header import Header
from tournaments.store.migrations import rounds_with_public_names, with_public_names


class SeasonRun(Run):
    """Its `state` counts only what this process plays. The standings come from `whole`."""

    whole: SeasonState
    rounds: list[history.Round]
    """All of them with this one, or none while it is unfinished."""

    def find_episode(self, deal: int, rotation: int) -> Episode | None:
        return self.whole.find_episode(deal, rotation)

    def _result_of(
        self, whole: SeasonState, path: Path, stopped: str | None, workers: int
    ) -> Result:
        whole.stopped, whole.usage = stopped, stored_usage(whole.tournament, path)
        whole.seconds, whole.cpu_seconds = self.state.seconds, self.state.cpu_seconds
        self.whole, self.highlights = whole, whole.highlights()
        return make_result(whole, workers)


class NextRound(SeasonRun):
    schedule: SeasonSchedule

    def __init__(self, tournament: Tournament, path: Path, invocation: list[str]) -> None:
        require_limit(tournament)  # before the folder is written
        for shared in {
            e.submission.shared for e in tournament.entrants if e.submission and e.is_sandboxed
        }:
            require_unreadable(path, [*system_paths(), *(each.resolve() for each in shared)])
        with contextlib.ExitStack() as opened:
            self._season = opened.enter_context(ledger.writing(path, tournament))
            self._asked, names = self._season.header.with_kept_names(tournament)
            self._season.update(names=names)
            super().__init__(self._asked, invocation)
            self.watched.add(self._asked.entrants)  # before their versions are worked out
            self.hooks += [BigEpisodesHook(tournament.format.agents), TeamRecordsHook()]
            self.schedule = SeasonSchedule(self.state, self._season)
            self.push(opened.pop_all())
        self.tournament, self._folder = self.schedule.what_is_left(), self._season.path
        self._at_start = self.schedule.samples()
        self._last = self._season.header.latest

    def result(self, workers: int = 0) -> Result:
        """A finished round is stored. If it changes no result, it takes the place of the last."""
        asked, season, schedule = self._asked, self._season, self.schedule
        if self.state.samples and (aliases := schedule.versions.aliases()):
            season.update(aliases=season.header.aliases | aliases)
        stopped, samples, ranking = self.state.stopped, schedule.samples(), asked.format.ranking
        result = self._result_of(schedule.add_up(), season.path, stopped, workers)
        given = dict(season.header.names)
        rounds = rounds_with_public_names(season.header.rounds, asked.names, given)
        played = self._episodes_since(schedule.last_round)
        this = history.round_of(result, schedule.versions.hashes, played)
        if self._last and (self._last.samples, self._last.ranking) == (samples, ranking):
            rounds = [*rounds[:-1], rounds[-1] | {"standings": this["standings"]}]
        else:
            rounds = [*rounds, this]
        self.rounds = [] if stopped in (None, "budget") else rounds
        if self.rounds:
            latest = ledger.FinishedRound(
                header=Header.to_show(asked),
                invocation=self.invocation,
                members={table.key: list(table.members) for table in schedule.tables},
                samples=samples,
                chunks=season.chunks,
                out=list(schedule.out().items()),
                episodes=asked.episodes,
                share=None if are_drawn(asked) else schedule.share,
                ranking=ranking,
                stopped=stopped,
            )
            season.update(rounds=rounds, latest=latest, stage=None)
        played = self._episodes_since(self._at_start)
        return history.as_round(result, rounds, played, is_drawn=are_drawn(asked))

    def _episodes_since(self, then: dict[str, int]) -> int:
        more = sum(now - then.get(key, 0) for key, now in self.schedule.samples().items())
        return more * self._asked.format.episodes_per_sample


class LatestRound(SeasonRun):
    """As it was finished, whatever has been played since. It needs none of the entrants' files."""

    def __init__(self, path: Path) -> None:
        with ledger.reading(path) as season:
            if not (latest := season.header.latest):
                cause = "no round has been finished. The same `run` command goes on with the first"
                raise InputError(f"{path}: {cause}")
            given = dict(season.header.names)
            tournament = with_public_names(latest.header.tournament_to_show(), given)
            tournament.format.ranking = latest.ranking
            tables = [Table(key, tuple(members)) for key, members in latest.members.items()]
            records = season.records(latest.members, tournament.game, latest.chunks)
        super().__init__(tournament, latest.invocation)
        whole = SeasonState(tournament, {t: records[t.key] for t in tables}, dict(latest.out))
        result = self._result_of(whole, path, latest.stopped, 0)
        self.rounds = rounds_with_public_names(season.header.rounds, tournament.names, given)
        played = self.rounds[-1]["played_episodes"]
        self._stored = history.as_round(result, self.rounds, played, is_drawn=are_drawn(tournament))

    def result(self, workers: int = 0) -> Result:
        return self._stored


def read_folder(path: Path) -> Run:
    """A season or a run, for its `result` and `report` only."""
    return LatestRound(path) if is_season(path) else Run.read(path)
