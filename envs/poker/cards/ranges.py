"""Ranges of starting hands in the usual notation: `TT+, A2s-A5s, KQo:0.5, AhKh, 15%`."""

import functools
import re
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from envs.inputs.errors import InputError, shorten
from envs.inputs.settings import real_number
from envs.native.compiler import Array
from envs.poker.cards.deck import DECK_SIZE, RANKS, hole_class
from envs.poker.cards.notation import read_cards
from envs.poker.cards.preflop import PERCENTILE

_SHAPE = r"([2-9TJQKA])([2-9TJQKA])([SO]?)"
_TERM = re.compile(rf"{_SHAPE}(?:([+-])|-{_SHAPE})?")
_ANY_KICKER = re.compile(r"^([3-9TJQKA])X([SO]?)\+?$")
_PERCENTAGES = re.compile(r"(?:(\d{1,3}(?:\.\d*)?)%?-)?(\d{1,3}(?:\.\d*)?|\.\d+)%", re.ASCII)
_SAME_SUIT = np.eye(4, dtype=np.bool_)
_SUITINGS = {"S": _SAME_SUIT, "O": ~_SAME_SUIT, "": np.ones((4, 4), np.bool_)}
MAX_RANGE_LENGTH = 40_000


def read_range(written: str | Iterable[object]) -> Array:
    """A symmetric 52 x 52 matrix with the weight of each pair of cards, from 0 to 1.

    `+` raises a pair up to aces, and otherwise raises the lower card: `ATs+` is ATs to AKs. `-`
    lowers them to deuces. Where terms overlap, the last one's weight counts.

    >>> [int(read_range(text).sum()) // 2 for text in ("TT+", "A2s-A5s, KQo:0.5", "AhKh", "any")]
    [30, 22, 1, 1326]
    """
    text = _as_text(written)
    if len(text) > MAX_RANGE_LENGTH:
        raise InputError(f"a range may be at most {MAX_RANGE_LENGTH:,} characters long")
    text = re.sub("[\u2013\u2014]", "-", " ".join(text.split()))
    text = re.sub(r"(?i)\btop ?| (?=[-:%])|(?<=:) |(?<=-) (?!\w+[-+])", "", text)
    weights = np.zeros((DECK_SIZE, DECK_SIZE))
    for term in re.findall(r"[^\s,;\[\]]+", text):
        hands, colon, weight = term.partition(":")
        held = _holdings(hands)
        weights[held | held.T] = _read_weight(weight, term) if colon else 1
    np.fill_diagonal(weights, 0)
    if not weights.any():
        raise InputError('the range is empty: write hands such as "TT+, AQs+, AKo"')
    return weights


def _as_text(written: object) -> str:
    """YAML reads `KQo: 0.5`, with its space, as a key and a value."""
    if isinstance(written, Mapping):
        return ",".join(str(key) if w is None else f"{key}:{w}" for key, w in written.items())
    return ",".join(map(_as_text, written)) if isinstance(written, list | tuple) else str(written)


def _read_weight(written: str, term: str) -> float:
    try:
        if 0 <= (weight := real_number(written)) <= 1:
            return weight
    except InputError:
        pass
    raise InputError(f'"{shorten(term)}": a weight runs from 0 to 1, as in KQo:0.5 or KQo:50%')


def _holdings(term: str) -> Array:
    held = np.zeros((DECK_SIZE, DECK_SIZE), np.bool_)
    shape = _ANY_KICKER.sub(r"\g<1>2\2+", term.upper().replace("10", "T"))
    if term.lower() in ("any", "random", "xx"):
        held[:] = True
    elif match := _PERCENTAGES.fullmatch(term):
        return _best_hands(float(match[1] or 0), float(match[2]), term)
    elif match := _TERM.fullmatch(shape):
        for high, low in _rank_pairs(match, term):
            held[4 * high : 4 * high + 4, 4 * low : 4 * low + 4] |= _SUITINGS[match[3]]
    else:
        try:
            first, second = read_cards(term)
        except ValueError as error:
            examples = "write TT+, JJ-, A2s-A5s, AXs, KQo:0.5, AhKh or 15%"
            cause = error.args[0] if "twice" in str(error) else examples
            raise InputError(f'"{shorten(term)}" is not a hand or a range: {cause}') from None
        held[first, second] = True
    return held


def _best_hands(start: float, end: float, term: str) -> Array:
    """The whole starting hands that come nearest to this band of percentages, from the best."""
    if not start <= end <= 100:
        raise InputError(f'"{shorten(term)}": percentages rise from 0 to 100, as in 15% or 5%-15%')
    return np.array((start <= _percent_better()) & (_percent_better() < end))


@functools.cache
def _percent_better() -> Array:
    cards = range(DECK_SIZE)
    return np.array([[100 * PERCENTILE[hole_class(a, b)] for a in cards] for b in cards])


def _rank_pairs(match: re.Match[str], term: str) -> Iterator[tuple[int, int]]:
    low, high = sorted((RANKS.index(match[1]), RANKS.index(match[2])))
    if low == high and match[3]:
        raise InputError(f'"{term}": a pair is neither suited nor offsuit')
    last_low, last_high = low, high
    if match[4] == "-":
        last_low, last_high = 0, 0 if low == high else high
    elif match[4]:
        last_low, last_high = (12, 12) if low == high else (high - 1, high)
    elif match[5]:
        last_low, last_high = sorted((RANKS.index(match[5]), RANKS.index(match[6])))
        same_gap = high - low == last_high - last_low
        same_top = high == last_high and low != high and last_low != last_high
        if match[3] != match[7] or not (same_gap or same_top):
            raise InputError(f'the ends of "{term}" must match, as in 22-66, A2s-A5s or 54s-T9s')
    for lower in range(min(low, last_low), max(low, last_low) + 1):
        yield (high if high == last_high else lower + high - low), lower
