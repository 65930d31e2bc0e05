"""Cards and their names. A card is 4 * rank + suit: `2c` is 0 and `As` is 51."""

import re
from collections.abc import Iterable
from numbers import Integral
from typing import Any, TypeAlias

from envs.inputs.errors import InputError, shorten
from envs.native.compiler import Array, kernel

RANKS = "23456789TJQKA"
SUITS = "cdhs"
CARD_NAMES = tuple(rank + suit for rank in RANKS for suit in SUITS)
DECK_SIZE = 52
NO_CARD = -1
HOLE_CLASSES = 169

Cards: TypeAlias = str | Iterable[str | int]

_SUIT_SIGNS = str.maketrans("♣♦♥♠♧♢♡♤", SUITS * 2, "\ufe0e\ufe0f")
_RANK = r"(10|[2-9tjqka])"
_CARD = re.compile(rf"{_RANK}([cdhs])|([cdhs])-{_RANK}")
_GAP = re.compile(r"[\s,]*")


def read_cards(cards: Cards) -> list[int]:
    """Read cards however they are written, and refuse one that is repeated.

    >>> [read_cards(name) for name in ("Td", "10d", "TD", "T♦", "D-10", "2c As")]
    [[33], [33], [33], [33], [33], [0, 51]]
    """
    found: list[int] = []
    for part in cards if isinstance(cards, Iterable) and not isinstance(cards, str) else [cards]:
        if isinstance(part, str):
            found += _read_names(part)
        elif isinstance(part, Integral) and 0 <= int(part) < DECK_SIZE:
            found.append(int(part))
        else:
            raise InputError(f'"{shorten(part)}" is not a card: write cards such as "Ah Td"')
    require_distinct(found)
    return found


def require_distinct(cards: Iterable[int]) -> None:
    seen = set()
    for card in cards:
        if card in seen:
            raise InputError(f"the card {CARD_NAMES[card]} appears twice")
        seen.add(card)


def card_names(cards: Iterable[int]) -> tuple[str, ...]:
    """The names of the cards that have been dealt."""
    return tuple([CARD_NAMES[card] for card in cards if card != NO_CARD])


def _read_names(written: str) -> list[int]:
    text = written.translate(_SUIT_SIGNS).lower()
    cards: list[int] = []
    place = 0
    while (place := _GAP.match(text, place).end()) < len(text):  # type: ignore[union-attr]
        match = _CARD.match(text, place)
        if not match:
            raise InputError(
                f'"{shorten(text[place:].split()[0], 12)}" in "{shorten(written)}" is not a card: '
                f"write a rank ({RANKS}) and a suit ({SUITS}), such as Td"
            )
        rank = (match[1] or match[4]).replace("10", "t").upper()
        cards.append(4 * RANKS.index(rank) + SUITS.index(match[2] or match[3]))
        place = match.end()
    return cards


@kernel
def card_bit(card: Any) -> Any:
    """A set of cards is an integer with 16 bits for each suit, the deuce lowest."""
    return 1 << (16 * (card & 3) + (card >> 2))


@kernel
def card_set(cards: Array) -> Any:
    """The set of those cards that have been dealt."""
    bits = 0
    for index in range(len(cards)):
        if cards[index] != NO_CARD:
            bits |= card_bit(cards[index])
    return bits


@kernel
def hole_class(first: Any, second: Any) -> Any:
    """The cell of the usual 13 x 13 chart: aces first, suited hands above the diagonal."""
    high, low = 12 - (max(first, second) >> 2), 12 - (min(first, second) >> 2)
    return 13 * high + low if (first & 3) == (second & 3) else 13 * low + high


def hole_class_name(cell: int) -> str:
    """
    >>> [hole_class_name(cell) for cell in (0, 1, 13, 168)]
    ['AA', 'AKs', 'AKo', '22']
    """
    row, column = divmod(cell, 13)
    ranks = RANKS[12 - min(row, column)] + RANKS[12 - max(row, column)]
    return ranks + ("" if row == column else "s" if row < column else "o")
