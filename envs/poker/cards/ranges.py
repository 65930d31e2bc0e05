"""Ranges of starting hands in the usual notation: `TT+, A2s-A5s, KQo, AhKh`."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from envs.inputs.errors import InputError, shorten
from envs.native.compiler import Array
from envs.poker.cards.deck import DECK_SIZE, RANKS
from envs.poker.cards.notation import read_cards

_SHAPE = r"([2-9TJQKA])([2-9TJQKA])([SO]?)"
_TERM = re.compile(rf"{_SHAPE}(?:(\+)|-{_SHAPE})?")
_SAME_SUIT = np.eye(4, dtype=np.bool_)
_SUITINGS = {"S": _SAME_SUIT, "O": ~_SAME_SUIT, "": np.ones((4, 4), np.bool_)}
MAX_RANGE_LENGTH = 20_000


def read_range(written: str | Iterable[object]) -> Array:
    """A symmetric 52 x 52 matrix that is true for each pair of cards in the range.

    `+` raises a pair up to aces, and otherwise raises the lower card: `ATs+` is ATs to AKs.

    >>> [int(read_range(text).sum()) // 2 for text in ("TT+", "A2s-A5s, KQo", "AhKh", "any")]
    [30, 28, 1, 1326]
    """
    parts = written if isinstance(written, list | tuple) else [written]
    text = ",".join(map(str, parts))
    if len(text) > MAX_RANGE_LENGTH:
        raise InputError(f"a range may be at most {MAX_RANGE_LENGTH:,} characters long")
    dashed = "-".join(part.strip() for part in re.split("[-\u2013\u2014]", text))
    terms = re.findall(r"[^\s,;]+", dashed)
    if not terms:
        raise InputError('the range is empty: write hands such as "TT+, AQs+, AKo"')
    held = np.zeros((DECK_SIZE, DECK_SIZE), np.bool_)
    for term in terms:
        _add_term(held, term)
    held |= held.T
    np.fill_diagonal(held, False)
    return held


def _add_term(held: Array, term: str) -> None:
    if term.lower() in ("any", "random"):
        held[:] = True
    elif match := _TERM.fullmatch(term.upper().replace("10", "T")):
        for high, low in _rank_pairs(match, term):
            held[4 * high : 4 * high + 4, 4 * low : 4 * low + 4] |= _SUITINGS[match[3]]
    else:
        try:
            first, second = read_cards(term)
        except ValueError as error:
            cause = error.args[0] if "twice" in str(error) else "write TT+, A2s-A5s, KQo or AhKh"
            raise InputError(f'"{shorten(term)}" is not a hand or a range: {cause}') from None
        held[first, second] = True


def _rank_pairs(match: re.Match[str], term: str) -> Iterator[tuple[int, int]]:
    low, high = sorted((RANKS.index(match[1]), RANKS.index(match[2])))
    if low == high and match[3]:
        raise InputError(f'"{term}": a pair is neither suited nor offsuit')
    last_low, last_high = low, high
    if match[4]:
        last_low, last_high = (12, 12) if low == high else (high - 1, high)
    elif match[5]:
        last_low, last_high = sorted((RANKS.index(match[5]), RANKS.index(match[6])))
        same_gap = high - low == last_high - last_low
        same_top = high == last_high and low != high and last_low != last_high
        if match[3] != match[7] or not (same_gap or same_top):
            raise InputError(f'the ends of "{term}" must match, as in 22-66, A2s-A5s or 54s-T9s')
    for lower in range(min(low, last_low), max(low, last_low) + 1):
        yield (high if high == last_high else lower + high - low), lower
