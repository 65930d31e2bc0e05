"""The noted episodes of a run, played again and cut into the replayer's frames."""

import itertools
import json
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from envs.core.tables import Tables
from envs.display.scene import Scene
from tournaments.execution.rerun import Rerun
from tournaments.output.stories import narration as narration_of
from tournaments.recording.highlights import HIGHLIGHTS, Notebook
from tournaments.result import Result

_MOST_FRAMES = 600


class Replays:
    def __init__(self, result: Result, notebook: Notebook) -> None:
        self._tournament = result.tournament
        self._order = result.verdicts.order
        self._notebook = notebook

    def episode(self, deal: int, rotation: int) -> tuple[Tables, list[int]] | None:
        """A logged table and its agents by seat, or None if the episode was not noted."""
        tournament, schedule = self._tournament, self._tournament.format
        if not schedule.has_plain_episodes:
            return None
        if tournament.is_compiled:
            (episode,) = self._rerun.play(deal, rotation)
            return episode.tables, episode.agents
        if (actions := self._notebook.actions.get((deal, rotation))) is None:
            return None
        tables = tournament.game.deal(tournament.seed, deal)
        for action in actions:
            tables.apply(0, action)
        sample, number = divmod(deal, schedule.match_length)
        seatings = schedule.seat(schedule.plan(np.array([sample])), number)
        return tables, seatings[rotation, 0].tolist()

    def within(self, size: int) -> list[dict[str, Any]]:
        """As many as fit in `size` bytes: every agent's biggest before anyone's second."""
        replays = []
        for replay in self._by_importance():
            size -= len(json.dumps(replay, separators=(",", ":")))
            if size < 0:
                break
            replays.append(replay)
        return replays

    @cached_property
    def _rerun(self) -> Rerun:
        return Rerun(self._tournament)

    def _by_importance(self) -> Iterator[dict[str, Any]]:
        for place, agent, is_win in itertools.product(range(HIGHLIGHTS), self._order, (1, 0)):
            noted = self._notebook.highlights[agent, bool(is_win)]
            for _, deal, rotation, seat in noted[place : place + 1]:
                if episode := self.episode(deal, rotation):
                    where = {"agent": agent, "isWin": is_win, "deal": deal, "rotation": rotation}
                    yield where | self._replay(*episode, seat)

    def _replay(self, tables: Tables, agents: list[int], seat: int) -> dict[str, Any]:
        narration = narration_of(self._tournament.game)
        scenes = (scene for scene in narration.narrate(tables, 0) if not scene.is_setup)
        frames = list(_frames(itertools.islice(scenes, _MOST_FRAMES)))
        caption, is_cut = narration.caption(tables, 0, seat), next(scenes, None) is not None
        return {"agents": agents, "caption": caption, "frames": frames, "isCut": is_cut}


def _frames(scenes: Iterator[Scene]) -> Iterator[dict[str, Any]]:
    """Each holds what has changed since the one before."""
    before: dict[str, Any] = {}
    for scene in scenes:
        shown = ("seat", "text", "pot", "stacks", "out", "bets", "holes", "board")
        now = {key: getattr(scene, key) for key in shown} | {"out": list(map(int, scene.out))}
        yield {key: value for key, value in now.items() if before.get(key) != value}
        before = now
