"""What there is to see at a table, in terms that any game can use."""

from dataclasses import dataclass

FACE_DOWN = ""


@dataclass(frozen=True)
class SeatSketch:
    chips: int
    is_in: bool
    is_to_act: bool
    has_won: bool
    note: str
    """Its last move, or its result."""
    bet: int = 0
    cards: tuple[str, ...] = ()
    badge: str = ""


@dataclass(frozen=True)
class Sketch:
    title: str
    pot: int
    seats: list[SeatSketch]
    viewer: int
    board: tuple[str, ...] = ()
    board_places: int = 0
    top: str = ""
    """The face that a spinning top shows in the middle, if the game has one."""
