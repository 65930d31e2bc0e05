"""Read cards as people write them. The rules must not import this, as it reports errors."""

import re
from collections.abc import Iterable
from numbers import Integral
from typing import TypeAlias

from envs.inputs.errors import InputError, shorten, under
from envs.poker.cards.deck import CARD_NAMES, DECK_SIZE, RANKS, SUITS

Cards: TypeAlias = str | Iterable[str | int]

_SUIT_SIGNS = str.maketrans("♣♦♥♠♧♢♡♤", SUITS * 2, "\ufe0e\ufe0f")
_RANK = r"(10|[2-9tjqka])"
_CARD = re.compile(rf"{_RANK}([cdhs])|([cdhs])-{_RANK}")
_GAP = re.compile(r"""[\s,;|/()\[\]'"]*""")


def read_cards(cards: Cards) -> list[int]:
    """Read cards however they are written, and refuse one that is repeated.

    >>> [read_cards(name) for name in ("Td", "10d", "TD", "T♦", "D-10", "2c As")]
    [[33], [33], [33], [33], [33], [0, 51]]
    >>> read_cards("[2c 2d 2h] [As]")
    [0, 1, 2, 51]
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


def cards_for(key: str, cards: Cards, sizes: tuple[int, ...]) -> list[int]:
    """Read the setting `key`, which must hold one of `sizes` cards. The first size is 0."""
    with under(key):
        found = read_cards(cards)
    if len(found) not in sizes:
        raise InputError(f"expected {' or '.join(map(str, sizes[1:]))} cards", (key,))
    return found


def _read_names(written: str) -> list[int]:
    text = written.translate(_SUIT_SIGNS).lower()
    cards: list[int] = []
    start = 0
    while (start := _GAP.match(text, start).end()) < len(text):  # type: ignore[union-attr]
        match = _CARD.match(text, start)
        if not match:
            raise InputError(
                f'"{shorten(text[start:].split()[0], 12)}" in "{shorten(written)}" is not a card: '
                f"write a rank ({RANKS}) and a suit ({SUITS}), such as Td"
            )
        rank = (match[1] or match[4]).replace("10", "t").upper()
        cards.append(4 * RANKS.index(rank) + SUITS.index(match[2] or match[3]))
        start = match.end()
    return cards
