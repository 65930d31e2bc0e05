"""Name and compare hands."""

import functools
import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from envs.inputs.errors import InputError
from envs.jit import Array
from envs.poker.analysis.setups import play_situation
from envs.poker.cards.deck import DECK_SIZE, card_names
from envs.poker.cards.notation import Cards, read_cards
from envs.poker.cards.ranking import CATEGORIES, category_of, rank_rows
from envs.poker.game import Poker

_DEALS_AT_ONCE = 8192
_WHEEL = [12, 3, 2, 1, 0]


@dataclass(frozen=True, order=True)
class BestHand:
    """The better hand compares as greater, and hands that split a pot are equal."""

    rank: int = field(repr=False)
    category: str = field(compare=False)
    cards: tuple[str, ...] = field(compare=False)
    """The five that count, the most important first."""

    def __str__(self) -> str:
        return f"{self.category} ({' '.join(self.cards)})"


def best_hand(cards: Cards) -> BestHand:
    """The best five of five to seven cards, with its `category` and `cards`. Hands compare.

    >>> print(best_hand("Ah 2c 3d 4s 5h Kd Kc"))
    straight (5h 4s 3d 2c Ah)
    """
    held = sorted(read_cards(cards), reverse=True)
    if not 5 <= len(held) <= 7:
        raise InputError(f"a hand has 5 to 7 cards, and this has {len(held)}")
    fives = np.array(held)[_fives(len(held))]
    ranks = rank_hands(fives)
    best, rank = fives[ranks.argmax()].tolist(), int(ranks.max())
    copies = Counter(card >> 2 for card in best)
    best.sort(key=lambda card: -copies[card >> 2])
    if [card >> 2 for card in best] == _WHEEL:
        best.append(best.pop(0))
    return BestHand(rank, CATEGORIES[category_of(rank)], card_names(best))


def rank_hands(hands: ArrayLike) -> Array:
    """A rank for each row of five to seven card numbers. A higher rank is a better hand.

    >>> aces, kings = rank_hands([[51, 50, 0, 5, 10], [47, 46, 0, 5, 10]])
    >>> bool(aces > kings)
    True
    """
    cards = np.asarray(hands)
    if cards.ndim != 2 or not 5 <= cards.shape[1] <= 7 or cards.dtype.kind not in "iu":
        raise InputError("expected an array of integers with 5 to 7 columns, one row a hand")
    cards = cards.view(np.uint8) if cards.itemsize == 1 else cards.astype(np.int64, copy=False)
    ranks = np.empty(len(cards), np.int64)
    if (row := rank_rows(np.ascontiguousarray(cards), ranks)) >= 0:
        if 0 <= cards[row].min() <= cards[row].max() < DECK_SIZE:
            raise InputError(f"row {row} holds a card twice")
        raise InputError(f"row {row} is wrong: cards run from 0 to {DECK_SIZE - 1}")
    return ranks


def deal_showdowns(
    players: int, holes: Sequence[Cards], board: Cards, seed: int, deals: int
) -> Iterator[Array]:
    """Batches of cards by deal and player: two of their own, and then the board.

    The first players hold `holes`, and whatever is not given is dealt.
    """
    game = Poker({"seats": players})
    for first in range(0, deals, _DEALS_AT_ONCE):
        numbers = np.arange(first, min(first + _DEALS_AT_ONCE, deals))
        records = game.blank_records(len(numbers))
        play_situation(game, records, seed, numbers, (), dict(enumerate(holes)), board)
        boards = records["board"][:, None].repeat(players, axis=1)
        yield np.concatenate([records["hole"][:, :players], boards], axis=2)


def count_categories(cards: Array) -> Array:
    """By category, how many hands there are in a batch, and how many pots they win."""
    ranks: Any = rank_hands(cards.reshape(-1, cards.shape[2])).reshape(cards.shape[:2])
    wins = ranks == ranks.max(axis=1, keepdims=True)
    shares = (wins / wins.sum(axis=1, keepdims=True)).ravel()
    categories = category_of(ranks.ravel())
    return np.array([np.bincount(categories, each, len(CATEGORIES)) for each in (None, shares)])


@functools.cache
def _fives(cards: int) -> Array:
    return np.array(list(itertools.combinations(range(cards), 5)))
