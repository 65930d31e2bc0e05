"""A table as text or as a picture."""

from typing import Any

from envs.display.sketch import FACE_DOWN, Sketch
from envs.inputs.errors import import_extra


def render(sketch: Sketch, names: list[str], mode: str) -> Any:
    names = ["".join(c if c.isprintable() else "?" for c in name) for name in names]
    if mode == "rgb_array":
        import_extra("PIL", "render")
        from envs.display.pictures import draw

        return draw(sketch, names)
    if mode == "ansi":
        return as_text(sketch, names)
    print(as_text(sketch, names))
    return None


def as_text(sketch: Sketch, names: list[str]) -> str:
    rows = [
        (
            f"{'>' if seat.is_to_act else ' '} {name}",
            seat.badge,
            " ".join(card if card != FACE_DOWN else "??" for card in seat.cards),
            f"{seat.chips:,}",
            f"bet {seat.bet:,}" if seat.bet else "",
            seat.note,
        )
        for name, seat in zip(names, sketch.seats, strict=True)
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True) if width)
        for row in rows
    ]
    middle = " ".join(sketch.board) or sketch.top
    heading = "   ".join(filter(None, [sketch.title, f"pot {sketch.pot:,}", middle]))
    return "\n".join(line.rstrip() for line in [heading, *lines]) + "\n"
