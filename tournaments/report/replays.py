"""The noted episodes of a run, played again and cut into the replayer's frames."""

import itertools
import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias

from envs.core.parts import Narration
from envs.display.scene import Scene
from tournaments.execution.rerun import Episode
from tournaments.recording.highlights import HIGHLIGHTS, Highlights

_MOST_FRAMES = 600
FindEpisode: TypeAlias = Callable[[int, int], Episode | None]
"""Gives the episode of a deal and rotation, or None if it cannot be played again."""


def replays(
    narration: Narration | None, order: list[int], highlights: Highlights, find: FindEpisode
) -> Iterator[dict[str, Any]]:
    """The replayer's data for each highlight: every agent's biggest before anyone's second."""
    if not narration:
        return
    for place, agent, is_win in itertools.product(range(HIGHLIGHTS), order, (1, 0)):
        noted = highlights.biggest[agent, bool(is_win)]
        for size, deal, rotation, seat in noted[place : place + 1]:
            episode = find(deal, rotation)
            # An agent that has changed since the run may now play this deal to another end.
            if episode and narration.result_sizes(episode.tables)[0, seat] == size:
                where = {"agent": agent, "isWin": is_win, "deal": deal, "rotation": rotation}
                yield where | _replay(narration, episode, seat)


def within(size: int, items: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """The first items, as many as fit in `size` bytes of JSON."""
    for item in items:
        size -= len(json.dumps(item, separators=(",", ":")))
        if size < 0:
            return
        yield item


def _replay(narration: Narration, episode: Episode, seat: int) -> dict[str, Any]:
    scenes = (scene for scene in narration.narrate(episode.tables, 0) if not scene.is_setup)
    frames = list(_frames(itertools.islice(scenes, _MOST_FRAMES)))
    caption, is_cut = narration.caption(episode.tables, 0, seat), next(scenes, None) is not None
    return {"agents": episode.agents, "caption": caption, "frames": frames, "isCut": is_cut}


def _frames(scenes: Iterator[Scene]) -> Iterator[dict[str, Any]]:
    """Each holds what has changed since the one before."""
    before: dict[str, Any] = {}
    for scene in scenes:
        shown = ("seat", "text", "pot", "stacks", "out", "bets", "holes", "board")
        now = {key: getattr(scene, key) for key in shown} | {"out": list(map(int, scene.out))}
        yield {key: value for key, value in now.items() if before.get(key) != value}
        before = now
