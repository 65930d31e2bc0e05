"""While this process compiles the agents and the rules, have another core compile the scoring."""

import contextlib
import os
import subprocess
from collections.abc import Iterator

import numpy as np

from agents.processes.children import ONE_THREAD, end_child, start_child
from agents.processes.messages import connect_to_parent, pack
from envs.core.game import Game
from envs.core.tables import Tables
from envs.native.cache import compile_listeners


@contextlib.contextmanager
def precompiling(game: Game) -> Iterator[None]:
    """If anything is compiled in the block, start a process that fills the cache with the rest."""
    children: list[subprocess.Popen[bytes]] = []

    def start() -> None:
        if not children:
            with contextlib.suppress(OSError):  # this process then compiles it all
                environment = ONE_THREAD | dict(os.environ)
                child = start_child(
                    f"{__name__}:serve", stderr=subprocess.DEVNULL, env=environment, bufsize=0
                )
                children.append(child)
                assert child.stdin
                child.stdin.write(pack(game))

    compile_listeners.insert(0, start)  # ahead of any that removes itself as it is called
    try:
        yield
    finally:
        compile_listeners.remove(start)
        for child in children:
            end_child(child)


def score_no_tables(game: Game) -> None:
    """Call the scoring with the kinds of argument that a `ChunkPlayer` gives it."""
    tables, seatings = Tables(game, game.setup(0)), np.zeros((1, 0, game.seats), np.int64)
    luck = np.zeros((0, game.seats, len(game.luck_weights)))
    game.add_luck([tables], seatings.astype(np.bool_), seatings.astype(np.int16), luck)
    game.count(tables, seatings[0], game.seats)


def serve() -> None:
    score_no_tables(next(connect_to_parent()[0]))
