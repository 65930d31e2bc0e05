"""A table as text or as a picture."""

from itertools import zip_longest
from typing import Any

from envs.display.scene import Scene
from envs.inputs.errors import import_extra


def render(scene: Scene, names: list[str], mode: str) -> Any:
    names = ["".join(c if c.isprintable() else "?" for c in name) for name in names]
    if mode == "rgb_array":
        import_extra("PIL", "render")
        from envs.display.pictures import draw

        return draw(scene, names)
    if mode == "ansi":
        return as_text(scene, names)
    print(as_text(scene, names))
    return None


def as_text(scene: Scene, names: list[str]) -> str:
    names = [f"{'>' if seat == scene.actor else ' '} {name}" for seat, name in enumerate(names)]
    holes, bets = map(" ".join, scene.holes), [bet and f"bet {bet}" for bet in scene.bets]
    columns = names, scene.badges, holes, scene.stacks, bets, scene.notes
    rows = list(zip_longest(*columns, fillvalue=""))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True) if width)
        for row in rows
    ]
    middle = " ".join(scene.board) or scene.top
    heading = "   ".join(filter(None, [scene.text, f"pot {scene.pot}", middle]))
    return "\n".join(line.rstrip() for line in [heading, *lines]) + "\n"
