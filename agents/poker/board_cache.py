"""Keep what was worked out for each street's last board."""

from collections.abc import Callable

from envs.core.views import Views
from envs.jit import Array
from envs.poker.rules.table import board_size


class BoardCache:
    def __init__(self, work: Callable[[Views], Array]) -> None:
        """`work` takes views of one board, and reads only that."""
        self._work = work
        self._kept: dict[int, tuple[list[int], Array]] = {}

    def __call__(self, view: Views) -> Array:
        street = int(view.records["street"][0])
        board = view.records["board"][0, : board_size(street)].tolist()
        if street not in self._kept or self._kept[street][0] != board:
            self._kept[street] = board, self._work(view)
        return self._kept[street][1]
