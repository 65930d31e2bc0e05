"""The table as a PyPokerEngine player knows it: players keep their places, and the button moves."""

from envs.poker.views import PokerView


class Seating:
    """One instance's table. Its own place, uuid and name stay as they were in its first hand."""

    def __init__(self, view: PokerView, name: str) -> None:
        self._name, self._number = name, view.labels[view.seat]
        self._home = sorted(view.labels).index(self._number)
        self._numbers: list[int | None] = [None] * view.as_batch().game.seats
        """By place, who sits or last sat there."""

    def seat(self, view: PokerView) -> list[int]:
        """Seat the players of a new hand. Returns their places, by Gelt's seat."""
        size, seats = len(self._numbers), len(view.labels)
        # Outside a match, labels are just seats. Turn them so that its own stays the same.
        turn, count = self._number - view.labels[view.seat], max(size, max(view.labels) + 1)
        numbers = [(label + turn) % count if turn else label for label in view.labels]
        ring = numbers[view.seat :] + numbers[: view.seat]
        before = self._numbers[self._home :] + self._numbers[: self._home]
        offsets = [before.index(number) for number in ring if number in before]
        if len(offsets) < seats or offsets != sorted(offsets):
            offsets, self._numbers = list(range(seats)), [None] * size
        places = [
            (self._home + offsets[(seat - view.seat) % seats]) % size for seat in range(seats)
        ]
        for place, number in zip(places, numbers, strict=True):
            self._numbers[place] = number
        return places

    def identities(self) -> list[tuple[str, str]]:
        """By place, the uuid and the name. Opponents are anonymous, as they are to every bot."""
        words = [f"empty-{place}" if n is None else str(n) for place, n in enumerate(self._numbers)]
        names = [f"player {word}" for word in words]
        names = [f"other {name}" if name == self._name else name for name in names]
        names[self._home] = self._name
        return [(f"uuid-{word}", name) for word, name in zip(words, names, strict=True)]
