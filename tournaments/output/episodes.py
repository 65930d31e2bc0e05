"""Episodes in a terminal, in a colour for each player."""

from collections.abc import Iterable, Sequence

from rich.console import Console

from envs.core.game import Game
from envs.core.parts import Narration
from envs.display.scene import Scene
from envs.inputs.errors import InputError
from tournaments.output.console import print_line, printable

_COLOURS = (
    *("cyan", "magenta", "green", "yellow", "bright_blue", "red"),
    *("dark_orange", "medium_purple", "dark_cyan", "hot_pink"),
)


def narration(game: Game) -> Narration:
    if not game.narration:
        raise InputError(f"{game.name} has no narration, so it cannot be shown here")
    return game.narration


def print_scenes(
    console: Console, scenes: Iterable[Scene], names: Sequence[str], players: Sequence[int] = ()
) -> None:
    """`names` are by seat. With `players`, by seat too, a colour follows a player who moves."""
    names = list(map(printable, names))
    for scene in scenes:
        if scene.is_heading:
            print_line(console, scene.text, "bold")
        else:
            colour = _COLOURS[(players[scene.seat] if players else scene.seat) % len(_COLOURS)]
            print_line(console, f"  {scene.line(names)}", colour)
            for line in scene.reasoning.splitlines():
                print_line(console, f"    | {printable(line)}", "dim")
